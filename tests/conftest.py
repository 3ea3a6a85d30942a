import pytest
from hypothesis import HealthCheck, settings

from bot.sandbox.stack import wait_until
from tests.harness import Bot
from tests.terraform_code import held_until, pool

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def bot(tmp_path):
    """The bot over Socket Mode, not yet started."""
    with Bot(tmp_path) as bot:
        yield bot


@pytest.fixture
def applying(bot, tmp_path):
    """The card of an apply that has begun, and will go on until the file `gate` exists."""
    bot.project(pool("a") + held_until(tmp_path / "gate", tmp_path / "starts"))
    bot.launch()
    card = bot.approve(bot.ask("/plan web"), until="*Running.*")
    wait_until((tmp_path / "starts").exists, "the apply to begin")
    yield card
    (tmp_path / "gate").touch()


@pytest.fixture(params=["socket", "http"])
def bot_on_each_transport(request, tmp_path):
    with Bot(tmp_path, http=request.param == "http") as bot:
        yield bot
