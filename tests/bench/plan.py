"""`/plan` through Slack with the real AWS provider, beside Terraform run by hand."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from bot.sandbox import scenes
from bot.sandbox.aws.server import Aws
from bot.sandbox.stack import wait_until
from tests.bench import Row
from tests.harness import REQUESTER, Bot

RUNS = 3


def by_hand(bot, directory):
    """Seconds for a fresh clone and `init` with a warm plugin cache, and then for `plan` and `show`."""
    environment = bot.environment | {"TF_PLUGIN_CACHE_DIR": str(bot.directory)}

    def timed(*commands):
        started = time.perf_counter()
        for command, where in commands:
            subprocess.run(command, cwd=where, env=environment, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    project = directory / "masters"
    setup = timed((["git", "clone", "-q", bot.repo.path, directory], None), (["terraform", "init"], project))
    work = timed((["terraform", "plan", "-out=p"], project), (["terraform", "show", "-json", "p"], project))
    shutil.rmtree(directory)
    return setup + work, work


def through_slack(bot):
    """Seconds to the first summary on the card, and to the full card."""
    bot.repo.commit({"masters/note.tf": f"# {time.time()}"})
    time.sleep(3)  # out of the shadow of Slack's rate limits
    before, started = len(bot.slack.messages()), time.perf_counter()
    bot.slack.command(REQUESTER, "/plan masters")
    card = wait_until(lambda: bot.slack.messages()[before:], "a card")[0]
    bot.see(card, "3 to add")
    summary = time.perf_counter() - started
    bot.see(card, "Waiting for")
    return summary, time.perf_counter() - started


def run():
    with (
        tempfile.TemporaryDirectory() as directory,
        Aws() as aws,
        Bot(Path(directory), providers=["aws"], quiet=True) as bot,
    ):
        bot.environment |= aws.environment
        scenes.masters(bot.repo, bot.state_file("masters"), aws)  # which commits a lock file
        bot.launch(projects={"masters": {"repo": str(bot.repo.path), "dir": "masters"}})
        rounds = [(*by_hand(bot, Path(directory) / "clone"), *through_slack(bot)) for _ in range(RUNS + 1)]
        cold, warm, summary, card = map(median, zip(*rounds[1:], strict=True))
    yield Row("Warm `/plan`, to the first summary", summary, cold, "clone + init + plan + show", most_ratio=0.5)
    yield Row("Warm `/plan`, to the full card", card, warm, "plan + show", most_ratio=1.1)
