"""Previewing a Terraform change."""

import hashlib
import secrets
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from bot.model import Job, Offer, Preview, Problem, Request, Section
from bot.terraform.addresses import is_within
from bot.terraform.findings import examine, is_destructive
from bot.terraform.findings.count_shift import shifts
from bot.terraform.reading.changes import Action
from bot.terraform.reading.plan import Plan
from bot.terraform.running.output import Diagnostic, scrubbed
from bot.terraform.running.tally import PlanTally
from bot.terraform.running.tool import FLAG
from bot.terraform.running.workdir import Workdir, saved_plans, write_private
from bot.terraform.summary import summarise
from bot.wording import code, count, did_you_mean

LAST_APPLIED = "commit"
# The card says as much in its own words.
_SAID_ALREADY = ("Resource targeting is in effect", "Applied changes may be incomplete")


class PlanArguments(Struct, frozen=True):
    project: str
    ref: str | None = None
    """None for the project's own branch."""
    target: list[str] = []
    replace: list[str] = []
    destroy: bool = False
    bridge: bool = True
    trusted: bool = True
    """False for a ref outside the project's `refs`."""


class Saved(Struct, frozen=True):
    """A preview's payload: which saved file the keys are for, and what it was made from."""

    project: str
    id: str
    commit: str
    settings: str


def preview_with_plan(request: Request, job: Job, commit: str | None = None) -> tuple[Preview, Plan]:
    asked = msgspec.convert(request.arguments, PlanArguments)
    workdir = Workdir(asked.project, job, "other-refs" if asked.ref else "branch")
    commit = commit or workdir.fetch(asked.ref)
    workdir.prepare(commit)
    tally = PlanTally(job.report)
    destroy = FLAG if asked.destroy else None
    id, plan, warnings = workdir.plan(tally.see, target=asked.target, replace=asked.replace, destroy=destroy)
    try:
        _check_addresses(asked, plan, workdir)
        return _describe(request, asked, workdir, plan, warnings, saved(workdir, job, id, commit), job), plan
    except BaseException:
        shutil.rmtree(workdir.saved(id), ignore_errors=True)
        raise


def saved(workdir: Workdir, job: Job, id: str, commit: str) -> Saved:
    return Saved(workdir.name, id, commit, _settings(workdir, job))


def still_current(request: Request, preview: Preview, job: Job) -> bool:
    """Terraform notices a changed state by itself, but not a withdrawn commit."""
    made = msgspec.convert(preview.payload, Saved)
    workdir = Workdir(made.project, job)
    return workdir.saved(made.id).exists() and saved(workdir, job, made.id, workdir.fetch()) == made


def discard(preview: Preview, home: Path) -> None:
    if "id" in preview.payload:
        made = msgspec.convert(preview.payload, Saved)
        for plans in (saved_plans(home, made.project), saved_plans(home, made.project, "other-refs")):
            shutil.rmtree(plans / made.id, ignore_errors=True)


def salt(job: Job) -> bytes:
    """Digests cover secrets and are stored in the open, so they are salted with something that is not."""
    path = job.home / "salt"
    if not path.exists():
        write_private(path, secrets.token_bytes(32))
    return path.read_bytes()


def _settings(workdir: Workdir, job: Job) -> str:
    project = workdir.project
    account = job.config.accounts[project.account].model_dump_json(exclude={"access"}) if project.account else ""
    return hashlib.sha256(salt(job) + (project.model_dump_json(exclude={"access"}) + account).encode()).hexdigest()


def _describe(
    request: Request,
    asked: PlanArguments,
    workdir: Workdir,
    plan: Plan,
    warnings: Sequence[Diagnostic],
    made: Saved,
    job: Job,
) -> Preview:
    project = workdir.project
    findings = examine(plan)
    paths = workdir.paths()
    # Terraform reads scripts and templates as it applies, from wherever they are, so the keys must cover those too.
    files = workdir.checkout.fingerprint(["."] if plan.configuration.has_provisioners else paths) + workdir.downloaded
    repairable = not (asked.ref or asked.destroy or asked.target) and shifts(plan)
    return Preview(
        facts=(f"{asked.ref or project.branch}@{made.commit[:7]}", "No changes" if plan.is_empty else str(plan.counts)),
        sections=tuple(summarise(plan, findings, _warnings(warnings, workdir), bool(asked.target))),
        footnotes=(*_commits(workdir, plan, job, paths), *_where_state_is(workdir)),
        destructive=is_destructive(plan, findings),
        digest=plan.fingerprint(salt(job) + (made.settings + files).encode()),
        locks=(request.target,),
        blocked=f"Only {code(project.branch)} can be applied. Merge this, then plan again." if asked.ref else "",
        nothing_to_do=plan.is_empty,
        offers=(Offer("Repair state", "repair-state", workdir.name),) if repairable else (),
        payload=msgspec.to_builtins(made),
    )


def _check_addresses(asked: PlanArguments, plan: Plan, workdir: Workdir) -> None:
    """Terraform answers a mistyped address with "No changes"."""
    rebuilt = {change.address for change in plan.changes if change.action in (Action.REPLACE, Action.CREATE)}
    missed = [("target", address) for address in asked.target if not plan.covers(address)]
    missed += [("replace", address) for address in asked.replace if plan.safe_address(address) not in rebuilt]
    for option, address in missed:
        listed = workdir.tool.run("state list").stdout.decode().splitlines()
        known = [plan.safe_address(line) for line in listed] + [change.address for change in plan.changes]
        inside = [other for other in known if is_within(other, address) and other != address]
        hint = f" Name one instance, such as {code(inside[0])}." if inside else did_you_mean(address, known)
        if address in known:
            hint = " It is outside `target=`, or is being destroyed."
        raise Problem(f"{code(f'{option}={address}')} matches nothing in this plan.{hint} Nothing was changed.")


def _warnings(warnings: Sequence[Diagnostic], workdir: Workdir) -> list[Section]:
    news = [warning for warning in warnings if warning.summary not in _SAID_ALREADY]
    if not news:
        return []
    lines = scrubbed(news, workdir.tool.secrets, "Warning")
    return [Section(f"Terraform gave {count(len(news), 'warning')}", tuple(lines), tone="warning")]


def _commits(workdir: Workdir, plan: Plan, job: Job, paths: Sequence[str]) -> list[Section]:
    last = job.memo.get(LAST_APPLIED)
    found = workdir.checkout.commits(last, paths)
    if last is None:
        heading = "Not applied through secondkey before. Its latest commit:"
    elif found is None:
        heading = f"The last commit applied, {code(last[:7])}, is not in this history. Its latest commit:"
        found = workdir.checkout.commits(None, paths)
    elif not found:
        return [Section(f"No commit has touched this project since the last apply, at {code(last[:7])}.")]
    else:
        heading = f"{count(len(found), 'commit')} to this project since the last apply, at {code(last[:7])}:"
    return [Section(heading, tuple(map(plan.scrub, found or ())))]


def _where_state_is(workdir: Workdir) -> list[Section]:
    text = (
        f"This project has no lasting backend, so its state is a file on the worker: {code(workdir.init.state_file)}."
    )
    return [Section(text=text)] if workdir.init.keeps_state else []
