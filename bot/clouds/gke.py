"""GKE node pools, through google-cloud-container's REST transport."""

from base64 import b64decode
from collections.abc import Mapping
from functools import cached_property
from math import ceil
from typing import Any
from urllib.parse import urlsplit

from google.api_core.exceptions import from_http_response
from google.auth.transport.requests import AuthorizedSession, Request
from google.cloud.container_v1 import Cluster, ClusterManagerClient, NodePool, Operation
from google.oauth2.credentials import Credentials

from bot.clouds.credentials import google_credentials
from bot.clouds.failures import Missing, asking_google
from bot.clouds.gke_copy import Surroundings, copy_node_pool
from bot.clouds.gke_nodes import POOL_LABEL, is_arm, node_labels
from bot.clouds.pools import Blueprint, Changes, Endpoint, Pool, Shape, State
from bot.config import GcpAccount, GkeCluster
from bot.model import Problem
from bot.wording import code

_STATES: dict[str, State] = {
    "PROVISIONING": "creating",
    "RUNNING": "ready",
    "RECONCILING": "changing",
    "STOPPING": "deleting",
}
_TIMEOUT = 30


class Gke:
    label = POOL_LABEL
    longest_name = 40
    node_labels = staticmethod(node_labels)

    def __init__(self, account: GcpAccount, cluster: GkeCluster) -> None:
        self._name, self._project = cluster.name, account.project
        self._location = f"projects/{account.project}/locations/{cluster.location}"
        self._path = f"{self._location}/clusters/{cluster.name}"
        self._compute = (account.api_endpoint or "https://compute.googleapis.com").rstrip("/")
        self._started: dict[str, str] = {}  # by pool, the operation that this process last started, until it is done
        self._deleting: set[str] = set()  # such a pool may read as running while its operation waits its turn
        with asking_google(f"reach the cluster {code(cluster.name)}"):
            self._credentials = google_credentials()
            self._gke = ClusterManagerClient(
                credentials=self._credentials, transport="rest", client_options={"api_endpoint": account.api_endpoint}
            )
        self._http = AuthorizedSession(self._credentials)  # type: ignore[no-untyped-call]

    def endpoint(self) -> Endpoint:
        cluster = self._cluster
        dns = cluster.control_plane_endpoints_config.dns_endpoint_config
        if dns.allow_external_traffic and dns.endpoint:
            return Endpoint(f"https://{dns.endpoint}", "", self._token)
        if not cluster.endpoint:
            raise Problem(f"The GKE cluster {code(self._name)} is {code(cluster.status.name)} and has no endpoint yet.")
        authority = b64decode(cluster.master_auth.cluster_ca_certificate).decode()
        return Endpoint(f"https://{cluster.endpoint}", authority, self._token)

    def names(self) -> list[str]:
        with asking_google(f"list the node pools of {code(self._name)}"):
            return [pool.name for pool in self._gke.list_node_pools(parent=self._path, timeout=_TIMEOUT).node_pools]

    def get(self, name: str) -> Pool | None:
        self._raise_failed_operation(name)
        try:
            pool = self._pool(name)
        except Missing:
            self.names()  # a missing cluster gives the same error, and must not read as a deleted pool
            return None
        limits = pool.autoscaling
        return Pool(
            name=name,
            path=f"{self._path}/nodePools/{name}",
            state="deleting" if name in self._deleting else _STATES.get(pool.status.name, "broken"),
            size=sum(self._sizes(pool)),
            most=limits.total_max_node_count or limits.max_node_count * self._zones(pool) if limits.enabled else None,
            marks=dict(pool.config.resource_labels),
            trouble=tuple(filter(None, dict.fromkeys([pool.status_message, *(c.message for c in pool.conditions)]))),
        )

    def balancers(self, name: str) -> set[str]:
        """None to look after: Google will not delete an instance group that a backend service uses."""
        return set()

    def shape(self, machine_type: str, zone: str) -> Shape:
        path = f"/compute/v1/projects/{self._project}/zones/{zone}/machineTypes/{machine_type}"
        found = self._ask_compute(path, f"describe the machine type {code(machine_type)}")
        return Shape(found["guestCpus"], found["memoryMb"], ("arm64" if is_arm(machine_type) else "x86_64",))

    def copy_of(self, original: str, name: str, changes: Changes) -> Blueprint:
        if self._cluster.autopilot.enabled:
            raise Problem(f"{code(self._name)} is an Autopilot cluster, where Google replaces the nodes itself.")
        pool = self._pool(original)
        with asking_google("list the node versions on offer"):
            offered = self._gke.get_server_config(name=self._location, timeout=_TIMEOUT).valid_node_versions
        around = Surroundings(
            size=sum(self._sizes(pool)),
            zones=self._zones(pool),
            cluster_version=self._cluster.current_master_version,
            versions=list(offered),
            taints_gpus=any(not other.config.accelerators for other in self._cluster.node_pools),
        )
        return copy_node_pool(pool, around, name, changes)

    def create(self, blueprint: Blueprint, size: int, marks: Mapping[str, str]) -> None:
        pool = NodePool(blueprint.request, initial_node_count=ceil(size / self._zones(blueprint.request)))  # per zone
        pool.config.resource_labels.update(marks)
        with asking_google(f"create the node pool {code(blueprint.name)}"):
            started = self._gke.create_node_pool(parent=self._path, node_pool=pool, timeout=_TIMEOUT)
        self._started[blueprint.name] = started.name

    def resize(self, name: str, size: int) -> None:
        # The count is set in every zone, and one that the autoscaler has filled further must not lose nodes.
        pool = self._pool(name)
        per_zone = max([ceil(size / self._zones(pool)), *self._sizes(pool)])
        request = {"name": f"{self._path}/nodePools/{name}", "node_count": per_zone}
        with asking_google(f"grow the node pool {code(name)}"):
            self._started[name] = self._gke.set_node_pool_size(request, timeout=_TIMEOUT).name

    def delete(self, name: str) -> None:
        with asking_google(f"delete the node pool {code(name)}"):
            self._started[name] = self._gke.delete_node_pool(
                name=f"{self._path}/nodePools/{name}", timeout=_TIMEOUT
            ).name
        self._deleting.add(name)

    @cached_property
    def _cluster(self) -> Cluster:
        with asking_google(f"describe the cluster {code(self._name)}"):
            return self._gke.get_cluster(name=self._path, timeout=_TIMEOUT)

    def _token(self) -> str:
        fixed = isinstance(self._credentials, Credentials) and not self._credentials.refresh_token
        if not fixed:
            with asking_google(f"issue a token for {code(self._name)}"):
                self._credentials.refresh(Request())
        return str(self._credentials.token)

    def _pool(self, name: str) -> NodePool:
        with asking_google(f"describe the node pool {code(name)}"):
            return self._gke.get_node_pool(name=f"{self._path}/nodePools/{name}", timeout=_TIMEOUT)

    def _zones(self, pool: NodePool) -> int:
        return len(pool.locations or self._cluster.locations) or 1

    def _sizes(self, pool: NodePool) -> list[int]:
        """By zone. `initial_node_count` is history: only the instance groups know the size now."""
        return [self._instance_group(url).get("targetSize", 0) for url in pool.instance_group_urls]

    def _instance_group(self, url: str) -> Any:
        try:
            return self._ask_compute(urlsplit(url).path, f"describe the instance group {code(url.rpartition('/')[2])}")
        except Missing:  # a pool lists its groups before they exist, and after they have gone
            return {}

    def _ask_compute(self, path: str, to: str) -> Any:
        # Two kinds of GET do not repay the seconds that importing google-cloud-compute takes.
        with asking_google(to):
            answer = self._http.get(self._compute + path, timeout=_TIMEOUT)
            if not answer.ok:
                raise from_http_response(answer)  # type: ignore[no-untyped-call]
            return answer.json()

    def _raise_failed_operation(self, name: str) -> None:
        """An operation that fails is `DONE` too, and may leave no trace on the pool."""
        if name not in self._started:
            return
        with asking_google(f"report on its work on {code(name)}"):
            operation = self._gke.get_operation(
                name=f"{self._location}/operations/{self._started[name]}", timeout=_TIMEOUT
            )
        if operation.status == Operation.Status.DONE:
            del self._started[name]
            self._deleting.discard(name)
            if failure := operation.error.message or operation.status_message:
                raise Problem(f"GKE failed in its work on {code(name)}: {code(failure)}.")
