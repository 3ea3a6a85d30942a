"""How soon the end of a refresh is reported, and what listing stale groups costs."""

import os
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

from bot.sandbox.aws.server import Aws
from bot.sandbox.google.server import Google
from bot.sandbox.offline import OFFLINE
from bot.sandbox.stack import wait_until
from commands import stale
from tests.bench import Row
from tests.bench._bots import rested, timed
from tests.groups.clouds import AwsCloud, GoogleCloud
from tests.harness import APPROVER, REQUESTER, Bot
from tests.localjob import LocalJob

GROUPS, EACH, STALE = 1000, 10, 100
# Long enough for secondkey's polling to have slowed as far as it does, and ending at different points of its cycle.
QUIET_SECONDS = (12, 13, 14)


def run():
    os.environ.update(OFFLINE)
    for name, server, console in (("AWS", Aws, AwsCloud), ("Google", Google, GoogleCloud)):
        for measure in (previewing, reporting, listing):
            with server() as running, tempfile.TemporaryDirectory() as directory:
                os.environ.update(running.environment)
                yield from measure(name, console(running), Path(directory))


def previewing(name, cloud, directory):
    cloud.weather.page = 500
    with Bot(directory, quiet=True) as bot:
        bot.environment |= cloud.server.environment
        bot.launch(**cloud.settings())
        for size in (3, 1000):
            cloud.add_group(size, group := f"of-{size}")
            cloud.release("image-2", group)
            ask = partial(bot.ask, f"/{cloud.command.name} main {group}")
            ours = min(rested(ask) for _ in range(3))
            floor = min(timed(lambda: list_groups(name, cloud)) for _ in range(3))
            yield Row(f"`/{cloud.command.name}` to its card, {size:,} instances", ours, floor, "the SDK listing groups")


def reporting(name, cloud, directory):
    """From the stand-in's own knowledge of the end to the card in Slack, beside a bare loop that polls as often."""
    cloud.add_group(1)
    ours, bare = [], []
    with Bot(directory, quiet=True) as bot:
        bot.environment |= cloud.server.environment
        bot.launch(**cloud.settings())
        for number, quiet in enumerate(QUIET_SECONDS, 2):
            cloud.release(image := f"image-{number}")
            cloud.group.lag = quiet
            card = bot.ask(f"/{cloud.command.name} main web" + (f" bake={quiet}s" if name == "AWS" else ""))
            bot.press(REQUESTER, card, "Approve")
            bot.press(APPROVER, card, "Approve")
            wait_until(lambda: cloud.rolling, "the start")
            noticed = []
            poller = threading.Thread(target=poll, args=(name, cloud, noticed))
            poller.start()
            wait_until(lambda image=image: cloud.images() == [image] and has_ended(name, cloud), "the end")
            ended = time.monotonic()
            bot.see(card, "*Done*")
            ours.append(time.monotonic() - ended)
            poller.join()
            bare.append(noticed[0] - ended)
    what = f"{name}: end of a refresh to Done in Slack, worst of {len(ours)}"
    yield Row(what, max(ours), max(bare), "a bare 2 s poll noticing it", most=5)


def has_ended(name, cloud):
    if name == "AWS":
        return not cloud.rolling
    with cloud.weather.lock:
        status = cloud.group.described()["status"]
    return status["isStable"] and status["versionTarget"]["isReached"]


def poll(name, cloud, noticed):
    while not has_ended(name, cloud):
        time.sleep(2)
    noticed.append(time.monotonic())


def listing(name, cloud, directory):
    cloud.weather.page = 500
    for number in range(GROUPS):
        cloud.add_group(EACH, f"group-{number}")
        if number < STALE:
            cloud.release("image-2", f"group-{number}")
    job = LocalJob(cloud.config(), directory)
    job.preview(stale.COMMAND, "")  # loads the SDK
    cloud.door.calls.clear()
    started = time.monotonic()
    card = job.preview(stale.COMMAND, "")
    seconds, calls = time.monotonic() - started, len(cloud.door.calls)
    if card.facts != (f"{STALE} of {GROUPS:,} groups stale", f"{STALE * EACH:,} instances to replace"):
        raise RuntimeError(f"The list is wrong: {card.facts}")

    cloud.door.calls.clear()
    started = time.monotonic()
    list_groups(name, cloud)
    floor = time.monotonic() - started
    what = f"{name}: `/secondkey stale`, {GROUPS:,} groups, {GROUPS * EACH:,} instances, {STALE} groups stale"
    yield Row(what, calls, len(cloud.door.calls), "the SDK listing the groups", "calls")
    yield Row(what, seconds, floor, "the SDK listing the groups")


def list_groups(name, cloud):
    if name == "AWS":
        return list(cloud.scaling.get_paginator("describe_auto_scaling_groups").paginate(MaxRecords=100))
    from google.cloud.compute_v1 import InstanceGroupManagersClient
    from google.oauth2.credentials import Credentials

    options = {"api_endpoint": cloud.server.url}
    client = InstanceGroupManagersClient(credentials=Credentials("console"), client_options=options)
    return list(client.aggregated_list(project=cloud.server.project))
