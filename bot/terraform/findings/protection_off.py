"""Deletion protection is lifted from something that holds no data."""

from collections.abc import Iterator

from bot.terraform.findings.data_loss import STORES, lifted_protection
from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Change
from bot.terraform.reading.plan import Plan
from bot.wording import code

CODE = "protection-off"


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(
        CODE, (change for change in plan.changes if change.type not in STORES), _judge, destructive=True
    )


def _judge(change: Change) -> str | None:
    switch = lifted_protection(change)
    return switch and f"{{it}} loses its deletion protection ({code(switch)}), so a later plan can destroy it."
