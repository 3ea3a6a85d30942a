"""The cloud scenes of the demo, as far as they can be checked without setting them up."""

from bot.arguments import read_arguments
from bot.config import Config
from bot.sandbox.cloud_scenes import HINTS, CloudScenes
from bot.sandbox.stack import offline_environment
from commands import COMMANDS


def test_every_command_that_the_demo_suggests_fits_its_config(tmp_path):
    config = Config.model_validate(CloudScenes(tmp_path, offline_environment(tmp_path)).config)
    targets = set()
    for hint in HINTS:
        [command] = [each for each in COMMANDS if f"{hint} ".startswith(f"{each.typed_as(config)} ")]
        text = hint.removeprefix(command.typed_as(config))
        targets.add(command.parse(read_arguments(text, command.syntax), config).target)
    assert targets >= {f"project:{name}" for name in config.projects} | {"cluster:prod", "cluster:metal"}
