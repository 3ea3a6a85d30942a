"""The workloads that are drained."""

import math
import random
from dataclasses import dataclass

from bot.sandbox.kube.manifests import budget, daemon_set, deployment, stateful_set

TERMINATION = 1
ONE, QUARTER = {"maxUnavailable": 1}, {"maxUnavailable": "25%"}


@dataclass(frozen=True)
class Mix:
    name: str
    nodes: int
    deployments: list
    """Each one's replicas and budget."""
    stateful_sets: tuple = ()
    jitter: float = 0

    @property
    def pods(self):
        return sum(replicas for replicas, _ in self.deployments) + sum(self.stateful_sets)

    def manifests(self):
        yield daemon_set("agent")
        for number, (replicas, terms) in enumerate(self.deployments):
            yield deployment(f"app-{number}", replicas)
            yield from [budget(f"app-{number}", **terms)] if terms else []
        for number, replicas in enumerate(self.stateful_sets):
            yield from (stateful_set(f"db-{number}", replicas), budget(f"db-{number}", **ONE))

    def floor(self, startup):
        rounds = max(math.ceil(replicas / math.ceil(replicas / 4)) for replicas, _ in self.deployments)
        return max([rounds * startup + TERMINATION, *(n * (startup + TERMINATION) for n in self.stateful_sets)])


def drawn(seed, number, least, most):
    """Lone replicas get no budget, since one could keep kubectl from ever finishing."""
    draw = random.Random(seed)
    sizes = [draw.randint(least, most) for _ in range(number)]
    return [(size, draw.choice([ONE, QUARTER, {"minAvailable": "50%"}, None]) if size > 1 else None) for size in sizes]


REFERENCE = Mix(
    "reference",
    12,
    [(n, ONE) for n in (3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 12)]
    + [(n, QUARTER) for n in (4, 6, 8, 10, 12)]
    + [(n, None) for n in (1, 2, 3, 4)],
    (3,),
)
TENFOLD = Mix("tenfold", 10 * REFERENCE.nodes, 10 * REFERENCE.deployments, 10 * REFERENCE.stateful_sets)
OTHERS = [
    Mix("many small", 10, drawn(1, 40, 1, 3)),
    Mix("few large", 6, drawn(2, 4, 12, 30)),
    Mix("stateful, uneven starts", 5, drawn(3, 8, 2, 9), (2, 3, 5), jitter=0.3),
]
