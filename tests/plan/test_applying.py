import json
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.jobs import wire
from bot.jobs.orders import carry_out
from bot.sandbox.stack import wait_until
from commands import plan
from tests.harness import APPROVER, REQUESTER, STRANGER
from tests.terraform_code import pool, running


def test_stop_lets_terraform_save_what_it_finished(bot, applying):
    bot.hear(applying, "1 of 2")
    assert "Only a requester or an approver" in bot.refusal(STRANGER, applying, "Stop")
    bot.press(APPROVER, applying, "Stop")
    bot.press(REQUESTER, applying, "Stop")
    card = bot.see(applying, f"*Stopped* by <@{APPROVER}>")
    assert "1 of 2 steps finished" in card.content
    assert "Not finished: `terraform_data.job`" in card.content
    assert "it is tainted" in bot.next_card(lambda: bot.slack.click(REQUESTER, card, "Plan again")).content


def test_a_plan_waits_for_the_apply_and_is_told_behind_whom(bot, applying, tmp_path):
    queued = bot.ask("/plan web", f"behind <@{REQUESTER}>’s `/plan web` (#1)", user=APPROVER)
    (tmp_path / "gate").touch()
    bot.see(queued, "Nothing to do")


def test_a_queued_card_can_stop_the_job_that_blocks_it(bot, applying):
    queued = bot.ask("/plan web", "behind", user=APPROVER)
    bot.press(APPROVER, queued, "Stop #1")
    bot.see(applying, f"*Stopped* by <@{APPROVER}>")
    bot.see(queued, "Waiting for")


def test_an_apply_whose_worker_is_killed_is_never_repeated_or_raced(bot, applying, tmp_path):
    bot.kill("worker")
    bot.start("worker")
    bot.hear(applying, "which an earlier worker left running")
    (tmp_path / "gate").touch()
    assert "the outcome is unknown" in bot.see(applying, "*Interrupted.*").content
    assert (tmp_path / "starts").read_text() == "started\n"
    bot.ask("/plan web", "Nothing to do")  # Terraform finished, with nobody reading its output


def test_a_worker_told_to_stop_finishes_its_apply_first(bot, applying, tmp_path):
    worker = bot.processes["worker"]
    worker.send_signal(signal.SIGTERM)
    wait_until(lambda: "waiting for 1" in bot.log.read_text(), "the worker to say that it waits")
    (tmp_path / "gate").touch()
    assert worker.wait(30) == 0
    bot.see(applying, "*Done*")


def test_an_apply_goes_on_while_serve_is_down(bot, applying, tmp_path):
    bot.kill("serve")
    (tmp_path / "gate").touch()
    wait_until(lambda: "-execute ended" in bot.log.read_text(), "the apply to end")
    bot.start("serve")
    bot.see(applying, "*Done*")


def test_keys_stand_when_the_branch_moves_and_the_plan_does_not(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.repo.commit({"web/README.md": "Notes", "other/main.tf": "", "web/main.tf": "# A comment\n" + pool("large")})
    bot.approve(card)
    assert bot.state()["pool"][0]["triggers_replace"]["value"] == "large"
    wait_until(lambda: not list(bot.data.rglob("tfplan")), "both saved plans to be removed")


def test_keys_do_not_cover_a_script_that_changed_after_them(bot, tmp_path):
    bot.repo.commit({"scripts/setup.sh": f"echo approved > {tmp_path}/ran"})
    bot.project(running("sh ../scripts/setup.sh"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.repo.commit({"scripts/setup.sh": f"echo unseen > {tmp_path}/ran"})
    bot.approve(card, until="*Out of date:*")
    bot.see(wait_until(lambda: bot.slack.messages()[1:], "a new card")[0], "0 of 1 key")
    assert not (tmp_path / "ran").exists()


def test_keys_for_one_workspace_apply_nothing_in_another(bot, tmp_path, new_job):
    bot.project(pool("a"), backend_config={"workspace_dir": str(tmp_path / "spaces")})
    (tmp_path / "spaces" / "prod").mkdir(parents=True)
    job = new_job()
    card = job.preview(plan.COMMAND, "web")
    bot.config["projects"]["web"]["workspace"] = "prod"
    order = wire.Execute(job.request, {}, card, False, time.time() + 600)
    answer = carry_out(order, {"plan": plan.COMMAND}, new_job(), "worker")
    assert isinstance(answer, wire.Previewed)
    assert answer.preview.sections == card.sections  # the same changes, and still new keys
    assert not any(path.stat().st_size for path in (*tmp_path.glob("*.tfstate"), *tmp_path.glob("spaces/*/*.tfstate")))


def test_a_state_changed_by_hand_makes_the_plan_stale(bot):
    bot.project(pool("large"), applied=pool("small"))
    bot.launch()
    card = bot.ask("/plan web")
    bot.repo.terraform("web", "taint", "terraform_data.pool")
    assert "Nothing was changed. The state has changed" in bot.approve(card, until="*Failed.*").content


def test_a_failed_apply_says_what_was_done_and_what_was_not(bot):
    bot.project(pool("a") + running("echo no such host; exit 3", extra="depends_on = [terraform_data.pool]"))
    bot.launch()
    card = bot.approve(bot.ask("/plan web"), until="*Failed.*")
    receipt = bot.hear(card, "*Failed.*").content
    for words in ("1 of 2 steps finished", "Not finished: `terraform_data.job`", "no such host", "plan again"):
        assert words in receipt


class BackendThatTakesNothing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404)
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(403)
        self.end_headers()


def test_state_that_could_not_be_uploaded_is_kept(bot):
    with ThreadingHTTPServer(("127.0.0.1", 0), BackendThatTakesNothing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        bot.project(pool("a"))
        address = f"http://127.0.0.1:{server.server_port}/state"
        bot.repo.commit({"web/backend.tf": f'terraform {{\n  backend "http" {{ address = "{address}" }}\n}}'})
        bot.launch()
        card = bot.approve(bot.ask("/plan web"), until="*Failed.*")
        bot.ask("/plan web")  # which wipes the checkout
        server.shutdown()
    [kept] = bot.data.rglob("errored.tfstate")
    assert f"terraform state push {kept}" in card.content
    assert json.loads(kept.read_text())["resources"][0]["name"] == "pool"
