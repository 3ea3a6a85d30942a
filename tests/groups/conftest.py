import pytest

from bot.model import Control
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
    """`midway(job)` is called when one instance has been replaced.

    However slow the test, the cloud gets no further than that until the job pauses or goes back.
    """

    def make(cloud, midway=None, stall_seconds=60, **hooks):
        def on_report(progress):
            if progress.phase.startswith("Going back"):
                cloud.let_launch()
            elif not job.interfered and progress.done:
                job.interfered = True
                midway(job)

        def on_hold(reason):
            cloud.let_launch()
            return answer(reason)

        answer = hooks.get("on_hold", lambda reason: Control.STOP)
        if midway:
            cloud.let_launch(1)
            hooks |= {"on_report": on_report, "on_hold": on_hold}
        job = LocalJob(cloud.config(stall_seconds=stall_seconds), tmp_path, **hooks)
        job.interfered = False
        return job

    return make
