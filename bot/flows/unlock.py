"""Releasing a state lock that a dead run left behind."""

import hashlib
import shutil

from bot.model import Job, Offer, Preview, Progress, Receipt, Request, Section
from bot.terraform.running.failures import LockedOut
from bot.terraform.running.tool import FLAG
from bot.terraform.running.workdir import Workdir, borrowed
from bot.wording import code


def preview(request: Request, job: Job) -> Preview:
    with borrowed(request.subject, job, "inventory") as workdir:
        workdir.prepare(workdir.fetch())
        lock = _holder(workdir)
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
        if (_holder(workdir) or {}).get("ID") == id:
            job.report(Progress("Releasing the lock"))
            workdir.tool.output("force-unlock", "--", id, force=FLAG)
    return Receipt("done", f"Lock {code(id)} is released.", offers=(Offer("Plan again", "plan", request.subject),))


def _holder(workdir: Workdir) -> dict[str, str] | None:
    """Terraform names a lock only when it fails to take it, so try to, with a plan of nothing."""
    try:
        id, _, _ = workdir.plan(refresh=False, lock_timeout="0s", target="terraform_data.nothing_at_all")
    except LockedOut as refusal:
        return refusal.lock
    shutil.rmtree(workdir.saved(id))
    return None
