"""Looking for drift: a plan that takes no lock and is never applied."""

import hashlib
import shutil

import msgspec

from bot.model import Job, Offer, Preview, Request
from bot.terraform.findings import examine
from bot.terraform.running.workdir import borrowed
from bot.terraform.summary import summarise


def preview(request: Request, job: Job) -> Preview:
    with borrowed(request.subject, job, "drift") as workdir:
        workdir.prepare(commit := workdir.fetch())
        id, plan, _ = workdir.plan(lock=False)
        shutil.rmtree(workdir.saved(id))
    where = f"{workdir.project.branch}@{commit[:7]}"
    if not (plan.changes or plan.outputs):
        return Preview(facts=(where, "no drift"), nothing_to_do=True, verdict="✅ What is running matches the code.")
    sections = tuple(summarise(plan, examine(plan)))
    return Preview(
        facts=(where, f"drift: {plan.counts}"),
        sections=sections,
        digest=hashlib.sha256(msgspec.json.encode(sections)).hexdigest(),  # of what is shown, so every worker agrees
        nothing_to_do=True,
        verdict="🧭 What is running differs from the code. This was only a look, and nothing was changed.",
        offers=(Offer("Plan", "plan", request.subject),),
    )
