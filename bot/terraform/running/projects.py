"""The configured projects as a whole: expanding globs, checking them, and clearing out what is unused."""

import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bot.model import Check, Job, Problem
from bot.terraform.running.process import find_stray
from bot.terraform.running.workdir import borrowed
from bot.wording import code, count

UNUSED_SECONDS = 14 * 24 * 3600


def expand(name: str, job: Job) -> list[str]:
    """The projects that a glob stands for on its branch now. Any other name stands for itself."""
    if "*" not in name:
        return [name]
    with borrowed(name, job, "inventory") as workdir:
        before, _, after = workdir.project.dir.partition("*")
        directories = workdir.checkout.directories(workdir.fetch())
    parts = (path[len(before) : len(path) - len(after)] for path in directories if _between(path, before, after))
    return [found for part in parts if job.config.project(found := name.replace("*", part))]


def _between(path: str, before: str, after: str) -> bool:
    return path.startswith(before) and path.endswith(after) and len(path) > len(before + after)


def checks(job: Job) -> Iterator[Check]:
    for name in job.config.projects:
        yield Check(f"project:{name}", "git and Terraform", partial(_check, name, job))


def _check(name: str, job: Job) -> str:
    if not (found := expand(name, job)):
        raise Problem(f"No directory with Terraform files matches {code(job.config.projects[name].dir)}. Check `dir`.")
    with borrowed(found[0], job, "inventory") as workdir:
        workdir.prepare(commit := workdir.fetch())
        workdir.tool.output("state pull")
        version = workdir.tool.version()
    among = f" ({found[0]}, of {count(len(found), 'project')})" if "*" in name else ""
    return f"fetched {commit[:7]}, initialised with {version}, and read the state{among}"


def tidy(home: Path) -> None:
    """Remove checkouts that no job has used for a long time. State is never in one, unless Terraform left it there."""
    for used in home.glob("projects/*/*/used"):
        directory = used.parent
        idle = time.time() - used.stat().st_mtime > UNUSED_SECONDS and not find_stray(directory / "running")
        if idle and not any(directory.rglob("errored.tfstate")):
            shutil.rmtree(directory)
