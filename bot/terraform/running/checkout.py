"""A project's repository on disk."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from bot.model import Problem, Stopped
from bot.terraform.reading.secrets import Secrets
from bot.terraform.running.process import Exit, Processes
from bot.terraform.running.sources import NATIVE, SOURCES, is_prose, without_comments
from bot.wording import code

TERRAFORM_FILES = (*SOURCES, "terragrunt.hcl")
_FETCHED = "refs/secondkey/fetched"
_MOST_COMMITS = 200
_GIT = ("git", "-c", "gc.autoDetach=false", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=120")


class Checkout:
    def __init__(
        self, root: Path, repo: str, processes: Processes, environment: Mapping[str, str], secrets: Secrets
    ) -> None:
        self.root = root
        self._repo = repo
        self._processes = processes
        self._environment = environment
        self._secrets = secrets

    def fetch(self, ref: str, repo: str = "origin") -> str:
        """The commit that `ref` names now. The files stay as they are."""
        if not (self.root / ".git" / "HEAD").exists():
            self.root.mkdir(parents=True, exist_ok=True)
            self._git("init", "--quiet")
        for stale in (self.root / ".git").glob("*.lock"):  # left by a crash: nothing else runs here
            stale.unlink()
        self._git("config", "remote.origin.url", self._repo)  # submodules may be relative to it
        fetched = self._run("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", repo, f"+{ref}:{_FETCHED}")
        if fetched.status:
            missing = b"couldn't find remote ref" in fetched.stderr
            name = code(ref.removeprefix("refs/heads/"))
            cause = f"The repository has no {name}." if missing else f"git could not fetch {name}."
            step = "Check its spelling, and that it is pushed." if missing else "Check `repo` and the worker's access."
            raise Problem(f"{cause} Nothing was changed. {step}", self._complaint(fetched))
        return self._git("rev-parse", f"{_FETCHED}^{{commit}}").strip()

    def switch(self, commit: str) -> None:
        """Leave exactly this commit's files, and what `init` downloaded."""
        self._git("checkout", "--quiet", "--force", "--detach", commit)
        self._git("clean", "-ffdxq", "--exclude=.terraform", "--exclude=errored.tfstate")
        if (self.root / ".gitmodules").exists():
            self._git("submodule", "--quiet", "sync", "--recursive")
            self._git("submodule", "--quiet", "update", "--init", "--force", "--recursive")

    def commits(self, since: str | None, paths: Sequence[str]) -> list[str] | None:
        """Those that touch `paths`, newest first; or the latest alone. None if `since` is no longer in the history."""
        if since and self._run("merge-base", "--is-ancestor", since, "HEAD").status:
            return None
        span = [f"--max-count={_MOST_COMMITS}", f"{since}..HEAD"] if since else ["--max-count=1"]
        log = self._git("log", "--abbrev=7", "--format=%h %s (%an)", *span, "--", *paths)
        return [self._secrets.scrub(line) for line in log.splitlines()]

    def directories(self, commit: str) -> list[str]:
        """Those that hold Terraform files or a Terragrunt unit."""
        files = self._git("ls-tree", "-r", "-z", "--name-only", commit).split("\0")
        return sorted({name.rpartition("/")[0] for name in files if name.endswith(TERRAFORM_FILES)})

    def changed_files(self, base: str, commit: str) -> list[str]:
        return (
            self._secrets.scrub(self._git("diff", "--no-ext-diff", "--name-status", base, commit))
            .expandtabs(2)
            .splitlines()
        )

    def fingerprint(self, paths: Sequence[str]) -> str:
        """Of the files that an apply can read or run. Comments in Terraform files, and Markdown, do not count."""
        digest = hashlib.sha256()
        for entry in self._git("ls-files", "--stage", "-z", "--", *paths).split("\0"):
            name = entry.partition("\t")[2]
            if name.endswith(NATIVE) and (self.root / name).is_file():
                digest.update(without_comments(self.root / name))
            elif not is_prose(name):
                digest.update(entry.encode())
        return digest.hexdigest()

    def _git(self, *arguments: str) -> str:
        result = self._run(*arguments)
        if result.status:
            raise Problem(
                f"{code('git ' + arguments[0])} failed. Nothing was changed. Mend the cause, then try again.",
                self._complaint(result),
            )
        return result.stdout.decode(errors="replace")

    def _run(self, *arguments: str) -> Exit:
        result = self._processes.run([*_GIT, *arguments], self.root, self._environment)
        if result.stopped:
            raise Stopped("Nothing was changed.")
        return result

    def _complaint(self, result: Exit) -> list[str]:
        return self._secrets.scrub(result.stderr.decode(errors="replace")).strip().splitlines()[-10:]
