"""Repair state: offered by a plan card on which `count` has shifted."""

from functools import partial

from bot.arguments import Syntax
from bot.flows import plan, repair
from bot.model import Command
from bot.terraform.running.projects import expand
from commands.plan import project_request

COMMAND = Command(
    name="repair-state",
    description="Drop dead entries from the state, and move the live ones down",
    syntax=Syntax(("project",)),
    parse=partial(project_request, "repair-state"),
    preview=repair.preview,
    execute=repair.execute,
    still_current=plan.still_current,
    discard=plan.discard,
    listing=expand,
    listed=False,
    home_verb=True,
)
