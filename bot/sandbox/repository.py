"""A git repository of Terraform code, and Terraform run on it by hand."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

_GIT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_AUTHOR_NAME": "Demo",
    "GIT_AUTHOR_EMAIL": "demo@example.com",
    "GIT_COMMITTER_NAME": "Demo",
    "GIT_COMMITTER_EMAIL": "demo@example.com",
}


class Repository:
    def __init__(self, path: Path, environment: Mapping[str, str]) -> None:
        self.path = path
        self._environment = environment
        path.mkdir(parents=True)
        self.git("init", "--quiet", "--initial-branch=main")
        (path / ".git" / "info").mkdir(exist_ok=True)
        (path / ".git" / "info" / "exclude").write_text(".terraform\n*.tfstate*\n")

    def commit(self, files: Mapping[str, str], message: str = "Change", author: str = "Demo") -> str:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", f"--message={message}", f"--author={author} <demo@example.com>")
        return self.git("rev-parse", "HEAD").strip()

    def git(self, *arguments: str) -> str:
        return self._run(["git", *arguments], ".", _GIT)

    def terraform(self, directory: str, *arguments: str, binary: str = "terraform", **environment: str) -> str:
        return self._run([binary, *arguments], directory, environment)

    def _run(self, command: list[str], directory: str, extra: Mapping[str, str]) -> str:
        environment = {**self._environment, **extra}
        result = subprocess.run(command, cwd=self.path / directory, env=environment, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
        return result.stdout
