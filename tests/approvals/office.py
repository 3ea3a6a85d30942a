"""The gate and its ledger, with the test playing Slack and the worker."""

import secrets

from bot.approvals.course import Course
from bot.approvals.gate import Gate
from bot.approvals.ledger import Ledger
from bot.config import Config
from bot.model import Preview, Receipt, Request


class Office:
    def __init__(self, directory, db=None, **settings):
        self.time = 1_800_000_000.0
        self.sre = {"U0APP1", "U0APP2"}
        self.slack_is_down = False
        self.directory = directory
        self.config = Config(
            access={"requesters": ["U0REQ", "U0REQ2", "S0SRE"], "approvers": ["S0SRE"]},
            projects={"web": {"repo": "r"}, "db": {"repo": "r", "access": db or {}}},
            **settings,
        )
        self.restart()

    def restart(self):
        self.ledger = Ledger(self.directory / "ledger.db")
        self.course = Course(self.ledger, self.config, lambda: self.time)
        self.gate = Gate(self.course, self)

    def members(self, groups):
        return {} if self.slack_is_down else {"S0SRE": frozenset(self.sre)}

    def any_has(self, groups, user):
        return user in self.members(groups).get("S0SRE", ())

    def now(self, ticket):
        return self.ledger.ticket(ticket.id)

    def ask(self, project="web", user="U0REQ", subject=None):
        request = Request("plan", f"project:{project}", subject or project, locks=(f"project:{project}",))
        return self.now(self.gate.submit(request, "/plan", project, user, "C0OPS", secrets.token_hex(4)))

    def previewed(self, ticket, destructive=True, locks=None):
        preview = Preview(facts=(), destructive=destructive, digest="d", locks=locks or ticket.locks)
        self.course.previewed(self.now(ticket), preview, "worker")
        self.course.advance()
        return self.now(ticket)

    def waiting(self, project="web", user="U0REQ", **preview):
        return self.previewed(self.ask(project, user), **preview)

    def key(self, ticket, user):
        self.gate.turn_key(ticket.uid, user)
        return self.now(ticket)

    def running(self, ticket):
        self.key(ticket, "U0APP1")
        return self.key(ticket, "U0APP2")

    def finish(self, ticket, receipt=None):
        self.course.finished(self.now(ticket), receipt or Receipt("done", ""))
        self.course.advance()
