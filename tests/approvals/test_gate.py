"""The gate on a real ledger, with a clock that the test moves."""

import sqlite3

import pytest

from bot.approvals.gate import Refused
from bot.approvals.ledger import Ledger
from bot.approvals.tickets import State
from bot.model import Control, Problem, Receipt
from tests.approvals.office import Office


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


def test_a_harmless_change_takes_the_requester_s_key_or_an_approver_s(office):
    for project, user in (("web", "U0REQ"), ("db", "U0APP1")):
        assert office.key(office.waiting(project, destructive=False), user).state is State.RUNNING


def test_requester_cannot_turn_both_keys(office):
    ticket = office.waiting(user="U0APP1")
    office.key(ticket, "U0APP1")
    with pytest.raises(Refused, match="already in"):
        office.key(ticket, "U0APP1")
    assert office.now(ticket).state is State.WAITING


def test_two_approvers_need_no_key_from_the_requester(office):
    ticket = office.waiting()
    office.key(ticket, "U0APP1")
    assert office.key(ticket, "U0APP2").state is State.RUNNING


def test_a_fellow_requester_holds_no_key_but_may_stop_the_job(office):
    ticket = office.waiting()
    with pytest.raises(Refused, match="hold no key") as refusal:
        office.key(ticket, "U0REQ2")
    assert refusal.value.ask == ("S0SRE",)
    office.gate.steer(office.running(ticket).uid, "U0REQ2", Control.STOP)
    assert office.now(ticket).control is Control.STOP


def test_a_key_stops_counting_when_its_holder_leaves_the_group(office):
    ticket = office.waiting()
    office.key(ticket, "U0APP1")
    office.sre.remove("U0APP1")
    assert [key.user for key in office.key(ticket, "U0REQ").keys] == ["U0REQ"]
    assert office.now(ticket).state is State.WAITING


def test_a_key_that_cannot_be_checked_is_kept_but_not_counted(office):
    ticket = office.waiting()
    office.key(ticket, "U0APP1")
    office.slack_is_down = True
    assert office.key(ticket, "U0REQ").state is State.WAITING
    office.slack_is_down = False
    assert office.key(ticket, "U0REQ").state is State.RUNNING


def test_a_target_s_own_access_replaces_the_lists_and_raises_the_numbers(tmp_path):
    office = Office(tmp_path, db={"approvers": ["U0DBA1", "U0DBA2"], "destructive_keys": 3})
    ticket = office.waiting("db")
    with pytest.raises(Refused):
        office.key(ticket, "U0APP1")
    assert [office.key(ticket, user).state for user in ("U0DBA1", "U0REQ", "U0DBA2")] == [
        *[State.WAITING] * 2,
        State.RUNNING,
    ]


def test_a_job_on_two_targets_needs_an_approver_of_both(tmp_path):
    office = Office(tmp_path, db={"approvers": ["U0APP2"]})
    ticket = office.waiting(locks=("project:web", "project:db"))
    with pytest.raises(Refused):
        office.key(ticket, "U0APP1")
    assert office.key(ticket, "U0APP2").keys


def test_keys_lapse_after_an_hour_even_in_the_queue(office):
    office.running(office.waiting("db"))
    ticket = office.running(office.waiting(locks=("project:web", "project:db")))
    assert ticket.state is State.APPROVED
    office.time += 3600
    office.course.advance()
    assert office.now(ticket).state is State.LAPSED


def test_one_job_changes_a_target_at_a_time_oldest_first(office):
    first = office.running(office.waiting("db"))
    both = office.running(office.waiting(locks=("project:web", "project:db")))
    later = office.ask("web", subject="another part of web")
    assert (both.behind, later.behind) == (first.id, both.id)
    office.finish(first)
    assert (office.now(both).state, office.now(later).state) == (State.RUNNING, State.QUEUED)


def test_a_superseded_preview_keeps_its_lock_until_its_worker_lets_go(office):
    old, new = office.ask(), office.ask()
    assert (office.now(old).control, new.behind) == (Control.STOP, old.id)
    office.finish(old, Receipt("stopped", ""))
    assert (office.now(old).state, office.now(new).state) == (State.SUPERSEDED, State.PREVIEWING)


def test_read_only_shows_every_preview_and_takes_no_key(tmp_path):
    earlier = Office(tmp_path).waiting("db")
    office = Office(tmp_path, read_only=True)
    assert office.waiting().state is State.SHOWN
    with pytest.raises(Refused, match="read-only"):
        office.key(earlier, "U0REQ")


def test_one_person_cannot_flood_the_queue(office):
    for number in range(100):
        office.ask(subject=str(number))
    with pytest.raises(Refused, match="100 requests open"):
        office.ask()
    assert office.ask(user="U0REQ2").state is State.QUEUED


def test_refusals_are_on_the_record(office):
    with pytest.raises(Refused):
        office.ask(user="U0NOBODY")
    assert office.ledger.store.rows("SELECT actor, action FROM audit") == [("U0NOBODY", "refused")]


def test_a_ledger_from_a_newer_release_is_refused(office, tmp_path):
    with sqlite3.connect(tmp_path / "ledger.db") as db:
        db.execute("INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('ledger', '999', '')")
    with pytest.raises(Problem, match="newer secondkey"):
        Ledger(tmp_path / "ledger.db")
