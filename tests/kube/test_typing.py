"""What people type after /drain."""

import subprocess
import sys

import pytest

from bot.arguments import read_arguments
from bot.config import Config
from bot.kube.selectors import NodeSet
from bot.model import Problem
from commands.drain import COMMAND

CONFIG = Config.model_validate({"clusters": {"prod": {"provider": "kubeconfig", "kubeconfig": "prod.yaml"}}})


def parse(text):
    return COMMAND.parse(read_arguments(text, COMMAND.syntax), CONFIG)


@pytest.mark.parametrize(
    "typed, read",
    [
        ("Node-2,node-1", "node-1,node-2"),
        ("ip-10-0-1-2.ec2.internal", "ip-10-0-1-2.ec2.internal"),
        ("eks.amazonaws.com/nodegroup==Old", "eks.amazonaws.com/nodegroup=Old"),
        ('"zone notin (b, a), !spot"', "!spot,zone notin (a,b)"),
        ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/control-plane"),
    ],
)
def test_one_set_of_nodes_has_one_spelling(typed, read):
    request = parse(f"Prod {typed}")

    assert (request.target, request.subject) == ("cluster:prod", f"prod {read}")
    assert str(NodeSet.parse(read)) == read


@pytest.mark.parametrize("nodes", ['""', ",", "*", "a,", "=old", "pool=a=b", "node-1,pool=old", "a;", "../x", "pool=é"])
def test_malformed_nodes_are_refused_rather_than_matching_everything(nodes):
    with pytest.raises(Problem):
        parse(f"prod {nodes}")


@pytest.mark.parametrize(
    "option", ["pace=0", "pace=-1", "pace=1.5", "pace=٣", "settle=soon", "settle=61m", "settle=nan"]
)
def test_nonsensical_pacing_is_refused(option):
    with pytest.raises(Problem, match=option.partition("=")[0]):
        parse(f"prod node-1 {option}")


def test_pacing_is_read_in_the_units_people_use():
    arguments = parse("prod node-1 --pace 3 settle=1m30s").arguments

    assert (arguments["pace"], arguments["settle"]) == (3, 90)


def test_parsing_loads_no_sdk():
    script = "import sys, commands.drain, commands.uncordon; sys.exit('kubernetes' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
