"""`secondkey explain`, beside a Python that only loads the file."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench import Row
from tests.bench._measure import best_run
from tests.bench._plans import PLANS, SHAPES

SECONDKEY = Path(sys.executable).with_name("secondkey")


def load(path, runs):
    return best_run([sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", path], runs)


def run():
    small = PLANS / "cases" / "eks-instance-type.json"
    yield Row(
        "`explain`, one resource", best_run([SECONDKEY, "explain", small])[0], load(small, 3)[0], "json.load", most=0.3
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "plan.json"
        for shape in SHAPES:
            for size in (10_000, 100_000):
                subprocess.run([sys.executable, "-m", "tests.bench._plans", path, shape, str(size)], check=True)
                runs = 3 if size == 10_000 else 1
                floor = load(path, runs)
                worst = [
                    best_run([SECONDKEY, "explain", path, "--format", format], runs) for format in ("text", "json")
                ]
                seconds, memory = map(max, zip(*worst, strict=True))
                what = f"`explain`, {size:,} resources, {shape} ({path.stat().st_size / 1e6:.0f} MB)"
                yield Row(what, seconds, floor[0], "json.load", most_ratio=3)
                yield Row("… its memory", memory, floor[1], "json.load", "MB", most_ratio=2)
