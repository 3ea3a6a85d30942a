"""The real bot, in processes of its own, against the Slack stand-in."""

import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from bot.sandbox.offline import OFFLINE, reserve_port
from bot.sandbox.programs import installed, terraform_settings
from bot.sandbox.slack import Slack

T = TypeVar("T")


def offline_environment(directory: Path, *providers: str) -> dict[str, str]:
    """Nothing of the user's own: no cloud credentials, git settings or Terraform settings."""
    home = directory / "home"
    home.mkdir(parents=True, exist_ok=True)
    return OFFLINE | {
        "PATH": os.pathsep.join([str(installed("terraform") / "bin"), os.environ["PATH"]]),
        "HOME": str(home),
        "TF_CLI_CONFIG_FILE": str(terraform_settings(home / "cli.tfrc", *providers)),
        **{name: os.environ[name] for name in ("PYTHONPATH", "LANG", "TMPDIR") if name in os.environ},
    }


def wait_until(probe: Callable[[], T | None], what: str, seconds: float = 60) -> T:
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up after {seconds:g} s waiting for {what}.")
        time.sleep(0.02)
    return found


class Stack:
    def __init__(self, directory: Path, slack: Slack, environment: dict[str, str], http: bool = False) -> None:
        self.directory = directory
        self.slack = slack
        self.data = directory / "data"
        self.log = directory / "secondkey.log"
        self.program: Sequence[str] = (sys.executable, "-P", "-m", "bot")
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.environment = environment | {
            "SECONDKEY_CONFIG": str(directory / "secondkey.yaml"),
            "SECONDKEY_DATA": str(self.data),
            "SLACK_API_URL": slack.api_url,
            "SLACK_BOT_TOKEN": slack.bot_token,
        }
        if http:
            port = str(reserve_port())
            slack.request_url = f"http://127.0.0.1:{port}/slack/events"
            self.environment |= {
                "SLACK_SIGNING_SECRET": slack.signing_secret,
                "SECONDKEY_HOST": "127.0.0.1",
                "PORT": port,
            }
        else:
            self.environment["SLACK_APP_TOKEN"] = slack.app_token

    def configure(self, config: dict[str, Any]) -> None:
        Path(self.environment["SECONDKEY_CONFIG"]).write_text(json.dumps(config))

    def start(self, *names: str) -> None:
        """Start `serve`, `worker` or `run`, and wait until Slack can reach the bot. `worker 2` is a second worker."""
        self.log.touch()
        seen = self.log.stat().st_size
        for name in names:
            with self.log.open("ab") as log:
                self.processes[name] = subprocess.Popen(
                    [*self.program, *(word for word in name.split() if not word.isdigit())],
                    cwd=self.directory,
                    env=self.environment,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        if {"serve", "run"} & set(names):
            wait_until(lambda: self._is_ready(names, seen), "the bot to start")

    def _is_ready(self, names: Sequence[str], seen: int) -> bool:
        log = self.log.read_bytes()[seen:].decode(errors="replace")
        if any(self.processes[name].poll() is not None for name in names):
            raise RuntimeError(f"The bot did not start:\n{log}")
        return "listening for Slack" in log or ("connected to Slack" in log and self.slack.connected)

    def kill(self, *names: str, number: int = signal.SIGKILL) -> None:
        """Signal these processes, or all of them, and wait for them to end."""
        ending = [self.processes.pop(name) for name in names or list(self.processes)]
        for process in ending:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        for process in ending:
            process.wait()
