"""Where a group's instances are the nodes of a configured cluster."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from bot.clouds.groups import Group, Member, Owner
from bot.config import Config, ManagedCluster
from bot.kube.api import connect
from bot.kube.fit import future_nodes
from bot.kube.objects import Node
from bot.kube.pacing import Pacing
from bot.kube.preflight import Preflight, preflight
from bot.kube.selectors import NodeSet
from bot.kube.survey import NODES, survey
from bot.model import Offer, Problem
from bot.wording import code, names


def by_instance(nodes: Iterable[Node]) -> dict[str, Node]:
    """A provider id ends in the instance's id. A node that has none may be named for its instance."""
    return {(node.spec.provider_id or "").rpartition("/")[2] or node.name.partition(".")[0]: node for node in nodes}


def nodes_of(members: Iterable[Member], nodes: Iterable[Node]) -> NodeSet:
    known = by_instance(nodes)
    return NodeSet(frozenset(known[member.id].name for member in members if member.id in known))


def nodes_except(ids: Collection[str], nodes: Iterable[Node]) -> NodeSet:
    return NodeSet(frozenset(node.name for id, node in by_instance(nodes).items() if id not in ids))


def as_nodes(group: Group, nodes: Sequence[Node]) -> Group:
    """An instance that is meant to be a node serves only while it is a Ready one."""
    known = by_instance(nodes)

    def trouble(member: Member) -> str:
        if member.trouble or member.warm:
            return member.trouble
        if member.id not in known:
            return "it has not joined the cluster"
        return "" if known[member.id].ready else "its node is not Ready"

    return replace(group, members=tuple(replace(member, trouble=trouble(member)) for member in group.members))


def cluster_of(config: Config, account: str, group: Group) -> str | None:
    found = []
    for name, cluster in config.clusters.items():
        # GKE takes no nodes but its own pools', and EKS none from another region.
        if cluster.provider == "kubeconfig" or (cluster.provider == "eks" and cluster.account == account):
            try:
                with connect(config, name) as api:
                    found += [name] if nodes_of(group.members, api.list(NODES, Node)[0]).names else []
            except Problem as problem:
                doubt = f"I cannot tell whether the instances of {code(group.name)} are nodes of {code(name)}."
                raise Problem(f"{doubt} {problem.text} Nothing was changed.") from problem
    if found[1:]:
        raise Problem(f"{code(group.name)} has nodes in {names(found)}. Keep one entry for each cluster in the config.")
    return next(iter(found), None)


def rehearse(config: Config, cluster: str, due: Sequence[Member], in_place: bool) -> Preflight:
    """As if every old node had a successor. In place, one of them is missing at any time."""
    with connect(config, cluster) as api:
        seen = survey(api)
        old = nodes_of(due, seen.nodes)
        like = old.among(seen.nodes)
        future = future_nodes(seen, like, max(0, len(like) - in_place))
        return preflight(api, seen, old, Pacing(config.clusters[cluster]), future)


def rotation(config: Config, account: str, owner: Owner) -> tuple[Offer, ...]:
    """The way to refresh a group that belongs to a pool."""
    return tuple(
        Offer("Rotate the pool", "rotate-pool", f"{name} {owner.pool}")
        for name, cluster in config.clusters.items()
        if isinstance(cluster, ManagedCluster) and (cluster.account, cluster.name) == (account, owner.cluster)
    )[:1]
