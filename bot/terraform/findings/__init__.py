"""What a plan will really do, and how to avoid the damage. One module for each finding."""

from bot.terraform.findings import (
    cluster_upgrade,
    count_shift,
    data_loss,
    drift_caused,
    hardcoded_template,
    initial_node_count,
    likely_rename,
    name_collision,
    pool_replaced,
    protection_off,
    restarts_machines,
    stale_instances,
)
from bot.terraform.findings.finding import Finding
from bot.terraform.reading.changes import Action
from bot.terraform.reading.plan import Plan

# In the order a card tells them: what is lost, why, then what else to know.
MODULES = (
    data_loss,
    pool_replaced,
    count_shift,
    initial_node_count,
    drift_caused,
    likely_rename,
    name_collision,
    cluster_upgrade,
    restarts_machines,
    protection_off,
    hardcoded_template,
    stale_instances,
)


def examine(plan: Plan) -> list[Finding]:
    return [finding for module in MODULES for finding in module.find(plan)]


def is_destructive(plan: Plan, findings: list[Finding]) -> bool:
    """An invoked action can do anything, so it counts as one that we do not know."""
    harmful = (Action.DELETE, Action.REPLACE, Action.FORGET, Action.UNKNOWN)
    return (
        any(change.action in harmful for change in plan.changes)
        or bool(plan.invocations)
        or any(finding.destructive for finding in findings)
    )
