import time

from bot.kube.api import ApiError
from bot.model import Control
from bot.sandbox.kube.kubelet import running
from bot.sandbox.kube.manifests import budget, deployment, manifest, path_of, shop
from bot.sandbox.kube.servers import wait_until
from commands import drain
from tests.kube.proxy import refusal
from tests.kube.site import OLD, once, pool, shares_the_control_plane, stop_on
from tests.localjob import text_of

pytestmark = shares_the_control_plane
ALL_AT_ONCE = {"strategy": {"rollingUpdate": {"maxSurge": "100%"}}}


def in_flight(progress):
    return progress.in_flight


def forbid(operation, namespace):
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": ["pods"]}
    terms = {
        "matchConstraints": {"resourceRules": [rule]},
        "validations": [{"expression": f"request.namespace != '{namespace}'"}],
    }
    yield manifest("ValidatingAdmissionPolicy", namespace, None, **terms)
    yield manifest(
        "ValidatingAdmissionPolicyBinding", namespace, None, policyName=namespace, validationActions=["Deny"]
    )


def test_drain_empties_the_nodes_and_no_deployment_loses_a_replica(site):
    site.build(*shop())
    generations = [item["metadata"]["generation"] for item in site.cluster.all("Deployment")]

    receipt = site.drain()

    assert receipt.outcome == "done"
    assert (site.left(), site.cordoned(), site.released()) == ([], OLD, [])
    assert site.witness.lowest == {"shop/web": 4, "shop/api": 3, "shop/checkout": 1}
    assert site.witness.highest == {"shop/web": 5, "shop/api": 4, "shop/checkout": 2}
    assert len(site.cluster.pods_on(OLD, daemons=True)) == 2
    assert [item["metadata"]["generation"] for item in site.cluster.all("Deployment")] == generations
    assert "moved 8 pods" in receipt.text
    assert receipt.sections[0].lines == ("shop/api       3 of 3", "shop/checkout  1 of 1", "shop/web       4 of 4")


def test_all_nodes_are_cordoned_first_and_pods_go_only_by_eviction_of_their_uid(site, proxy):
    site.build(deployment("web", 2))
    uids = {pod["metadata"]["uid"] for pod in site.cluster.pods_on(OLD)}

    site.drain()

    changes = [call for call in proxy.calls if call.method != "GET" and "review" not in call.path]
    changes = [call for call in changes if "dryRun" not in call.path]
    assert sorted(call.path for call in changes[:2]) == [f"/api/v1/nodes/{name}" for name in OLD]
    evictions = [call.body for call in changes if call.path.endswith("/eviction")]
    assert {eviction["deleteOptions"]["preconditions"]["uid"] for eviction in evictions} == uids
    assert "DELETE" not in {call.method for call in changes}


def test_pace_caps_the_pods_in_flight_across_workloads(site):
    site.build(deployment("a", 2, spec=ALL_AT_ONCE), deployment("b", 2, spec=ALL_AT_ONCE))
    most = []

    site.drain("pool=old pace=1", site.job(on_report=lambda _: most.append(len(site.released()))))

    assert max(most) == 1
    assert site.witness.highest == {"shop/a": 3, "shop/b": 3}


def test_old_pod_stays_for_min_ready_seconds_and_settle(site):
    site.build(deployment("web", 1, spec={"minReadySeconds": 1}))
    started = time.monotonic()

    site.drain("pool=old settle=1.5s")

    assert time.monotonic() - started > 2.5 + site.cluster.kubelet.startup + site.cluster.kubelet.termination


def test_replacement_that_cannot_start_undoes_the_handover_and_pauses(site):
    site.build(deployment("web", 2))
    before = site.left()
    site.cluster.kubelet.broken = {"new-1", "new-2"}

    def repair(reason):
        assert site.released() == []
        if "cannot start" in reason:
            site.cluster.settle()
            assert site.left() == before
            site.cluster.kubelet.broken = set()
        return Control.RUN

    receipt = site.drain(job=site.job(on_hold=repair, stall_seconds=2.5))

    [reason] = [reason for reason in site.last.holds if "cannot start" in reason]
    assert "cannot start on `new-" in reason and "`ImagePullBackOff`" in reason and "kubectl events" in reason
    assert "Still cordoned: `old-1` and `old-2`" in reason
    assert (receipt.outcome, site.left(), site.witness.dipped) == ("done", [], {})


def test_stall_quotes_the_scheduler(site):
    site.build(deployment("web", 1))
    job = site.job(on_hold=stop_on("finds no node"), stall_seconds=1.5)
    job.preview(drain.COMMAND, "prod pool=old")
    site.cluster.remove_nodes(["new-1", "new-2"])

    job.execute()

    assert "finds no node: `0/2 nodes are available: 2 node(s) were unschedulable." in job.holds[-1]


def test_rollout_in_mid_move_ends_with_only_the_new_revision(site):
    web = deployment("web", 4, spec={"strategy": {"rollingUpdate": {"maxUnavailable": 0}}, "revisionHistoryLimit": 0})
    site.build(web)
    change = {"spec": {"template": {"metadata": {"labels": {"revision": "2"}}}}}

    receipt = site.drain(job=site.job(on_report=once(in_flight, lambda: site.cluster.patch(web, change))))

    site.cluster.settle()
    assert (receipt.outcome, site.left(), site.witness.dipped) == ("done", [], {})
    assert len(site.cluster.all("Pod", "revision=2")) == len(site.cluster.all("Pod")) == 4


def test_deployment_deleted_in_mid_move_leaves_no_orphan(site):
    site.build(web := deployment("web", 2))
    site.cluster.kubelet.startup = 60

    def delete():
        wait_until(site.released, "a handover")
        site.cluster.admin.send("DELETE", path_of(web))

    assert site.drain(job=site.job(on_report=once(in_flight, delete))).outcome == "done"
    assert site.left() == site.released() == []


def test_pruned_pod_is_reported_and_the_move_goes_on(site):
    site.build(deployment("web", 3))
    site.cluster.kubelet.startup = 60

    def prune():
        wait_until(lambda: site.released() and site.cluster.pods_on(["new-1", "new-2"]), "a handover")
        site.cluster.kubelet.end(site.released()[0])

    def say(text):
        job.said.append(text)
        site.cluster.kubelet.startup = 0.1
        site.cluster.kubelet.report(site.cluster.pods_on(["new-1", "new-2"])[0], running(ready=True))

    job = site.job(on_report=once(in_flight, prune))
    job.say = say

    receipt = site.drain(job=job)

    assert (receipt.outcome, site.left(), site.witness.lowest) == ("done", [], {"shop/web": 2})
    assert "Something else deleted a pod of `shop/web`" in job.said[0]
    assert "shop/web  2 of 3" in text_of(receipt)


def test_patch_denied_in_mid_move_never_turns_into_an_eviction(site, proxy):
    site.build(deployment("web", 2))
    before = site.left()
    proxy.intercept = lambda call: (
        call.method == "PATCH"
        and "/pods/" in call.path
        and "dryRun" not in call.path
        and refusal(403, "policy says no")
    )

    assert site.drain().outcome == "stopped"
    assert "I may not relabel" in site.last.holds[0] and "policy says no" in site.last.holds[0]
    assert site.left() == before


def test_policy_against_relabelling_is_found_beforehand_and_the_pods_are_evicted(site):
    site.build(deployment("web", 2, "locked"), *forbid("UPDATE", "locked"))
    wait_until(lambda: "down to 1 of 2: I may not relabel its pods" in text_of(site.preview()), "the policy to hold")

    assert site.drain().outcome == "done"
    assert site.witness.lowest == {"locked/web": 1}


def test_node_that_joins_the_old_pool_in_mid_move_is_emptied_too(site):
    site.build(deployment("web", 4))
    late = pool("old", 3)[2]

    site.drain(job=site.job(on_report=once(in_flight, lambda: site.cluster.create(late))))

    assert site.cordoned() == [*OLD, "old-3"]
    assert (site.cluster.pods_on(["old-3"]), site.witness.dipped) == ([], {})


def test_pod_that_keeps_landing_on_cordoned_nodes_ends_in_a_pause(site):
    old = {"weight": 100, "preference": {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["old"]}]}}
    affinity = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [old]}}
    site.build(deployment("clingy", 1, tolerations=[{"operator": "Exists"}], affinity=affinity))

    site.drain()

    assert "tolerates a cordon" in text_of(site.last.card)
    assert "keep landing on the old nodes" in site.last.holds[0]
    assert site.witness.dipped == {}


def test_replica_that_was_failing_beforehand_does_not_block_the_rest(site):
    site.build(deployment("web", 3), budget("web", minAvailable=1))
    site.cluster.kubelet.report(site.cluster.all("Pod")[0], running(ready=False))

    receipt = site.drain()

    assert "only 2 of 3 Ready" in text_of(site.last.card)
    assert (receipt.outcome, site.left(), site.witness.lowest) == ("done", [], {"shop/web": 2})


def test_quota_with_room_for_one_more_pod_slows_the_handover_and_loses_nothing(site):
    site.build(deployment("web", 2, "tight", spec=ALL_AT_ONCE))
    site.cluster.create(manifest("ResourceQuota", "pods", "tight", hard={"pods": "3"}))
    wait_until(lambda: site.cluster.all("ResourceQuota")[0]["status"].get("used"), "the quota to be counted")

    assert site.drain().outcome == "done"
    assert (site.left(), site.witness.dipped, site.witness.highest) == ([], {}, {"tight/web": 3})


def test_nothing_is_released_while_the_replica_set_has_a_pod_to_delete(site):
    site.build(web := deployment("web", 3, "stuck"), *forbid("DELETE", "stuck"))
    pod = path_of(site.cluster.all("Pod")[0], "Pod")

    def deletion_is_refused():
        try:
            site.cluster.admin.send("DELETE", pod, dryRun="All")
        except ApiError:
            return True
        return False

    wait_until(deletion_is_refused, "the policy to hold")
    site.cluster.patch(web, {"spec": {"replicas": 2}})

    site.drain(job=site.job(stall_seconds=1))

    assert "`stuck/web` is in the middle of a rollout or a scale-down" in site.last.holds[0]
    assert not any(map(in_flight, site.last.reports))


def test_autoscaler_that_adds_replicas_in_mid_move_is_no_lost_replica(site):
    site.build(web := deployment("web", 2))
    site.cluster.kubelet.startup = 0.5
    scale_up = once(in_flight, lambda: site.cluster.patch(web, {"spec": {"replicas": 6}}))

    receipt = site.drain(job=site.job(on_report=scale_up))

    assert (receipt.outcome, site.left()) == ("done", [])
    assert "no workload lost a replica" in text_of(receipt)
