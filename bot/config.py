"""The config file, as checked data."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

HOME_COMMAND = "secondkey"

# Terraform and its providers must never be able to act as the bot, or be handed flags that no card shows.
RESERVED_VARIABLES = ("SLACK_", "SECONDKEY_", "DATABASE_URL", "TF_CLI_ARGS", "TF_WORKSPACE", "TF_DATA_DIR", "TF_LOG")


def _matching(pattern: str, hint: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value):
            raise ValueError(f"{value!r} is not {hint}")
        return value

    return AfterValidator(check)


def _inside_repository(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError(f"{path!r} leaves the repository; give a path from its root")
    return str(PurePosixPath(path))


def _not_reserved(name: str) -> str:
    if name.startswith(RESERVED_VARIABLES):
        raise ValueError(f"{name} is never passed to Terraform; remove it")
    return name


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    directory: Path = (info.context or {}).get("directory", Path())
    return directory / path.expanduser()


def _repository(repo: str, info: ValidationInfo) -> str:
    return repo if ":" in repo else str(_beside_config(Path(repo), info))


# `approvers: U0ANA` means a list of one.
_OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

Name = Annotated[str, _matching(r"[A-Za-z0-9][\w.-]{0,62}", "a name: use letters, digits, '.', '_' and '-'")]
People = Annotated[
    tuple[Annotated[str, _matching(r"[UWS][A-Z0-9]+", "a user id (U…) or user group id (S…); names do not work")], ...],
    _OneOrMany,
]
Channels = Annotated[
    tuple[Annotated[str, _matching(r"[CG][A-Z0-9]+", "a channel id (C…); names do not work")], ...], _OneOrMany
]
Variable = Annotated[
    str, _matching(r"[A-Za-z_][\w-]*\*?", "an environment variable's name"), AfterValidator(_not_reserved)
]
Strings = Annotated[tuple[str, ...], _OneOrMany]
LocalPath = Annotated[Path, AfterValidator(_beside_config)]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


class Access(Settings):
    requesters: People = ()
    approvers: People = ()
    channels: Channels | None = None
    keys: int = Field(default=1, ge=1)
    destructive_keys: int = Field(default=2, ge=2)


class Target(Settings):
    access: Access = Access()


class Project(Target):
    repo: Annotated[str, AfterValidator(_repository)]
    branch: Annotated[str, _matching(r"\w[\w./+@-]*", "a branch name")] = "main"
    dir: Annotated[str, AfterValidator(_inside_repository)] = "."
    refs: Strings = ()
    binary: str = "terraform"
    workspace: Name = "default"
    var_files: Strings = ()
    backend_config: dict[str, str] | Strings = ()
    account: str | None = None
    env: dict[Variable, str] = {}
    pass_env: Annotated[tuple[Variable, ...], _OneOrMany] = ()


class AwsAccount(Target):
    provider: Literal["aws"]
    region: str
    role_arn: str | None = None
    profile: str | None = None


class GcpAccount(Target):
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
SlashName = Annotated[str, _matching(r"/?[a-z0-9_-]{1,31}", "a slash command: use up to 31 of a-z, 0-9, '_' and '-'")]


class Config(Settings):
    access: Access = Access()
    read_only: bool = False
    lapse_seconds: int = Field(default=3600, ge=1, le=3600)
    commands: dict[str, SlashName] = {}
    projects: dict[Name, Project] = {}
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
                raise ValueError(f"{where}.account: there is no {account!r} under accounts")
            if account is not None and kind and not isinstance(self.accounts[account], kind):
                raise ValueError(f"{where}.account: {account!r} is in the other cloud")
        return self

    @property
    def targets(self) -> list[str]:
        return [f"{kind}:{name}" for kind in ("project", "cluster", "account") for name in getattr(self, kind + "s")]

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
        kind, _, name = target.partition("/")[0].partition(":")
        found: Target | None = getattr(self, kind + "s").get(name)
        if found is None:
            return Access()
        own = found.access.model_dump(exclude_unset=True)
        for number in ("keys", "destructive_keys"):
            own[number] = max(getattr(found.access, number), getattr(self.access, number))
        return self.access.model_copy(update=own)
