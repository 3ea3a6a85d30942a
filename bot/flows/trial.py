"""Planning a ref that the project does not trust. Planning runs its code, so the keys come first."""

import msgspec

from bot.flows import plan
from bot.model import Job, Preview, Receipt, Request, Section
from bot.terraform.running.workdir import Workdir
from bot.wording import code, count


def preview(request: Request, job: Job) -> Preview:
    """Runs only git."""
    asked = msgspec.convert(request.arguments, plan.PlanArguments)
    workdir = Workdir(asked.project, job, "other-refs")
    base, commit = workdir.fetch(), workdir.fetch(asked.ref)
    files = workdir.checkout.changed_files(base, commit)
    warning = (
        f"{code(asked.ref)} is not among this project's `refs`. Planning it runs its code with the worker's "
        "credentials, so read it first. The keys are for this commit alone, and nothing will be applied."
    )
    return Preview(
        facts=(f"{asked.ref}@{commit[:7]}", "not planned yet"),
        sections=(
            Section("RUN code from outside `refs`", text=warning, tone="danger"),
            Section(f"It differs from {code(workdir.project.branch)} in {count(len(files), 'file')}:", tuple(files)),
        ),
        digest=commit,
        locks=(request.target,),
    )


def still_current(request: Request, approved: Preview, job: Job) -> bool:
    return False


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    card, _ = plan.preview_with_plan(request, job, commit=approved.digest)
    plan.discard(card, job.home)
    return Receipt(
        "done", f"Planned, and not applied: {' · '.join(card.facts)}. The plan is in the thread.", card.sections
    )
