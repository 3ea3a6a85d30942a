"""The worker: it holds cloud credentials, takes orders from DBOS, and never sees Slack or the ledger."""

import itertools
import logging
import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

import msgspec
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from filelock import FileLock, Timeout

from bot.config import Config
from bot.jobs import wire
from bot.jobs.job import DurableJob
from bot.jobs.orders import carry_out
from bot.jobs.shutdown import Shutdown
from bot.model import Command

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 64


class Worker:
    def __init__(self, config: Config, commands: Mapping[str, Command], data: Path) -> None:
        self._config = config
        self._commands = commands
        self._data = data
        self._shutdown = Shutdown()
        self.home, self._claim = _claim_home(data / "workers")
        name = self.home / "id"
        if not name.exists():
            name.write_text(secrets.token_hex(6))
        self.id = name.read_text()

    def start(self, job_store: str) -> None:
        DBOS(
            config=DBOSConfig(
                name=wire.APPLICATION,
                system_database_url=job_store,
                application_version=wire.VERSION,
                executor_id=self.id,
                serializer=DBOSPortableJSONSerializer(),
                max_executor_threads=JOBS_AT_ONCE * 2 + 8,
                log_level="WARNING",
            )
        )

        # One workflow of one step, for ever: DBOS cannot resume a job whose list of steps has changed.
        @DBOS.step(name="work")
        def work(order: str) -> str:
            return self._work(str(DBOS.workflow_id), msgspec.json.decode(order, type=wire.Order))

        @DBOS.workflow(name=wire.WORKFLOW)
        def job(order: str) -> str:
            return work(order)

        queues = [wire.POOL_QUEUE, wire.worker_queue(self.id)]
        DBOS.listen_queues(queues)
        DBOS.launch()
        for queue in queues:
            DBOS.register_queue(queue, worker_concurrency=JOBS_AT_ONCE, polling_interval_sec=wire.POLL_SECONDS)
        log.info("worker %s is ready", self.id)

    def finish(self) -> NoReturn:
        """Wait for work that cannot be interrupted, and leave the rest for DBOS to recover at the next start."""
        self._shutdown.wait()
        logging.shutdown()
        os._exit(0)  # the threads of parked jobs would keep an ordinary exit waiting for ever

    def _work(self, id: str, order: wire.Order) -> str:
        memo = {} if isinstance(order, wire.Discard) else order.memo
        log.info("job=%s started: /%s %s", id, order.request.command, order.request.subject)
        with DurableJob(id, self._config, self._data, self.home, memo, self._shutdown) as job:
            result = carry_out(order, self._commands[order.request.command], job, self.id)
        log.info("job=%s ended", id)
        return msgspec.json.encode(result).decode()


def _claim_home(homes: Path) -> tuple[Path, FileLock]:
    """The first directory that no live worker holds.

    DBOS lets two processes with one id run the same step at once, so an id lives in a directory under a lock.
    """
    for number in itertools.count(1):
        home = homes / str(number)
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        claim = FileLock(home / "lock", thread_local=False)
        try:
            claim.acquire(blocking=False)
        except Timeout:
            continue
        return home, claim
    raise AssertionError
