"""Replacing a group's stale instances, and claiming no more than a reading of every instance shows."""

from contextlib import suppress
from typing import cast

import msgspec
from msgspec.structs import replace

from bot.clouds.groups import Group, serving
from bot.flows.pool_site import ONWARD
from bot.flows.refresh_batches import abandon_batch, replace_in_batches
from bot.flows.refresh_guards import watch
from bot.flows.refresh_rollout import end_rollout, roll
from bot.flows.refresh_run import Run, Snag, roster, standing
from bot.flows.refresh_terms import Terms, refresh_offer
from bot.kube.tally import lowest_counts
from bot.kube.waiting import PAUSED, Halted, Unwinding, checkpoint, hold
from bot.model import Control, Job, Outcome, Preview, Problem, Receipt, Request
from bot.wording import code, count, names

_BACK, _SNAG = "refresh.back", "refresh.snag"


def execute_refresh(request: Request, preview: Preview, job: Job) -> Receipt:
    terms = msgspec.convert(preview.payload, Terms)
    if not job.recall(_BACK):
        with Run(job, terms, "Replacing instances") as run:
            try:
                return _done(run, _carry_on(run))
            except Problem as problem:
                if not (isinstance(problem, Halted) and problem.control is Control.ROLL_BACK and terms.previous):
                    return _fell_short(run, problem)
            except Exception:
                _fell_short(run, Problem(""))  # nothing may be left rolling
                raise
        job.remember(_BACK, {"why": (job.recall(_SNAG) or {}).get("why", "")})
        job.remember(_SNAG, None)
    return _roll_back(terms, cast(Job, Unwinding(job)))


def verify(run: Run) -> Group:
    """The cloud's word that it is done says nothing of instances that it skipped, or of load balancers."""

    def whole(group: Group) -> bool:
        if old := [member.id for member in run.due(group)]:
            raise Problem(f"The refresh ended, but it did not replace {names(old)}.")
        if group.saved != group.goal:
            raise Problem(f"The instances were replaced, but the group still launches {names(group.saved)}.")
        return serving(group.members) >= group.size and not any(m.trouble and not m.pinned for m in group.members)

    return watch(run, whole, "Checking every instance")


def _carry_on(run: Run) -> Group:
    job, terms = run.job, run.terms
    while True:
        if snag := job.recall(_SNAG):  # kept, so that a worker's restart is not taken for Resume
            if job.control() is not Control.PAUSE:
                checkpoint(job)
            hold(job, snag["said"])
            job.remember(_SNAG, None)
            run.forget_failures()
        try:
            if not terms.by_hand:
                roll(run, terms.order)
                _save_version(run)  # AWS does not, if the refresh was halted after its last replacement
            else:
                _by_hand(run)
            return verify(run)
        except Snag as snag:
            end_rollout(run)
            why = "" if snag.text == PAUSED else snag.text
            job.remember(_SNAG, {"why": why, "said": f"{snag.text}\n{_choices(run)}"})


def _save_version(run: Run) -> None:
    if run.terms.order.version and (unsaved := set(run.terms.goal).difference(run.look().saved)):
        run.ask(lambda cloud: cloud.point_at(min(unsaved)))


def _by_hand(run: Run) -> None:
    _save_version(run)
    replace_in_batches(run)
    abandon_batch(run, move_back=False)
    # Warm instances serve nothing and hold no pods, and only the cloud's own rollout can replace them.
    if not run.terms.plain.everything and {member.warm for member in run.look().stale} == {True}:
        roll(run, run.terms.plain)


def _choices(run: Run) -> str:
    group, terms = run.look(), run.terms
    again = "starts over with every instance" if terms.order.everything and not terms.by_hand else "carries on"
    back = f", Roll back returns to {code(terms.previous)}," if terms.previous else ""
    return f"Nothing more is being replaced. {standing(group, run.due(group))} Resume {again}{back} and Stop ends here."


def _roll_back(forward: Terms, job: Job) -> Receipt:
    """Never the cloud's own rollback, which restores what the group had saved: after an apply, the new version."""
    previous = forward.previous
    assert previous
    order = replace(forward.plain, surge=forward.order.surge)
    terms = replace(forward, goal=(previous,), previous=None, also=frozenset(), order=order, total=0)
    with Run(job, terms, f"Going back to {code(previous)}", ONWARD) as run:
        try:
            if "from" not in (back := job.recall(_BACK)):
                end_rollout(run)
                job.remember(_BACK, back := back | {"from": names(run.look().saved)})
            if not back.get("turned"):
                if run.look().saved != terms.goal:
                    run.ask(lambda cloud: cloud.point_at(previous))
                if kept := abandon_batch(run, move_back=True):
                    job.say(kept)
                job.remember(_BACK, back | {"turned": True})
            group = _carry_on(run)
        except Problem as problem:
            return _fell_short(run, problem, "The rollback did not finish. ")
        except Exception:
            _fell_short(run, Problem(""))
            raise
    drift = (
        f" Terraform still has {back['from']}: revert the change in Terraform before its next apply."
        if back["from"] != names(group.saved) and not forward.order.version
        else ""
    )
    text = f"{back['why']} {all_well(group)}{drift}".strip()
    return Receipt("rolled_back", text, (*lowest_counts(job), roster(group, [])))


def all_well(group: Group) -> str:
    number = len(group.members)
    each = "The one instance runs" if number == 1 else f"All {count(number, 'instance')} run"
    return f"{each} {names(group.goal, 'or')}, with {serving(group.members):,} of {group.size:,} serving."


def _done(run: Run, group: Group) -> Receipt:
    text = f"Replaced {count(run.replaced(group)[1], 'instance')}. {all_well(group)}"
    if run.terms.order.version:
        text += " The group now launches that version: make the same change in Terraform."
    return Receipt("done", text, (*lowest_counts(run.job), roster(group, [])))


def _fell_short(run: Run, problem: Problem, prefix: str = "") -> Receipt:
    stopped = isinstance(problem, Halted)
    why = (run.job.recall(_SNAG) or {}).get("why", "") if stopped else problem.text
    outcome: Outcome = "failed" if why else "stopped"
    run.tidying = True
    try:
        end_rollout(run)
        kept = abandon_batch(run, move_back=False)
    except Problem as trouble:
        left = (
            "The group's size and limits may be higher than they were, nodes cordoned, and instances protected from "
            "scale-in: compare it with Terraform."
            if run.terms.by_hand
            else "The cloud may still be replacing instances. Cancel its refresh, or set its update policy back."
        )
        return Receipt("interrupted", f"{prefix}{why} I could not halt and tidy up. {trouble.text} {left}".strip())
    offers = (
        refresh_offer(run.job.config, "Refresh the rest", run.terms.account, run.terms.group, run.terms.order.version),
    )
    with suppress(Problem):
        group = run.look()
        due = run.due(group)
        text = " ".join(filter(None, (prefix + why, standing(group, due), kept)))
        return Receipt(outcome, text, (*lowest_counts(run.job), roster(group, due)), offers if group.stale else ())
    return Receipt(outcome, f"{prefix}{why} Nothing of mine still runs, but I could not read the group. {kept}".strip())
