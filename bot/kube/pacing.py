"""How boldly pods may move: the cluster's settings, and what the command adds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot.arguments import Arguments
from bot.config import ClusterSettings
from bot.model import Problem
from bot.wording import code, shorten

PER_RECEIVING_NODE = 5
_LONGEST_SETTLE = 3600


@dataclass(frozen=True)
class Pacing:
    cluster: ClusterSettings
    pace: int | None = None
    settle: float = 0

    @staticmethod
    def of(cluster: ClusterSettings, arguments: Mapping[str, Any]) -> Pacing:
        return Pacing(cluster, arguments.get("pace"), arguments.get("settle") or 0)

    def most_in_flight(self, receiving_nodes: int) -> int:
        return self.pace or PER_RECEIVING_NODE * max(1, receiving_nodes)


def read_pacing(arguments: Arguments) -> dict[str, Any]:
    """`pace=` and `settle=`, checked, for a request's arguments."""
    pace, settle = arguments.get("pace"), arguments.get("settle") or "0"
    if pace is not None and not re.fullmatch(r"[1-9][0-9]{0,4}", pace):
        raise Problem(f"`pace` is how many pods may be on the move at once, like `3`, not {code(shorten(pace, 40))}.")
    found = re.fullmatch(r"(?:([0-9]{1,4})m)?(?:([0-9]{1,4}(?:\.[0-9]+)?)s?)?", settle.lower())
    seconds = 60 * int(found[1] or 0) + float(found[2] or 0) if found else None
    if seconds is None or seconds > _LONGEST_SETTLE:
        raise Problem(
            "`settle` is how long a new pod must stay Ready before the old one goes, like `30s` or `2m` "
            f"and an hour at most, not {code(shorten(settle, 40))}."
        )
    return {"pace": int(pace) if pace else None, "settle": seconds}
