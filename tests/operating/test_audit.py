import csv
import io
import json
import sqlite3
import subprocess
import sys

import pytest

from bot.approvals.gate import Refused
from tests.approvals.office import Office


@pytest.fixture
def audit(tmp_path):
    office = Office(tmp_path)
    office.finish(office.running(office.waiting()))
    office.gate.reject(office.waiting("db").uid, "U0APP1", '=HYPERLINK("x")\n\x1b[2J')
    with pytest.raises(Refused):
        office.ask(user="U0NOBODY")

    def run(*arguments):
        command = [sys.executable, "-m", "bot", "audit", *arguments]
        return subprocess.run(command, env={"SECONDKEY_DATA": str(tmp_path)}, capture_output=True, text=True)

    return run


def test_the_record_tells_who_asked_who_agreed_and_what_came_of_it(audit):
    rows = [json.loads(line) for line in audit("--request", "1", "--format", "jsonl").stdout.splitlines()]
    told = [(row["actor"], row["action"]) for row in rows if row["actor"] != "secondkey" or row["action"] == "done"]
    assert told == [
        ("U0REQ", "requested"),
        ("U0APP1", "key"),
        ("U0APP2", "key"),
        ("U0APP2", "approved"),
        ("secondkey", "done"),
    ]
    assert len(audit("--actor", "U0APP1", "--target", "project:db").stdout.splitlines()) == 1
    assert audit("--since", "2100-01-01").stdout == ""


def test_the_record_is_searched_in_the_words_that_it_and_the_cards_show(audit):
    [row] = map(json.loads, audit("--request", "#2", "--action", "Rejected", "--format", "jsonl").stdout.splitlines())
    assert "rejected" in audit("--target", "db", "--since", row["at"]).stdout
    assert "such as 12" in audit("--request", "9" * 30).stderr


def test_a_refused_request_is_found_under_its_target(audit):
    assert "U0NOBODY" in audit("--target", "project:web", "--action", "refused").stdout


def test_a_reason_stays_text_in_a_spreadsheet_and_a_terminal(audit):
    [row] = csv.DictReader(io.StringIO(audit("--action", "rejected", "--format", "csv").stdout))
    assert row["detail"].startswith("'=HYPERLINK")
    assert "\x1b" not in audit().stdout


@pytest.mark.parametrize(
    ("tampering", "words"),
    [
        ("UPDATE audit SET actor = 'U0OTHER' WHERE id = 4", "row 4 does not match"),
        ("DELETE FROM audit WHERE id = 4", "row 4 is missing"),
        ("DELETE FROM audit WHERE id = (SELECT max(id) FROM audit)", "should end at row"),
        ("DELETE FROM audit", "should end at row"),
    ],
)
def test_an_edited_or_removed_row_fails_verification(audit, tmp_path, tampering, words):
    assert audit("verify").returncode == 0
    with sqlite3.connect(tmp_path / "ledger.db") as db:
        db.execute(tampering)
    result = audit("verify")
    assert result.returncode == 1
    assert words in result.stderr


def test_a_hash_noted_elsewhere_exposes_a_log_that_was_cut_and_resealed(audit, tmp_path):
    anchor = audit("verify").stdout.split()[-1]
    assert audit("verify", "--anchor", anchor).returncode == 0
    with sqlite3.connect(tmp_path / "ledger.db") as db:
        db.execute("DELETE FROM audit WHERE id > 3")
        db.execute("UPDATE audit_head SET rows = 3, hash = (SELECT hash FROM audit WHERE id = 3)")
    assert "rewritten or cut short" in audit("verify", "--anchor", anchor).stderr
