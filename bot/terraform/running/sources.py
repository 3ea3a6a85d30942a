"""Terraform code on disk, for the few things that a plan does not say about it."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

NATIVE = (".tf", ".tofu")
SOURCES = (*NATIVE, ".tf.json", ".tofu.json")
_BOOKKEEPING = (".git", ".terraform", ".terragrunt")


def sources_in(directory: Path) -> dict[str, str]:
    """One module's code, by file name."""
    return {path.name: text_of(path) for path in sorted(directory.glob("*")) if path.name.endswith(SOURCES)}


def text_of(path: Path) -> str:
    return path.read_text(errors="replace") if path.is_file() else ""


def without_comments(source: Path) -> bytes:
    lines = (line.strip() for line in source.read_bytes().splitlines())
    return b"\n".join(line for line in lines if line and not re.match(rb"#(?!!)|//", line))


def is_prose(name: str) -> bool:
    return name.lower().endswith(".md")


def fingerprint(downloads: Iterable[Path]) -> str:
    """Of the files under these directories, but for comments and Markdown. Empty if there are none."""
    found = []
    for download in downloads:
        for directory, inner, names in os.walk(download):
            inner[:] = (name for name in inner if not name.startswith(_BOOKKEEPING))
            for path in (Path(directory, name) for name in names):
                if path.is_file() and not (path.name.startswith(_BOOKKEEPING) or is_prose(path.name)):
                    content = without_comments(path) if path.name.endswith(NATIVE) else path.read_bytes()
                    found.append((str(path), hashlib.sha256(content).hexdigest()))
    return hashlib.sha256(repr(sorted(found)).encode()).hexdigest() if found else ""
