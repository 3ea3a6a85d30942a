"""The `secondkey` command. Imports wait until they are needed, so that each subcommand pays only for its own."""

from __future__ import annotations

import os
import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from bot.config import Config
    from bot.model import Command


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        from bot.model import Problem

        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.show()
            sys.exit(1)  # 2 means a destructive plan
        except Problem as problem:
            raise click.ClickException("\n  ".join((problem.text, *problem.lines))) from None


def _request_number(typed: str) -> int:
    if not re.fullmatch(r"#?[0-9]{1,18}", typed):
        raise ValueError("give the number at the foot of the card, such as 12.")
    return int(typed.lstrip("#"))


def _moment(typed: str) -> float:
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise ValueError("give a date or a time, such as 2027-01-31 or 2027-01-31T18:00Z.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="secondkey")
def main() -> None:
    """A Slack bot that changes infrastructure with two keys."""


@main.command()
@click.option("--port", default=0, help="Where to serve the page. By default, any free port.")
@click.option("--clouds/--no-clouds", default=True, help="The cloud cases download their providers the first time.")
def demo(port: int, clouds: bool) -> None:
    """Try the bot on this machine, with no Slack or cloud account."""
    try:
        from bot.sandbox.demo import run_demo

        run_demo(port, _commands(), clouds)
    except ModuleNotFoundError as error:
        raise click.ClickException(f"The demo needs {error.name}. In the clone, run: pip install '.[demo]'") from None


@main.command()
def run() -> None:
    """Start `serve` and one worker."""
    from bot import processes

    processes.serve(*_start(), with_worker=True)


@main.command()
def serve() -> None:
    """Talk to Slack and keep the ledger. Needs no cloud credentials."""
    from bot import processes

    processes.serve(*_start(), with_worker=False)


@main.command()
@click.option("--pool", "pools", multiple=True, default=["default"], help="Take jobs for this worker_pool.")
def worker(pools: tuple[str, ...]) -> None:
    """Run jobs. Needs no Slack token."""
    from bot import processes

    processes.work(*_start(), pools)


@main.command()
@click.argument("parts", nargs=-1, metavar="[slack | POOL]...")
def check(parts: tuple[str, ...]) -> None:
    """Try the config, Slack, git, Terraform, clouds and clusters, and give the fix for each failure."""
    from bot.operating.checkup import run_checks

    sys.exit(0 if run_checks(_config(), _commands(), _data(), parts, click.echo) else 1)


@main.command()
@click.argument("number", required=False, type=_request_number)
@click.option("--reason", default="", help="For the audit log.")
def stop(number: int | None, reason: str) -> None:
    """Stop a request without Slack. With no NUMBER, list the open ones."""
    from bot.operating import actions

    if number is None:
        click.echo("\n".join(actions.open_requests(_data())) or "Nothing is queued or running.")
    else:
        click.echo(actions.stop(number, reason, _config(), _data()))


@main.command()
@click.argument("worker")
def retire(worker: str) -> None:
    """Give a dead worker's jobs to the rest of its pool."""
    from bot.operating import actions

    click.echo(actions.retire(worker, _config(), _data()))


@main.group(invoke_without_command=True)
@click.option("--request", "ticket", type=_request_number, metavar="NUMBER", help="Only this request.")
@click.option("--target", help="Only this target, such as web or project:web.")
@click.option("--actor", help="Only this Slack user id.")
@click.option("--action", type=str.lower, metavar="TEXT", help="Only this action, such as key, refused or override.")
@click.option("--since", type=_moment, metavar="TIME", help="Only from this date or time on. UTC, unless it says.")
@click.option("--format", type=click.Choice(["text", "jsonl", "csv"], case_sensitive=False), default="text")
@click.pass_context
def audit(context: click.Context, /, since: float | None, format: str, **equal: object) -> None:
    """List, export or verify the record of who did what."""
    if context.invoked_subcommand is None:
        from bot.approvals.ledger import existing_ledger
        from bot.operating.record import write_entries

        filters = {column: value for column, value in equal.items() if value is not None}
        write_entries(existing_ledger(_data()).audit.entries(since or 0, **filters), format, sys.stdout)


@audit.command()
@click.option("--anchor", help="A hash that an earlier run printed. Some row must still have it.")
def verify(anchor: str | None) -> None:
    """Fail if a row has been edited or removed."""
    from bot.approvals.ledger import existing_ledger

    rows, last = existing_ledger(_data()).audit.verify(anchor)
    click.echo(f"All {rows:,} rows are intact. The last hash is {last}")


@main.command()
@click.option("--url", help="Receive requests by HTTP at this address, which ends in /slack/events.")
def manifest(url: str | None) -> None:
    """Print the Slack app's manifest, with the config's command names."""
    import json

    from bot.config import Config
    from bot.slack.manifest import manifest

    config = _config() if "SECONDKEY_CONFIG" in os.environ or _config_path().exists() else Config()
    click.echo(json.dumps(manifest(config, _commands(), url), indent=2))


@main.command()
@click.argument("file", metavar="FILE", type=click.Path(allow_dash=True, path_type=Path))
@click.option("--format", type=click.Choice(["text", "markdown", "json"], case_sensitive=False), default="text")
@click.option("--fail-on-destructive", is_flag=True, help="Exit with status 2 if the plan would need two keys.")
def explain(file: Path, format: str, fail_on_destructive: bool) -> None:
    """Say what a plan will really do. FILE is plan JSON, a saved plan, or - for standard input."""
    from bot.terraform.explain import explain
    from bot.terraform.planfile import plan_json

    result = explain(plan_json(file), format, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
    sys.stdout.buffer.write(result.text.encode() + b"\n")
    sys.exit(2 if fail_on_destructive and result.destructive else 0)


def _start() -> tuple[Config, dict[str, Command]]:
    from bot.logs import start_logging

    start_logging()
    return _config(), _commands()


def _data() -> Path:
    from bot.processes import data_directory

    return data_directory()


def _config_path() -> Path:
    return Path(os.environ.get("SECONDKEY_CONFIG") or "config/secondkey.yaml").expanduser()


def _config() -> Config:
    from bot.configfile import read_config

    return read_config(_config_path(), [name for name, command in _commands().items() if command.listed])


def _commands() -> dict[str, Command]:
    from commands import COMMANDS

    return {command.name: command for command in COMMANDS}
