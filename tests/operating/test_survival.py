"""A full disk, Slack down, a restored backup and an upgrade."""

import resource
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from bot.approvals.tickets import State
from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, REQUESTER
from tests.terraform_code import pool, running

RELEASES = sorted((Path(__file__).parent / "releases").glob("*/"))


@pytest.mark.parametrize("process", ["serve", "worker"])
def test_a_full_disk_only_delays_a_true_card(bot, applying, tmp_path, process):
    limited = psutil.Process(bot.processes[process].pid)
    limited.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))  # every write to a file now fails
    (tmp_path / "gate").touch()
    wait_until(lambda: bot.state().get("job"), "Terraform to finish")
    with pytest.raises(AssertionError):
        bot.see(applying, "*Done*", seconds=3)
    limited.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    bot.see(applying, "*Done*")
    assert (tmp_path / "starts").read_text() == "started\n"
    assert bot.cli("audit", "verify").returncode == 0


def test_in_a_burst_on_a_failing_disk_exactly_the_acknowledged_commands_are_kept(bot_on_each_transport):
    bot = bot_on_each_transport
    bot.project(pool("a"))
    bot.configure(bot.config)
    bot.start("serve")
    serve = psutil.Process(bot.processes["serve"].pid)

    def send(number):
        if number == 10:
            serve.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        answer = bot.slack.command(REQUESTER, "/secondkey help")
        if number == 10:
            serve.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        return answer

    with ThreadPoolExecutor(8) as callers:
        sent = list(callers.map(send, range(40)))
    bot.kill("serve")
    acknowledged = {each.payload["trigger_id"] for each in sent if each.acked}
    assert 0 < len(acknowledged) < 40
    assert {delivery for (delivery,) in bot.ledger.store.rows("SELECT delivery FROM inbox")} == acknowledged


@pytest.mark.parametrize("serve", ["up", "down"])
def test_a_job_is_stopped_from_a_terminal_while_slack_is_down(bot, applying, serve):
    bot.slack.fail(status=500)
    if serve == "down":
        bot.kill("serve")
    assert "#1  running  /plan web" in bot.cli("stop").stdout
    assert "Told #1" in bot.cli("stop", "1", "--reason", "Wrong region").stdout
    wait_until(lambda: "-execute ended" in bot.log.read_text(), "the apply to stop")
    assert "Wrong region" in bot.cli("audit", "--request", "1").stdout
    bot.slack.recover()
    if serve == "down":
        bot.start("serve")
    bot.see(applying, "*Stopped* by `terminal:")
    assert "already ended" in bot.cli("stop", "1").stderr


def test_a_card_outlives_a_run_that_is_killed_without_its_worker(bot):
    bot.project(pool("a"))
    bot.configure(bot.config)
    bot.start("run")
    card = bot.ask("/plan web")
    [orphan] = psutil.Process(bot.processes["run"].pid).children()
    bot.processes["run"].kill()
    bot.processes["run"].wait()
    bot.start("run")
    wait_until(lambda: not orphan.is_running() or orphan.status() == psutil.STATUS_ZOMBIE, "the old worker to end")
    bot.approve(card)
    assert [home.name for home in (bot.data / "workers").iterdir()] == ["1"]


def test_a_restored_backup_keeps_its_keys_and_repeats_no_apply(bot, tmp_path):
    bot.project(pool("large") + running(f"echo once >> {tmp_path}/applies"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.press(REQUESTER, card, "Approve")
    bot.see(card, "1 of 2 keys")
    backup = [
        Path(sys.executable).with_name("sqlite-utils"),
        bot.data / "ledger.db",
        f"VACUUM INTO '{tmp_path}/backup.db'",
    ]
    subprocess.run(backup, check=True)
    bot.press(APPROVER, card, "Approve")
    bot.see(card, "*Done*")

    bot.kill()
    shutil.rmtree(bot.data)
    bot.data.mkdir()
    shutil.copy(tmp_path / "backup.db", bot.data / "ledger.db")
    bot.start("serve", "worker")
    assert bot.cli("audit", "verify").returncode == 0
    assert "already in" in bot.refusal(REQUESTER, card)
    bot.press(APPROVER, card, "Approve")
    lost = bot.see(card, "is not answering").content.partition("secondkey retire ")[2].partition("`")[0]
    assert bot.cli("retire", lost).returncode == 0
    bot.see(card, "*Out of date:*")
    assert (tmp_path / "applies").read_text() == "once\n"


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_ledger_and_job_store_open_whole_and_their_jobs_end(bot, release):
    """Each release has: #1 done, #2 rejected, #3 in the middle of its apply, and #4 waiting for a worker."""
    (bot.data / "workers" / "1").mkdir(parents=True)
    shutil.copy(release / "worker-id", bot.data / "workers" / "1" / "id")
    for name in ("ledger", "jobs"):
        with closing(sqlite3.connect(bot.data / f"{name}.db")) as db:
            db.executescript((release / f"{name}.sql").read_text())
    for name in ("web", "api"):
        bot.project(pool("a"), name)
    bot.launch()
    expected = [State.DONE, State.REJECTED, State.INTERRUPTED, State.WAITING]
    wait_until(lambda: [ticket.state for ticket in reversed(bot.ledger.latest(9))] == expected, "the old jobs to end")
    assert "# forces replacement" in bot.ledger.preview(1).sections[0].lines[0]
    assert "1 added, 0 changed, 1 destroyed" in bot.answer("/secondkey history")
    assert bot.cli("audit", "verify", "--anchor", (release / "anchor").read_text().strip()).returncode == 0
    assert bot.state() == {}
