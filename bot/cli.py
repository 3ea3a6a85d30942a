"""The `secondkey` command. Imports wait until they are needed, so that each subcommand pays only for its own."""

from __future__ import annotations

import os
import sys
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
    except ModuleNotFoundError as error:
        raise click.ClickException(f"The demo needs {error.name}. Install secondkey with its [demo] extra.") from None
    run_demo(port, _commands(), clouds)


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
def worker() -> None:
    """Run jobs. Needs no Slack token."""
    from bot import processes

    processes.work(*_start())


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
    import logging

    logging.basicConfig(
        level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s %(message)s", stream=sys.stderr
    )
    logging.getLogger("bot").setLevel(logging.INFO)
    return _config(), _commands()


def _config_path() -> Path:
    return Path(os.environ.get("SECONDKEY_CONFIG") or "config/secondkey.yaml").expanduser()


def _config() -> Config:
    from bot.configfile import read_config

    return read_config(_config_path(), [name for name, command in _commands().items() if command.listed])


def _commands() -> dict[str, Command]:
    from commands import COMMANDS

    return {command.name: command for command in COMMANDS}
