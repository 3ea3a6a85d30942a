"""/secondkey unlock: show who holds a project's state lock, and release it behind two keys."""

from functools import partial

from bot.arguments import Syntax
from bot.flows import unlock
from bot.model import Command
from bot.terraform.running.projects import expand
from commands.plan import project_request

COMMAND = Command(
    name="unlock",
    description="Show who holds a project's state lock, and release it",
    syntax=Syntax(("project",)),
    parse=partial(project_request, "unlock"),
    preview=unlock.preview,
    execute=unlock.execute,
    listing=expand,
    listed=False,
    home_verb=True,
)
