"""Running git or Terraform so that it can be stopped gently, and so that it outlives a worker unharmed."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from bot.model import Control, Job, Problem, Progress
from bot.wording import code

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Exit:
    """Raw output. It may hold secrets, and goes nowhere unscrubbed."""

    status: int
    stopped: bool
    stdout: bytes = field(repr=False)
    stderr: bytes = field(repr=False)


class Processes:
    """Runs one process at a time for one directory, noting each in `record` for a later worker to find."""

    def __init__(self, job: Job, record: Path) -> None:
        self._job = job
        self._record = record

    def run(
        self,
        command: Sequence[str],
        directory: Path,
        environment: Mapping[str, str],
        on_line: Callable[[bytes], None] | None = None,
        stoppable: bool = True,
    ) -> Exit:
        # Files, not pipes: if the worker dies, a broken pipe would kill Terraform in the middle of an apply.
        with (
            self._job.uninterrupted(),
            tempfile.TemporaryFile(dir=self._job.home) as out,
            tempfile.TemporaryFile(dir=self._job.home) as err,
        ):
            try:
                process = subprocess.Popen(
                    command,
                    cwd=directory,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,  # Ctrl-C on the worker must not count as a signal to Terraform
                )
            except (FileNotFoundError, PermissionError) as error:
                raise Problem(
                    f"The worker cannot run {code(command[0])}: {error.strerror}. Nothing was changed. "
                    "Install it there, on its PATH."
                ) from None
            with suppress(OSError):  # it is running now, and must be followed even if the disk is full
                self._record.write_text(f"{process.pid} {psutil.Process(process.pid).create_time()}")
            stopped = self._follow(process, out.fileno(), on_line, stoppable)
            self._record.unlink(missing_ok=True)
            out.seek(0)
            err.seek(0)
            return Exit(process.returncode, stopped, out.read(), err.read())

    def _follow(
        self, process: subprocess.Popen[bytes], out: int, on_line: Callable[[bytes], None] | None, stoppable: bool
    ) -> bool:
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        offset, stopped, running = 0, False, True
        while running:
            waiter.join(_POLL_SECONDS)
            running = waiter.is_alive()
            if on_line:
                fresh = os.pread(out, os.fstat(out).st_size - offset, offset)
                whole = fresh[: fresh.rfind(b"\n") + 1]
                offset += len(whole)
                for line in whole.splitlines():
                    on_line(line)
            if running and stoppable and not stopped:
                stopped = self._interrupt_if_asked(process.pid)
        return stopped

    def _interrupt_if_asked(self, pid: int) -> bool:
        """Once only: a second signal makes Terraform abandon its work without saving the state."""
        if self._job.control() is not Control.STOP:
            return False
        with suppress(OSError), self._record.open("a") as record:
            record.write(" interrupted")
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            # Terragrunt would pass the signal on, but only after a long wait.
            inner = [child for child in process.children() if child.name() in ("terraform", "tofu")]
            (inner[0] if inner and process.name() == "terragrunt" else process).send_signal(signal.SIGINT)
        return True

    def outlast_stray(self) -> None:
        """Wait for a process that an earlier worker left running here. Two at once could corrupt the state."""
        while stray := find_stray(self._record):
            self._job.report(Progress(f"Waiting for process {stray}, which an earlier worker left running"))
            if not self._record.read_text().endswith("interrupted"):
                self._interrupt_if_asked(stray)
            time.sleep(4 * _POLL_SECONDS)


def find_stray(record: Path) -> int | None:
    try:
        pid, born, *_ = record.read_text().split()
        process = psutil.Process(int(pid))
        alive = abs(process.create_time() - float(born)) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except (FileNotFoundError, ValueError, psutil.Error):
        return None
    return int(pid) if alive else None
