import pytest
from hypothesis import HealthCheck, settings

from tests.harness import Bot

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def bot(tmp_path):
    """The bot over Socket Mode, not yet started."""
    with Bot(tmp_path) as bot:
        yield bot


@pytest.fixture(params=["socket", "http"])
def bot_on_each_transport(request, tmp_path):
    with Bot(tmp_path, http=request.param == "http") as bot:
        yield bot
