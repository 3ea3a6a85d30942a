"""Terraform projects, each applied once and then changed, so that its next plan has a story to tell."""

import json
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from bot.sandbox.repository import Repository

if TYPE_CHECKING:
    from bot.sandbox.aws.server import Aws


def sample(name: str, state: Path, **variables: object) -> dict[str, str]:
    """The files of a sample project, with its state kept outside the repository."""
    return {
        f"{name}/main.tf": (files("bot.sandbox") / "samples" / name / "main.tf").read_text(),
        f"{name}/backend.tf": f'terraform {{\n  backend "local" {{\n    path = "{state}"\n  }}\n}}\n',
        f"{name}/terraform.tfvars": "".join(f"{key} = {json.dumps(value)}\n" for key, value in variables.items()),
    }


def web(repo: Repository, state: Path) -> None:
    """A new machine type replaces the workers. A password changes too, and must not show."""
    before = {"machine_type": "e2-standard-2", "replicas": 1, "cache_ttl": 60, "database_password": "demo-secret-one"}
    repo.commit(sample("web", state, **before), "Add the web service")
    repo.terraform("web", "init")
    repo.terraform("web", "apply", "-auto-approve", "-var=boot_seconds=0")
    after = {"machine_type": "e2-standard-4", "replicas": 3, "cache_ttl": 300, "database_password": "demo-secret-two"}
    repo.commit(sample("web", state, **after), "Give web bigger workers before the sale", "Requester")


def masters(repo: Repository, state: Path, aws: "Aws") -> None:
    """`count` went from 3 to 6, the first three machines were terminated by hand, and `count` went back to 3."""
    repo.commit(sample("masters", state, masters=6), "Add three masters on the new version")
    _apply(repo, "masters", aws.environment)
    [resource] = json.loads(state.read_text())["resources"]
    old = [item["attributes"]["id"] for item in resource["instances"] if item["index_key"] < 3]
    aws.client("ec2").terminate_instances(InstanceIds=old)
    repo.commit(sample("masters", state, masters=3), "Go back to three masters", "Requester")


def gke(repo: Repository, state: Path, cluster: str, cloud: Mapping[str, str]) -> None:
    """Resizing a pool also changes `initial_node_count`, which destroys it. `cloud` is the stand-in's environment."""
    repo.commit(sample("gke", state, cluster=cluster, nodes=3), "Add the main pool")
    _apply(repo, "gke", cloud)
    repo.commit(sample("gke", state, cluster=cluster, nodes=4), "Add a fourth node", "Requester")


def eks(repo: Repository, state: Path, cluster: str, cloud: Mapping[str, str]) -> None:
    """A new instance type replaces a node group."""
    repo.commit(sample("eks", state, cluster=cluster, instance_type="m5.large"), "Add the workers")
    _apply(repo, "eks", cloud)
    repo.commit(sample("eks", state, cluster=cluster, instance_type="m6i.large"), "Move to m6i", "Requester")


def asg(repo: Repository, state: Path, cloud: Mapping[str, str]) -> None:
    """A new image and user data apply cleanly, and reach no running instance."""
    repo.commit(sample("asg", state, release=1), "Add the backend")
    _apply(repo, "asg", cloud)
    repo.commit(sample("asg", state, release=2), "Release 2 of the backend", "Requester")


def mig(repo: Repository, state: Path, cloud: Mapping[str, str]) -> None:
    """A group is given a new template by its literal URL, and its VMs stay on the old."""
    repo.commit(code := sample("mig", state, release="v1"), "Add the app")
    _apply(repo, "mig", cloud)
    url = '"https://www.googleapis.com/compute/v1/projects/acme-data/global/instanceTemplates/app-v2"'
    main = code["mig/main.tf"].replace("google_compute_instance_template.app[var.release].self_link", url)
    repo.commit({"mig/main.tf": main}, "Release v2 of the app", "Requester")


def _apply(repo: Repository, name: str, cloud: Mapping[str, str]) -> None:
    repo.terraform(name, "init")
    repo.terraform(name, "apply", "-auto-approve", **cloud)
