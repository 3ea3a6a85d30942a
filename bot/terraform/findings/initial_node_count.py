"""A GKE resize that destroys the pool."""

from collections.abc import Iterator
from dataclasses import replace

from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.lines import value_text
from bot.terraform.reading.changes import Change
from bot.terraform.reading.plan import Plan
from bot.wording import code

CODE = "initial-node-count"
_COUNT = "initial_node_count"


def find(plan: Plan) -> Iterator[Finding]:
    def judge(change: Change) -> str | None:
        if not change.is_forced_by({_COUNT}):
            return None
        old, new = (value_text(side.get(_COUNT)) for side in change.changed)
        if (drift := plan.drift.get(change.address)) and drift.differs(_COUNT):
            remedy = f"To keep {{it}}, have Terraform ignore changes to `{_COUNT}`."
        elif change.type == "google_container_cluster":
            remedy = f"To keep {{it}}, put `{_COUNT}` back to {old} and resize its node pool instead."
        elif change.after.get("autoscaling"):
            remedy = f"To resize {{it}} in place, put `{_COUNT}` back to {old} and change only `autoscaling`."
        else:
            remedy = f"To resize {{it}} in place, take `{_COUNT}` out and set {code(f'node_count = {new}')}."
        others = " Other arguments force replacement too." if len(change.replace_paths) > 1 else ""
        return f"{remedy}{others} The block below keeps it from happening again."

    for finding in findings_for(CODE, plan.changing("google_container_node_pool", "google_container_cluster"), judge):
        yield replace(finding, lines=("lifecycle {", f"  ignore_changes = [{_COUNT}]", "}"))
