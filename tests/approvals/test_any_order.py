"""The gate's promises, under any order of commands, clicks, lapses, freezes and restarts."""

import contextlib
import tempfile
from collections import defaultdict
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from bot.approvals.tickets import AT_WORK, OPEN, State
from bot.model import Control, Problem, Receipt
from tests.approvals.office import Office

REQUESTERS, APPROVERS = ["U0REQ", "U0REQ2"], ["U0APP1", "U0APP2"]
users = st.sampled_from([*APPROVERS, *REQUESTERS, "U0NOBODY"])
projects = st.sampled_from(["web", "db"])
recent = st.integers(1, 3)


class AnyOrder(RuleBasedStateMachine):
    """Keeps its own account of who pressed what, and holds each execution to that."""

    def __init__(self):
        super().__init__()
        self.directory = tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None)
        self.office = Office(Path(self.directory.name))
        self.tickets = []
        self.pressed = defaultdict(set)
        self.previews = {}
        self.void = set()
        self.frozen = set()
        self.executed = set()
        self.ended = {}

    def teardown(self):
        self.directory.cleanup()

    @initialize(destructive=st.booleans())
    def begin_with_a_card(self, destructive):
        self.ask("web", "U0REQ")
        self.worker_answers(1, destructive, False)

    def pick(self, back):
        return self.office.now(self.tickets[-min(back, len(self.tickets))])

    @rule(project=projects, user=users)
    def ask(self, project, user):
        with contextlib.suppress(Problem):
            ticket = self.office.ask(project, user)
            assert user != "U0NOBODY"
            self.void |= {old.id for old in self.tickets if old.request.subject == project} - self.executed
            self.tickets.append(ticket)

    @rule(back=recent, destructive=st.booleans(), both=st.booleans())
    def worker_answers(self, back, destructive, both):
        ticket = self.pick(back)
        if ticket.state is State.PREVIEWING:
            locks = ("project:web", "project:db") if both else ticket.locks
            self.previews[ticket.id] = (destructive, self.office.time, set(locks))
            self.office.previewed(ticket, destructive, locks)
        elif ticket.state is State.RUNNING:
            self.office.finish(ticket, Receipt("done", ""))

    @rule(back=recent, pressing=st.lists(users, min_size=1, max_size=4))
    def approve(self, back, pressing):
        for user in pressing:
            ticket = self.pick(back)
            if user == ticket.requester or user in self.office.sre:
                self.pressed[ticket.id].add(user)
            with contextlib.suppress(Problem):
                self.office.key(ticket, user)
            self.every_execution_had_its_keys()

    @rule(back=recent, user=users, control=st.sampled_from([None, *Control]))
    def reject_or_steer(self, back, user, control):
        ticket = self.pick(back)
        with contextlib.suppress(Problem):
            if control:
                self.office.gate.steer(ticket.uid, user, control)
            else:
                self.office.gate.reject(ticket.uid, user, "No")
            assert user != "U0NOBODY"
            self.void |= {ticket.id} - self.executed

    @rule(project=projects, user=users, freezing=st.booleans())
    def freeze_or_thaw(self, project, user, freezing):
        target = f"project:{project}"
        with contextlib.suppress(Problem):
            (self.office.gate.freeze if freezing else self.office.gate.thaw)([target], user, "Why")
            assert user in self.office.sre or (freezing and user in REQUESTERS)
            (self.frozen.add if freezing else self.frozen.discard)(target)

    @rule(seconds=st.sampled_from([1, 1800, 3599, 3600]))
    def time_passes(self, seconds):
        self.office.time += seconds

    @rule(user=st.sampled_from(APPROVERS))
    def group_changes(self, user):
        self.office.sre ^= {user}

    @rule()
    def restart(self):
        self.office.restart()
        self.office.course.advance()

    @invariant()
    def every_execution_had_its_keys(self):
        for ticket in map(self.office.now, self.tickets):
            if ticket.executed and ticket.id not in self.executed:
                self.executed.add(ticket.id)
                destructive, shown_at, locks = self.previews[ticket.id]
                needed = 1 + destructive + bool(self.frozen & locks)
                assert len(self.pressed[ticket.id]) >= needed
                assert needed == 1 or self.pressed[ticket.id] & set(APPROVERS) - {ticket.requester}
                assert self.office.time < shown_at + 3600
                assert ticket.id not in self.void

    @invariant()
    def one_job_a_target_and_an_ending_is_final(self):
        tickets = list(map(self.office.now, self.tickets))
        held = [lock for ticket in tickets if ticket.state in AT_WORK for lock in ticket.locks]
        assert sorted(held) == sorted(set(held)) == sorted(self.office.ledger.locks())
        for ticket in tickets:
            if ticket.state not in OPEN or ticket.id in self.ended:
                assert self.ended.setdefault(ticket.id, ticket.state) is ticket.state
        starts = [entry.ticket for entry in self.office.ledger.audit.entries(action="running")]
        assert len(starts) == len(set(starts))


TestAnyOrder = AnyOrder.TestCase
TestAnyOrder.settings = settings(max_examples=120, stateful_step_count=40)
