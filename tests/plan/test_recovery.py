"""A worker that dies in the moment between taking an approved plan and starting its apply."""

import time

import pytest
from msgspec.structs import replace

from bot.jobs import wire
from bot.jobs.orders import carry_out
from commands import plan
from tests.localjob import Crash
from tests.terraform_code import pool


@pytest.mark.parametrize("meanwhile", ["the keys lapse", "the commit is withdrawn"])
def test_its_keys_are_checked_again(bot, new_job, meanwhile):
    bot.project(pool("large"), applied=pool("small"))

    def die_on_the_brink(progress):
        if progress.phase == "Applying":
            raise Crash

    job = new_job(on_report=die_on_the_brink)
    card = job.preview(plan.COMMAND, "web")
    order = wire.Execute(job.request, {}, card, False, time.time() + 60)
    with pytest.raises(Crash):
        carry_out(order, {"plan": plan.COMMAND}, job, "worker")

    if meanwhile == "the keys lapse":
        order, expected = replace(order, lapses_at=0), wire.Lapsed
    else:
        bot.repo.git("revert", "--no-edit", "HEAD")
        expected = wire.Previewed
    assert isinstance(carry_out(order, {"plan": plan.COMMAND}, job, "worker"), expected)
    assert bot.state()["pool"][0]["triggers_replace"]["value"] == "small"
