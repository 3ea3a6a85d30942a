"""A node pool, or its whole cluster, goes away with pods on it."""

from collections.abc import Iterator

from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan

CODE = "pool-replaced"
POOLS = ("aws_eks_node_group", "google_container_node_pool")
CLUSTERS = ("aws_eks_cluster", "google_container_cluster")


def find(plan: Plan) -> Iterator[Finding]:
    return findings_for(CODE, plan.changing(*CLUSTERS, *POOLS), _judge, destructive=True)


def _judge(change: Change) -> str | None:
    if not change.destroys:
        return None
    if change.type in CLUSTERS:
        return "Destroying {it} deletes the cluster with every pool and workload in it. Move them elsewhere first."
    cloud = "AWS" if change.type.startswith("aws") else "GKE"
    loss = f"Terraform deletes every node in {{it}}, and {cloud} will not wait for disruption budgets."
    if change.action is Action.DELETE:
        return f"{loss} Its pods must move to another pool first."
    if change.creates_first:
        return (
            f"{loss} Creating the new pool first does not make that safe: the old one goes as soon as the new one "
            "exists, before any pod has moved."
        )
    return f"{loss} The pool is destroyed before its successor exists, so its pods may have nowhere to run."
