"""What users can type or configure is in the manual, and the shipped files are what the code gives."""

import json
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from bot import cli, config
from bot.configfile import read_config
from bot.slack.manifest import manifest
from bot.slack.overview import VERBS, usage
from bot.terraform.findings import MODULES
from commands import COMMANDS
from tests.kube.fixtures import cluster, control_plane  # noqa: F401

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_every_command_is_documented():
    typed = [usage(command, config.Config()) for command in COMMANDS if command.listed or command.home_verb]
    words = [*typed, *(f"secondkey {name}" for name in cli.main.commands), *VERBS]
    assert [word for word in words if word not in page("commands")] == []


def test_every_finding_is_documented():
    assert {module.CODE for module in MODULES} == set(re.findall(r"^## (.+)", page("findings"), re.M))


def test_every_config_key_is_documented():
    models = [
        model for model in vars(config).values() if isinstance(model, type) and issubclass(model, config.Settings)
    ]
    keys = {field.alias or name for model in models for name, field in model.model_fields.items()}
    assert [key for key in keys if f"`{key}`" not in page("config")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_shipped_manifest_is_the_one_that_is_printed():
    expected = manifest(config.Config(), {command.name: command for command in COMMANDS})
    assert json.loads((ROOT / "config" / "manifest.json").read_text()) == expected


def test_the_example_config_is_read_only_and_its_commented_settings_are_valid(tmp_path):
    example = ROOT / "config" / "secondkey.example.yaml"
    assert read_config(example, ["plan"]).read_only
    (tmp_path / "all.yaml").write_text(
        re.sub(r"^( *)# (?= *(- \{|[a-z_*-]+:))", r"\1", example.read_text(), flags=re.M)
    )
    everything = read_config(tmp_path / "all.yaml", ["plan"])
    assert everything.freezes and len(everything.targets) == 7


@pytest.mark.xdist_group("kube")
def test_a_real_api_server_admits_the_stateful_set_as_restricted(cluster):  # noqa: F811
    _, stateful_set = YAML(typ="safe").load_all(ROOT / "config" / "statefulset.yaml")
    strict = {"dryRun": "All", "fieldValidation": "Strict"}
    restricted = "namespaces/secondkey-probes"
    assert cluster.admin.send("POST", f"/apis/apps/v1/{restricted}/statefulsets", stateful_set, **strict)
    spec = stateful_set["spec"]["template"]["spec"]
    spec["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
    assert cluster.admin.send("POST", f"/api/v1/{restricted}/pods", {"metadata": {"name": "a"}, "spec": spec}, **strict)
