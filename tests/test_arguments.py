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
    ],
)
def test_a_command_means_what_its_writer_meant(typed):
    assert parse(typed) == parse('web target=a.b["c d"] destroy')


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("", "Which project?"),
        ("wbe", "Did you mean `web`?"),
        ("web destory", "Did you mean `destroy`?"),
        ("web ref=a ref=b", "given twice"),
        ("web target=", "needs a value"),
        ("web target= destroy", "needs a value"),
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
        st.sampled_from([*keywords, " web", "a.b", "--", '"', "1", "nan", "-1", "²"]), st.text(max_size=3)
    )
    with contextlib.suppress(Problem):
        assert parse("web " + "".join(data.draw(st.lists(pieces, max_size=8))), command).command == command.name
