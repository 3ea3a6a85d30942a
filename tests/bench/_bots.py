"""A bot to time, new or after years of use."""

import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from tests.harness import CROWD, Bot
from tests.terraform_code import pool

PROJECTS, PAST, OPEN, AUDIT_ROWS = 1000, 100_000, 200, 400_000
WELL_USED = f"{PROJECTS:,} projects, {PAST:,} past and {OPEN} open requests"


@contextmanager
def fresh_bot(**options):
    with tempfile.TemporaryDirectory() as directory, Bot(Path(directory), quiet=True, **options) as bot:
        yield bot


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def rested(action):
    """Seconds, starting out of the shadow of Slack's rate limits."""
    time.sleep(2.5)
    return timed(action)


def with_one_request(bot):
    """Leaves the bot running, and `web` with a change that needs two keys."""
    bot.project(pool("b"), applied=pool("a"))
    bot.launch()
    bot.approve(bot.ask("/plan web"))
    bot.repo.commit({"web/main.tf": pool("c")})


def age(bot, projects=PROJECTS, still_open=OPEN):
    """Fill the config and the ledger with copies of real requests."""
    bot.ask("/plan web")
    bot.kill()
    ledger, web = bot.ledger, bot.config["projects"]["web"]
    bot.config["projects"] |= {f"service-{number}": web for number in range(projects - 1)}
    names = list(bot.config["projects"])
    done, waiting = ledger.ticket(1), ledger.latest(1)[0]
    with ledger.transaction():
        for number in range(PAST + still_open):
            model, name = (done, names[number % len(names)]) if number < PAST else (waiting, names[PAST - number - 1])
            request = replace(model.request, target=f"project:{name}", subject=name, locks=(f"project:{name}",))
            terms = replace(model.terms, locks=request.locks)
            copy = replace(model, uid=f"copy{number}", request=request, terms=terms, requester=CROWD[number % 8])
            ledger.add_preview(ledger.add(copy, None), ledger.preview(model.id))
        for number in range(AUDIT_ROWS):
            target = f"project:{names[number // 4 % len(names)]}"
            ledger.audit.add(time.time(), number // 4 + 1, target, CROWD[number % len(CROWD)], "key", "4f2a9c1" * 4)
        ledger.store.write("UPDATE messages SET drawn = wanted, ts = coalesce(ts, '1.1')")
    bot.launch()
