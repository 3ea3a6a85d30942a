"""A replacement that nobody's edit asked for."""

from collections.abc import Iterator

from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.lines import path_text
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.wording import names

CODE = "drift-caused"


def find(plan: Plan) -> Iterator[Finding]:
    def judge(change: Change) -> str | None:
        drift = plan.drift.get(change.address) if change.action is Action.REPLACE else None
        if drift is None or drift.action is not Action.UPDATE:
            return None
        forcing = {item.path for item in change.edit.forcing}
        causes = [path_text(item.path) for item in drift.differences if item.path in forcing]
        return (
            f"On {{it}}, {names(causes)} changed outside Terraform, and that forces the replacement. To avoid it, undo "
            "that change, match it in the code, or add it to `ignore_changes`."
            if causes
            else None
        )

    return findings_for(CODE, plan.changes, judge)
