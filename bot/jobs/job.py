"""The `Job` that a command is handed, inside a DBOS step."""

import contextvars
import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from dbos import DBOS
from sqlalchemy.exc import OperationalError

from bot.config import Config
from bot.jobs import wire
from bot.jobs.shutdown import Shutdown
from bot.model import Control, Progress

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    """What all of one worker's jobs share."""

    worker: str
    config: Config
    data: Path
    home: Path
    shutdown: Shutdown


class DurableJob:
    """While open, a thread sends the latest progress and a heartbeat, and fetches the latest button."""

    def __init__(self, id: str, site: Site, memo: Mapping[str, str]) -> None:
        self.id = id
        self.config, self.data, self.home = site.config, site.data, site.home
        self.memo = memo
        self.uninterrupted = site.shutdown.put_off
        self._worker = site.worker
        self._context = contextvars.copy_context()
        self._speaking = threading.RLock()
        self._facts = dict(self._in_step(lambda: DBOS.get_all_events(id)))
        self._seen = 0
        self._press = self._fetch_press()
        self._seen = self._press.presses
        self._pressed = threading.Condition()
        self._progress: Progress | None = None
        self._sent: Progress | None = None
        self._closed = threading.Event()
        self._pump = threading.Thread(target=self._run_pump, name=f"pump-{id}", daemon=True)

    def __enter__(self) -> Self:
        self._send(wire.Alive(self._worker))
        self._pump.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._pump.join()
        self._flush()
        self._send(wire.Alive(self._worker))  # waits until the store can take the result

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
        beat = time.monotonic()
        while not self._closed.wait(wire.POLL_SECONDS):
            try:
                press = self._fetch_press()
                if time.monotonic() - beat >= wire.HEARTBEAT_SECONDS:
                    beat = time.monotonic()
                    self._send(wire.Alive(self._worker))
                self._flush()
            except Exception as failure:  # without this thread, Stop would never arrive
                log.warning("job %s could not report: %s", self.id, type(failure).__name__)
                press = self._press
            with self._pressed:
                self._press = press
                self._pressed.notify_all()

    def _fetch_press(self) -> wire.Press:
        found = self._in_step(lambda: DBOS.list_workflows(workflow_ids=[self.id], load_input=False, load_output=False))
        if not found:  # its record is gone, so nobody is left to hear from it or to press Stop
            return wire.Press(Control.STOP, self._seen + 1)
        if (found[0].status, found[0].executor_id) != ("PENDING", self._worker):
            log.critical("this worker was retired while it was out of touch, and must not go on with job %s", self.id)
            os._exit(1)
        return msgspec.convert(found[0].attributes or {}, wire.Press)

    def _flush(self) -> None:
        with self._speaking:
            if (progress := self._progress) and progress != self._sent:
                self._send(progress)
                self._sent = progress

    def _send(self, event: wire.Event) -> None:
        self._in_step(lambda: DBOS.write_stream(wire.STREAM, msgspec.json.encode(event).decode()))

    def _in_step(self, call: Callable[[], T]) -> T:
        """DBOS finds its step through context variables, which other threads lack.

        It waits out a lost connection by itself, and this waits out the rest, such as a full disk.
        """
        with self._speaking:
            while True:
                try:
                    return self._context.run(call)
                except OperationalError as failure:
                    log.warning("cannot use the job store, and will try again: %s", failure.orig)
                    time.sleep(1)
