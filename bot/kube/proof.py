"""Whether the receiving nodes run pods. A node can be Ready and still have no working network or registry."""

from collections.abc import Sequence

from bot.kube import marks
from bot.kube.api import Api, ApiError
from bot.kube.fit import suits
from bot.kube.objects import Node
from bot.kube.pods import PROBES, Pod
from bot.kube.stalls import Stall
from bot.kube.survey import Survey
from bot.wording import code, names

_MOST_AT_ONCE = 20


class Proof:
    """A Ready pod with a network of its own is proof for its node. Where there is none, an idle pod is started.

    Every node that could get a replacement must pass, since the scheduler favours the emptiest, which a broken one is.
    """

    def __init__(self, api: Api, image: str) -> None:
        self._api, self._image = api, image
        self._probed: set[str] = set()
        self._refusal = ""

    def doubt(self, seen: Survey, open_nodes: Sequence[Node], to_evict: Sequence[Pod]) -> Stall | None:
        for pod in to_evict:
            if not any(suits(pod, node) for node in open_nodes):
                return Stall(f"No Ready node would take a replacement for {code(pod)}. Add one, or uncordon one.")
        proved = {pod.spec.node_name for pod in seen.pods if pod.ready and not pod.spec.host_network}
        doubtful = [n.name for n in open_nodes if n.name not in proved and any(suits(pod, n) for pod in to_evict)]
        if not doubtful:
            return None
        self._probe(doubtful[:_MOST_AT_ONCE])
        why = f"I evict nothing until {names(doubtful)} can show a Ready pod"
        if self._refusal:
            return Stall(f"{why}, and I may not start one: {code(self._refusal)}. Apply `config/rbac.yaml`.")
        failure = next((f": {code(pod.failure)}" for pod in seen.pods if pod.namespace == PROBES and pod.failure), "")
        return Stall(
            f"{why}, and my probe does not start{failure}. Repair or cordon such a node, "
            f"or set the cluster's `probe_image` if it cannot pull {code(self._image)}."
        )

    def _probe(self, nodes: Sequence[str]) -> None:
        for node in sorted(set(nodes) - self._probed):
            self._probed.add(node)
            try:
                marks.start_probe(self._api, node, self._image)
            except ApiError as error:
                if error.passing:
                    raise
                self._refusal = error.message
