import pytest

from bot.sandbox.aws.server import Aws
from bot.sandbox.google.server import Google
from bot.sandbox.machines import Fleet
from bot.sandbox.offline import OFFLINE
from tests.kube.fixtures import cluster, control_plane  # noqa: F401
from tests.localjob import LocalJob
from tests.pools.clouds import EksCloud, GkeCloud
from tests.pools.projects import Project


@pytest.fixture
def fleet(cluster, monkeypatch):  # noqa: F811
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)
    cluster.kubelet.startup = cluster.kubelet.termination = 0.05
    with Fleet(cluster, seconds=0.1) as fleet:
        yield fleet


@pytest.fixture
def eks(fleet, monkeypatch):
    with Aws() as aws:
        monkeypatch.setenv("AWS_ENDPOINT_URL", aws.url)
        yield EksCloud(aws, fleet)


@pytest.fixture
def google(fleet):
    with Google() as google:
        yield google


@pytest.fixture
def gke(google, fleet):
    return GkeCloud(google, fleet)


@pytest.fixture
def job_in(tmp_path):
    """`job_in(cloud)` is a new job. Keywords are the cluster's settings, or the job's hooks."""

    def make(cloud, on_report=None, on_hold=None, **cluster):  # noqa: F811
        return LocalJob(cloud.config(**cluster), tmp_path, on_report=on_report, on_hold=on_hold)

    return make


@pytest.fixture(params=["eks", "gke"])
def cloud(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def project(gke, tmp_path, monkeypatch):
    return Project(gke, tmp_path, monkeypatch)
