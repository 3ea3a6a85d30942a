"""Logs in which each line names its job: text for a person, or JSON for a collector."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_job: ContextVar[str] = ContextVar("job", default="")


@contextmanager
def about_job(job: str) -> Iterator[None]:
    token = _job.set(job)
    try:
        yield
    finally:
        _job.reset(token)


def start_logging() -> None:
    handler = logging.StreamHandler()
    as_json = os.environ.get("SECONDKEY_LOG_FORMAT", "").lower() == "json"

    def name_the_job(record: logging.LogRecord) -> bool:
        record.job = _job.get() if as_json else _job.get() and f"job={_job.get()} "
        return True

    handler.addFilter(name_the_job)
    if as_json:
        from pythonjsonlogger.json import JsonFormatter

        handler.setFormatter(JsonFormatter("{levelname}{name}{job}{message}", style="{", timestamp=True))
    else:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(job)s%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("bot").setLevel(logging.INFO)
    logging.getLogger("dbos").addHandler(handler)  # or it adds its own, in another format
    logging.getLogger("dbos").propagate = False
