"""One module per slash command."""

from commands import plan, repair

COMMANDS = (plan.COMMAND, repair.COMMAND)
