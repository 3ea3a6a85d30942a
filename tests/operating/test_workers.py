"""Several workers, on PostgreSQL."""

import json
import os
import time
from collections import Counter, defaultdict

import pytest

from bot.approvals.tickets import OPEN, State
from bot.sandbox.postgres import Postgres
from bot.sandbox.stack import wait_until
from tests.harness import APPROVER, REQUESTER, Bot
from tests.terraform_code import pool, running

JOBS = 200 if os.environ.get("SECONDKEY_FULL") else 40
TARGETS = JOBS // 10


@pytest.fixture
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture
def bot(tmp_path, postgres):
    with Bot(tmp_path) as bot:
        bot.environment |= {"DATABASE_URL": postgres.url, "SECONDKEY_LOG_FORMAT": "json"}
        yield bot


def start_elsewhere(bot, name):
    """A worker with a disk of its own."""
    bot.environment["SECONDKEY_DATA"] = str(bot.directory / name)
    bot.start(name)
    bot.environment["SECONDKEY_DATA"] = str(bot.data)


def test_a_job_waits_for_the_pool_that_holds_its_credentials_and_says_so(bot):
    bot.project(pool("a"), worker_pool="prod")
    bot.project(pool("a"), "never", worker_pool="empty")
    bot.launch()
    card, never = bot.ask("/plan web", "Starting"), bot.ask("/plan never", "No worker in pool `empty`")
    bot.see(card, "secondkey worker --pool prod")
    bot.press(REQUESTER, never, "Stop")
    bot.see(never, "No worker had taken it")
    start_elsewhere(bot, "worker --pool=prod")
    bot.approve(bot.see(card, "Waiting for"))
    assert not (bot.data / "jobs.db").exists()
    assert not list(bot.data.glob("workers/*/projects"))


def test_retiring_a_dead_worker_interrupts_its_apply_and_frees_the_target(bot, applying, tmp_path):
    worker = (bot.data / "workers" / "1" / "id").read_text()
    assert "is alive" in bot.cli("retire", worker).stderr
    start_elsewhere(bot, "worker 2")
    bot.lose_machine("worker")
    bot.see(applying, f"secondkey retire {worker}")
    assert "gave 1 job back" in bot.cli("retire", worker).stdout
    bot.see(applying, "*Interrupted.*")
    bot.ask("/plan web", "main@")
    assert (tmp_path / "starts").read_text() == "started\n"


def test_a_lost_database_is_on_the_card_and_the_job_still_ends_truly(bot, applying, postgres, tmp_path):
    postgres.crash()
    bot.see(applying, "The job store is out of reach")
    (tmp_path / "gate").touch()
    wait_until(lambda: bot.state().get("job"), "Terraform to finish")
    postgres.start()
    bot.see(applying, "*Done*")
    assert (tmp_path / "starts").read_text() == "started\n"


@pytest.mark.timeout(1200)
def test_three_workers_never_run_two_jobs_on_one_target_though_one_is_killed(bot, tmp_path):
    names = [f"p{number}" for number in range(TARGETS)]
    for name in names:
        alone = f"cd {tmp_path}; mkdir {name}.busy || echo {name} >> overlaps; sleep 0.2; rmdir {name}.busy"
        bot.project(running(f"echo ${{self.id}} >> {tmp_path}/applies; {alone}"), name)
    bot.launch()
    start_elsewhere(bot, "worker 2")
    start_elsewhere(bot, "worker 3")

    asked, keyed, killed = Counter(), set(), False
    while sum(asked.values()) < JOBS or bot.ledger.in_state(*OPEN) or len(bot.ledger.latest(999)) < JOBS:
        tickets = bot.ledger.latest(999)
        for name in names:
            own = [ticket for ticket in tickets if ticket.request.subject == name and not ticket.replaces]
            latest = next((ticket for ticket in tickets if ticket.request.subject == name), None)
            # The next request comes as soon as the last is running, so that they contend.
            if len(own) == asked[name] < 10 and (not latest or latest.executed or latest.state not in OPEN):
                asked[name] += bot.slack.command(REQUESTER, f"/plan {name} replace=terraform_data.job").acked
        for ticket in tickets:
            if ticket.state is State.WAITING and ticket.id not in keyed:
                keyed.add(ticket.id)
                for user in (REQUESTER, APPROVER):
                    assert bot.approve_unseen(user, ticket).acked
        if not killed and len(keyed) >= JOBS // 2:
            killed = True
            bot.kill("worker 2")
            start_elsewhere(bot, "worker 2")
        time.sleep(0.1)

    tickets = bot.ledger.latest(999)
    endings = Counter(ticket.state for ticket in tickets)
    assert set(endings) <= {State.DONE, State.INTERRUPTED}, [ticket.receipt for ticket in tickets]
    applies = (tmp_path / "applies").read_text().split()
    assert JOBS - TARGETS <= endings[State.DONE] <= len(applies) == len(set(applies)) <= JOBS
    assert not (tmp_path / "overlaps").exists()
    assert len({ticket.worker for ticket in tickets}) == 3

    running_on, target_of = defaultdict(set), {}
    for line in map(json.loads, bot.log.read_text().splitlines()):
        if line["job"].endswith(("-preview", "-execute")) and line["message"].startswith("started"):
            target = target_of[line["job"]] = line["message"].split()[-1]
            running_on[target].add(line["job"])
            assert len(running_on[target]) == 1
        elif line["message"] == "ended" and line["job"] in target_of:
            running_on[target_of[line["job"]]].discard(line["job"])
    assert len(target_of) == 2 * JOBS
