import base64
import json
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.terraform.reading.plan import Plan
from tests.explain.plans import REPLACE, every_format, plan, row, text


@pytest.mark.parametrize("name", ["env", "settings"])
@pytest.mark.parametrize(
    ("old", "new"),
    [({"DB": True}, {"DB": True}), ({"DB": True}, {}), ({}, {"DB": True}), (True, {}), ({}, True), (True, True)],
)
def test_a_marked_value_changes_without_being_shown(name, old, new):
    before, after = {name: {"DB": "CANARY-1"}}, {name: {"DB": "CANARY-2"}}
    data = plan(row("a.b", "update", before, after, before_sensitive={name: old}, after_sensitive={name: new}))
    assert "CANARY" not in every_format(data)
    assert f"~ {name if True in (old, new) else name + '.DB'} = (sensitive)" in every_format(data)


@pytest.mark.parametrize("kind", ["helm_release", "other_release"])
@pytest.mark.parametrize("actions", [["delete"], ["update"], REPLACE])
def test_an_unmarked_copy_of_a_marked_value_is_not_shown(kind, actions):
    values = json.dumps({"k": "CANARY-3"})
    before = {"values": [values], "metadata": [{"values": values}], "echo": [{"values": values, "picked": "CANARY-3"}]}
    mask = {"values": [True], "metadata": [{}], "echo": [{}]}
    change = row(f"{kind}.b", actions, before, {}, before_sensitive=mask, replace_paths=[["echo"]])
    assert "CANARY" not in every_format(plan(change))


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("aws_lambda_function", {"environment": [{"variables": {"ANY": "CANARY"}}]}),
        ("aws_ecs_task_definition", {"container_definitions": '[{"environment":[{"name":"A","value":"CANARY"}]}]'}),
        ("google_cloud_run_v2_service", {"template": [{"containers": [{"env": [{"name": "A", "value": "CANARY"}]}]}]}),
        ("docker_container", {"env": ["A=CANARY"]}),
        ("aws_launch_template", {"user_data": "echo CANARY"}),
        ("google_compute_instance", {"metadata": {"startup-script": "echo CANARY"}}),
        ("helm_release", {"values": ["key: CANARY"], "set": [{"name": "a", "value": "CANARY"}]}),
        ("kubernetes_manifest", {"manifest": {"stringData": {"a": "CANARY"}}}),
        ("a", {"masterPassword": "CANARY", "client_secret": "CANARY", "api_key": "CANARY", "DB_PASS_PROD": "CANARY"}),
        ("a", {"parameter": [{"name": "db.password", "value": "CANARY"}]}),
        ("a", {"url": "postgres://app:CANARY@db/app", "other": "Server=db;Password=CANARY;"}),
        ("a", {"note": "ghp_CANARY0123456789abcdef", "pem": "-----BEGIN RSA PRIVATE KEY-----\nCANARY"}),
        ("a", {"data": {"app": "DB_PASS=CANARY\nA=1", "b": "STRIPE_KEY=CANARY", "c": "licenseKey: CANARY # old"}}),
        ("a", {"command": ["app", "--password", "CANARY"]}),
        ("aws_elastic_beanstalk_environment", {"setting": [{"name": "ANY", "value": "CANARY"}]}),
        ("a", {"config": "name: x\ntoken: CANARY\n", "command": "run --password CANARY"}),
    ],
)
def test_what_commonly_carries_credentials_is_not_shown_though_nothing_marks_it(kind, value):
    changed = json.loads(json.dumps(value).replace("CANARY", "CANARY2"))
    for before, after in ((value, changed), ({}, value), (value, {})):
        shown = every_format(plan(row(f"{kind}.b", "update", before, after)))
        assert "CANARY" not in shown
        assert "(sensitive)" in shown


@pytest.mark.parametrize(
    "value",
    [
        {"tags": {"Environment": "OLD", "env": "OLD"}},
        {"environment": "OLD"},
        {"authorization": "OLD", "secrets_region": "OLD", "hash_key": "OLD"},
        {"metadata_options": [{"http_tokens": "OLD"}]},
        {"secret_arn": "arn:aws:secretsmanager:us-east-1:1:secret:OLD", "kms_key_id": "OLD", "key_name": "OLD"},
        {"container_definitions": '[{"image":"OLD","environment":[{"name":"A","value":"b"}]}]'},
        {"policy": '{"Resource":"arn:aws:secretsmanager:us-east-1:1:secret:OLD"}'},
    ],
)
def test_what_only_sounds_secret_is_shown(value):
    shown = text(row("a.b", "update", value, json.loads(json.dumps(value).replace("OLD", "NEW"))))
    assert "NEW" in shown
    assert "(sensitive)" not in shown


def test_a_short_secret_does_not_blank_the_rest():
    secret = row("a.pin", "update", {"v": "1"}, {"v": "2"}, before_sensitive={"v": True}, after_sensitive={"v": True})
    other = row("a.web[1]", "update", {"size": 1, "zone": "us-east-1a"}, {"size": 2, "zone": "us-east-2a"})
    shown = text(secret, other)
    assert "~ v = (sensitive)" in shown
    assert 'UPDATE `a.web[1]`\n  ~ size = 1 -> 2\n  ~ zone = "us-east-1a" -> "us-east-2a"' in shown


def test_error_text_loses_all_three_layers():
    after = {"marked": "CANARY-marked", "environment": {"A": "CANARY-environment"}}
    secrets = Plan(plan(row("a.b", "create", None, after, after_sensitive={"marked": True}))).secrets
    message = "bad CANARY-marked in a.b; A is CANARY-environment; see https://me:CANARY@host/ and token=CANARY"
    assert secrets.scrub(message) == (
        "bad (sensitive) in a.b; A is (sensitive); see https://(sensitive)@host/ and token=(sensitive)"
    )


names = st.sampled_from(["alpha", "beta", "gamma", "tags"])
paths = st.lists(st.one_of(names, st.just(0)), max_size=3).map(lambda steps: ["top", *steps])
DISGUISES = {
    "bare": lambda secret: secret,
    "inside": lambda secret: f"before {secret} after",
    "json": lambda secret: json.dumps({"k": [secret]}),
    "json in text": lambda secret: "x " + json.dumps(secret),
    "url": lambda secret: f"https://host/?q={quote(secret, safe='')}",
    "base64": lambda secret: base64.b64encode(f"#!/bin/sh\nK={secret}".encode()).decode(),
    "lines": lambda secret: f"one\n{secret}\nthree",
    "key": lambda secret: {secret: 1},
    "list": lambda secret: ["a", secret, "b", "c", "d"],
}


def nest(path, value):
    for step in reversed(path):
        value = [value] if step == 0 else {step: value}
    return value


def marked_in(place, secret, path):
    value, mask = nest(path, secret), nest(path, True)
    changed = row("a.source", "update", value, {}, before_sensitive=mask)
    stored = {"address": "data.a.b", "mode": "data", "values": value, "sensitive_values": mask}
    variables = {"root_module": {"variables": {"v": {"sensitive": True}}}}
    module = {"expressions": {"v": {"constant_value": value}}, "module": variables["root_module"]}
    return {
        "change": ([changed], {}),
        "untouched": ([row("a.source", "no-op", value, after_sensitive=mask)], {}),
        "drift": ([], {"resource_drift": [changed]}),
        "data source": ([], {"prior_state": {"values": {"root_module": {"child_modules": [{"resources": [stored]}]}}}}),
        "variable": ([], {"variables": {"v": {"value": value}}, "configuration": variables}),
        "module input": ([], {"configuration": {"root_module": {"module_calls": {"m": module}}}}),
        "output": ([], {"output_changes": {"o": {"actions": ["create"], "after": value, "after_sensitive": True}}}),
    }[place]


@settings(max_examples=400)
@given(
    secret=st.text('ab "\\/&<é\n', max_size=6).map(lambda noise: f"CANARY{noise}zz"),
    place=st.sampled_from(["change", "untouched", "drift", "data source", "variable", "module input", "output"]),
    disguise=st.sampled_from(sorted(DISGUISES)),
    actions=st.sampled_from([["update"], REPLACE]),
    marked_at=paths,
    copied_at=paths,
    other=st.sampled_from([None, "plain", ["plain"], {"alpha": "plain"}]),
    flipped=st.booleans(),
    keyed=st.booleans(),
)
def test_a_secret_marked_anywhere_is_shown_nowhere(
    secret, place, disguise, actions, marked_at, copied_at, other, flipped, keyed
):
    rows, rest = marked_in(place, secret, marked_at)
    copy = DISGUISES[disguise](secret)
    sides = [nest(copied_at, copy), nest(copied_at, other)][:: -1 if flipped else 1]
    address = f"a.copy[{json.dumps(secret, ensure_ascii=False)}]" if keyed else "a.copy"
    rest.setdefault("output_changes", {})["copy"] = {"actions": ["create"], "after": copy}
    shown = every_format(plan(*rows, row(address, actions, *sides, replace_paths=[copied_at]), **rest))
    assert "a.copy" in shown
    assert "CANARY" not in shown
    assert DISGUISES["base64"](secret) not in shown
