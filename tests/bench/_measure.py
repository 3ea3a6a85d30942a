"""Timing whole processes."""

import os
import subprocess
import time


def best_run(command, runs=3, **options):
    """The least wall time in seconds, and the least peak memory in MB, over a few runs."""
    results = []
    for _ in range(runs):
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0, command
        results.append((time.perf_counter() - started, usage.ru_maxrss / 1024))
    return tuple(map(min, zip(*results, strict=True)))
