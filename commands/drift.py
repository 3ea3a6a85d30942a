"""/secondkey drift: the check that `drift_check` runs on a schedule."""

from msgspec.structs import replace

from bot.arguments import Syntax
from bot.flows import drift
from bot.model import Command
from bot.terraform.running.projects import expand
from commands.plan import project_request

COMMAND = Command(
    name="drift",
    description="Look for drift in a project, without taking its lock",
    syntax=Syntax(("project",)),
    parse=lambda arguments, config: replace(project_request("drift", arguments, config), locks=()),
    preview=drift.preview,
    listing=expand,
    listed=False,
    home_verb=True,
)
