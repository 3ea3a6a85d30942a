"""/secondkey stale: list the groups whose instances run an old template."""

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config
from bot.flows.stale import preview_stale
from bot.model import Command, Job, Preview, Problem, Receipt, Request


def parse(arguments: Arguments, config: Config) -> Request:
    if not config.accounts:
        raise Problem("No account is configured. Add one under `accounts` in the config.")
    account = choose("account", arguments.positionals[0], config.accounts) if arguments.positionals else "*"
    subject = "Stale instances" if account == "*" else f"Stale instances in {account}"
    return Request("stale", f"account:{account}", subject, again="Look again")


def execute(request: Request, approved: Preview, job: Job) -> Receipt:
    raise Problem("A list has nothing to carry out.")


COMMAND = Command(
    name="stale",
    description="List the groups whose instances run an old template",
    syntax=Syntax((), optional=("account",)),
    parse=parse,
    preview=preview_stale,
    execute=execute,
    listed=False,
    home_verb=True,
)
