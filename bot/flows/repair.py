"""Repairing a state in which `count` has shifted: drop the dead entries, and move the live ones down.

The preview makes the whole repair on a copy and plans against that copy, so the card shows the result and not a guess.
Execution is then one `state push`, which either happens or does not.
"""

import hashlib
import json
import shutil
from typing import Any

import msgspec

from bot.flows.plan import Saved, salt, saved
from bot.model import Job, Offer, Preview, Problem, Progress, Receipt, Request, Section, Tone
from bot.terraform.findings import examine
from bot.terraform.findings.count_shift import shifts
from bot.terraform.reading.plan import Plan
from bot.terraform.running.tool import LOCK_TIMEOUT
from bot.terraform.running.workdir import Workdir, write_private
from bot.terraform.summary import summarise
from bot.wording import code, count

_BACKUP = "repair.backup"


def preview(request: Request, job: Job) -> Preview:
    workdir = Workdir(request.arguments["project"], job)
    commit = workdir.fetch()
    workdir.prepare(commit)
    original = workdir.tool.output("state pull")
    id, plan, _ = workdir.plan()
    shutil.rmtree(workdir.saved(id))
    where = f"{workdir.project.branch}@{commit[:7]}"
    moves = [(live.address, dead.address) for shift in shifts(plan) for live, dead in shift.moves]
    if not moves:
        return Preview(facts=(where, "No `count` has shifted"), nothing_to_do=True)
    dropped, repaired, afterwards = _rehearse(workdir, original, moves, job)
    workdir.saved(id).mkdir(mode=0o700)
    write_private(workdir.saved(id) / "original.tfstate", original)
    write_private(workdir.saved(id) / "repaired.tfstate", repaired)
    edits = [f"- {address}   # already gone" for address in dropped] + [f"{old} -> {new}" for old, new in moves]
    approved = json.dumps([_settled(original), moves, str(afterwards.counts)])
    return Preview(
        facts=(where, f"repair state: {len(dropped):,} to drop, {len(moves):,} to move"),
        sections=(Section("EDIT STATE (no machine is touched)", tuple(edits), tone="danger"), *_foresee(afterwards)),
        steps=("Back up the state.", "Write the repaired state, in one step.", "Prove it with a new plan."),
        digest=hashlib.sha256(salt(job) + approved.encode()).hexdigest(),
        locks=(request.target,),
        payload=msgspec.to_builtins(saved(workdir, job, id, commit)),
    )


def execute(request: Request, preview: Preview, job: Job) -> Receipt:
    made = msgspec.convert(preview.payload, Saved)
    workdir = Workdir(made.project, job)
    original, repaired = (workdir.saved(made.id) / f"{name}.tfstate" for name in ("original", "repaired"))
    job.report(Progress("Repairing the state", 0, 2))
    with job.uninterrupted():
        current = workdir.tool.output("state pull")
        if _resources(current) != _resources(repaired.read_bytes()):  # or it was pushed just before a crash
            if _settled(current) != _settled(original.read_bytes()):
                raise Problem("The state has changed since this preview. Nothing was changed. Preview again.")
            job.remember(_BACKUP, str(workdir.keep("before-repair.tfstate", current)))
            workdir.tool.output("state push", str(repaired), lock_timeout=LOCK_TIMEOUT, stoppable=False)
    done = f"The state is repaired, and the old one is on the worker as {code(job.recall(_BACKUP))}."
    plan_it = (Offer("Plan again", "plan", made.project),)
    try:
        id, proof, _ = workdir.plan()
    except Problem as problem:
        text = f"{done} The plan that should prove it did not finish, so plan again."
        return Receipt(problem.receipt().outcome, text, problem.receipt().sections, plan_it)
    shutil.rmtree(workdir.saved(id))
    job.report(Progress("Repairing the state", 2, 2))
    if proof.is_empty:
        return Receipt("done", f"{done} A new plan says: No changes.")
    return Receipt("done", f"{done} A new plan has {proof.counts}.", tuple(summarise(proof, examine(proof))), plan_it)


def _rehearse(real: Workdir, original: bytes, moves: list[tuple[str, str]], job: Job) -> tuple[list[str], bytes, Plan]:
    rehearsal = Workdir(real.name, job, "rehearsal")
    rehearsal.prepare(rehearsal.checkout.fetch("HEAD", repo=str(real.checkout.root)))
    job.report(Progress("Rehearsing the repair on a copy of the state"))
    copy = rehearsal.init.state_file
    copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        write_private(copy, original)
        stored = rehearsal.tool.output("state list").decode().splitlines()
        if dropped := [dead for _, dead in moves if dead in stored]:
            rehearsal.tool.output("state rm", *dropped)
        for live, dead in moves:
            rehearsal.tool.output("state mv", live, dead)
        # One past the original, so that Terraform refuses the push if anyone has written since.
        repaired = json.loads(rehearsal.tool.output("state pull")) | {"serial": json.loads(original)["serial"] + 1}
        id, afterwards, _ = rehearsal.plan()
        shutil.rmtree(rehearsal.saved(id))
    finally:
        shutil.rmtree(rehearsal.private / "state")
    return dropped, json.dumps(repaired).encode(), afterwards


def _foresee(afterwards: Plan) -> list[Section]:
    if afterwards.is_empty:
        return [Section(text="Rehearsed on a copy of the state: the plan afterwards says No changes.", tone="advice")]
    text = f"Rehearsed on a copy of the state: the plan afterwards has {afterwards.counts}."
    if replaced := afterwards.counts.replace:
        text += (
            f" {count(replaced, 'resource')} would still be replaced. Where an argument comes from `count.index`, make "
            "it give each instance the value it has now, or add it to `ignore_changes`."
        )
    tone: Tone = "warning" if afterwards.counts.destroy else "advice"
    return [Section(text=f"{text} The repair applies none of it.", tone=tone), *summarise(afterwards, [])]


def _settled(state: bytes) -> Any:
    """Terraform lists the results of checks in another order each time it prints a state."""
    return json.loads(state) | {"check_results": None}


def _resources(state: bytes) -> Any:
    return json.loads(state).get("resources")
