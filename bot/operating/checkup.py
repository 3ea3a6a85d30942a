"""`secondkey check`: try everything that a job will need, and give the fix for each failure."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError

from bot.config import Access, Config
from bot.jobs import wire
from bot.jobs.store import JobStore, job_store_url
from bot.model import Check, Command, Control, Problem, Progress
from bot.slack.manifest import SCOPES
from bot.slack.transport import Transport
from bot.wording import count, names


def run_checks(
    config: Config, commands: Mapping[str, Command], data: Path, parts: Sequence[str], say: Callable[[str], None]
) -> bool:
    """`parts` has `slack`, or the names of worker pools, or neither for everything."""
    known = ["slack", *sorted({config.pool_of(target) for target in config.targets})]
    if unknown := [part for part in parts if part not in known]:
        raise Problem(f"Nothing is called {names(unknown, 'or')}, so nothing was checked. Name {names(known, 'or')}.")
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(8) as threads:
        checks = [Check("config", "access", partial(_enough_people, config))]
        if not parts or "slack" in parts:
            checks += _slack_checks(config)
        checks.append(Check("job store", "connection", partial(_job_store, config, data)))
        job = _Unattended(config, data, Path(directory))
        wanted = (check for command in commands.values() for check in command.checks(job))
        unique = {(check.target, check.what): check for check in wanted}
        checks += [check for check in unique.values() if not parts or config.pool_of(check.target) in parts]
        passed = True
        for check, (good, text) in zip(checks, threads.map(_attempt, checks), strict=True):
            say(f"{'ok  ' if good else 'FAIL'}  {check.target}, {check.what}: {text}")
            passed &= good
    return passed


@dataclass
class _Unattended:
    """A job with no card: nobody reads its progress, and no button is ever pressed."""

    config: Config
    data: Path
    home: Path
    id: str = "check"
    memo: dict[str, str] = field(default_factory=dict)
    _facts: dict[str, Any] = field(default_factory=dict)

    def report(self, progress: Progress) -> None: ...

    def say(self, text: str) -> None: ...

    def control(self) -> Control:
        return Control.RUN

    def hold(self, reason: str) -> Control:
        raise Problem(reason)

    def uninterrupted(self) -> AbstractContextManager[None]:
        return nullcontext()

    def remember(self, key: str, value: Any) -> None:
        self._facts[key] = value

    def recall(self, key: str) -> Any:
        return self._facts.get(key)


def _attempt(check: Check) -> tuple[bool, str]:
    try:
        return True, check.run()
    except Problem as problem:
        return False, "\n        ".join((problem.text.replace(" Nothing was changed.", ""), *problem.lines))
    except SlackApiError as error:
        return False, f"Slack answered {error.response.get('error') or error.response.status_code}. Check the tokens."
    except Exception as error:
        reason = getattr(error, "reason", None) or getattr(error, "strerror", None) or type(error).__name__
        return False, f"{reason}. Check the network, and that this machine has the credentials."


def _enough_people(config: Config) -> str:
    if not config.targets:
        raise Problem("It has no project, cluster or account. Add one.")
    for target in config.targets:
        access = config.access_to(target)
        if not (access.requesters and access.approvers):
            raise Problem(
                f"{target} has no {'approvers' if access.requesters else 'requesters'}. Add them to `access`."
            )
        people = {*access.requesters, *access.approvers}
        if len(people) < access.destructive_keys and not any(id.startswith("S") for id in people):
            raise Problem(f"{target} needs {access.destructive_keys} different people's keys. Add approvers.")
    return count(len(config.targets), "target") + (", read-only" if config.read_only else "")


def _job_store(config: Config, data: Path) -> str:
    jobs = JobStore(job_store_url(data))
    pools = sorted({config.pool_of(target) for target in config.targets})
    idle = [pool for pool in pools if not jobs.is_answered(wire.pool_queue(pool), 1.5)]
    return f"reachable; no worker is running yet in {names(idle)}" if idle else "reachable, with a worker in every pool"


def _slack_checks(config: Config) -> Iterator[Check]:
    transport = cache(lambda: Transport.from_environment(os.environ))
    yield Check("slack", "token and scopes", lambda: _scopes(transport().client()))
    if os.environ.get("SLACK_APP_TOKEN"):
        yield Check("slack", "Socket Mode", lambda: _socket(transport()))
    accesses: list[Access] = [config.access, *map(config.access_to, config.targets)]
    for channel in sorted({channel for access in accesses for channel in access.channels or ()}):
        yield Check("slack", f"channel {channel}", partial(lambda id: _channel(transport().client(), id), channel))
    for group in sorted({id for access in accesses for id in access.requesters + access.approvers if id[0] == "S"}):
        yield Check("slack", f"group {group}", partial(lambda id: _group(transport().client(), id), group))


def _scopes(client: WebClient) -> str:
    reply = client.auth_test()
    granted = next((value for name, value in reply.headers.items() if name.lower() == "x-oauth-scopes"), "")
    if missing := sorted(set(SCOPES) - set(granted.replace(" ", "").split(","))):
        raise Problem(f"The app lacks {names(missing)}. Update it from `secondkey manifest`, and install it again.")
    return f"signed in to {reply['team']}"


def _socket(transport: Transport) -> str:
    transport.client().apps_connections_open(app_token=str(transport.app_token))
    return "the app token works"


def _channel(client: WebClient, channel: str) -> str:
    """A private message from the bot to itself proves membership, with no scope for reading channels."""
    try:
        client.chat_postEphemeral(channel=channel, user=str(client.auth_test()["user_id"]), text="secondkey check")
    except SlackApiError as error:
        if error.response.get("error") in ("not_in_channel", "user_not_in_channel", "channel_not_found"):
            raise Problem("The bot is not in it. Check the id, and type `/invite @secondkey` there.") from None
        raise
    return "the bot is in it"


def _group(client: WebClient, group: str) -> str:
    try:
        return count(len(client.usergroups_users_list(usergroup=group)["users"] or ()), "member")
    except SlackApiError as error:
        raise Problem(f"Slack answered {error.response.get('error')}. Check the group's id, and the scopes.") from None
