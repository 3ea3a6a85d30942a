"""Pods that cannot be handed over."""

import time
from datetime import UTC, datetime

import pytest

from bot.kube.moves import MOST_BACKLOG
from bot.model import Control
from bot.sandbox.kube.kubelet import running
from bot.sandbox.kube.manifests import (
    bare_pod,
    batch_job,
    budget,
    daemon_set,
    deployment,
    manifest,
    path_of,
    stateful_set,
    volume,
)
from commands import drain
from tests.kube.site import OLD, ZONE, pool, shares_the_control_plane, stop_on
from tests.localjob import text_of

pytestmark = shares_the_control_plane


def claim(name):
    return [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]


def evicted(proxy):
    return [call.body["metadata"]["name"] for call in proxy.calls if call.path.endswith("/eviction")]


def test_without_a_budget_one_replica_goes_at_a_time(site):
    site.build(stateful_set("db", 3))

    receipt = site.drain()

    assert (receipt.outcome, site.left(), site.witness.lowest) == ("done", [], {"shop/db": 2})
    assert "shop/db  down to 2 of 3: it is a StatefulSet" in text_of(site.last.card)
    assert "shop/db  2 of 3" in text_of(receipt)
    assert site.traces() == OLD


def test_budget_is_used_in_full_and_never_to_the_last_replica(site):
    site.build(
        deployment("web", 5), budget("web", maxUnavailable=2), deployment("lax", 2), budget("lax", minAvailable=0)
    )
    site.cluster.kubelet.startup = 1

    site.drain(job=site.job(handover=False))

    assert (site.left(), site.witness.broken) == ([], [])
    assert site.witness.lowest["shop/web"] in (3, 4) and site.witness.lowest["shop/lax"] == 1
    assert any(sum("web" in pod for pod in report.in_flight) > 1 for report in site.last.reports)
    assert site.witness.highest == {"shop/web": 5, "shop/lax": 2}


def test_nothing_is_evicted_until_every_new_node_has_run_a_pod(site):
    site.build(stateful_set("db", 1))
    site.cluster.kubelet.broken = {"new-2"}
    told = "until `new-2` can show a Ready pod, and my probe does not start: `ImagePullBackOff`"

    receipt = site.drain(job=site.job(on_hold=stop_on(told), stall_seconds=2))

    assert told in site.last.holds[-1]
    assert (receipt.outcome, site.witness.dipped, site.traces()) == ("stopped", {}, [])


def test_resume_does_not_evict_a_second_replica_while_the_first_is_down(site):
    site.build(stateful_set("db", 3), daemon_set("agent"))
    site.cluster.kubelet.broken = {"new-1", "new-2"}
    answers = iter([Control.RUN, Control.STOP])

    site.drain(job=site.job(on_hold=lambda _: next(answers), stall_seconds=1))

    assert len(site.last.holds) == 2
    assert site.witness.lowest == {"shop/db": 2}


def test_quorum_that_is_already_short_loses_no_further_replica(site):
    site.build(stateful_set("db", 3))
    site.cluster.kubelet.report(site.cluster.all("Pod")[1], running(ready=False))

    assert site.drain().outcome == "done"
    assert site.witness.lowest == {"shop/db": 2}
    assert site.left() == []


def test_what_is_lost_for_good_goes_late_and_secondkey_goes_last(site, proxy):
    home = {
        "env": [{"name": "SECONDKEY_DATA", "value": "/data/bot"}],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    site.build(
        *volume("ledger"),
        deployment("a-bot", 1, container=home, volumes=claim("ledger")),
        bare_pod("debug"),
        batch_job("report"),
        deployment("web", 2),
    )

    assert site.drain().outcome == "done"

    order = [name.partition("-")[0] for name in evicted(proxy)]
    assert (order[:2], sorted(order[2:4]), order[4:]) == (["web", "web"], ["debug", "report"], ["a"])
    assert site.witness.highest["shop/a-bot"] == 1


def test_loss_that_the_card_did_not_list_is_not_taken(site):
    site.build(deployment("web", 1))
    job = site.job()
    job.preview(drain.COMMAND, "prod pool=old")
    site.cluster.run(bare_pod("debug", nodeName="old-1"))

    assert job.execute().outcome == "stopped"
    assert "`shop/debug` is a bare pod, which nothing would recreate, and the card did not say so" in job.holds[0]
    site.cluster.settle()  # the old pod of `web` may still be terminating
    assert site.left() == ["debug"]


def test_drain_waits_for_volumes_to_detach(site):
    attachment = manifest(
        "VolumeAttachment", "disk", None, attacher="disk", nodeName="old-1", source={"persistentVolumeName": "data"}
    )
    site.build(*volume("data"), attachment)

    def detach(reason):
        site.cluster.admin.send("DELETE", path_of(attachment))
        return Control.RUN

    assert site.drain(job=site.job(on_hold=detach, stall_seconds=1)).outcome == "done"
    assert "Still attached to the old nodes: `data`" in site.last.holds[0]


def test_pod_held_by_a_finalizer_is_named_and_never_forced(site):
    pod = bare_pod("stuck")
    pod["metadata"]["finalizers"] = ["example.com/backup"]
    site.build(pod)

    site.drain(job=site.job(on_hold=stop_on("finalizer"), stall_seconds=1))

    assert "`shop/stuck` is still terminating. It waits for the finalizer `example.com/backup`" in site.last.holds[-1]
    assert site.left() == ["stuck"]


def test_pods_of_another_controller_go_one_at_a_time(site):
    replica_set = deployment("custom", 2) | {"kind": "ReplicaSet"}
    site.build(replica_set)

    receipt = site.drain()

    assert (receipt.outcome, site.left()) == ("done", [])
    assert "shop/custom  1 of 2" in text_of(receipt)


def test_budget_that_kubernetes_has_frozen_is_a_wait_and_not_a_stall(site):
    site.build(daemon_set("agent"), stateful_set("db", 2), guard := budget("db", maxUnavailable=1))
    frozen = {"disruptedPods": {"db-0": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}, "disruptionsAllowed": 0}
    site.cluster.admin.send("PATCH", path_of(guard) + "/status", {"status": frozen})
    job = site.job(stall_seconds=1)
    job.control = lambda: Control.STOP if job.said and time.monotonic() > deadline else Control.RUN
    deadline = time.monotonic() + 2.5

    site.drain(job=job)

    assert "Kubernetes corrects that within two minutes" in job.said[0]
    assert job.holds == []


def test_stateful_pod_stays_while_kubernetes_is_too_far_behind_to_see_it_go(site):
    names = [f"app-{number}" for number in range(MOST_BACKLOG)]
    guards = [budget(name, maxUnavailable=1) for name in ("db", *names)]
    site.build(daemon_set("agent"), stateful_set("db", 2), *(deployment(name, 1) for name in names), *guards)
    serving = []

    def look_and_stop(reason):
        serving.append(site.witness.ready["shop/db"])
        return Control.STOP

    with site.cluster.controllers_frozen():
        for guard in guards[1:]:
            site.cluster.admin.send("PATCH", path_of(guard) + "/status", {"status": {"currentHealthy": 0}})
        site.drain(job=site.job(on_hold=look_and_stop, stall_seconds=1))

    assert serving == [2]
    site.cluster.settle()
    assert (site.drain().outcome, site.left()) == ("done", [])


def test_budgets_that_come_to_overlap_pause_the_move(site):
    site.build(deployment("web", 2), budget("web", maxUnavailable=1))
    job = site.job()
    job.preview(drain.COMMAND, "prod pool=old")
    site.cluster.run(budget("web", name="another", minAvailable=1))

    job.execute()

    assert "more than one PodDisruptionBudget" in job.holds[0]


def test_nothing_is_evicted_once_its_new_home_has_gone(site):
    site.build(stateful_set("db", 1))
    job = site.job(stall_seconds=1)
    job.preview(drain.COMMAND, "prod pool=old")
    site.cluster.remove_nodes(["new-1", "new-2"])

    job.execute()

    assert "No Ready node would take a replacement for `shop/db-0`" in job.holds[0]
    assert site.left() == ["db-0"]


@pytest.mark.parametrize(
    ("arrived", "told"),
    [({"labels": {ZONE: "b"}}, "volume data is reachable only from"), ({"cpu": "1"}, "no node has enough free cpu")],
)
def test_pod_stays_when_the_nodes_turn_out_to_have_no_place_for_it(site, arrived, told):
    site.build(*volume("data", ZONE, "a"), stateful_set("db", 1, cpu="2", volumes=claim("data")), new=pool("new", 1))
    job = site.job(on_hold=stop_on(told), stall_seconds=1)
    job.preview(drain.COMMAND, "prod pool=old")
    site.cluster.admin.send("PATCH", "/api/v1/nodes/new-1", {"spec": {"unschedulable": True}})
    site.cluster.add_nodes(*pool("other", 1, **arrived))

    with site.cluster.witness() as witness:
        job.execute()

    assert witness.dipped == {}
    assert told in job.holds[-1]


def test_resume_takes_no_second_pod_from_an_operator_that_has_not_replaced_the_first(site):
    owner = {"apiVersion": "example.com/v1", "kind": "Database", "name": "db", "uid": "1", "controller": True}
    members = [bare_pod(f"db-{n}") for n in range(3)]
    for member in members:
        member["metadata"]["ownerReferences"] = [owner]
    site.build(*members)
    answers = iter([Control.RUN, Control.RUN, Control.STOP])

    site.drain(job=site.job(on_hold=lambda _: next(answers), stall_seconds=1))

    assert len(site.left()) == 2
    assert "has created no replacement" in site.last.holds[-1]
