"""The kinds of value that the config holds, each with its check."""

import re
from pathlib import Path, PurePosixPath
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, ValidationInfo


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


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    directory: Path = (info.context or {}).get("directory", Path())
    try:
        return directory / path.expanduser()
    except RuntimeError:
        raise ValueError(f"{path.parts[0]} has no home directory here; give the whole path") from None


def _repository(repo: str, info: ValidationInfo) -> str:
    return repo if ":" in repo else str(_beside_config(Path(repo), info))


def _cron(schedule: str) -> str:
    from croniter import croniter

    if not croniter.is_valid(schedule, second_at_beginning=True):
        raise ValueError(f"{schedule!r} is not a cron schedule, such as '0 7 * * 1-5'")
    return schedule


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone, such as 'Europe/London' or 'UTC'") from None
    return name


def _as_list(value: object) -> object:
    """`approvers: U0ANA` means a list of one."""
    if isinstance(value, str) and ", " in value:
        raise ValueError("a list needs brackets, as in [a, b]")
    return [value] if isinstance(value, str) else value


OneOrMany = BeforeValidator(_as_list)

Name = Annotated[str, _matching(r"[A-Za-z0-9][\w.-]{0,62}", "a name: use letters, digits, '.', '_' and '-'")]
People = Annotated[
    tuple[Annotated[str, _matching(r"[UWS][A-Z0-9]+", "a user id (U…) or user group id (S…); names do not work")], ...],
    OneOrMany,
]
Channels = Annotated[
    tuple[Annotated[str, _matching(r"[CG][A-Z0-9]+", "a channel id (C…); names do not work")], ...], OneOrMany
]
Strings = Annotated[tuple[str, ...], OneOrMany]
LocalPath = Annotated[Path, AfterValidator(_beside_config)]
SlashName = Annotated[str, _matching(r"/?[a-z0-9_-]{1,31}", "a slash command: use up to 31 of a-z, 0-9, '_' and '-'")]
Moment = Annotated[
    str,
    _matching(
        r"(?i)((mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)? +)?([01]?\d|2[0-3]):[0-5]\d",
        "a time such as 'Fri 12:00', or '18:00' for every day",
    ),
]
ProjectName = Annotated[
    str, _matching(r"[A-Za-z0-9*][\w.*-]{0,62}", "a name: use letters, digits, '.', '_' and '-', and '*' for a glob")
]
VariableName = Annotated[str, _matching(r"[A-Za-z_][\w-]*\*?", "an environment variable's name")]
Repository = Annotated[str, AfterValidator(_repository)]
Branch = Annotated[str, _matching(r"\w[\w./+@-]*", "a branch name")]
RepositoryPath = Annotated[str, AfterValidator(_inside_repository)]
Cron = Annotated[str, AfterValidator(_cron)]
TimeZone = Annotated[str, AfterValidator(_time_zone)]
