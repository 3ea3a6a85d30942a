from datetime import datetime

import pytest

from bot.approvals.freezes import is_open
from bot.approvals.gate import Refused
from bot.approvals.tickets import State
from bot.config import Window
from tests.approvals.office import Office

WEEKEND = {"from": "Fri 12:00", "until": "Monday 8:00", "timezone": "America/New_York"}


def moment(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("window", "at", "expected"),
    [
        (WEEKEND, "2027-01-01T16:59Z", False),
        (WEEKEND, "2027-01-01T17:00Z", True),
        (WEEKEND, "2027-07-02T16:00Z", True),  # noon comes an hour sooner in summer
        (WEEKEND, "2027-01-04T12:59Z", True),
        (WEEKEND, "2027-01-04T13:00Z", False),
        ({"from": "18:00", "until": "08:00", "timezone": "UTC"}, "2027-01-06T03:00Z", True),
        ({"from": "18:00", "until": "08:00", "timezone": "UTC"}, "2027-01-06T12:00Z", False),
    ],
)
def test_a_window_follows_the_wall_clock_in_its_zone(window, at, expected):
    assert is_open(Window(**window), moment(at)) is expected


def test_a_window_costs_destructive_work_one_more_key_on_the_record(tmp_path):
    office = Office(tmp_path, freezes=[WEEKEND])
    office.time = moment("2027-01-01T20:00Z")
    assert office.key(office.waiting("db", destructive=False), "U0REQ").state is State.RUNNING
    ticket = office.running(office.waiting())
    assert ticket.state is State.WAITING
    assert office.key(ticket, "U0REQ").state is State.RUNNING
    assert [entry.actor for entry in office.ledger.audit.entries(action="override")] == ["U0REQ"]


def test_a_freeze_reaches_a_job_that_is_approved_but_has_not_begun(tmp_path):
    office = Office(tmp_path)
    blocker = office.running(office.waiting("db"))
    ticket = office.running(office.waiting(locks=("project:web", "project:db")))
    office.gate.freeze(["project:web"], "U0REQ", "Sale")
    office.finish(blocker)
    assert (office.now(ticket).state, office.now(ticket).frozen) == (State.WAITING, "Sale")


def test_only_an_approver_thaws_and_a_thaw_starts_nothing_by_itself(tmp_path):
    office = Office(tmp_path)
    office.gate.freeze([], "U0REQ", "Sale")
    ticket = office.running(office.waiting())
    with pytest.raises(Refused, match="Only an approver"):
        office.gate.thaw([], "U0REQ", "Over")
    office.gate.thaw([], "U0APP1", "Over")
    assert office.now(ticket).state is State.WAITING
    assert office.key(ticket, "U0APP1").state is State.RUNNING


def test_thawing_everything_leaves_a_freeze_that_takes_other_approvers(tmp_path):
    office = Office(tmp_path, db={"approvers": ["U0DBA"]})
    office.gate.freeze(["project:db"], "U0DBA", "Migration")
    office.gate.freeze([], "U0REQ", "Sale")
    office.gate.thaw([], "U0APP1", "Over")
    assert [freeze.target for freeze in office.ledger.freezes.all()] == ["project:db"]


def test_cards_that_a_freeze_touches_do_not_hold_up_one_whose_key_was_turned(tmp_path):
    office = Office(tmp_path)
    web, db = office.waiting("web"), office.waiting("db")
    for message in office.ledger.outbox.due():
        office.ledger.outbox.drawn(message, "1.1")

    office.gate.freeze([], "U0REQ", "Incident")
    office.key(db, "U0APP1")

    assert {message.ticket: message.urgent for message in office.ledger.outbox.due()} == {web.id: False, db.id: True}
