import contextlib
import json
import resource
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.model import Problem
from bot.sandbox.repository import Repository
from bot.sandbox.stack import offline_environment
from tests.explain.plans import PLANS, every_format, row, text

DESTRUCTIVE, SAFE = PLANS / "cases" / "gke-initial-node-count.json", PLANS / "cases" / "gke-fix-ignore-changes.json"


def explain(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "bot", "explain", *map(str, arguments)], capture_output=True, **options
    )


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    directory = tmp_path_factory.mktemp("planned")
    environment = offline_environment(directory)
    repo = Repository(directory / "infra", environment)
    repo.commit({"main.tf": 'resource "terraform_data" "a" { input = "CANARY" }'})
    repo.terraform(".", "apply", "-auto-approve")
    repo.commit({"main.tf": 'resource "terraform_data" "b" {}'})
    (repo.path / "text").write_text(repo.terraform(".", "plan", "-out=tfplan"))
    (repo.path / "stream").write_text(repo.terraform(".", "plan", "-json"))
    (repo.path / "shown-state").write_text(repo.terraform(".", "show", "-json"))
    (repo.path / "cut").write_text(repo.terraform(".", "show", "-json", "tfplan")[:-40])
    (repo.path / "empty").write_text("")
    (repo.path / "other").write_text('{"name": "CANARY"}')
    return repo.path, environment


def test_only_a_destructive_plan_with_the_flag_exits_2():
    assert explain(DESTRUCTIVE).returncode == 0
    assert explain(SAFE, "--fail-on-destructive").returncode == 0
    assert explain(DESTRUCTIVE, "--fail-on-destructive").returncode == 2
    assert explain(SAFE, "--format", "pdf").returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_plan_saved_on_windows_reads_the_same_from_standard_input(encoding):
    assert explain("-", input=(DESTRUCTIVE.read_text() + "\r\n").encode(encoding)).stdout == explain(DESTRUCTIVE).stdout


def test_a_saved_plan_is_read_through_terraform(planned):
    directory, environment = planned
    result = json.loads(explain(directory / "tfplan", "--format", "json", env=environment).stdout)
    assert {(change["address"], change["action"]) for change in result["changes"]} == {
        ("terraform_data.a", "delete"),
        ("terraform_data.b", "create"),
    }
    assert b"neither `terraform` nor `tofu`" in explain(directory / "tfplan", env=environment | {"PATH": ""}).stderr


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("terraform.tfstate", "a state file"),
        ("shown-state", "a state file"),
        ("stream", "the event stream"),
        ("text", "a plan's text"),
        ("cut", "cut off"),
        ("empty", "empty"),
        ("other", "not a Terraform plan"),
    ],
)
def test_another_kind_of_file_gets_one_line_on_what_it_is_and_what_to_run(planned, name, words):
    result = explain(planned[0] / name, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert words in line
    assert "terraform show -json" in line
    assert "CANARY" not in line


def test_past_its_limits_a_plan_is_refused_without_being_loaded(tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)

    with (tmp_path / "huge").open("wb") as huge:
        huge.truncate(3 * 2**30)
    deep = '{"resource_changes":[{"address":"a.b","change":{"actions":["update"],"after":%s}}]}'
    (tmp_path / "deep").write_text(deep % ("[" * 50_000 + "]" * 50_000))
    assert b"over 2,048 MB" in explain(tmp_path / "huge", preexec_fn=capped).stderr
    assert b"nested" in explain(tmp_path / "deep", preexec_fn=capped).stderr
    assert b"nested" in explain("-", input=(tmp_path / "deep").read_bytes(), preexec_fn=capped).stderr
    with (tmp_path / "huge").open("rb") as huge:
        assert b"too large for the memory" in explain("-", stdin=huge, preexec_fn=capped).stderr
    swelling = deep % ("[" + "{}," * 8_000_000 + "{}]")  # small as a file, and huge once it is parsed
    assert b"too large for the memory" in explain("-", input=swelling.encode(), preexec_fn=capped).stderr
    assert explain("-", input=SAFE.read_bytes(), preexec_fn=capped).returncode == 0


def test_an_index_of_any_length_is_shown():
    address = f"a.b[{'9' * 5000}]"
    assert address in text(row(address, "delete"), row("a.b[0]", "delete"))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


SAMPLES = [path.read_text() for path in sorted((PLANS / "cases").glob("*.json"))]
JUNK = [None, True, 0, -1.5, "", "x", [], {}, [[]], [None], [{}], {"a": None}, ["x"], {"references": 1}]


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.integers())
def test_a_damaged_plan_is_read_or_refused_but_never_crashes(sample, seed):
    random = Random(seed)
    document = json.loads(sample)
    for _ in range(6):
        *way, last = random.choice([path for path in places(document) if path[:1] not in ((), ("planned_values",))])
        holder = document
        for step in way:
            holder = holder[step]
        holder[last] = json.loads(json.dumps(random.choice(JUNK)))
    with contextlib.suppress(Problem):
        assert every_format(json.dumps(document).encode())
