"""The config file, as checked data."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from bot.configvalues import (
    Branch,
    Channels,
    Cron,
    LocalPath,
    Moment,
    Name,
    OneOrMany,
    People,
    ProjectName,
    Repository,
    RepositoryPath,
    SlashName,
    Strings,
    TimeZone,
    VariableName,
)

HOME_COMMAND = "secondkey"
_KINDS = ("project", "cluster", "account")

# Terraform and its providers must never be able to act as the bot, or be handed flags that no card shows.
RESERVED_VARIABLES = ("SLACK_", "SECONDKEY_", "DATABASE_URL", "TF_CLI_ARGS", "TF_WORKSPACE", "TF_DATA_DIR", "TF_LOG")


def _not_reserved(name: str) -> str:
    if name.startswith(RESERVED_VARIABLES):
        raise ValueError(f"{name} is never passed to Terraform; remove it")
    return name


Variable = Annotated[VariableName, AfterValidator(_not_reserved)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False)


class Access(Settings):
    requesters: People = ()
    approvers: People = ()
    channels: Channels | None = None
    keys: int = Field(default=1, ge=1)
    destructive_keys: int = Field(default=2, ge=2)


class Target(Settings):
    access: Access = Access()
    worker_pool: Name = "default"


class Project(Target):
    repo: Repository
    branch: Branch = "main"
    dir: RepositoryPath = "."
    refs: Strings = ()
    binary: str = "terraform"
    workspace: Name = "default"
    var_files: Strings = ()
    backend_config: dict[str, str] | Strings = ()
    account: str | None = None
    env: dict[Variable, str] = {}
    pass_env: Annotated[tuple[Variable, ...], OneOrMany] = ()
    local_execution: bool = False
    drift_check: Cron | None = None

    def named(self, part: str) -> Project:
        """One project of a glob: `part` takes the place of each `*`."""
        settings = self.backend_config
        filled = {
            "dir": self.dir.replace("*", part),
            "var_files": tuple(name.replace("*", part) for name in self.var_files),
            "backend_config": {key: value.replace("*", part) for key, value in settings.items()}
            if isinstance(settings, dict)
            else tuple(item.replace("*", part) for item in settings),
        }
        return self.model_copy(update=filled)


class AccountSettings(Target):
    stall_seconds: float = Field(default=900, gt=0)


class AwsAccount(AccountSettings):
    provider: Literal["aws"]
    region: str
    role_arn: str | None = None
    profile: str | None = None


class GcpAccount(AccountSettings):
    provider: Literal["gcp"]
    project: str
    api_endpoint: str | None = None


class ClusterSettings(Target):
    handover: bool = True
    stall_seconds: float = Field(default=300, gt=0)
    probe_image: str = "registry.k8s.io/pause:3.10"


class ManagedCluster(ClusterSettings):
    account: str
    name: str
    soak_seconds: float = Field(default=60, ge=0)


class EksCluster(ManagedCluster):
    provider: Literal["eks"]


class GkeCluster(ManagedCluster):
    provider: Literal["gke"]
    location: str


class KubeconfigCluster(ClusterSettings):
    provider: Literal["kubeconfig"]
    kubeconfig: LocalPath
    context: str | None = None


Account = Annotated[AwsAccount | GcpAccount, Field(discriminator="provider")]
Cluster = Annotated[EksCluster | GkeCluster | KubeconfigCluster, Field(discriminator="provider")]


class Window(Settings):
    """A freeze that comes round every week or every day."""

    start: Moment = Field(alias="from")
    until: Moment
    timezone: TimeZone
    reason: str = ""
    targets: Strings = ()
    every_change: bool = False

    @model_validator(mode="after")
    def _same_kind(self) -> Self:
        if self.start[0].isdigit() != self.until[0].isdigit() or self.start == self.until:
            raise ValueError("`from` and `until` must differ, and both or neither must name a day")
        return self


class Config(Settings):
    access: Access = Access()
    read_only: bool = False
    lapse_seconds: int = Field(default=3600, ge=1, le=3600)
    commands: dict[str, SlashName] = {}
    freezes: tuple[Window, ...] = ()
    projects: dict[ProjectName, Project] = {}
    clusters: dict[Name, Cluster] = {}
    accounts: dict[Name, Account] = {}

    @model_validator(mode="after")
    def _accounts_exist(self) -> Self:
        users = [(f"projects.{name}", project.account, None) for name, project in self.projects.items()] + [
            (f"clusters.{name}", cluster.account, AwsAccount if cluster.provider == "eks" else GcpAccount)
            for name, cluster in self.clusters.items()
            if cluster.provider != "kubeconfig"
        ]
        for where, account, kind in users:
            if account is not None and account not in self.accounts:
                raise ValueError(f"{where}.account: there is no {account!r} under accounts. Add it, or mend the name")
            if account is not None and kind and not isinstance(self.accounts[account], kind):
                raise ValueError(f"{where}.account: {account!r} is in the other cloud. Name an account of this one")
        return self

    @model_validator(mode="after")
    def _projects_make_sense(self) -> Self:
        for name, project in self.projects.items():
            settings = project.backend_config if isinstance(project.backend_config, dict) else {}
            places = [key for key in ("key", "prefix", "path") if key in settings and "*" not in settings[key]]
            if not name.count("*") == project.dir.count("*") <= 1:
                raise ValueError(f"projects.{name}: a glob has one '*' in its name and one in its `dir`")
            if "*" in name and places:
                raise ValueError(f"projects.{name}.backend_config.{places[0]}: add a '*', or they will share one state")
            if project.drift_check and "*" in name:
                raise ValueError(f"projects.{name}.drift_check: a glob cannot have one; list that project by itself")
            if project.drift_check and not self.access_to(f"project:{name}").channels:
                raise ValueError(f"projects.{name}.drift_check: it posts in the first of `access.channels`; name one")
        for name in (name for window in self.freezes for name in window.targets if not self.called(name)):
            raise ValueError(f"freezes: there is no project, cluster or account called {name!r}. Mend `targets`")
        return self

    def project(self, name: str) -> Project | None:
        """The project of this name, or else the first glob that matches it."""
        if name in self.projects:
            return self.projects[name]
        for pattern, project in self.projects.items():
            part = re.escape(pattern).replace(r"\*", r"([A-Za-z0-9][\w.-]{0,62})")
            if "*" in pattern and (match := re.fullmatch(part, name, re.ASCII)):
                found = project.named(match[1])
                # Two names for one state would each have a lock, and an `access`, of their own.
                listed = ((other.repo, other.dir, other.workspace) for other in self.projects.values())
                return None if (found.repo, found.dir, found.workspace) in listed else found
        return None

    def find(self, target: str) -> Target | None:
        """A target's settings, from `kind:name` or `kind:name/part`."""
        kind, _, name = target.partition("/")[0].partition(":")
        if kind == "project":
            return self.project(name)
        return self.clusters.get(name) if kind == "cluster" else self.accounts.get(name)

    def called(self, name: str) -> list[str]:
        """The targets that a person means by `prod`, or by `cluster:prod`."""
        return [
            target
            for target in (f"{kind}:{name.removeprefix(kind + ':')}" for kind in _KINDS)
            if "/" not in target and self.find(target)
        ]

    def pool_of(self, target: str) -> str:
        found = self.find(self.matching(target)[0])
        return found.worker_pool if found else "default"

    @property
    def targets(self) -> list[str]:
        return [f"{kind}:{name}" for kind in _KINDS for name in getattr(self, kind + "s")]

    @cached_property
    def globs(self) -> list[str]:
        return [target for target in self.targets if "*" in target]

    def slash(self, command: str) -> str:
        """What people type to run `command`."""
        return "/" + self.commands.get(command, command).lstrip("/")

    @property
    def home_slash(self) -> str:
        return self.slash(HOME_COMMAND)

    def matching(self, target: str) -> list[str]:
        """`account:*` stands for every account."""
        every = [known for known in self.targets if known.startswith(target[:-1])] if target.endswith(":*") else []
        return every or [target]

    def access_to(self, target: str) -> Access:
        """A target's own lists replace the shared ones, and its numbers can only raise them.

        A target that has left the config is open to nobody.
        """
        found = self.find(target)
        if found is None:
            return Access()
        own = found.access.model_dump(exclude_unset=True)
        for number in ("keys", "destructive_keys"):
            own[number] = max(getattr(found.access, number), getattr(self.access, number))
        return self.access.model_copy(update=own)
