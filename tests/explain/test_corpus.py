import json
import os
from pathlib import Path

import pytest

from bot.terraform.explain import explain
from tests.explain.plans import PLANS, every_format

FOLDERS = [PLANS / "edge", *map(Path, filter(None, [os.environ.get("SECONDKEY_MORE_PLANS")]))]
EXPECTED = [
    pytest.param(folder / name, expected, id=name)
    for folder in FOLDERS
    for name, expected in json.loads((folder / "EXPECTED.json").read_text())["files"].items()
]
FINDINGS = {
    "asg-instance-refresh": {"restarts-machines"},
    "asg-instance-refresh-latest": {"stale-instances"},
    "asg-launch-template-latest": {"stale-instances"},
    "asg-stale-instances": {"stale-instances"},
    "count-shift": {"count-shift"},
    "count-shift-fix-moved": set(),
    "count-shift-index-dependent": {"count-shift"},
    "count-shift-moved-unrefreshed": {"count-shift"},
    "count-shift-refreshed": {"count-shift"},
    "eks-instance-type": {"pool-replaced"},
    "eks-instance-type-cbd-same-name": {"pool-replaced", "name-collision"},
    "eks-instance-type-rename-cbd": {"pool-replaced"},
    "gke-fix-ignore-changes": set(),
    "gke-fix-keep-initial-count": set(),
    "gke-initial-node-count": {"pool-replaced", "initial-node-count"},
    "mig-template": {"stale-instances"},
    "mig-template-hardcoded-url": {"stale-instances", "hardcoded-template"},
    "mig-template-hardcoded-url-stale": {"stale-instances", "hardcoded-template"},
    "mig-template-proactive": {"restarts-machines"},
    "secrets": set(),
    "secrets-create": set(),
}


@pytest.mark.parametrize(("path", "expected"), EXPECTED)
def test_counts_addresses_and_paths_are_the_expected_ones(path, expected):
    result = json.loads(explain(path.read_bytes(), "json").text)
    assert (result["counts"], result["errored"]) == (expected["counts"], expected["errored"])

    def having(action):
        return [change for change in result["changes"] if change["action"] == action]

    replaced = [
        (item["address"], [cause["path"] for cause in item["forces_replacement"]]) for item in having("replace")
    ]
    assert sorted(replaced) == sorted((item["address"], item["replace_paths"]) for item in expected["replaced"])
    assert sorted(item["address"] for item in having("delete")) == sorted(
        item["address"] for item in expected["deleted"]
    )
    # The gate counts more as destructive than a delete, and never less.
    if expected["destructive"] is not False or expected["counts"]["forget"]:
        assert result["destructive"]
    elif not (result["findings"] or result["invocations"]):
        assert not result["destructive"]
    shown = explain(path.read_bytes(), "text").text
    assert shown.count("# forces replacement") >= any(paths for _, paths in replaced)
    assert "CANARY" not in every_format(path.read_bytes())


@pytest.mark.parametrize("path", sorted((PLANS / "cases").glob("*.json")), ids=lambda path: path.stem)
def test_each_case_gets_its_findings_and_no_others(path):
    result = json.loads(explain(path.read_bytes(), "json").text)
    assert {finding["code"] for finding in result["findings"]} == FINDINGS[path.stem]
    assert "CANARY" not in every_format(path.read_bytes())
    if "-fix-" in path.stem:
        assert not result["destructive"]


def test_the_gke_case_reads_as_cause_consequence_and_remedy():
    expected = Path(__file__).with_name("gke-initial-node-count.txt").read_text()
    assert explain((PLANS / "cases" / "gke-initial-node-count.json").read_bytes(), "text").text + "\n" == expected
