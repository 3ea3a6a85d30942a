"""Releasing a state lock that a dead run left behind."""

import hashlib

from bot.model import Job, Offer, Preview, Problem, Progress, Receipt, Request, Section
from bot.terraform.running.failures import lock_holder
from bot.terraform.running.output import diagnostics
from bot.terraform.running.tool import FLAG, Tool
from bot.terraform.running.workdir import borrowed
from bot.wording import code


def preview(request: Request, job: Job) -> Preview:
    with borrowed(request.subject, job, "inventory") as workdir:
        workdir.prepare(workdir.fetch())
        lock = _holder(workdir.tool, job)
        if lock is None:
            return Preview(facts=("the state is not locked",), nothing_to_do=True)
        lines = tuple(workdir.tool.secrets.scrub(f"{name:<10}{value}") for name, value in lock.items())
    warning = (
        "No job of secondkey's holds it. Ask its holder first: if that run is still alive, releasing the lock lets "
        "another write to the state at the same time, and corrupt it."
    )
    return Preview(
        facts=("the state is locked",),
        sections=(Section("UNLOCK the state", lines, warning, "danger"),),
        digest=hashlib.sha256(lock.get("ID", "").encode()).hexdigest(),
        locks=(request.target,),
        blocked="" if "ID" in lock else "The backend does not say who holds the lock. End the process that has it.",
        payload={"lock": lock.get("ID")},
    )


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    """Releases only the lock that was approved, so running it twice is harmless."""
    id = approved.payload["lock"]
    with borrowed(request.subject, job, "inventory") as workdir:
        workdir.prepare(workdir.fetch())
        if (_holder(workdir.tool, job) or {}).get("ID") == id:
            job.report(Progress("Releasing the lock"))
            workdir.tool.output("force-unlock", "--", id, force=FLAG)
        if (_holder(workdir.tool, job) or {}).get("ID") == id:
            raise Problem(f"Lock {code(id)} is still there, though Terraform released it. Look in the backend.")
    return Receipt("done", f"Lock {code(id)} is released.", offers=(Offer("Plan again", "plan", request.subject),))


def _holder(tool: Tool, job: Job) -> dict[str, str] | None:
    """Terraform names a lock only when it fails to take it, so try to, with a plan of nothing."""
    job.report(Progress("Trying the state's lock"))
    result = tool.run("plan", json=FLAG, input=False, refresh=False, lock_timeout="0s", target="terraform_data.no_such")
    if result.stopped:
        tool.checked(result, "plan")
    return lock_holder(diagnostics(result))
