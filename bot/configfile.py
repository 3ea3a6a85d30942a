"""Reading the config file, with errors that name the file, the key and the fix."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from bot import config
from bot.config import HOME_COMMAND, Config
from bot.model import Problem
from bot.wording import did_you_mean, names

_PROVIDERS = {"aws", "gcp", "eks", "gke", "kubeconfig"}


def read_config(path: Path, commands: Sequence[str]) -> Config:
    try:
        # Every scalar stays a string, so that a branch called `1.10` or a workspace called `no` is what was written.
        document = YAML(typ="base").load(path.read_bytes().replace("\N{NO-BREAK SPACE}".encode(), b" "))
    except OSError as error:
        raise Problem(
            f"Cannot read {path}: {error.strerror}. Set SECONDKEY_CONFIG, or start from config/secondkey.example.yaml."
        ) from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = str(getattr(error, "problem", None) or getattr(error, "reason", "")).partition(" with value")[0]
        raise Problem(f"{path}{f', line {mark.line + 1}' if mark else ''}: not valid YAML: {cause}.") from None
    if not isinstance(document, dict):
        raise Problem(f"{path} holds no settings. It needs at least `access` and one project, cluster or account.")
    try:
        result = Config.model_validate(_filled(document), context={"directory": path.resolve().parent})
    except ValidationError as error:
        raise Problem(f"{path} has mistakes:", list(dict.fromkeys(map(_explain, error.errors())))) from None
    known = [*commands, HOME_COMMAND]
    for name in result.commands.keys() - known:
        raise Problem(f"{path}: commands.{name}: there is no such command. Rename any of {names(known, 'or')}.")
    if len({result.slash(name) for name in known}) < len(known):
        raise Problem(f"{path}: commands: two commands have the same name. Give each its own.")
    return result


def _filled(mapping: dict[str, Any]) -> dict[str, Any]:
    """Resolve `<<: *shared`, which the all-strings loader leaves as a key."""
    shared = mapping.get("<<", [])
    merged: dict[str, Any] = {}
    for source in [*reversed(shared if isinstance(shared, list) else [shared]), mapping]:
        merged |= source if isinstance(source, dict) else {}
    return {key: _filled(value) if isinstance(value, dict) else value for key, value in merged.items() if key != "<<"}


def _explain(error: ErrorDetails) -> str:
    steps = [step for depth, step in enumerate(error["loc"]) if not (depth == 2 and step in _PROVIDERS)]
    where = ".".join(str(step) for step in steps if "[" not in str(step))
    match error["type"]:
        case "extra_forbidden":
            known = {
                field
                for model in vars(config).values()
                if isinstance(model, type) and issubclass(model, config.Settings)
                for field in model.model_fields
            }
            hint = did_you_mean(str(steps[-1]), known - {steps[-1]}) or " Remove it, or check its indentation."
            return f"{where}: unknown key.{hint}"
        case "missing":
            return f"{where}: missing. Add it."
        case _ if error["input"] == "":
            return f"{where}: has no value. Give it one, or remove it."
        case _:
            message = error["msg"].removeprefix("Value error, ")
            return f"{where}: {message}." if where else f"{message}."
