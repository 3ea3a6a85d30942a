import pytest

from bot.sandbox.aws.server import Aws
from bot.sandbox.google.server import Google
from bot.sandbox.offline import OFFLINE
from tests.groups.clouds import AwsCloud, GoogleCloud
from tests.kube.fixtures import cluster, control_plane  # noqa: F401
from tests.localjob import LocalJob


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name, value in OFFLINE.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def aws(monkeypatch):
    with Aws() as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield AwsCloud(server)


@pytest.fixture
def google():
    with Google() as server:
        yield GoogleCloud(server)


@pytest.fixture(params=["aws", "google"])
def cloud(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def job_in(tmp_path):
    """`midway(job)` is called once, when `after` instances have been replaced and others are still to go."""

    def make(cloud, midway=None, after=1, stall_seconds=60, **hooks):
        def on_report(progress):
            if midway and not job.interfered and progress.total and after <= progress.done < progress.total:
                job.interfered = True
                midway(job)

        job = LocalJob(cloud.config(stall_seconds=stall_seconds), tmp_path, **{"on_report": on_report} | hooks)
        job.interfered = False
        return job

    return make
