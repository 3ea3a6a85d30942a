"""The worker: it holds cloud credentials, takes orders from DBOS, and never sees Slack or the ledger."""

import itertools
import logging
import os
import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

import msgspec
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, error
from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError

from bot.config import Config
from bot.jobs import wire
from bot.jobs.job import DurableJob, Site
from bot.jobs.orders import carry_out
from bot.jobs.shutdown import Shutdown
from bot.jobs.store import unreachable
from bot.logs import about_job
from bot.model import Command

log = logging.getLogger(__name__)

JOBS_AT_ONCE = 32
_ROUNDS_SECONDS = 10
_TIDY_SECONDS = 3600


class Worker:
    def __init__(self, config: Config, commands: Mapping[str, Command], data: Path, pools: Sequence[str]) -> None:
        self._commands = commands
        self._pools = pools
        self._running: set[str] = set()
        home, self._claim = _claim_home(data / "workers")
        name = home / "id"
        if not (name.exists() and name.read_text()):
            name.write_text(secrets.token_hex(6))
        self._site = Site(name.read_text().strip(), config, data, home, Shutdown())

    def start(self, job_store: str) -> None:
        DBOS(
            config=DBOSConfig(
                name=wire.APPLICATION,
                system_database_url=job_store,
                application_version=wire.VERSION,
                executor_id=self._site.worker,
                serializer=DBOSPortableJSONSerializer(),
                max_executor_threads=1000,
                log_level="WARNING",
            )
        )

        # One step in each workflow, for ever: DBOS cannot resume a job whose list of steps has changed.
        @DBOS.step(name="work")
        def work(order: str) -> str:
            return self._work(str(DBOS.workflow_id), msgspec.json.decode(order, type=wire.Order))

        @DBOS.workflow(name=wire.WORKFLOW)
        def job(order: str) -> str:
            return work(order)

        @DBOS.workflow(name=wire.SCHEDULED_WORKFLOW)
        def scheduled_job(moment: object, order: str) -> str:
            return work(order)

        # Its own queue has no limit: what is on it has its keys, and nobody else can run it.
        queues = {wire.worker_queue(self._site.worker): None} | dict.fromkeys(
            map(wire.pool_queue, self._pools), JOBS_AT_ONCE
        )
        try:
            DBOS.listen_queues(list(queues))
            DBOS.launch()
            for queue, most in queues.items():
                DBOS.register_queue(queue, worker_concurrency=most, polling_interval_sec=wire.POLL_SECONDS)
        except (SQLAlchemyError, error.DBOSException) as failure:
            raise unreachable(failure) from None
        threading.Thread(target=self._do_rounds, name="rounds", daemon=True).start()
        log.info("worker %s is ready, in pool %s", self._site.worker, ", ".join(self._pools))

    def finish(self) -> NoReturn:
        """Take no more jobs, wait for work that cannot be interrupted, and leave the rest for the next start."""
        threading.Thread(target=lambda: DBOS.destroy(workflow_completion_timeout_sec=10**9), daemon=True).start()
        self._site.shutdown.wait()
        logging.shutdown()
        os._exit(0)  # the threads of parked jobs would keep an ordinary exit waiting for ever

    def _work(self, id: str, order: wire.Order) -> str:
        if isinstance(order, wire.Ping):
            return "null"
        memo = order.memo if isinstance(order, wire.MakePreview | wire.Execute) else {}
        self._running.add(id)
        try:
            with about_job(id):
                log.info("started: %s %s", order.request.command, order.request.subject)
                with DurableJob(id, self._site, memo) as job:
                    result = carry_out(order, self._commands, job, self._site.worker)
                log.info("ended")
                return msgspec.json.encode(result).decode()
        finally:
            self._running.discard(id)

    def _do_rounds(self) -> None:
        suspects: set[str] = set()
        for round in itertools.count():
            try:
                if round % (_TIDY_SECONDS // _ROUNDS_SECONDS) == 0:
                    for command in self._commands.values():
                        command.tidy(self._site.home)
                suspects = self._revive(suspects)
            except Exception as failure:
                log.warning("could not do its rounds: %s", type(failure).__name__)
            time.sleep(_ROUNDS_SECONDS)

    def _revive(self, suspects: set[str]) -> set[str]:
        """A job whose result could not be stored, as on a full disk, would stay pending until the next start."""
        pending = DBOS.list_workflows(executor_id=self._site.worker, status="PENDING", load_input=False)
        idle = {found.workflow_id for found in pending} - self._running
        for id in idle & suspects:
            DBOS.resume_workflow(id, queue_name=wire.worker_queue(self._site.worker))
        return idle - suspects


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
