"""Staying inside Slack's rate limits, rather than learning of them from a 429."""

from collections import defaultdict, deque

# Calls, and the seconds they are counted over. Each has a margin, since Slack counts on arrival.
_LIMITS = {"post": (3, 3.1), "update": (50, 60.5), "upload": (90, 60.5)}
_KEPT_FOR_STATE_CHANGES = 6
_PROGRESS_GAP = 1.3


class Pace:
    """A lane is `update`, `upload`, or `post:<channel>`."""

    def __init__(self) -> None:
        self._calls: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=100))
        self._closed_until: dict[str, float] = defaultdict(float)
        self._last_progress = -_PROGRESS_GAP

    def wait(self, lane: str, urgent: bool, now: float) -> float:
        """Seconds until this call may be made."""
        calls, seconds = _LIMITS[lane.partition(":")[0]]
        opens = self._closed_until[lane]
        if not urgent:
            calls -= _KEPT_FOR_STATE_CHANGES
            opens = max(opens, self._last_progress + _PROGRESS_GAP)
        if len(self._calls[lane]) >= calls:
            opens = max(opens, self._calls[lane][-calls] + seconds)
        return max(0.0, opens - now)

    def spend(self, lane: str, urgent: bool, now: float) -> None:
        self._calls[lane].append(now)
        if not urgent:
            self._last_progress = now

    def close(self, lane: str, until: float) -> None:
        self._closed_until[lane] = until
