"""One module per slash command."""

from commands import drain, drift, plan, refresh, repair, rotate_pool, stale, uncordon, unlock

COMMANDS = (
    plan.COMMAND,
    repair.COMMAND,
    unlock.COMMAND,
    drift.COMMAND,
    drain.COMMAND,
    uncordon.COMMAND,
    rotate_pool.COMMAND,
    refresh.ASG,
    refresh.MIG,
    stale.COMMAND,
)
