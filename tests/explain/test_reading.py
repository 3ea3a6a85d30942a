import json

import pytest

from bot.terraform.explain import explain
from tests.explain.plans import REPLACE, REPLACE_CREATING_FIRST, analysis, plan, row, text


def test_a_triggered_replacement_is_named_with_its_reason():
    change = row("terraform_data.pool", REPLACE, reason="replace_by_triggers")
    assert "REPLACE `terraform_data.pool` (destroyed first, then created: triggered by" in text(change)
    result = analysis(change)
    assert [item["action"] for item in result["changes"]] == ["replace"] * result["counts"]["replace"] == ["replace"]


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("replace_because_tainted", "it is tainted"),
        ("replace_by_request", "requested"),
        ("replace_because_of_something_new", "`replace_because_of_something_new`"),
        (None, "does not say why"),
    ],
)
def test_a_replacement_with_no_forcing_attribute_gives_its_reason(reason, words):
    shown = text(row("a.b", REPLACE_CREATING_FIRST, reason=reason))
    assert words in shown
    assert "created first" in shown


def test_a_forgotten_resource_is_neither_destroyed_nor_no_changes():
    change = row("terraform_data.old", "forget", reason="delete_because_no_resource_config")
    assert text(change).splitlines() == [
        "0 to add, 0 to change, 0 to destroy, 1 to forget · destructive",
        "",
        "FORGET `terraform_data.old` (leaves the state but keeps running)",
    ]


@pytest.mark.parametrize("actions", [["create", "forget"], ["forget", "create"]])
def test_forgetting_with_a_successor_counts_both(actions):
    counts = analysis(row("a.b", actions))["counts"]
    assert (counts["add"], counts["forget"], counts["destroy"]) == (1, 1, 0)


def test_an_unknown_action_is_flagged_and_the_rest_still_listed():
    rows = row("a.new", "create"), row("a.odd", ["transmute"])
    assert text(*rows).index("UNKNOWN ACTION `a.odd`") < text(*rows).index("CREATE `a.new`")
    assert analysis(*rows)["destructive"]


def test_a_nested_forcing_path_is_marked_and_its_neighbours_are_not():
    before = {"node_config": [{"spot": False, "disk_size_gb": 50}], "id": "1"}
    after = {"node_config": [{"spot": True, "disk_size_gb": 80}]}
    paths = [["node_config", 0, "spot"]]
    shown = text(row("a.b", REPLACE, before, after, after_unknown={"id": True}, replace_paths=paths))
    assert shown.splitlines()[3:] == [
        "  ~ node_config.spot = false -> true   # forces replacement",
        "  ~ node_config.disk_size_gb = 50 -> 80",
    ]


def test_a_set_that_forces_replacement_shows_only_the_member_that_changed():
    kept = {"device": "sda", "size": 8}
    before, after = {"disk": [kept, {"device": "sdb", "size": 10}]}, {"disk": [{"device": "sdb", "size": 20}, kept]}
    shown = text(row("a.b", REPLACE, before, after, replace_paths=[["disk"]]))
    assert shown.splitlines()[3:] == ["  ~ disk[0].size = 10 -> 20   # forces replacement"]


def test_named_blocks_are_compared_with_their_namesakes():
    before = {"rule": [{"name": "old", "port": 1}, {"name": "web", "port": 80}]}
    after = {"rule": [{"name": "web", "port": 443}, {"name": "zed", "port": 2}]}
    assert text(row("a.b", "update", before, after)).splitlines()[3:] == [
        "  ~ rule[0].port = 80 -> 443",
        '  - rule[0] = { name = "old", port = 1 }',
        '  + rule[1] = { name = "zed", port = 2 }',
    ]


def test_swapping_one_empty_block_for_another_is_a_change():
    before, after = {"action": [{"allow": [], "block": [{}]}]}, {"action": [{"allow": [{}], "block": []}]}
    assert text(row("a.b", "update", before, after)).splitlines()[3:] == [
        "  + action.allow = {}",
        "  - action.block = {}",
    ]


def test_a_new_order_is_not_lost_beside_another_change():
    before, after = {"args": ["min", 1, "max", 9, "v", 1]}, {"args": ["min", 9, "max", 1, "v", 2]}
    assert '-> ["min", 9, "max", 1, "v", 2]' in text(row("a.b", "update", before, after))
    rules = [{"path": "/admin"}, {"path": "/"}]
    shown = text(row("a.b", "update", {"rule": [*rules, {"ttl": 1}]}, {"rule": [*rules[::-1], {"ttl": 2}]}))
    assert '~ rule[0].path = "/admin" -> "/"' in shown


def test_an_unknown_value_is_not_shown_as_removed():
    change = row("a.b", REPLACE, {"ami": "ami-1"}, {}, after_unknown={"ami": True}, replace_paths=[["ami"]])
    assert '~ ami = "ami-1" -> (known after apply)   # forces replacement' in text(change)


def test_a_json_policy_is_compared_by_key():
    def policy(*actions):
        return {"policy": json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions}]})}

    shown = text(row("aws_iam_policy.p", "update", policy("s3:Get*"), policy("s3:Get*", "s3:Delete*")))
    assert shown.splitlines()[3:] == ['  ~ policy.Statement.Action = ["s3:Get*"] -> ["s3:Get*", "s3:Delete*"]']


def test_null_and_empty_are_the_same():
    shown = text(row("a.b", "update", {"tags": None, "note": "", "size": 1}, {"tags": {}, "note": None, "size": 2}))
    assert shown.splitlines()[3:] == ["  ~ size = 1 -> 2"]


def test_text_of_several_lines_shows_the_lines_that_changed():
    shown = text(row("a.b", "update", {"body": "one\ntwo\nthree\n"}, {"body": "one\n2\nthree\n"}))
    assert shown.splitlines()[3:] == ["  ~ body = (text)", "      - two", "      + 2"]


def test_alike_instances_share_a_row():
    rows = [row(f"a.b[{n}]", REPLACE, {"ami": "1"}, {"ami": "2"}, replace_paths=[["ami"]]) for n in range(500)]
    assert text(*rows).splitlines()[2:] == [
        "REPLACE `a.b[0..499]` (500 instances; destroyed first, then created)",
        '  ~ ami = "1" -> "2"   # forces replacement',
    ]


def test_an_instance_that_differs_from_its_fellows_is_not_hidden_among_them():
    rows = [row(f"a.b[{n}]", "update", {"size": 1}, {"size": 0 if n == 7 else 2}) for n in range(10)]
    assert "  ~ size = 1 -> 0\n      on a.b[7]" in text(*rows)


@pytest.mark.parametrize(
    ("rows", "rest", "words", "destructive"),
    [
        ([row("a.b", "delete", deposed="f4c1")], {}, "DESTROY `a.b` (a deposed object", True),
        ([row("a.b", "no-op", previous_address="a.c")], {}, "a.c -> a.b", False),
        ([row("a.b", "no-op", importing={"id": "i-1"})], {}, "IMPORT 1 resource\n  a.b   # i-1", False),
        ([row("data.a.b", "read", mode="data")], {}, "READ 1 data source", False),
        ([row("data.a.b", "delete", mode="data")], {}, "No changes", False),
        ([row("ephemeral.a.b", "open", mode="ephemeral")], {}, "No changes", False),
        (
            [],
            {"output_changes": {"url": {"actions": ["update"], "before": "a", "after": "b"}}},
            '~ url = "a" -> "b"',
            False,
        ),
        ([], {"action_invocations": [{"address": "action.aws_lambda_invoke.x"}]}, "INVOKE 1 action", True),
        (
            [],
            {"deferred_changes": [{"reason": "instance_count_unknown", "resource_change": row("a.b", "create")}]},
            "DEFER",
            False,
        ),
        ([], {"resource_drift": [row("a.b", "update", {"size": 1}, {"size": 2})]}, "DRIFT 1 resource", False),
        ([], {"errored": True}, "ERRORED", False),
        ([row("a.b", "create")], {"complete": False}, "This plan is targeted", False),
    ],
)
def test_everything_that_a_plan_can_hold_is_told(rows, rest, words, destructive):
    assert words in text(*rows, **rest)
    assert analysis(*rows, **rest)["destructive"] is destructive


WAS, NOW = ({"status": [{"is_stable": stable}], "size": size, "note": "a"} for stable, size in ((False, 3), (True, 5)))
SETS_SIZE = {"root_module": {"resources": [{"address": "a.b", "expressions": {"size": {"constant_value": 3}}}]}}
IDLE, OTHER = row("a.b", "no-op", NOW), row("a.c", "create")


@pytest.mark.parametrize(
    ("rows", "rest", "told"),
    [
        ([IDLE], {}, []),
        ([IDLE], {"configuration": SETS_SIZE}, ["size"]),
        ([row("a.b", "update", NOW, NOW | {"note": "b"})], {}, []),
        ([row("a.b", "update", NOW, NOW | {"size": 3})], {}, ["size"]),
        ([row("a.b", "delete", NOW)], {}, []),
        ([IDLE, OTHER], {"relevant_attributes": [{"resource": "a.b", "attribute": ["note"]}]}, []),
        ([IDLE, OTHER], {"relevant_attributes": [{"resource": "a.b", "attribute": ["status", 0]}]}, ["status"]),
        ([IDLE, OTHER], {"relevant_attributes": [{"resource": "a.b", "attribute": []}]}, ["size", "status"]),
        ([], {}, ["size", "status"]),
    ],
)
def test_drift_is_left_out_where_no_code_sets_it_and_no_change_depends_on_it(rows, rest, told):
    drift = text(*rows, resource_drift=[row("a.b", "update", WAS, NOW)], **rest).partition("DRIFT")[2]
    assert [name for name in ("size", "status") if f"~ {name}" in drift] == told
    assert bool(drift) == bool(told)


def test_a_value_cannot_break_out_of_markdown_or_take_over_a_terminal():
    hostile = 'a.b["<img src=x> @all ``` \x1b[2J"]'
    data = plan(row(hostile, "update", {"x": "1\n```\n"}, {"x": "2\n```\n<b>\x1b[2J"}))
    markdown = explain(data, "markdown").text
    assert "\x1b" not in markdown + explain(data, "text").text
    assert '**UPDATE** `a.b["<img src=x> @all ˋˋˋ \\x1b[2J"]`' in markdown
    assert explain(plan(row("a.b", "update", {"x": "1"}, {"x": "```"})), "markdown").text.endswith('"```"\n````')
