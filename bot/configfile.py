"""Reading the config file, with errors that name the file, the key and the fix."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from bot import config
from bot.config import HOME_COMMAND, Config, Settings
from bot.configyaml import read_yaml
from bot.model import Problem
from bot.wording import did_you_mean, names

_PROVIDERS: dict[object, dict[object, type[Settings]]] = {
    "accounts": {"aws": config.AwsAccount, "gcp": config.GcpAccount},
    "clusters": {"eks": config.EksCluster, "gke": config.GkeCluster, "kubeconfig": config.KubeconfigCluster},
}
_SHAPES = {
    "bool": "`true` or `false`",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "string": "one value, not a list or a map",
    "path": "one path, not a list or a map",
    "tuple": "a list, as in [a, b]",
    "dict": "a map, with `key: value` lines indented under it",
    "model": "a map, with `key: value` lines indented under it",
}


def read_config(path: Path, commands: Sequence[str]) -> Config:
    document = read_yaml(path)
    if not document:
        raise Problem(f"{path} holds no settings. It needs at least `access` and one project, cluster or account.")
    try:
        result = Config.model_validate(document, context={"directory": path.resolve().parent})
    except ValidationError as error:
        raise Problem(f"{path} has mistakes:", list(dict.fromkeys(map(_explain, error.errors())))) from None
    known = [*commands, HOME_COMMAND]
    for name in result.commands.keys() - known:
        raise Problem(f"{path}: commands.{name}: there is no such command. Rename any of {names(known, 'or')}.")
    if len({result.slash(name) for name in known}) < len(known):
        raise Problem(f"{path}: commands: two commands have the same name. Give each its own.")
    return result


def _explain(error: ErrorDetails) -> str:
    steps = list(error["loc"])
    providers = _PROVIDERS.get(steps[0], {}) if steps else {}
    # pydantic puts the branch of a union among the keys: a provider, or the name of a type.
    provider = providers.get(steps.pop(2)) if len(steps) > 2 and steps[2] in providers else None
    where = ".".join(str(step) for step in steps if "[" not in str(step))
    match error["type"].split("_"):
        case ["extra", "forbidden"]:
            known = [field.alias or name for name, field in _holder(steps, provider).model_fields.items()]
            hint = did_you_mean(str(steps[-1]).lower(), known)
            return f"{where}: unknown key.{hint or f' Check its indentation, or use {names(known, most=20)}.'}"
        case ["missing"]:
            return f"{where}: missing. Add it."
        case ["union", "tag", *_]:
            return f"{where}.provider: set it to {names(providers, 'or')}."
        case [shape, *_] if shape in _SHAPES:
            return f"{where}: must be {_SHAPES[shape]}."
        case _:
            message = error["msg"].removeprefix("Value error, ").replace("Input should be", "must be")
            return f"{where}: {message}." if where else f"{message}."


def _holder(steps: Sequence[object], provider: type[Settings] | None) -> type[Settings]:
    """The settings among which the last of `steps` stands."""
    if len(steps) == 1:
        return Config
    if len(steps) != 3:
        return config.Access
    return provider or (config.Window if steps[0] == "freezes" else config.Project)
