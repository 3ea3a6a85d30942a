"""The `Job` that a command is handed, inside a DBOS step."""

import contextvars
import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from dbos import DBOS

from bot.config import Config
from bot.jobs import wire
from bot.jobs.shutdown import Shutdown
from bot.model import Control, Progress

log = logging.getLogger(__name__)
T = TypeVar("T")


class DurableJob:
    """While open, a thread sends the latest progress and fetches the latest button."""

    def __init__(
        self, id: str, config: Config, data: Path, home: Path, memo: Mapping[str, str], shutdown: Shutdown
    ) -> None:
        self.id = id
        self.config = config
        self.data = data
        self.home = home
        self.memo = memo
        self.uninterrupted = shutdown.put_off
        self._context = contextvars.copy_context()
        self._speaking = threading.RLock()
        self._facts = dict(DBOS.get_all_events(id))
        self._press = self._fetch_press()
        self._seen = self._press.presses
        self._pressed = threading.Condition()
        self._progress: Progress | None = None
        self._sent: Progress | None = None
        self._closed = threading.Event()
        self._pump = threading.Thread(target=self._run_pump, name=f"pump-{id}", daemon=True)

    def __enter__(self) -> Self:
        self._pump.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._pump.join()
        self._flush()

    def report(self, progress: Progress) -> None:
        self._progress = progress

    def say(self, text: str) -> None:
        self._flush()
        self._send(wire.Note(text))

    def control(self) -> Control:
        press = self._press
        self._seen = press.presses
        return press.control

    def hold(self, reason: str) -> Control:
        with self._pressed:
            # A button that the command has yet to see is already the answer.
            while self._press.presses == self._seen or self._press.control is Control.PAUSE:
                self._seen = self._press.presses
                self._flush()
                self._send(wire.Held(reason, self._seen))
                self._pressed.wait_for(lambda: self._press.presses != self._seen)
            return self.control()

    def remember(self, key: str, value: Any) -> None:
        self._in_step(lambda: DBOS.set_event(key, value))
        self._facts[key] = value

    def recall(self, key: str) -> Any:
        return self._facts.get(key)

    def _run_pump(self) -> None:
        while not self._closed.wait(wire.POLL_SECONDS):
            try:
                self._flush()
                press = self._fetch_press()
            except Exception as error:  # the work goes on while the job store is away
                log.warning("job=%s cannot reach the job store: %s", self.id, type(error).__name__)
                continue
            with self._pressed:
                self._press = press
                self._pressed.notify_all()

    def _fetch_press(self) -> wire.Press:
        [status] = self._in_step(
            lambda: DBOS.list_workflows(workflow_ids=[self.id], load_input=False, load_output=False)
        )
        return msgspec.convert(status.attributes or {}, wire.Press)

    def _flush(self) -> None:
        with self._speaking:
            if (progress := self._progress) and progress != self._sent:
                self._send(progress)
                self._sent = progress

    def _send(self, event: wire.Event) -> None:
        self._in_step(lambda: DBOS.write_stream(wire.STREAM, msgspec.json.encode(event).decode()))

    def _in_step(self, call: Callable[[], T]) -> T:
        """DBOS finds its step through context variables, which other threads lack."""
        with self._speaking:
            return self._context.run(call)
