"""Timing whole processes."""

import json
import subprocess
import sys

# A child's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
silent = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)
print([time.perf_counter() - started, usage.ru_maxrss / 1024])
sys.exit(status != 0)
"""


def best_run(command, runs=3, **where):
    """The least wall time in seconds, and the least peak memory in MB, over a few runs."""
    launch = [sys.executable, "-Sc", _LAUNCHER, *map(str, command)]
    results = [json.loads(subprocess.check_output(launch, **where)) for _ in range(runs)]
    return tuple(map(min, zip(*results, strict=True)))
