"""The demo, in a real browser."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


class Channel:
    def __init__(self, page):
        self.page = page

    def be(self, name):
        self.page.get_by_role("group", name="You are").get_by_role("button", name=name).click()

    def type(self, text):
        self.page.get_by_role("textbox", name="Message").fill(text)
        self.page.keyboard.press("Enter")

    def message(self, text):
        return self.page.get_by_role("main").get_by_role("article").filter(has_text=text)


@contextmanager
def browsing(url, **page):
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert chromium, "This test needs Chromium: put it on PATH, or name it in CHROMIUM."
    quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(**page)
        tab.goto(url)
        yield Channel(tab)


@contextmanager
def demo(*options):
    with subprocess.Popen(
        [sys.executable, "-m", "bot", "demo", *options], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
        finally:
            process.terminate()


def test_a_plan_is_applied_by_two_people_in_the_demo():
    with demo("--no-clouds") as url, browsing(url) as channel:
        channel.be("Requester")
        channel.page.get_by_role("button", name="/plan web", exact=True).click()
        channel.page.keyboard.press("Enter")
        card = channel.message("# forces replacement")
        card.get_by_role("button", name="Approve").click()
        expect(card).to_contain_text("1 of 2 keys")
        card.get_by_role("button", name="Approve").click()
        expect(channel.message("Only visible to you")).to_contain_text("must come from someone else")

        channel.be("Approver")
        card.get_by_role("button", name="Approve").click()
        card.get_by_role("button", name="repl").click()
        thread = channel.page.get_by_role("complementary", name="Thread")
        expect(thread).to_contain_text("in flight")
        expect(card).to_contain_text("Applied the plan: 3 added, 1 changed, 1 destroyed")
        assert "demo-secret" not in channel.page.content()


def test_a_form_starts_a_plan_and_the_home_tab_leads_an_approver_to_it():
    with demo("--no-clouds") as url, browsing(url) as channel:
        page = channel.page
        channel.be("Requester")
        channel.type("/plan ")
        form = page.get_by_role("dialog")
        form.get_by_role("combobox", name="Project").fill("we")
        form.get_by_role("option", name="web").click()
        form.get_by_role("textbox", name="Options").fill("replace=terraform_data.cdn")
        form.get_by_role("button", name="Preview").click()
        expect(channel.message("needs 2 keys")).to_contain_text("replacement was requested")

        channel.be("Approver")
        page.get_by_role("button", name="secondkey", exact=True).click()
        home = page.get_by_role("region", name="Home")
        expect(home).to_contain_text("Waiting for your key (1)")
        home.get_by_role("link", name="#1").click()
        expect(page.get_by_role("complementary", name="Thread")).to_contain_text("your key is wanted")
