"""What stands before every call: the record of it, injected faults, and Slack's rate limits."""

import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from bot.sandbox.slack.refusal import Refused

PER_MINUTE = {
    "chat.postMessage": 300,
    "chat.update": 50,
    "chat.postEphemeral": 100,
    "usergroups.users.list": 20,
    "views.open": 100,
    "views.publish": 100,
    "files.getUploadURLExternal": 100,
    "files.completeUploadExternal": 100,
}
# "About one per second per channel", with a short burst allowed.
CHANNEL_POSTS, CHANNEL_SECONDS = 3, 3


@dataclass(frozen=True)
class Call:
    method: str  # a Web API method, "response_url" or "upload"
    at: float
    body: str
    error: str


@dataclass
class Fault:
    method: str
    status: int
    error: str | None
    times: float

    def refusal(self) -> Refused:
        if self.error:
            return Refused(self.error)
        return Refused("ratelimited" if self.status == 429 else "internal_error", status=self.status)


class Traffic:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        self._admitted: defaultdict[tuple[str, ...], deque[float]] = defaultdict(deque)

    def raise_fault(self, method: str) -> None:
        for fault in self.faults.copy():
            if fault.method in ("*", method) and fault.times > 0:
                fault.times -= 1
                raise fault.refusal()

    def admit(self, method: str, channel: str) -> None:
        windows = [(self._admitted[method,], PER_MINUTE[method], 60)] if method in PER_MINUTE else []
        if method == "chat.postMessage":
            windows.append((self._admitted[method, channel], CHANNEL_POSTS, CHANNEL_SECONDS))
        now = time.monotonic()
        for admitted, limit, seconds in windows:
            while admitted and admitted[0] <= now - seconds:
                admitted.popleft()
            if len(admitted) >= limit:
                raise Refused("ratelimited", status=429, retry_after=math.ceil(admitted[0] + seconds - now))
        for admitted, _, _ in windows:
            admitted.append(now)
