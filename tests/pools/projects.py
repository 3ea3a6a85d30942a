"""A Terraform project that manages a pool of the GKE stand-in, driven without Slack."""

import json

from bot.config import Config
from bot.sandbox.repository import Repository
from bot.sandbox.stack import offline_environment
from tests.localjob import LocalJob

HEADER = """
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
  backend "local" { path = "%s" }
}
provider "google" {
  project       = "acme-data"
  poll_interval = "200ms"
}
"""


def pool(nodes=3, most=6, name='name = "workers"', machine="e2-standard-2", node_config="", address="workers", more=""):
    return f"""
resource "google_container_node_pool" "{address}" {{
  {name}
  {more}
  cluster            = "prod-1"
  location           = "us-central1-a"
  initial_node_count = {nodes}
  autoscaling {{
    min_node_count = 1
    max_node_count = {most}
  }}
  node_config {{
    machine_type = "{machine}"
    {node_config}
  }}
}}
"""


class Project:
    """The project is `data`. Its state starts with the pool `workers`, which the test creates."""

    def __init__(self, gke, directory, monkeypatch):
        environment = offline_environment(directory, "google") | gke.server.environment
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        self.gke, self.home, self.memo = gke, directory / "worker", {}
        self.home.mkdir()
        self.repo = Repository(directory / "infra", environment)
        self.state = directory / "data.tfstate"
        # What `terraform import` would leave, in a fraction of its time. The first plan reads in the rest.
        known = {"name": "workers", "cluster": "prod-1", "location": "us-central1-a", "project": "acme-data"}
        resource = {
            "mode": "managed",
            "type": "google_container_node_pool",
            "name": "workers",
            "provider": 'provider["registry.terraform.io/hashicorp/google"]',
            "instances": [{"schema_version": 1, "attributes": known | {"id": f"{gke.path}/nodePools/workers"}}],
        }
        self.state.write_text(json.dumps({"version": 4, "serial": 1, "lineage": "data", "resources": [resource]}))
        self.settings = gke.settings() | {"projects": {"data": {"repo": str(self.repo.path)}}}
        self.commit(pool())

    def commit(self, code):
        self.repo.commit({"main.tf": HEADER % self.state + code})

    def job(self, **hooks):
        return LocalJob(Config.model_validate(self.settings), self.home, memo=self.memo, **hooks)

    def keep(self, receipt):
        """As the ledger does."""
        self.memo |= receipt.memo
        return receipt
