"""Whether the receiving nodes run pods. A node can be Ready and still have no working network or registry."""

from collections.abc import Sequence

from bot.kube import marks
from bot.kube.api import Api, ApiError
from bot.kube.objects import Node
from bot.kube.pods import PROBES
from bot.kube.stalls import Stall
from bot.kube.survey import Survey
from bot.wording import code, names

_MOST_PROBES = 3
_WHY = "I evict nothing until a pod has become Ready on the remaining nodes"


class Proof:
    """Any Ready pod with a network of its own is proof. Where there is none, idle pods are started to find out."""

    def __init__(self, api: Api, image: str) -> None:
        self._api, self._image = api, image
        self._probed: list[str] = []
        self._refusal = ""

    def doubt(self, seen: Survey, receivers: Sequence[Node]) -> Stall | None:
        there = {node.name for node in receivers}
        pods = [pod for pod in seen.pods if pod.spec.node_name in there and not pod.spec.host_network]
        if any(pod.ready for pod in pods):
            return None
        if not receivers:
            return Stall("No other node is Ready and open, so I evict nothing. Add a node, or uncordon one.")
        if there.isdisjoint(self._probed):
            self._probe(receivers[:_MOST_PROBES])
        if self._refusal:
            return Stall(f"{_WHY}, and I may not start one: {code(self._refusal)}. Apply `config/rbac.yaml`.")
        failure = next((f": {code(pod.failure)}" for pod in pods if pod.namespace == PROBES and pod.failure), "")
        return Stall(
            f"{_WHY}, and my probe does not start on {names(self._probed)}{failure}. Check those nodes, "
            f"or set the cluster's `probe_image` if they cannot pull {code(self._image)}."
        )

    def _probe(self, nodes: Sequence[Node]) -> None:
        self._probed = [node.name for node in nodes]
        try:
            for node in nodes:
                marks.start_probe(self._api, node, self._image)
        except ApiError as error:
            if error.passing:
                raise
            self._refusal = error.message
