"""One module per slash command."""

from commands import drain, plan, repair, rotate_pool, uncordon

COMMANDS = (plan.COMMAND, repair.COMMAND, drain.COMMAND, uncordon.COMMAND, rotate_pool.COMMAND)
