"""Groups whose instances are the nodes of a real control plane."""

import pytest

from bot.model import Control, Problem
from bot.sandbox.kube.manifests import bare_pod, path_of, shop
from bot.sandbox.stack import wait_until
from tests.groups.test_mig import STATEFUL
from tests.groups.test_weights import switch_to, taken_by_aws, weights
from tests.localjob import Crash, text_of

pytestmark = pytest.mark.xdist_group("group-nodes")


def join(cloud, cluster, size=2, image="image-2", **settings):
    cloud.stale_group(size, image, **settings)
    cloud.clusters["metal"] = {"provider": "kubeconfig", "kubeconfig": str(cluster.kubeconfig)}
    cloud.group.plane = cluster
    wait_until(lambda: len(cluster.all("Node")) == size, "the nodes")
    cluster.run(*shop())


def marked(cluster, cloud):
    """Of the nodes that are staying."""
    return [
        n
        for n in cluster.all("Node")
        if n["metadata"]["name"] in cloud.names()
        and (n["spec"].get("unschedulable") or "secondkey" in str(n["metadata"].get("annotations")))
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
    assert (witness.dipped, witness.broken, marked(cluster, cloud)) == ({}, [], [])
    assert "no workload lost a replica" in text_of(receipt)


def test_a_heavy_newcomer_pushes_out_no_node_that_has_pods(cluster, aws, job_in):
    join(aws, cluster, 3, **weights("m5", 1))
    switch_to(aws, 3, 3, 4)
    with cluster.witness() as witness:
        receipt = job_in(aws).run(aws.command, "main web")
    assert (receipt.outcome, set(aws.images()), witness.dipped, taken_by_aws(aws)) == ("done", {"image-2"}, {}, [])


def test_a_stateful_node_is_emptied_onto_the_others_first(cluster, google, job_in):
    join(google, cluster, **STATEFUL)
    with cluster.witness() as witness:
        receipt = job_in(google).run(google.command, "main web")
    assert (receipt.outcome, google.images(), witness.dipped) == ("done", ["image-2"] * 2, {})
    assert marked(cluster, google) == []


def test_a_node_that_never_gets_ready_costs_no_pod_its_place(cluster, aws, job_in):
    join(aws, cluster, image="image-bad", TargetGroupARNs=[], heeds=False)
    old, before, pods = aws.names(), aws.declared(), cluster.pods_on(aws.names())
    job = job_in(aws, stall_seconds=1)
    assert job.run(aws.command, "main web").outcome == "failed"
    assert (aws.names(), aws.declared(), cluster.pods_on(old), marked(cluster, aws)) == (old, before, pods, [])


def test_roll_back_during_a_move_loses_no_replica(cluster, aws, job_in):
    join(aws, cluster)

    def turn_back(progress):
        if progress.phase.startswith("Moving pods") and progress.done:
            job.pressed = Control.ROLL_BACK

    job = job_in(aws, on_report=turn_back)
    with cluster.witness() as witness:
        receipt = job.run(aws.command, "main web")
    assert (receipt.outcome, aws.images(), witness.dipped) == ("rolled_back", ["image-1"] * 2, {})
    assert marked(cluster, aws) == []


def test_stop_during_a_move_keeps_the_node_that_has_taken_pods_and_says_what_is_left(cluster, aws, job_in):
    join(aws, cluster, size=1, MaxSize=1)
    cluster.run(bare_pod("debug"))  # it goes last, so the move is never over in one step

    def stop(progress):
        if progress.phase.startswith("Moving pods") and progress.done:
            job.pressed = Control.STOP

    job = job_in(aws, on_report=stop)
    with cluster.witness() as witness:
        receipt = job.run(aws.command, "main web")
    assert (receipt.outcome, aws.images(), witness.dipped) == ("stopped", ["image-1", "image-2"], {})
    assert "the group stays 1 instance larger than it was" in receipt.text
    assert "maximum stays above its own 1" in receipt.text
    assert (aws.declared()["MinSize"], marked(cluster, aws)) == (1, [])


def test_stop_does_not_reopen_a_node_that_is_being_terminated(cluster, aws, job_in):
    join(aws, cluster, size=1)
    aws.add_hook("TERMINATING")
    [old] = aws.names()
    job = job_in(aws, on_report=lambda progress: aws.held() and setattr(job, "pressed", Control.STOP))
    assert job.run(aws.command, "main web").outcome == "stopped"
    assert [n["metadata"]["name"] for n in cluster.all("Node") if n["spec"].get("unschedulable")] == [old]


def test_after_the_second_drain_fails_a_restart_carries_on_with_no_second_surge(cluster, aws, job_in):
    join(aws, cluster, size=3, MinSize=3, MaxSize=3)
    old, before, squatters = aws.names(), aws.declared(), []

    def squat(progress):
        """Pods that the card did not list stop the next drain."""
        if len(left := old & aws.names()) == 2 and not squatters:
            squatters.extend(bare_pod(f"debug-{n}", nodeName=name) for n, name in enumerate(left))
            cluster.run(*squatters)

    def die(reason):
        raise Crash

    job = job_in(aws, on_report=squat, on_hold=die)
    with pytest.raises(Crash):
        job.run(aws.command, "main web surge=1")
    assert ("is a bare pod" in job.holds[0], aws.images()) == (True, ["image-1"] * 2 + ["image-2"] * 2)
    launched = aws.names() - old
    for pod in squatters:
        cluster.admin.send("DELETE", path_of(pod))
    assert job.execute().outcome == "done"
    assert (aws.images(), launched < aws.names(), aws.declared()) == (["image-2"] * 3, True, before)
    assert (max(aws.group.served), aws.lowest, marked(cluster, aws)) == (4, 3, [])


def test_a_cluster_that_cannot_be_read_is_not_taken_for_one_without_these_nodes(aws, job_in, tmp_path):
    aws.stale_group()
    aws.clusters["metal"] = {"provider": "kubeconfig", "kubeconfig": str(tmp_path / "missing.yaml")}
    with pytest.raises(Problem, match="I cannot tell whether the instances of `web` are nodes of `metal`"):
        job_in(aws).preview(aws.command, "main web")
