"""What moving a workload costs. The card lists these costs, and the mover pays no others."""

from __future__ import annotations

from collections.abc import Callable, Collection
from enum import StrEnum

from bot.kube.own import is_own
from bot.kube.pods import HASH, Pod
from bot.kube.survey import Survey
from bot.kube.workloads import Workload

HANDOVER = "secondkey/handover"
_DO_NOT_EVICT = {
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
    "karpenter.sh/do-not-disrupt": "true",
    "karpenter.sh/do-not-evict": "true",
}


class Cost(StrEnum):
    GAP = "gap"
    BARE = "bare"
    TASK = "task"
    SCRATCH = "scratch"
    HOST_PATH = "host-path"
    PROTECTED = "protected"
    STRICT_BUDGET = "strict-budget"
    DIP = "dip"
    OWN = "own"

    def of(self, workload: Workload) -> str:
        """The line of consent that allows it."""
        return f"{self} {workload.key}"


def covered(now: Collection[str], agreed: Collection[str]) -> bool:
    """Whether the keys given for `agreed` still do. A Job that has started since needs none: it is left to finish."""
    new = [line.partition(" ") for line in set(now).difference(agreed)]
    return {key for _, _, key in new} <= {key for cost, _, key in new if cost == Cost.TASK}


def costs(workload: Workload, evict_first: str) -> dict[Cost, str]:
    """Each cost with its particulars. `evict_first` is the reason why there can be no handover, if any."""
    pods = workload.unmoved
    if not pods:
        return {}
    found = {
        Cost.SCRATCH: sorted({v.name for pod in pods for v in pod.spec.volumes if v.empty_dir or v.ephemeral}),
        Cost.HOST_PATH: sorted({name for pod in pods for name in _written_host_paths(pod)}),
        Cost.PROTECTED: [key for key, no in _DO_NOT_EVICT.items() if any(p.annotations.get(key) == no for p in pods)],
        Cost.OWN: [workload.kind] if is_own(pods[0]) else [],
    }
    if workload.one_off:
        found[Cost.BARE if workload.kind == "Pod" else Cost.TASK] = sorted({pod.spec.node_name for pod in pods})
    elif evict_first:
        found[Cost.GAP if workload.desired <= 1 else Cost.DIP] = [evict_first]
    else:
        found[Cost.STRICT_BUDGET] = [b.name for b in workload.budgets if b.current and not b.broken and b.slack == 0]
    return {cost: ", ".join(particulars) for cost, particulars in found.items() if particulars}


def _written_host_paths(pod: Pod) -> set[str]:
    on_host = {volume.name for volume in pod.spec.volumes if volume.host_path}
    return on_host and on_host & {m.name for c in pod.spec.containers for m in c.volume_mounts if not m.read_only}


def why_no_handover(workload: Workload, seen: Survey, allowed: bool) -> str:
    """Why a second copy of its pods may not run beside the first, or nothing if it may."""
    pods = [pod for pod in workload.unmoved if not pod.released]
    if not pods:
        return ""
    if workload.kind != "Deployment":
        return f"it is a {workload.kind}"
    if not allowed:
        return "handover is off for the cluster"
    return next(filter(None, (obstacle(workload, pods[0], seen) for obstacle in _OBSTACLES)), "")


def _own(workload: Workload, pod: Pod, seen: Survey) -> str:
    return "two copies of secondkey must not share its data" if is_own(pod) else ""


def _turned_off(workload: Workload, pod: Pod, seen: Survey) -> str:
    for scope, item in ("it", pod), ("it", workload.controller), ("its namespace", seen.namespaces.get(pod.namespace)):
        if item and (item.annotations | item.labels).get(HANDOVER, "true").lower() not in ("true", "yes", "on"):
            return f"handover is off for {scope}"
    return ""


def _no_surge(workload: Workload, pod: Pod, seen: Survey) -> str:
    if workload.controller is None or workload.controller.surge:
        return ""
    return "its strategy is Recreate" if workload.controller.spec.strategy.type == "Recreate" else "its maxSurge is 0"


def _exclusive_volume(workload: Workload, pod: Pod, seen: Survey) -> str:
    names = [c.partition("/")[2] for c in pod.claims if c not in seen.claims or not seen.claims[c].shareable]
    names += [v.name for v in pod.spec.volumes if v.aws_elastic_block_store or v.gce_persistent_disk]
    return f"volume {names[0]} attaches to one node at a time" if names else ""


def _selected_by_hash(workload: Workload, pod: Pod, seen: Survey) -> str:
    """A handover takes that label away, and with it the pod's traffic or its protection."""
    found = [
        *(f"{type(item).__name__} {item.name}" for item in seen.selecting_by_hash.of(pod)),
        *(f"budget {b.name}" for b in workload.budgets if b.spec.selector and b.spec.selector.mentions(HASH)),
        *(["its Deployment"] if workload.controller and workload.controller.spec.selector.mentions(HASH) else []),
    ]
    return f"{found[0]} selects on {HASH}" if found else ""


_OBSTACLES: tuple[Callable[[Workload, Pod, Survey], str], ...] = (
    _own,
    _turned_off,
    _no_surge,
    _exclusive_volume,
    _selected_by_hash,
)
