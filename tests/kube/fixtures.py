"""Import both fixtures into the conftest of any folder that needs a cluster."""

from pathlib import Path

import pytest

from bot.sandbox.kube.cluster import Cluster

RBAC = Path(__file__).parents[2] / "config" / "rbac.yaml"


@pytest.fixture(scope="session")
def control_plane():
    with Cluster(RBAC) as cluster:
        yield cluster


@pytest.fixture
def cluster(control_plane):
    """An empty cluster, in which the product has only the rights that it ships with."""
    yield control_plane
    control_plane.reset()
