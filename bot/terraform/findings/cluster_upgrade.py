"""A control plane changes version."""

from collections.abc import Iterator

from bot.clouds.versions import version_numbers
from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.lines import value_text
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.wording import code

CODE = "cluster-upgrade"

# The argument that asks for a version, and the attribute that says which one is running.
_VERSIONS = {
    "aws_eks_cluster": ("version", "version"),
    "google_container_cluster": ("min_master_version", "master_version"),
}


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(CODE, plan.changing(*_VERSIONS), _judge, destructive=True)


def _judge(change: Change) -> str | None:
    asked, running = _VERSIONS[change.type]
    if change.action is not Action.UPDATE or not change.differs(asked) or not change.after.get(asked):
        return None
    old, new = change.before.get(running) or change.before.get(asked), change.after[asked]
    if asked != running and (wanted := version_numbers(new)) and version_numbers(old)[: len(wanted)] >= wanted:
        return None  # GKE has upgraded itself already, and the code is catching up
    before, after = (code(value_text(version).strip('"')) for version in (old, new))
    return (
        f"The control plane of {{it}} goes from {before} to {after}, and that cannot be undone. "
        "Check first for removed APIs, and that your add-ons and nodes support it."
    )
