"""The allow-listed environment that git and Terraform run in."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from bot.clouds.handoff import CHAIN_VARIABLES, account_environment
from bot.config import RESERVED_VARIABLES, Config, Project
from bot.model import Problem
from bot.terraform.reading.secrets import DISTINCT
from bot.terraform.reading.suspects import names_a_secret
from bot.wording import names

_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ", "TMPDIR", "XDG_CONFIG_HOME", "SSL_CERT_*"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_SSL_*", "GIT_CONFIG_*"),
    *("TF_CLI_CONFIG_FILE", "TF_PLUGIN_CACHE_DIR", "TF_TOKEN_*"),
)
_FIXED = {"TF_IN_AUTOMATION": "1", "TF_INPUT": "0", "CHECKPOINT_DISABLE": "1", "GIT_TERMINAL_PROMPT": "0"}


def environment_for(project: Project, config: Config, private: Path) -> dict[str, str]:
    """`private` is a directory for any file that credentials need."""
    if unset := [name for name in project.pass_env if not name.endswith("*") and name not in os.environ]:
        raise Problem(f"`pass_env` names {names(unset)}, which the worker lacks. Nothing was changed. Set it there.")
    local = {"TF_FORCE_LOCAL_BACKEND": "1"} if project.local_execution else {}
    cloud = _inherit(CHAIN_VARIABLES)
    if project.account:
        cloud = account_environment(config.accounts[project.account], cloud, private)
    return _inherit(_INHERITED) | cloud | _inherit(project.pass_env) | project.env | _FIXED | local


def secrets_in(project: Project, wide: bool = False) -> list[str]:
    """Values with a secret's name. The wide net, for error messages, adds all that `pass_env` lets in."""
    settings = project.backend_config if isinstance(project.backend_config, dict) else {}
    pairs = [*os.environ.items(), *project.env.items(), *settings.items()]
    values = [value for name, value in pairs if names_a_secret(name) and not value.startswith("/")]
    if wide:
        values += _inherit(project.pass_env).values()
    return [value for value in values if len(value) >= DISTINCT]


def _inherit(patterns: Iterable[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name, pattern) for pattern in patterns) and not name.startswith(RESERVED_VARIABLES)
    }
