"""`secondkey check`, health, metrics and clearing out."""

import os
import sqlite3
import time
from urllib.request import urlopen

import pytest
from ruamel.yaml import YAML

from bot.kube.rights import rights
from bot.sandbox.offline import reserve_port
from bot.sandbox.stack import wait_until
from tests.kube.fixtures import RBAC, cluster, control_plane  # noqa: F401
from tests.terraform_code import pool

MONTH = 30 * 24 * 3600


@pytest.mark.xdist_group("kube")
def test_check_passes_a_working_setup_and_gives_the_fix_for_each_fault(bot, cluster, tmp_path):  # noqa: F811
    bot.project(pool("a"))
    bot.config["clusters"] = {"metal": {"provider": "kubeconfig", "kubeconfig": str(cluster.kubeconfig)}}
    bot.configure(bot.config)
    good = bot.cli("check")
    assert good.returncode == 0, good.stdout + good.stderr
    assert "initialised with 1.15.5" in good.stdout

    bot.project(pool("a"), "gone", repo=str(tmp_path / "nowhere"))
    bot.config["accounts"] = {"prod": {"provider": "aws", "region": "us-east-1"}}
    bot.config["clusters"]["prod"] = {"provider": "eks", "account": "prod", "name": "prod"}
    bot.config["access"]["approvers"] = ["S0MISSING"]
    bot.configure(bot.config)
    bot.slack.joined.discard("C0OPS")
    binding = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/secondkey"
    [subject] = cluster.admin.get(binding, dict)["subjects"]
    cluster.admin.send("PATCH", binding, {"subjects": []})
    try:
        bad = bot.cli("check", AWS_MAX_ATTEMPTS="1")
    finally:
        cluster.admin.send("PATCH", binding, {"subjects": [subject]})
    assert bad.returncode == 1
    failed = {line[6:].partition(": ")[0]: line for line in bad.stdout.splitlines() if line.startswith("FAIL")}
    assert "/invite @secondkey" in failed["slack, channel C0OPS"]
    assert "Check the group's id" in failed["slack, group S0MISSING"]
    assert "Check `repo`" in failed["project:gone, git and Terraform"]
    assert "Apply `config/rbac.yaml`" in failed["cluster:metal, RBAC"]
    assert "cluster:prod, cloud access" in failed
    assert "SLACK_BOT_TOKEN is not set" in bot.cli("check", "slack", SLACK_BOT_TOKEN="").stdout


def test_check_asks_for_exactly_the_rights_that_are_shipped():
    shipped = {
        (group, document["metadata"].get("namespace", ""), resource, verb)
        for document in YAML().load_all(RBAC)
        for rule in document.get("rules", ())
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }
    assert set(rights()) == shipped


def test_health_and_metrics_are_served_beside_either_transport(bot_on_each_transport):
    bot = bot_on_each_transport
    port = bot.environment.setdefault("PORT", str(reserve_port()))
    bot.environment["SECONDKEY_HOST"] = "127.0.0.1"
    bot.project(pool("a"))
    bot.launch()
    bot.ask("/plan web")
    assert urlopen(f"http://127.0.0.1:{port}/healthz").read() == b"ok\n"
    assert b'secondkey_requests_open{state="waiting"} 1.0' in urlopen(f"http://127.0.0.1:{port}/metrics").read()


def test_old_checkouts_and_job_records_go_and_the_ledger_stays(bot):
    for name in ("web", "busy"):
        bot.project(pool("a"), name)
    bot.launch()
    bot.approve(bot.ask("/plan web"))
    bot.ask("/plan busy")
    bot.kill()
    projects = bot.data / "workers" / "1" / "projects"
    os.utime(projects / "web" / "branch" / "used", (time.time() - MONTH,) * 2)
    with sqlite3.connect(bot.data / "jobs.db") as jobs:
        old = f"{bot.ledger.ticket(1).uid}-%"
        jobs.execute(
            "UPDATE workflow_status SET completed_at = completed_at - ? WHERE workflow_uuid LIKE ?", (MONTH * 1000, old)
        )
    bot.start("serve", "worker")
    left = "SELECT workflow_uuid FROM workflow_status WHERE workflow_uuid NOT LIKE '%-discard'"
    wait_until(lambda: jobs.execute(left).fetchall() == [(bot.ledger.ticket(2).job,)], "the old records to go", 20)
    wait_until(lambda: [path.parts[-3] for path in projects.glob("*/*/checkout")] == ["busy"], "the checkout to go", 20)
    assert "*Done*" in bot.answer("/secondkey history web")


def test_check_does_not_pass_for_having_checked_nothing(bot):
    bot.configure(bot.config)
    assert "FAIL  config, access: It has no project" in bot.cli("check", "slack").stdout
    assert "Nothing is called `slak`" in bot.cli("check", "slak").stderr


def test_a_token_that_cannot_work_ends_the_start_with_its_fix(bot):
    bot.configure(bot.config)
    assert "SLACK_APP_TOKEN is not a whole xapp- token" in bot.cli("serve", SLACK_APP_TOKEN="xapp-…").stderr
    assert "SLACK_BOT_TOKEN is not a whole xoxb- token" in bot.cli("serve", SLACK_BOT_TOKEN=bot.slack.app_token).stderr
    bot.slack.fail("apps.connections.open", error="missing_scope")
    assert "lacks the scope connections:write" in bot.cli("serve").stderr
