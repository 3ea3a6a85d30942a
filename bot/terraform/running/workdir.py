"""A project's working directory on one worker.

It keeps its path from plan to plan, so that `init` can be skipped and `abspath` does not show as a change. It holds
one saved plan at most: preparing it for another removes the last, whose keys then stand only if a new plan is equal.
"""

import secrets
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock

from bot.model import Job, Problem, Progress, Stopped
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.secrets import Secrets
from bot.terraform.running.checkout import TERRAFORM_FILES, Checkout
from bot.terraform.running.environment import environment_for, secrets_in
from bot.terraform.running.failures import lock_holder
from bot.terraform.running.initialising import Initialiser
from bot.terraform.running.output import Diagnostic, diagnostics
from bot.terraform.running.process import Exit, Processes
from bot.terraform.running.sources import fingerprint
from bot.terraform.running.terragrunt import TerragruntInitialiser
from bot.terraform.running.tool import FLAG, LOCK_TIMEOUT, Tool
from bot.terraform.running.variables import declares_ephemeral, load_everywhere
from bot.wording import code, did_you_mean

Purpose = Literal["branch", "other-refs", "rehearsal", "inventory", "drift"]
OnEvent = Callable[[dict[str, Any]], None]


def saved_plans(home: Path, project: str, purpose: Purpose = "branch") -> Path:
    return home / "projects" / project / purpose / "saved"


class Workdir:
    def __init__(self, name: str, job: Job, purpose: Purpose = "branch") -> None:
        self.name = name
        project = job.config.project(name)
        assert project
        self.project = project
        self._job = job
        self._purpose = purpose
        self._saved = saved_plans(job.home, name, purpose)
        self.private = self._saved.parent
        self.private.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.private / "used").touch()
        self._processes = Processes(job, self.private / "running")
        environment = environment_for(project, job.config, self.private)
        known = Secrets(secrets_in(project, wide=True))
        self.checkout = Checkout(self.private / "checkout", project.repo, self._processes, environment, known)
        self.tool = Tool(
            project.binary, project.workspace, self.checkout.root / project.dir, self._processes, environment, known
        )
        self._skipped_init = False
        self.downloaded = ""
        """A fingerprint of the code that no commit pins, taken before a plan can write files among it."""
        self._processes.outlast_stray()

    def fetch(self, ref: str | None = None) -> str:
        """The commit at the tip of the project's branch, or of another ref."""
        self._job.report(Progress(f"Fetching {code(ref or self.project.branch)}"))
        return self.checkout.fetch(ref or f"refs/heads/{self.project.branch}")

    def prepare(self, commit: str) -> None:
        """Check out, initialise, and choose the workspace."""
        if rescued := self.rescue_errored_state():
            raise Problem(rescued)
        shutil.rmtree(self._saved, ignore_errors=True)
        self.checkout.switch(commit)
        if not any(path.name.endswith(TERRAFORM_FILES) for path in self.tool.directory.glob("*")):
            hint = did_you_mean(self.project.dir, self.checkout.directories(commit))
            raise Problem(
                f"{code(self.project.dir)} has no Terraform files at {code(commit[:7])}.{hint} Nothing was changed. "
                "Check the project's `dir`."
            )
        load_everywhere(self._variable_files(), self.tool.directory)
        rehearsal = self._purpose == "rehearsal"
        kept_state = self.private / "state" if rehearsal else self._job.data / "state" / self.name
        kind = TerragruntInitialiser if self.tool.is_terragrunt else Initialiser
        self.init = kind(self.tool, self.project, kept_state, rehearsal)
        self.init.check_fit()
        try:
            if self.init.reuse():
                self.init.check_workspace()
                self.downloaded = fingerprint(self.init.moving_downloads())
                self._skipped_init = True
        except Stopped:
            raise
        except Problem:
            pass  # a real `init` either mends it or says why not
        if not self._skipped_init:
            self.initialise()

    def initialise(self) -> None:
        self._job.report(Progress("Initialising"))
        self.init.initialise()
        self.init.check_workspace()
        self.downloaded = fingerprint(self.init.moving_downloads())
        self._skipped_init = False

    def plan(self, on_event: OnEvent | None = None, **options: Any) -> tuple[str, Plan, list[Diagnostic]]:
        """Plan to a private file. Returns the saved plan's id, the plan, and the warnings that only `plan` prints."""
        id = secrets.token_hex(8)
        file = self.saved(id) / "tfplan"
        try:
            result = self._plan(file, on_event, options)
            if self._skipped_init and not (file.stat().st_size or result.stopped or _locked_out(result)):
                self.initialise()
                result = self._plan(file, on_event, options)
            if result.status and not result.stopped:
                self._learn_secrets_after_failure(id, result)
            self.tool.checked(result, "plan")
            return id, self._read(id), diagnostics(result, "warning")
        except BaseException:
            shutil.rmtree(file.parent, ignore_errors=True)
            raise

    def saved(self, id: str) -> Path:
        return self._saved / id

    def open_saved(self, id: str) -> Plan:
        """The tool learns its secrets, to scrub what Terraform prints."""
        plan = Plan((self.saved(id) / "plan.json").read_bytes(), secrets_in(self.project))
        self.tool.plan = plan
        if plan.has_ephemeral_variables or declares_ephemeral(self.tool.directory):
            self.tool.distrust_variable_files()
        return plan

    def apply(self, id: str, on_event: OnEvent) -> Exit:
        file = str(self.saved(id) / "tfplan")
        return self.tool.run("apply", file, on_event=on_event, json=FLAG, input=False, lock_timeout=LOCK_TIMEOUT)

    def rescue_errored_state(self) -> str | None:
        """Move state that Terraform could not upload to where nothing cleans up, and say what to do with it."""
        places = ("errored.tfstate", ".terragrunt-cache/**/errored.tfstate")
        if (errored := next((path for place in places for path in self.tool.directory.glob(place)), None)) is None:
            return None
        kept = self.keep("errored.tfstate", errored.read_bytes())
        errored.unlink()
        return (
            f"Terraform could not save the state, so the backend is missing what the last apply did. The only true "
            f"copy is on the worker. Before anything else, run {code(f'terraform state push {kept}')}."
        )

    def keep(self, name: str, content: bytes) -> Path:
        """Store a private file for good."""
        directory = (
            self._job.data / "kept" / self.name / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{self._job.id}"
        )
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        return write_private(directory / name, content)

    def paths(self) -> Sequence[str]:
        """The parts of the repository that this project is made from."""
        root = self.checkout.root.resolve()
        found = [path.resolve() for path in (*self.init.module_directories(), *self._variable_files())]
        return sorted({f":(literal){path.relative_to(root)}" for path in found if path.is_relative_to(root)})

    def _plan(self, file: Path, on_event: OnEvent | None, options: dict[str, Any]) -> Exit:
        self._job.report(Progress("Planning"))
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(file, b"")  # a umask would do, but would also change the modes of files that the plan makes
        options = {"var_file": list(map(str, self._variable_files())), "lock_timeout": LOCK_TIMEOUT} | options
        return self.tool.run("plan", on_event=on_event, json=FLAG, input=False, out=str(file), **options)

    def _read(self, id: str) -> Plan:
        write_private(self.saved(id) / "plan.json", self.tool.output("show", str(self.saved(id) / "tfplan"), json=FLAG))
        return self.open_saved(id)

    def _learn_secrets_after_failure(self, id: str, result: Exit) -> None:
        if _locked_out(result):
            return
        try:
            self._read(id)  # a failed plan is often saved all the same
        except Problem:
            self.tool.distrust_variable_files()
            self.tool.learn_secrets_in_state()

    def _variable_files(self) -> list[Path]:
        return [self.tool.directory / name for name in self.project.var_files]


@contextmanager
def borrowed(name: str, job: Job, purpose: Purpose) -> Iterator[Workdir]:
    """A directory for a job that holds no lock on the project, and so must take its turn with others here."""
    directory = saved_plans(job.home, name, purpose).parent
    directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(directory.with_suffix(".lock")):
        yield Workdir(name, job, purpose)


def _locked_out(result: Exit) -> bool:
    return lock_holder(diagnostics(result)) is not None


def write_private(path: Path, content: bytes) -> Path:
    path.touch(mode=0o600)
    path.write_bytes(content)
    return path
