"""Groups whose instances are the nodes of a real control plane."""

import pytest

from bot.model import Control, Problem
from bot.sandbox.kube.manifests import shop
from bot.sandbox.stack import wait_until
from tests.groups.test_mig import STATEFUL
from tests.localjob import text_of

pytestmark = pytest.mark.xdist_group("group-nodes")


def join(cloud, cluster, size=2, image="image-2", **settings):
    cloud.stale_group(size, image, **settings)
    cloud.clusters["metal"] = {"provider": "kubeconfig", "kubeconfig": str(cluster.kubeconfig)}
    cloud.group.plane = cluster
    wait_until(lambda: len(cluster.all("Node")) == size, "the nodes")
    cluster.run(*shop())


def marked(cluster):
    return [
        n
        for n in cluster.all("Node")
        if n["spec"].get("unschedulable") or "secondkey" in str(n["metadata"].get("annotations"))
    ]


def test_pods_are_moved_before_each_instance_goes(cluster, cloud, job_in):
    join(cloud, cluster)
    before, job = cloud.declared(), job_in(cloud)
    card = job.preview(cloud.command, "main web")
    assert card.locks == ("account:main/web", "cluster:metal")
    assert "Hand over 8 pods" in text_of(card)
    with cluster.witness() as witness:
        receipt = job.execute()
    assert (receipt.outcome, cloud.images(), cloud.declared()) == ("done", ["image-2"] * 2, before)
    assert (witness.dipped, witness.broken, marked(cluster)) == ({}, [], [])
    assert "no workload lost a replica" in text_of(receipt)


def test_a_stateful_node_is_emptied_onto_the_others_first(cluster, google, job_in):
    join(google, cluster, **STATEFUL)
    with cluster.witness() as witness:
        receipt = job_in(google).run(google.command, "main web")
    assert (receipt.outcome, google.images(), witness.dipped, marked(cluster)) == ("done", ["image-2"] * 2, {}, [])


def test_a_node_that_never_gets_ready_costs_no_pod_its_place(cluster, aws, job_in):
    join(aws, cluster, image="image-bad", TargetGroupARNs=[], heeds=False)
    old, before, pods = aws.names(), aws.declared(), cluster.pods_on(aws.names())
    job = job_in(aws, stall_seconds=1)
    assert job.run(aws.command, "main web").outcome == "failed"
    assert (aws.names(), aws.declared(), cluster.pods_on(old), marked(cluster)) == (old, before, pods, [])


def test_roll_back_during_a_move_loses_no_replica(cluster, aws, job_in):
    join(aws, cluster)

    def turn_back(progress):
        if progress.phase.startswith("Moving pods") and progress.done:
            job.pressed = Control.ROLL_BACK

    job = job_in(aws, on_report=turn_back)
    with cluster.witness() as witness:
        receipt = job.run(aws.command, "main web")
    assert (receipt.outcome, aws.images(), witness.dipped, marked(cluster)) == ("rolled_back", ["image-1"] * 2, {}, [])


def test_a_cluster_that_cannot_be_read_is_not_taken_for_one_without_these_nodes(aws, job_in, tmp_path):
    aws.stale_group()
    aws.clusters["metal"] = {"provider": "kubeconfig", "kubeconfig": str(tmp_path / "missing.yaml")}
    with pytest.raises(Problem, match="I cannot tell whether the instances of `web` are nodes of `metal`"):
        job_in(aws).preview(aws.command, "main web")
