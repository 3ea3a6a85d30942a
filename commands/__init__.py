"""One module per slash command."""

from commands import drain, drift, plan, repair, rotate_pool, uncordon, unlock

COMMANDS = (
    plan.COMMAND,
    repair.COMMAND,
    unlock.COMMAND,
    drift.COMMAND,
    drain.COMMAND,
    uncordon.COMMAND,
    rotate_pool.COMMAND,
)
