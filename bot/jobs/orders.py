"""Carrying out one order with one command."""

import logging
import os
import time
import traceback
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from bot.config import HOME_COMMAND
from bot.jobs import wire
from bot.model import Command, Control, Job, Preview, Problem, Progress, Receipt, Stopped
from bot.wording import code

log = logging.getLogger(__name__)

_BEGUN = "secondkey.begun"


def carry_out(order: wire.Work, commands: Mapping[str, Command], job: Job, worker: str) -> wire.Result | None:
    """Never raises: DBOS would store the exception, secrets and all."""
    result = _attempt(order, commands, job, worker)
    if isinstance(result, Receipt):  # advice is fixed text, and the config may have renamed the command that it gives
        return replace(result, text=result.text.replace(f"`/{HOME_COMMAND} ", f"`{job.config.home_slash} "))
    return result


def _attempt(order: wire.Work, commands: Mapping[str, Command], job: Job, worker: str) -> wire.Result | None:
    try:
        if (command := commands.get(order.request.command)) is None:
            raise Problem(f"This worker has no {code(order.request.command)}. Nothing was changed. Upgrade it.")
        if isinstance(order, wire.Discard):
            command.discard(order.preview, job.home)
            return None
        if isinstance(order, wire.Execute) and job.recall(_BEGUN) and command.has_begun(_begun(job), job):
            return _execute(order, command, job)
        if job.control() is Control.STOP:
            raise Stopped("It had not begun, so nothing was changed.")
        if not job.config.find(job.config.matching(order.request.target)[0]):
            raise Problem(
                f"The worker's config has no {code(order.request.target)}. Nothing was changed. "
                "Give `serve` and every worker the same config, and restart them."
            )
        if isinstance(order, wire.MakeListing):
            return wire.Listing(command.listing(order.request.subject, job) if command.listing else [])
        if isinstance(order, wire.MakePreview):
            return wire.Previewed(command.preview(order.request, job), worker)
        return _begin(order, command, job, worker)
    except Problem as problem:
        return problem.receipt()
    except Exception as error:
        where = "".join(traceback.format_tb(error.__traceback__))
        log.error("raised %s (its text is withheld) at\n%s", type(error).__name__, where)
        text = f"secondkey hit an unexpected {code(type(error).__name__)}; the worker's log has its place."
        if isinstance(error, OSError) and error.errno:
            text = f"The worker's system said: {os.strerror(error.errno)}."
        if job.recall(_BEGUN):
            return Receipt("interrupted", f"{text} The outcome is unknown. Preview again to see where things stand.")
        return Receipt("failed", f"{text} Nothing was changed.")


def _begin(order: wire.Execute, command: Command, job: Job, worker: str) -> wire.Result:
    if job.config.read_only:
        raise Problem("The worker is read-only, so nothing was changed. That is `read_only` in its config.")
    if time.time() >= order.lapses_at:
        return wire.Lapsed()
    preview = order.preview
    if order.target_changed or not command.still_current(order.request, preview, job):
        job.report(Progress("Checking that the preview still holds"))
        preview = command.preview(order.request, job)
        if preview.digest != order.preview.digest or preview.blocked or preview.nothing_to_do:
            return wire.Previewed(preview, worker)
        if preview.destructive > order.preview.destructive or not set(preview.locks) <= set(order.preview.locks):
            return wire.Previewed(preview, worker)
    job.remember(_BEGUN, msgspec.json.encode(replace(preview, sections=())).decode())
    return _execute(order, command, job)


def _begun(job: Job) -> Preview:
    return msgspec.json.decode(job.recall(_BEGUN), type=Preview)


def _execute(order: wire.Execute, command: Command, job: Job) -> Receipt:
    preview = _begun(job)
    assert command.execute
    try:
        return command.execute(order.request, preview, job)
    finally:
        if preview.payload != order.preview.payload:  # the ledger knows only of the approved one
            command.discard(preview, job.home)
