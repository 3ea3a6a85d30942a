"""Repair state: offered by a plan card on which `count` has shifted."""

from bot.arguments import Arguments, Syntax, choose
from bot.config import Config
from bot.flows import plan, repair
from bot.model import Command, Request


def parse(arguments: Arguments, config: Config) -> Request:
    name = choose("project", arguments.positionals[0], config.projects)
    return Request("repair-state", f"project:{name}", name, {"project": name}, locks=(f"project:{name}",))


COMMAND = Command(
    name="repair-state",
    description="Drop dead entries from the state, and move the live ones down",
    syntax=Syntax(("project",)),
    parse=parse,
    preview=repair.preview,
    execute=repair.execute,
    still_current=plan.still_current,
    discard=plan.discard,
    listed=False,
    home_verb=True,
)
