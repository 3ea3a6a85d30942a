"""Who else would mind if a pool were deleted."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from bot.clouds.pools import OURS, Pool
from bot.model import Job, Problem, Progress, Section, Stopped
from bot.terraform.pools import pools_in_state
from bot.terraform.running.projects import expand
from bot.terraform.running.workdir import borrowed
from bot.wording import code, count, names


@dataclass(frozen=True)
class Reading:
    """What one project's state says of a pool."""

    project: str
    address: str = ""
    own_resource: bool = False
    failure: str = ""


@dataclass(frozen=True)
class Owners:
    pool: Pool
    readings: list[Reading]

    @property
    def manager(self) -> Reading | None:
        return next((reading for reading in self.readings if reading.own_resource), None)

    @property
    def reason_to_keep(self) -> str:
        """Why the pool is not secondkey's to delete, and what will or can remove it."""
        name = code(self.pool.name)
        if manager := self.manager:
            return (
                f"Project {code(manager.project)} manages {name} as {code(manager.address)}. "
                "Take that out of its configuration, and the next plan removes the empty pool."
            )
        if owner := self.pool.owner:
            return f"{name} bears the mark of {owner[0]}, {code(owner[1])}. Remove it there once it is empty."
        made_here = any(key.startswith(OURS) for key in self.pool.marks)
        if not made_here and (lister := next((reading for reading in self.readings if reading.address), None)):
            return (
                f"{code(lister.address)} in project {code(lister.project)} lists {name}, and may declare it in a "
                "`node_pool` block. If it does not, delete the pool yourself once it is empty."
            )
        if unread := [reading.project for reading in self.readings if reading.failure]:
            return (
                f"I could not read the state of {names(unread)}, so I cannot tell whether Terraform manages {name}. "
                "Mend that and run this again, or delete the pool yourself once it is empty."
            )
        return ""

    @property
    def footnote(self) -> Section:
        if not self.readings:
            return Section(text="No Terraform state was checked, since no project is configured.")
        read = [reading.project for reading in self.readings if not reading.failure]
        verdict = f"{code(self.manager.project)} manages" if self.manager else "none manages"
        lines = [f"Terraform states checked: {names(read, most=20)}; {verdict} {code(self.pool.name)}."] if read else []
        lines += [f"Not checked: {code(each.project)}. {each.failure}" for each in self.readings if each.failure]
        return Section(text="\n".join(lines))


def owners_of(pool: Pool, worker_pool: str, job: Job) -> Owners:
    """Asks every project: its `account` says which credentials it is handed, not what it may reach."""
    projects = list(dict.fromkeys(name for pattern in job.config.projects for name in expand(pattern, job)))
    job.report(Progress(f"Reading the state of {count(len(projects), 'project')}"))
    with ThreadPoolExecutor(4) as threads:
        return Owners(pool, list(threads.map(partial(_read, pool, worker_pool, job), projects)))


def _read(pool: Pool, worker_pool: str, job: Job, project: str) -> Reading:
    # A directory of its own leaves the project's saved plan alone, and needs no place in the project's queue.
    try:
        with borrowed(project, job, "inventory") as workdir:
            workdir.prepare(workdir.fetch())
            state = json.loads(workdir.tool.output("state pull") or b"{}")
            if workdir.init.keeps_state and not state.get("resources") and workdir.project.worker_pool != worker_pool:
                raise Problem(f"Its state is a file on a worker of the pool {code(workdir.project.worker_pool)}.")
    except Stopped:
        raise
    except Problem as problem:
        return Reading(project, failure=problem.text)
    found = [Reading(project, address, own) for path, address, own in pools_in_state(state) if path == pool.path]
    return max(found, key=lambda reading: reading.own_resource, default=Reading(project))
