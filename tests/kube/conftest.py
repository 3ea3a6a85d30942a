import pytest

from tests.kube.fixtures import cluster, control_plane  # noqa: F401
from tests.kube.proxy import Proxy
from tests.kube.site import Site


@pytest.fixture
def site(cluster, tmp_path):  # noqa: F811
    return Site(cluster, tmp_path)


@pytest.fixture
def proxy(site):
    """From now on the product reaches the cluster through it."""
    with Proxy(site.cluster, site.directory) as proxy:
        site.kubeconfig = proxy.kubeconfig
        yield proxy
