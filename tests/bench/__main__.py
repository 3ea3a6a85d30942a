"""`make bench`, or `make bench ONLY="explain plan"`. Each module here has a `run()` that yields `Row`s."""

import importlib
import os
import pkgutil
import platform
import sys
from pathlib import Path

known = [
    module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if not module.name.startswith("_")
]
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(known)}.")
print(
    f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, load {os.getloadavg()[0]:.1f}\n"
)
print("| What | secondkey | Peer or floor | Ratio | Target |\n|---|---|---|---|---|")
for name in sys.argv[1:] or known:
    for row in importlib.import_module(f"tests.bench.{name}").run():
        print(row, flush=True)
