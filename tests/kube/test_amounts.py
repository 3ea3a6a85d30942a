import msgspec
import pytest

from bot.kube.amounts import needs
from bot.kube.pods import Pod


def asking(cpu, **more):
    return {"resources": {"requests": {"cpu": cpu}}, **more}


@pytest.mark.parametrize(
    "spec, millicores",
    [
        ({"containers": [asking("100m"), asking("0.25")]}, 350),
        ({"containers": [asking("100m")], "initContainers": [asking("1"), asking("2")]}, 2000),
        ({"containers": [asking("1")], "initContainers": [asking("200m", restartPolicy="Always")]}, 1200),
        ({"containers": [asking("1")], "initContainers": [asking("200m", restartPolicy="Always"), asking("2")]}, 2200),
        ({"containers": [asking("1")], "overhead": {"cpu": "50m"}}, 1050),
        ({"containers": [asking("1")], **asking("3")}, 3000),
    ],
)
def test_requests_are_summed_as_the_scheduler_sums_them(spec, millicores):
    assert needs(msgspec.convert({"metadata": {}, "spec": spec}, Pod))["cpu"] == millicores
