"""/secondkey stale: list the groups whose instances run an old template."""

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config
from bot.flows.stale import checks, preview_stale
from bot.model import Command, Problem, Request


def parse(arguments: Arguments, config: Config) -> Request:
    if not config.accounts:
        raise Problem("No account is configured. Add one under `accounts` in the config.")
    account = choose("account", arguments.positionals[0], config.accounts) if arguments.positionals else "*"
    subject = "Stale instances" if account == "*" else f"Stale instances in {account}"
    return Request("stale", f"account:{account}", subject, again="Look again")


COMMAND = Command(
    name="stale",
    description="List the groups whose instances run an old template",
    syntax=Syntax((), optional=("account",)),
    parse=parse,
    preview=preview_stale,
    checks=checks,
    listed=False,
    home_verb=True,
)
