"""Using the real bot as people do: through Slack."""

import json
import secrets
import subprocess
from contextlib import suppress
from functools import cached_property

import psutil

from bot.approvals.ledger import Ledger
from bot.sandbox.repository import Repository
from bot.sandbox.slack import Person, Slack
from bot.sandbox.stack import Stack, offline_environment, wait_until
from bot.slack.manifest import SCOPES

REQUESTER, APPROVER, OTHER_APPROVER, STRANGER, OUTSIDER = "U0REQ", "U0APP1", "U0APP2", "U0NOBODY", "U0OUTSIDE"
CROWD = [f"U0CROWD{number}" for number in range(8)]
ACCESS = {"requesters": [REQUESTER, "S0SRE"], "approvers": ["S0SRE"], "channels": ["C0OPS"]}


class Bot(Stack):
    def __init__(self, directory, http=False, providers=(), channels=(), quiet=False):
        people = [Person(id, id.title()) for id in (REQUESTER, APPROVER, OTHER_APPROVER, STRANGER, *CROWD)]
        slack = Slack(
            people=[*people, Person(OUTSIDER, "Outsider", team="T0ELSEWHERE")],
            groups={"S0SRE": [APPROVER, OTHER_APPROVER, OUTSIDER, *CROWD]},
            channels={"C0OPS": "ops", "C0RANDOM": "random"} | {id: id.lower() for id in channels},
            scopes=SCOPES,
        )
        environment = offline_environment(directory, *providers)
        super().__init__(directory, slack.__enter__(), environment, http)
        self.repo = Repository(directory / "infra", environment)
        self.quiet = quiet
        self.config = {"access": dict(ACCESS), "projects": {}}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lose_machine(*self.processes)
        self.slack.__exit__(None, None, None)
        if self.log.exists() and not self.quiet:
            print(self.log.read_text())

    def lose_machine(self, *names):
        """Kill these processes, and all that they started."""
        started = [child for name in names for child in _children(self.processes[name].pid)]
        self.kill(*names)
        for process in started:
            with suppress(psutil.Error):
                process.kill()

    def project(self, code, name="web", applied=None, **settings):
        """Commit a project with local state. With `applied`, that code is committed and applied by hand first."""
        backend = f'terraform {{\n  backend "local" {{ path = "{self.state_file(name)}" }}\n}}\n'
        self.config["projects"][name] = {"repo": str(self.repo.path), "dir": name, **settings}
        self.repo.commit({f"{name}/backend.tf": backend, f"{name}/main.tf": applied or code}, f"Add {name}")
        if applied:
            binary, environment = settings.get("binary", "terraform"), settings.get("env", {})
            self.repo.terraform(name, "init", binary=binary, **environment)
            self.repo.terraform(name, "apply", "-auto-approve", binary=binary, **environment)
            self.repo.commit({f"{name}/main.tf": code}, f"Change {name}")

    def launch(self, **config):
        self.config |= config
        self.configure(self.config)
        self.start("serve", "worker")

    def state_file(self, name="web"):
        return self.directory / f"{name}.tfstate"

    def state(self, name="web"):
        """Each resource's instances' attributes, by resource name."""
        path = self.state_file(name)
        resources = json.loads(path.read_text() or "{}").get("resources", []) if path.exists() else []
        return {item["name"]: [instance["attributes"] for instance in item["instances"]] for item in resources}

    def ask(self, text, until="Waiting for", user=REQUESTER, channel=None, seconds=90):
        """Type a command, and return its card once that says `until`."""
        return self.next_card(lambda: self.slack.command(user, text, channel=channel), until, seconds)

    def next_card(self, action, until="Waiting for", seconds=90):
        before = len(self.slack.messages())
        assert action().acked
        return self.see(wait_until(lambda: self.slack.messages()[before:], "a card")[0], until, seconds)

    def see(self, card, words, seconds=90):
        """The card as it is now, once it says `words`."""

        def probe():
            now = self.slack.message(card.ts)
            if [block["type"] for block in now.blocks] == ["section", "context"]:
                return None  # only its first line so far: the state and the buttons come with an edit
            if words not in now.content and "*Failed.*" in now.content:
                raise TimeoutError
            return now if words in now.content else None

        return self._wait(probe, words, card, seconds)

    def hear(self, card, words, seconds=90):
        """The first message in the card's thread that says `words`."""
        replies = lambda: next((reply for reply in self.slack.thread(card.ts) if words in reply.content), None)  # noqa: E731
        return self._wait(replies, words, card, seconds)

    def _wait(self, probe, words, card, seconds):
        try:
            return wait_until(probe, words, seconds)
        except TimeoutError:
            shown = "\n---\n".join(item.content for item in [self.slack.message(card.ts), *self.slack.thread(card.ts)])
            raise AssertionError(f"Never saw {words!r}. The card and its thread say:\n{shown}") from None

    def press(self, user, card, label):
        assert self.slack.click(user, card, label).acked

    def approve(self, card, until="*Done*", seconds=90):
        """Turn as many keys as the card asks for."""
        self.press(REQUESTER, card, "Approve")
        if "needs 2 keys" in card.content:
            self.press(APPROVER, card, "Approve")
        return self.see(card, until, seconds)

    def told(self, user, action):
        """What `user` is privately told in answer to `action`."""
        before = len(self.slack.ephemerals(user))
        action()
        return wait_until(lambda: self.slack.ephemerals(user)[before:], "a private reply", 30)[0].content

    def refusal(self, user, card, label="Approve"):
        return self.told(user, lambda: self.press(user, card, label))

    def answer(self, text, user=REQUESTER, channel=None):
        return self.told(user, lambda: self.slack.command(user, text, channel=channel))

    def cli(self, *arguments, **environment):
        """Run a terminal command beside the bot."""
        command = [*self.program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.environment | environment, cwd=self.directory, capture_output=True, text=True
        )

    @cached_property
    def ledger(self):
        return Ledger(self.data / "ledger.db")

    def approve_unseen(self, user, ticket):
        """Press Approve without waiting for Slack's rate limits to let the card be drawn."""
        action = {"type": "button", "action_id": "approve", "value": ticket.uid}
        click = {"type": "block_actions", "user": {"id": user}, "actions": [action], "trigger_id": secrets.token_hex(8)}
        return self.slack.deliver(click | {"team": {"id": "T0DEMO"}, "channel": {"id": ticket.channel}})

    def everything_said_or_stored(self):
        """All that reached Slack, the log and both databases."""
        stored = [path.read_bytes().decode("latin-1") for path in self.data.glob("*.db*")]
        assert len(stored) >= 2
        return "\n".join([*(call.body for call in self.slack.calls), self.log.read_text(), *stored])


def _children(pid):
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []
