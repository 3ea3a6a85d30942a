"""A Terragrunt unit, which is initialised and run in a directory of Terragrunt's making."""

import json
import shutil
from pathlib import Path

from bot.model import Problem
from bot.terraform.running.initialising import Initialiser
from bot.wording import code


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
        places = json.loads(self._tool.output("info print"))
        working, downloads = Path(places["working_dir"]), Path(places["download_dir"])
        self._data = working / ".terraform"
        self._source = [place for place in (working, *working.parents) if place.parent == downloads]
        if not downloads.is_relative_to(self._up_to_the_root()[-1]):
            self._wipe_source(working)
        self._init(self._backend_settings())
        if self._passing_local_backend() is not None:
            raise Problem(
                "This unit keeps its state inside the checkout, which is wiped before each plan. Nothing was changed. "
                "Give it a `remote_state` block."
            )

    def moving_downloads(self) -> list[Path]:
        """The unit's own source is downloaded too."""
        return [*self._source, *super().moving_downloads()]

    def module_directories(self) -> list[Path]:
        """It may include or read any file in the repository."""
        return self._up_to_the_root()[-1:]

    def _wipe_source(self, working: Path) -> None:
        """It was not wiped with the checkout, and Terragrunt would keep it although its ref has moved."""
        if (errored := working / "errored.tfstate").exists():
            raise Problem(
                "Terraform could not save the state, so the backend is missing what the last apply did. Nothing was "
                f"changed. On the worker, run {code(f'terraform state push {errored}')}, then delete that file."
            )
        for place in self._source:
            shutil.rmtree(place, ignore_errors=True)
