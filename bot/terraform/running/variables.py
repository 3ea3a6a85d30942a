"""A project's variable files."""

import re
from collections.abc import Sequence
from pathlib import Path

from bot.terraform.reading.secrets import DISTINCT
from bot.terraform.running.sources import sources_in, text_of


def load_everywhere(files: Sequence[Path], directory: Path) -> None:
    """Have every command load these files by itself, and last, as it does the files given to `-var-file`.

    A saved plan leaves ephemeral values out, and a backend or a module's source can come from a variable. Which
    commands take the flag depends on the program and its version, but all that need a value read `*.auto.tfvars`.
    """
    for place, file in enumerate(files):
        if file.is_file():  # `plan` names one that is missing
            suffix = ".json" if file.suffix == ".json" else ""
            (directory / f"~{place:03}-{file.stem}.auto.tfvars{suffix}").symlink_to(file)


def declares_ephemeral(directory: Path) -> bool:
    """In a plan's JSON, an ephemeral variable that has a default looks like any other."""
    return any(re.search(r'\bephemeral"?\s*[=:]\s*true', text) for text in sources_in(directory).values())


def possible_secrets(directory: Path) -> list[str]:
    """Where no plan gives the sensitive variables' values, take every value for one."""
    texts = [text_of(file) for pattern in ("*.tfvars", "*.tfvars.json") for file in directory.glob(pattern)]
    patterns = (r'"((?:[^"\\\n]|\\.)*)"', r"=\s*([^\s\"]+)")
    values = (value for text in texts for pattern in patterns for value in re.findall(pattern, text))
    return [value for value in values if len(value) >= DISTINCT]
