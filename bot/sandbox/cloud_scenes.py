"""The part of the demo that needs clouds and clusters. It is set up while the rest is already in use."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bot.sandbox import scenes
from bot.sandbox.offline import OFFLINE, aws_environment, google_environment, listen, url_of
from bot.sandbox.programs import terraform_settings
from bot.sandbox.repository import Repository

HINTS = ("/plan gke", "/plan eks", "/rotate-pool prod batch type=m6i.xlarge", "/drain metal node-1", "/plan masters")
_BOOT_SECONDS = 3


class CloudScenes:
    """Knows its addresses before anything answers there, so that the bot can start first."""

    def __init__(self, directory: Path, environment: Mapping[str, str]) -> None:
        self._directory, self._terraform_config = directory, Path(environment["TF_CLI_CONFIG_FILE"])
        # A repository of its own, or these commits would put a waiting plan of another scene's out of date.
        self.repo = Repository(directory / "cloud-infra", environment)
        self._aws, self._google = listen(), listen()
        self._kubeconfig = directory / "metal.yaml"

    @property
    def environment(self) -> dict[str, str]:
        return aws_environment(url_of(self._aws)) | google_environment(url_of(self._google))

    @property
    def config(self) -> dict[str, Any]:
        google = {"provider": "gcp", "project": "acme-data", "api_endpoint": url_of(self._google)}
        data = {"provider": "gke", "account": "data", "location": "us-central1-a", "name": "data-1"}
        return {
            "projects": {name: {"repo": str(self.repo.path), "dir": name} for name in ("masters", "gke", "eks")},
            "accounts": {"prod": {"provider": "aws", "region": OFFLINE["AWS_REGION"]}, "data": google},
            "clusters": {
                "prod": {"provider": "eks", "account": "prod", "name": "prod-1", "soak_seconds": 5},
                "data": data | {"soak_seconds": 5},
                "metal": {"provider": "kubeconfig", "kubeconfig": str(self._kubeconfig)},
            },
        }

    def set_up(self, running: ExitStack) -> Iterator[str]:
        """Yields each command, and what it shows, as soon as it can be tried."""
        from bot.sandbox.aws.server import Aws
        from bot.sandbox.google.server import Google
        from bot.sandbox.kube.cluster import Cluster
        from bot.sandbox.kube.manifests import deployment, node, shop
        from bot.sandbox.machines import Fleet

        def fleet() -> Fleet:
            return running.enter_context(Fleet(running.enter_context(Cluster()), seconds=0))

        def open_shop(machines: Fleet, *more: dict[str, Any]) -> None:
            machines.plane.run(*shop(), *more)
            machines.seconds = _BOOT_SECONDS
            machines.plane.kubelet.startup = _BOOT_SECONDS / 2

        metal = fleet()
        metal.plane.add_nodes(*(node(f"node-{number}") for number in (1, 2, 3)))
        open_shop(metal)
        shutil.copy(metal.plane.kubeconfig, self._kubeconfig)
        yield "/drain metal node-1, on a real Kubernetes control plane"

        terraform_settings(self._terraform_config, "google")
        google = running.enter_context(Google(self._google))
        google.add_cluster("data-1", "us-central1-a", data := fleet())
        scenes.gke(self.repo, self._directory / "gke.tfstate", "data-1", google.environment)
        open_shop(data)
        yield "/plan gke, a resize that would destroy the pool, on the real Google provider"

        terraform_settings(self._terraform_config, "google", "aws")
        aws = running.enter_context(Aws(self._aws))
        scenes.masters(self.repo, self._directory / "masters.tfstate", aws)
        yield "/plan masters, on the real AWS provider"

        cluster = aws.add_cluster("prod-1", prod := fleet())
        scenes.eks(self.repo, self._directory / "eks.tfstate", "prod-1", aws.environment)
        batch = {"nodegroupName": "batch", "nodeRole": "arn:aws:iam::123456789012:role/eks-node"}
        apart = {"labels": {"tier": "batch"}, "taints": [{"key": "batch", "effect": "NO_SCHEDULE"}]}
        cluster.create(batch | apart | {"subnets": ["subnet-0a", "subnet-0b"], "instanceTypes": ["m5.xlarge"]})
        there: dict[str, Any] = {
            "nodeSelector": {"tier": "batch"},
            "tolerations": [{"key": "batch", "operator": "Exists"}],
        }
        scratch = [{"name": "cache", "emptyDir": {}}]
        open_shop(prod, deployment("reports", 3, **there), deployment("thumbnails", 2, volumes=scratch, **there))
        yield "/plan eks, a new instance type, and /rotate-pool prod batch type=m6i.xlarge"
