import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.arguments import read_arguments
from bot.config import Config
from bot.model import Problem
from commands import COMMANDS, plan

CONFIG = Config(
    projects={"web": {"repo": "r", "refs": ["*"]}},
    accounts={"web": {"provider": "aws", "region": "r"}},
    clusters={"web": {"provider": "eks", "account": "web", "name": "n"}},
)


def parse(text, command=plan.COMMAND):
    return command.parse(read_arguments(text, command.syntax), CONFIG)


@pytest.mark.parametrize(
    "typed",
    [
        'web --target a.b["c d"] --destroy',
        "Web Destroy TARGET=a.b[“c d”]",
        "web —target=‘a.b[“c d”]’ —destroy",
        '`web`\u00a0`target=a.b["c d"]`  destroy=yes ',
        '*web* -target="a.b[\\"c d\\"]" -destroy',
        'web target = a.b["c d"] destroy',
        'web target= a.b["c d"]\ndestroy ref=main',
        'web. Target=a.b["c d"]. Destroy.\n',
        'web, destroy = Yes, target=a.b["c d"]',
        '*web target=a.b["c d"] destroy*',
        '_web_ *_destroy_* *target*=_a.b["c d"]_',
        "\u200eweb\u2060 –target\u202fa.b[«c d»] de\u00adstroy",
    ],
)
def test_a_command_means_what_its_writer_meant(typed):
    assert parse(typed) == parse('web target=a.b["c d"] destroy')


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("drain", "web pool!=old.", "web pool!=old"),
        ("drain", "web pool != old pace = 3", "web pool!=old pace=3"),
        ("drain", "web pool = “old”", "web pool=old"),
        ("uncordon", "web node\u20111, node-2", "web node-1,node-2"),
        ("rotate-pool", "Web *blue* version = 1.30. Keep.", "web blue version=1.30 keep"),
        ("refresh-asg", "web api checkpoints = 20, 50 —all", "web api checkpoints=20,50 all"),
        ("stale", "_Web_.", "web"),
    ],
)
def test_every_command_forgives_the_same_things(name, typed, meant):
    [command] = [command for command in COMMANDS if command.name == name]
    assert parse(typed, command) == parse(meant, command)


@pytest.mark.parametrize("key", ["ref = x", "a *b* _c_ d.", "a, b"])
def test_what_is_between_quotes_is_left_alone(key):
    assert parse(f'web target=a.b["{key}"]').arguments["target"] == [f'a.b["{key}"]']


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("", "Which project?"),
        ("wbe", "Did you mean `web`?"),
        ("web destory", "Did you mean `destroy`?"),
        ("web ref=a ref=b", "given twice"),
        ("web target=", "needs a value"),
        ("web target= destroy", "needs a value"),
        ("web --ref --destroy", "needs a value"),
        ("web destroy no", "I don't understand `no`"),
        ("web ~destroy~", "I don't understand"),
        ('web target=a.b["c]', "never closed"),
        ("web destroy=maybe", "`yes` or `no`"),
        ("web destroy replace=a.b", "cannot go together"),
        ("web " + "x" * 5000, "the limit is 4,000"),
    ],
)
def test_an_unclear_command_is_refused_with_its_cause(typed, words):
    with pytest.raises(Problem, match=words.replace("?", r"\?")):
        parse(typed)


@given(st.data(), st.sampled_from(COMMANDS))
def test_any_text_gives_a_request_or_a_problem(data, command):
    keywords = [f" {name}=" for name in command.syntax.options] + [f" {name}" for name in command.syntax.flags]
    pieces = st.one_of(
        st.sampled_from([*keywords, " web", "a.b", "--", '"', "*", "_", ",", ".", " = ", "1", "nan", "-1", "²"]),
        st.text(max_size=3),
    )
    with contextlib.suppress(Problem):
        assert parse("web " + "".join(data.draw(st.lists(pieces, max_size=8))), command).command == command.name
