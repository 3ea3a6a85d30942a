import pytest

from bot.config import Config
from tests.localjob import LocalJob


@pytest.fixture
def new_job(bot, tmp_path, monkeypatch):
    """Makes jobs that run in this process, on the bot's repository and config, as one worker's would."""

    def make(**hooks):
        for name, value in bot.environment.items():
            monkeypatch.setenv(name, value)
        return LocalJob(Config(**bot.config), tmp_path, **hooks)

    return make
