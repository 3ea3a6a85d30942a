"""From a cluster in the config to its cloud's adapter. Only that cloud's SDK is loaded."""

from bot.clouds.pools import Endpoint, Pools
from bot.config import AwsAccount, Config, GcpAccount
from bot.model import Problem
from bot.wording import code

__all__ = ["Endpoint", "cluster_endpoint", "cluster_pools"]


def cluster_pools(config: Config, name: str) -> Pools:
    cluster = config.clusters[name]
    if cluster.provider == "kubeconfig":
        raise Problem(f"{code(name)} is reached through a kubeconfig, so I know nothing of its cloud.")
    account = config.accounts[cluster.account]
    if cluster.provider == "eks":
        from bot.clouds.eks import Eks

        assert isinstance(account, AwsAccount)
        return Eks(account, cluster)
    from bot.clouds.gke import Gke

    assert isinstance(account, GcpAccount)
    return Gke(account, cluster)


def cluster_endpoint(config: Config, name: str) -> Endpoint:
    """Where the Kubernetes API of an `eks` or `gke` cluster is, and how to prove who is calling."""
    return cluster_pools(config, name).endpoint()
