"""`secondkey demo`: the real bot and real Terraform, behind a page that works like a Slack channel."""

import os
import signal
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bot.config import Config
from bot.model import Command
from bot.sandbox import scenes
from bot.sandbox.cloud_scenes import HINTS, CloudScenes
from bot.sandbox.repository import Repository
from bot.sandbox.slack import Person, Slack
from bot.sandbox.stack import Stack, offline_environment
from bot.slack.manifest import SCOPES, manifest

PEOPLE = [
    Person("U0REQUESTER", "Requester", "May ask, and holds a key to their own requests"),
    Person("U0APPROVER", "Approver", "In the approvers' group"),
    Person("U0VISITOR", "Visitor", "Has no access"),
]
ACCESS = {"requesters": ["U0REQUESTER", "S0SRE"], "approvers": ["U0APPROVER"], "channels": ["C0OPS"]}


def run_demo(port: int, commands: Mapping[str, Command], clouds: bool) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as running:
        directory = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="secondkey-demo-")))
        environment = offline_environment(directory)
        repo = Repository(directory / "infra", environment)
        scenes.web(repo, directory / "web.tfstate")
        slack = running.enter_context(_slack(port, commands))
        stack = Stack(directory, slack, environment)
        running.callback(stack.kill)
        config: dict[str, Any] = {"access": ACCESS, "projects": {}}
        later = CloudScenes(directory, environment)
        if clouds:
            config |= later.config
            stack.environment |= later.environment
        config["projects"]["web"] = {"repo": str(repo.path), "dir": "web"}
        stack.configure(config)
        stack.start("run")
        print(f"\nThe demo is at {slack.url}\nType /plan web there. Ctrl-C ends the demo and removes its files.\n")
        print(f"The sample repository is {repo.path}, and the bot's log is {stack.log}.", flush=True)
        try:
            if clouds:
                print(f"Setting up the clouds and clusters meanwhile, from {later.repo.path}.", flush=True)
                os.nice(10)  # so that the first /plan does not wait for them
                for ready in later.set_up(running):
                    print(f"Also ready: {ready}.", flush=True)
                    # Only now, since a case that is tried before it is set up fails.
                    slack.hints.extend(hint for hint in HINTS if hint in ready)
                slack.hints.extend([hint for hint in HINTS if hint not in slack.hints])
            threading.Event().wait()
        except KeyboardInterrupt:
            pass


def _slack(port: int, commands: Mapping[str, Command]) -> Slack:
    listed = manifest(Config(), commands)["features"]["slash_commands"]
    return Slack(
        people=PEOPLE,
        groups={"S0SRE": ["U0APPROVER"]},
        channels={"C0OPS": "ops"},
        scopes=SCOPES,
        commands={item["command"]: (item["description"], item["usage_hint"]) for item in listed},
        hints=["/plan web", "/secondkey help"],
        port=port,
    )
