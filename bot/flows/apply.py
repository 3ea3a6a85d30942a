"""Applying exactly the plan that was approved, at most once."""

import shutil

import msgspec

from bot.flows.plan import LAST_APPLIED, PlanArguments, Saved
from bot.model import Control, Job, Preview, Problem, Receipt, Request, Section, Stopped
from bot.terraform.reading.plan import Plan
from bot.terraform.running.failures import next_step, refused_outright
from bot.terraform.running.output import diagnostics, scrubbed
from bot.terraform.running.process import Exit
from bot.terraform.running.tally import ApplyTally
from bot.terraform.running.workdir import Workdir
from bot.wording import count, names

_BEGUN, _RECEIPT = "apply.begun", "apply.receipt"
_UNKNOWN = "the outcome is unknown. It will not be retried: plan again to see what is left to do."
_LOCK = "If it left the state locked, use `/secondkey unlock`."


def apply(request: Request, preview: Preview, job: Job) -> Receipt:
    """Safe to call again after a crash: it then gives the same receipt, or says that the outcome is unknown."""
    if job.recall(_RECEIPT):
        return msgspec.convert(job.recall(_RECEIPT), Receipt)
    made = msgspec.convert(preview.payload, Saved)
    workdir = Workdir(made.project, job)  # waits for a Terraform that outlived its worker
    with job.uninterrupted():
        try:
            if job.recall(_BEGUN):
                text = f"The worker stopped during the apply, so {_UNKNOWN} {_LOCK}"
                receipt = Receipt("interrupted", " ".join(filter(None, (workdir.rescue_errored_state(), text))))
            else:
                receipt = _apply(msgspec.convert(request.arguments, PlanArguments), made, workdir, job)
        finally:
            shutil.rmtree(workdir.saved(made.id), ignore_errors=True)
        job.remember(_RECEIPT, msgspec.to_builtins(receipt))
    return receipt


def has_begun(job: Job) -> bool:
    return bool(job.recall(_BEGUN))


def _apply(asked: PlanArguments, made: Saved, workdir: Workdir, job: Job) -> Receipt:
    if job.control() is Control.STOP:
        raise Stopped("The apply had not begun, so nothing was changed.")
    if not workdir.saved(made.id).exists():
        raise Problem("The saved plan was on a worker that has been retired. Nothing was applied. Plan again.")
    plan = workdir.open_saved(made.id)
    tally = ApplyTally(plan, job.report)
    # After a crash Terraform may accept the same plan again, and repeat work that it had finished.
    job.remember(_BEGUN, True)
    result = workdir.apply(made.id, tally.see)
    if result.status:
        return _fell_short(result, tally, workdir, plan)
    memo = {} if asked.target else {LAST_APPLIED: made.commit}
    return Receipt("done", f"Applied {_what(plan, tally)}.", memo=memo)


def _what(plan: Plan, tally: ApplyTally) -> str:
    counts = plan.counts
    rare = {"imported": counts.imports, "moved": counts.move, "forgotten": counts.forget}
    return ", ".join([f"the plan: {tally}", *(f"{number:,} {verb}" for verb, number in rare.items() if number)])


def _fell_short(result: Exit, tally: ApplyTally, workdir: Workdir, plan: Plan) -> Receipt:
    rescued = workdir.rescue_errored_state()
    errors = diagnostics(result)
    if tally.began:
        workdir.tool.learn_secrets_in_state()
    sections = (Section(lines=tuple(scrubbed(errors, workdir.tool.secrets))),) if errors else ()
    if rescued:
        return Receipt("failed", f"{rescued} Done before that: {tally}.", sections)
    if result.status != 1 and (tally.began or not result.stopped):
        return Receipt(
            "interrupted", f"Terraform was killed or crashed (status {result.status}), so {_UNKNOWN} {_LOCK}", sections
        )
    unfinished = list(dict.fromkeys([*tally.failed, *(address for _, address in tally.in_flight)]))
    state = "Nothing was changed."
    if (plan.counts.move or plan.counts.imports or plan.counts.forget) and not refused_outright(errors):
        state = "Nothing was created, updated or destroyed, but the state may have its moves, imports and removals."
    if tally.began:
        state = f"{tally.done.total():,} of {count(tally.total, 'step')} finished ({tally}), and the state has them."
        state += f" Not finished: {names(unfinished)}." if unfinished else ""
    if plan.invocations and not refused_outright(errors):
        state = f"{state if tally.began else 'Nothing was created, updated or destroyed.'} Its actions may have run."
    if result.stopped:
        return Receipt("stopped", f"{state} Plan again to see what is left.")
    return Receipt("failed", f"{state} {next_step(errors, 'Mend the error, then plan again.')}", sections)
