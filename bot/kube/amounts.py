"""What a pod takes from a node and from a quota, in thousandths so that sums are exact."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from kubernetes.utils.quantity import parse_quantity

from bot.kube.pods import Pod
from bot.kube.survey import Survey


@lru_cache(4096)
def amount(quantity: str) -> int:
    return int(parse_quantity(quantity) * 1000)  # type: ignore[no-untyped-call]


def amounts(quantities: Mapping[str, str]) -> Counter[str]:
    return Counter({name: amount(quantity) for name, quantity in quantities.items()})


def needs(pod: Pod, side: str = "requests") -> Counter[str]:
    """As the scheduler counts it: an init container runs alone, beside only the sidecars that started before it."""
    running: Counter[str] = Counter(pods=1000)
    peak: Counter[str] = Counter()
    for container in pod.spec.init_containers:
        own = amounts(getattr(container.resources, side))
        peak |= running + own
        if container.restart_policy == "Always":
            running += own
    for container in pod.spec.containers:
        for name, quantity in getattr(container.resources, side).items():
            running[name] += amount(quantity)
    for whole in filter(None, (peak, getattr(pod.spec.resources, side) and amounts(getattr(pod.spec.resources, side)))):
        running |= whole
    return running + amounts(pod.spec.overhead) if pod.spec.overhead else running


def full_quota(pod: Pod, seen: Survey) -> str:
    """The name of a quota that has no room for one more such pod."""
    for quota in seen.quotas.within(pod.namespace):
        if quota.spec.scopes or quota.spec.scope_selector:
            continue
        wanted = {"count/pods": 1000, **needs(pod)}
        wanted |= {f"{side}.{name}": n for side in ("requests", "limits") for name, n in needs(pod, side).items()}
        hard, used = amounts(quota.status.hard), amounts(quota.status.used)
        if any(used[name] + wanted[name] > hard[name] for name in hard.keys() & wanted.keys()):
            return quota.name
    return ""
