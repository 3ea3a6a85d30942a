"""What is in each cluster, for the forms and for `secondkey check`. SDKs are imported only when asked."""

from collections.abc import Iterator
from functools import partial

from bot.clouds.clusters import cluster_pools
from bot.model import Check, Job
from bot.wording import count

_POOL_LABELS = ("eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool", "karpenter.sh/nodepool")


def pools(cluster: str, job: Job) -> list[str]:
    if job.config.clusters[cluster].provider == "kubeconfig":
        return []
    return [f"{cluster} {pool}" for pool in sorted(cluster_pools(job.config, cluster).names())]


def nodes(cluster: str, job: Job) -> list[str]:
    """A selector for each pool, then each node."""
    from bot.kube.api import connect
    from bot.kube.objects import Node
    from bot.kube.survey import NODES

    with connect(job.config, cluster) as api:
        found, _ = api.list(NODES, Node)
    selectors = {f"{label}={node.labels[label]}" for node in found for label in _POOL_LABELS if label in node.labels}
    return [f"{cluster} {name}" for name in (*sorted(selectors), *sorted(node.name for node in found))]


def checks(job: Job) -> Iterator[Check]:
    for name, cluster in job.config.clusters.items():
        from bot.kube.rights import check_rights

        if cluster.provider != "kubeconfig":
            yield Check(f"cluster:{name}", "cloud access", partial(_read_pools, name, job))
        yield Check(f"cluster:{name}", "RBAC", partial(check_rights, job.config, name))


def _read_pools(cluster: str, job: Job) -> str:
    cloud = cluster_pools(job.config, cluster)
    found = [cloud.get(name) for name in cloud.names()]
    return f"read {count(len(found), 'pool')}; the rights to create and delete one are not tried"
