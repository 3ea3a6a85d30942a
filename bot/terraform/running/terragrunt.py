"""A Terragrunt unit, which is initialised and run in a directory of Terragrunt's making."""

import json
from pathlib import Path

from bot.model import Problem
from bot.terraform.running.initialising import Initialiser


class TerragruntInitialiser(Initialiser):
    def reuse(self) -> bool:
        """Its inputs can come from anywhere, so nothing short of `init` can tell that they are unchanged."""
        return False

    def initialise(self) -> None:
        if self._rehearsal:
            raise Problem(
                "A repair is rehearsed on a copy of the state, which cannot be done under Terragrunt. Nothing was "
                "changed. By hand: `terragrunt state rm` the dead entries, then `terragrunt state mv` the live ones."
            )
        self._init(self._backend_settings())
        self._data = Path(json.loads(self._tool.output("info print"))["working_dir"]) / ".terraform"
        if self._passing_local_backend() is not None:
            raise Problem(
                "This unit keeps its state inside the checkout, which is wiped before each plan. Nothing was changed. "
                "Give it a `remote_state` block."
            )

    def module_directories(self) -> list[Path]:
        """It may include or read any file in the repository."""
        return self._up_to_the_root()[-1:]
