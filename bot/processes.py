"""The lives of the two processes: starting, waiting for a signal, ending."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from bot.config import Config
from bot.model import Command, Problem

_PARENT = "SECONDKEY_PARENT"


def data_directory() -> Path:
    data = Path(os.environ.get("SECONDKEY_DATA") or user_data_path("secondkey")).expanduser().resolve()
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Problem(f"Cannot use {data} for data: {error.strerror}. Set SECONDKEY_DATA.") from None
    return data


def serve(config: Config, commands: Mapping[str, Command], with_worker: bool) -> None:
    from bot.slack.transport import Transport

    transport = Transport.from_environment(os.environ)
    for name in ("SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"):  # together, these silently switch Bolt to OAuth
        os.environ.pop(name, None)
    data = data_directory()
    try:
        claim = FileLock(data / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Problem(f"Another `secondkey serve` is using {data}. Only one may run.") from None
    ending = threading.Event()
    with claim:
        worker = _start_worker(config, ending) if with_worker else None
        try:
            from bot.serving import start_serving  # slow to import, so the worker starts first

            start_serving(config, commands, transport, data)
            _wait_for_signal(ending)
            if worker and worker.poll() is not None:
                raise Problem(f"The worker exited with status {worker.returncode}. Its log is above.")
        finally:
            if worker:
                worker.terminate()
                worker.wait()


def work(config: Config, commands: Mapping[str, Command], pools: Sequence[str]) -> None:
    if any(name.startswith("SLACK_") for name in os.environ):
        # Providers run as this user and could read this process's first environment, so deleting is not enough.
        os.execve(sys.executable, _worker_command(pools), _without_slack())

    from bot.jobs.store import job_store_url
    from bot.jobs.worker import Worker

    data, ending = data_directory(), threading.Event()
    turn = FileLock(data / "run-worker.lock", thread_local=False)
    if parent := os.environ.get(_PARENT):
        # One left by a `run` that was killed must finish and give up its id, or its saved plans would be stranded.
        turn.acquire()
        threading.Thread(target=_end_with_parent, args=(int(parent), ending), daemon=True).start()
    worker = Worker(config, commands, data, pools)
    worker.start(job_store_url(data))
    _wait_for_signal(ending)
    worker.finish()


def _worker_command(pools: Iterable[str]) -> list[str]:
    """With -P, a commands.py in the user's directory is not taken for ours."""
    return [sys.executable, "-P", "-m", "bot", "worker", *(f"--pool={pool}" for pool in pools)]


def _without_slack() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("SLACK_")}


def _start_worker(config: Config, ending: threading.Event) -> subprocess.Popen[bytes]:
    pools = {"default", *map(config.pool_of, config.targets)}
    worker = subprocess.Popen(_worker_command(sorted(pools)), env=_without_slack() | {_PARENT: str(os.getpid())})

    def watch() -> None:
        worker.wait()
        ending.set()

    threading.Thread(target=watch, daemon=True).start()
    return worker


def _end_with_parent(parent: int, ending: threading.Event) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    ending.set()


def _wait_for_signal(ending: threading.Event) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())
    ending.wait()
