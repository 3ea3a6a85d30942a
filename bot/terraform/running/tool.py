"""The `terraform` or `tofu` program, in one directory."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from python_terraform import IsFlagged, Terraform

from bot.model import Problem, Stopped
from bot.terraform.reading.document import State
from bot.terraform.reading.harvest import state_secrets
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.secrets import Secrets
from bot.terraform.running.failures import LockedOut, lock_holder, next_step
from bot.terraform.running.output import diagnostics, event, scrubbed
from bot.terraform.running.process import Exit, Processes
from bot.terraform.running.variables import possible_secrets
from bot.wording import code

FLAG = IsFlagged
LOCK_TIMEOUT = "3s"
_BEFORE_A_WORKSPACE = ("init", "get", "workspace list")
# Left to itself, Terragrunt would try a failed apply again.
_THROUGH_TERRAGRUNT = (
    "run",
    "--no-auto-init",
    "--no-auto-retry",
    "--non-interactive",
    "--tf-forward-stdout",
    "--no-color",
)


class _CommandLines(Terraform):  # type: ignore[misc]
    """python-terraform builds the command lines. It cannot stream or limit the environment, so it runs nothing."""

    def read_state_file(self, file_path: str | None = None) -> None:
        """Its constructor would otherwise load whatever state lies in the current directory."""


class Tool:
    def __init__(
        self,
        binary: str,
        workspace: str,
        directory: Path,
        processes: Processes,
        environment: Mapping[str, str],
        secrets: Secrets,
    ) -> None:
        self.directory = directory
        self.environment = environment
        self._workspace = workspace
        self.plan: Plan | None = None
        self._known = secrets
        self._lines = _CommandLines(terraform_bin_path=binary)
        self._processes = processes
        self.is_terragrunt = Path(binary).name == "terragrunt"

    @property
    def secrets(self) -> Secrets:
        """All that the job has learnt of so far. Gathering a plan's is slow, so ask only with something to scrub."""
        return self._known.plus(self.plan.secrets) if self.plan else self._known

    def run(
        self,
        command: str,
        *arguments: str,
        on_event: Callable[[dict[str, Any]], None] | None = None,
        stoppable: bool = True,
        **options: Any,
    ) -> Exit:
        line = self._lines.generate_cmd_string(command, *arguments, no_color=FLAG, **options)
        if self.is_terragrunt:
            line[1:] = command.split() if command == "info print" else [*_THROUGH_TERRAGRUNT, "--", *line[1:]]
        on_line = (lambda text: on_event(event(text))) if on_event else None
        # Some backends would create a mistyped workspace, so it is not named until it has been found in the list.
        chosen = {} if command in _BEFORE_A_WORKSPACE else {"TF_WORKSPACE": self._workspace}
        environment = {**self.environment, **(chosen if self._workspace != "default" else {})}
        return self._processes.run(line, self.directory, environment, on_line, stoppable)

    def output(self, command: str, *arguments: str, **options: Any) -> bytes:
        """For a command that changes nothing when it fails."""
        return self.checked(self.run(command, *arguments, **options), command).stdout

    def version(self) -> str:
        return str(json.loads(self.output("version", json=FLAG))["terraform_version"])

    def checked(self, result: Exit, command: str) -> Exit:
        if result.stopped:
            raise Stopped("Nothing was changed.")
        if result.status:
            errors = diagnostics(result)
            step = next_step(errors, "Mend the error, then run the command again.")
            lines = scrubbed(errors, self.secrets) or [f"It printed no error, and ended with status {result.status}."]
            text = f"{code(command)} did not succeed, and nothing was changed. {step}"
            raise Problem(text, lines) if (lock := lock_holder(errors)) is None else LockedOut(text, lines, lock)
        return result

    def learn_secrets_in_state(self) -> None:
        """An error may quote a secret that no plan holds, such as a password that this very apply made up."""
        shown = self.run("show", json=FLAG, stoppable=False)
        if shown.status == 0:
            self._known = self._known.plus(state_secrets(msgspec.json.decode(shown.stdout, type=State)))

    def distrust_variable_files(self) -> None:
        self._known = self._known.plus(possible_secrets(self.directory))
