"""Buttons, crashes and an API server that misbehaves."""

import random
import sys
from base64 import b64encode
from contextlib import suppress

import pytest

from bot.kube import marks
from bot.kube.api import connect
from bot.kube.selectors import NodeSet
from bot.kube.waiting import Halted, wait_for_nodes
from bot.model import Control, Problem
from bot.sandbox.kube.manifests import budget, deployment, node
from bot.sandbox.kube.servers import wait_until, write_kubeconfig
from commands import drain, uncordon
from tests.kube.proxy import refusal
from tests.kube.site import OLD, once, pool, shares_the_control_plane, stop_on
from tests.localjob import Crash, text_of

pytestmark = shares_the_control_plane


def in_mid_handover(site, action):
    def act():
        wait_until(site.released, "a handover")
        action()

    return once(lambda progress: progress.in_flight, act)


def crash():
    raise Crash


def test_stop_leaves_no_mark_and_spares_a_cordon_that_was_already_there(site):
    site.build(deployment("web", 4))
    site.cluster.patch(node("old-2"), {"spec": {"unschedulable": True}})
    site.cluster.kubelet.startup = 60
    before = site.left()
    job = site.job(on_report=in_mid_handover(site, lambda: setattr(job, "pressed", Control.STOP)))

    receipt = site.drain(job=job)

    site.cluster.settle()
    assert (receipt.outcome, site.traces(), site.cordoned(), site.left()) == ("stopped", [], ["old-2"], before)
    assert all(pod["metadata"]["ownerReferences"] for pod in site.cluster.all("Pod"))
    assert site.witness.dipped == {}
    assert "Uncordoned `old-1`." in receipt.text


@pytest.mark.parametrize("own", ["Prune=false", "ServerSideApply=true"])
def test_pod_that_is_given_back_has_its_own_argo_options_again(site, own):
    site.build(deployment("web", 1, annotations={(key := "argocd.argoproj.io/sync-options"): own}))
    site.cluster.kubelet.startup = 60
    during = []

    def stop():
        during.extend(site.released()[0]["metadata"]["annotations"][key].split(","))
        job.pressed = Control.STOP

    site.drain(job=(job := site.job(on_report=in_mid_handover(site, stop))))

    assert set(during) == {own, "Prune=false"}
    assert [pod["metadata"]["annotations"] for pod in site.cluster.pods_on(OLD)] == [{key: own}]


def test_pause_leaves_no_pod_without_an_owner_and_resume_finishes(site):
    site.build(deployment("web", 3))
    site.cluster.kubelet.startup = 60

    def resume(reason):
        assert (site.released(), site.cordoned()) == ([], OLD)
        site.cluster.kubelet.startup = 0.1
        site.cluster.settle()
        return Control.RUN

    job = site.job(in_mid_handover(site, lambda: setattr(job, "pressed", Control.PAUSE)), resume)

    assert site.drain(job=job).outcome == "done"
    assert (len(job.holds), site.left(), site.witness.dipped) == (1, [], {})


@pytest.mark.parametrize("pressed, outcome", [(Control.RUN, "done"), (Control.STOP, "stopped")])
def test_job_that_died_in_mid_handover_finishes_or_undoes_it(site, pressed, outcome):
    site.build(deployment("web", 3))
    site.cluster.kubelet.startup = 1
    job = site.job(on_report=in_mid_handover(site, crash))
    with site.cluster.witness() as witness:
        with pytest.raises(Crash):
            job.run(drain.COMMAND, "prod pool=old")
        assert len(site.released()) == 1
        job.pressed, site.cluster.kubelet.startup = pressed, 0.1
        receipt = job.execute()

    site.cluster.settle()
    assert (receipt.outcome, witness.dipped) == (outcome, {})
    assert site.traces() == (OLD if outcome == "done" else [])
    assert outcome == "stopped" or "moved 3 pods" in receipt.text


def test_a_budget_that_always_refuses_is_named_and_nothing_is_deleted(site, proxy):
    site.build(deployment("api", 1), budget("api", minAvailable=1))
    before = site.left()
    no = refusal(429, "Cannot evict pod as it would violate the pod's disruption budget.", "DisruptionBudget")
    proxy.intercept = lambda call: call.path.endswith("/eviction") and no

    receipt = site.drain(job=site.job(on_hold=stop_on("api-pdb"), stall_seconds=6))

    job = site.last
    assert "shop/api  api-pdb" in text_of(job.card)
    for told in job.said[-1], job.holds[-1]:
        assert f"`shop/{before[0]}` cannot be evicted: budget `api-pdb`" in told
    assert "Still cordoned: `old-1` and `old-2`" in job.holds[0]
    assert receipt.outcome == "stopped"
    assert not [call for call in proxy.calls if call.method == "DELETE"]
    site.cluster.settle()
    assert site.witness.dipped == {}


def test_throttling_is_not_blamed_on_a_budget(site, proxy):
    site.build(deployment("api", 1), budget("api", minAvailable=1))
    proxy.intercept = lambda call: call.path.endswith("/eviction") and refusal(429, "Too many requests")

    site.drain(job=site.job(on_hold=stop_on("Too many requests"), stall_seconds=3))

    assert "Too many requests" in site.last.holds[-1] and "api-pdb" not in site.last.holds[-1]


def expire_first_token_once_a_pod_has_moved(site, proxy, successor):
    issued = site.directory / "issued"
    issued.write_text("first")
    reply = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential"}
    script = f"import json; print(json.dumps({reply} | {{'status': {{'token': open({str(issued)!r}).read()}}}}))"
    proxy.sign_in({"exec": {"apiVersion": reply["apiVersion"], "command": sys.executable, "args": ["-c", script]}})

    def expire():
        issued.write_text(successor)
        proxy.intercept = lambda call: call.token != "second" and refusal(401, "Unauthorized")
        proxy.cut_watches()

    return issued, once(lambda progress: progress.done, expire)


def test_an_expired_token_is_replaced(site, proxy):
    site.build(deployment("web", 4))
    _, expire = expire_first_token_once_a_pod_has_moved(site, proxy, "second")

    receipt = site.drain(job=site.job(on_report=expire))

    assert (receipt.outcome, site.last.holds, site.left(), site.witness.dipped) == ("done", [], [], {})
    assert {call.token for call in proxy.calls if call.path.endswith("/eviction")} == {"first", "second"}


def test_without_a_new_token_it_pauses_and_never_reads_401_as_empty(site, proxy):
    site.build(deployment("web", 4))
    issued, expire = expire_first_token_once_a_pod_has_moved(site, proxy, "first")

    def renew(reason):
        if "rejects my credentials" in reason:
            assert site.left()
            issued.write_text("second")
        return Control.RUN

    receipt = site.drain(job=site.job(expire, renew, stall_seconds=3))

    assert issued.read_text() == "second"
    assert (receipt.outcome, site.left(), site.witness.dipped) == ("done", [], {})


def test_brief_outage_of_the_api_server_is_ridden_out(site, proxy):
    site.build(deployment("web", 3))
    failures = iter([refusal(503, "etcd is away")] * 6)

    def outage():
        proxy.intercept = lambda call: next(failures, None)
        proxy.cut_watches()

    receipt = site.drain(job=site.job(on_report=once(lambda progress: progress.done, outage)))

    assert (receipt.outcome, site.last.holds, site.left(), site.witness.dipped) == ("done", [], [], {})
    assert next(failures, None) is None


def test_stop_that_cannot_tidy_up_says_so_and_its_offer_does(site, proxy):
    site.build(deployment("web", 2))
    site.cluster.kubelet.startup = 60

    def lock_out_and_stop():
        proxy.intercept = lambda call: refusal(403, "access withdrawn")
        job.pressed = Control.STOP

    job = site.job(on_report=in_mid_handover(site, lock_out_and_stop))
    receipt = site.drain(job=job)
    assert receipt.outcome == "failed" and "could not tidy up" in receipt.text

    proxy.intercept = lambda call: None
    site.job().run(uncordon.COMMAND, receipt.offers[0].text)
    assert site.traces() == site.cordoned() == []


def test_uncordon_offer_reopens_only_what_secondkey_cordoned(site):
    site.build()
    site.cluster.patch(node("old-2"), {"spec": {"unschedulable": True}})
    [offer] = site.drain('"pool in (old, older)"').offers
    job = site.job()

    receipt = job.run(uncordon.COMMAND, offer.text)

    assert not job.card.destructive and "Someone else cordoned `old-2`" in text_of(job.card)
    assert (receipt.text, site.cordoned(), site.traces()) == ("Uncordoned `old-1`.", ["old-2"], [])
    assert site.job().preview(uncordon.COMMAND, offer.text).nothing_to_do


def test_shield_comes_off_only_where_secondkey_put_it(site):
    site.build()
    theirs = {"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true"}
    site.cluster.patch(node("new-2"), {"metadata": {"annotations": theirs}})
    job = site.job()
    with connect(job.config, "prod") as api:
        marks.shield(api, job, NodeSet.parse("pool=new"))
        assert site.traces() == ["new-1", "new-2"]
        marks.undo(api, site.job())  # as after a job that could not tidy up

    assert site.traces() == ["new-2"]


def test_nodes_that_joined_but_are_not_ready_do_not_count(site):
    site.build(new=pool("new", ready=False))
    site.cluster.set_ready("new-1", True)
    job = site.job()

    with connect(job.config, "prod") as api, pytest.raises(Halted):
        wait_for_nodes(api, job, NodeSet.parse("pool=new"), 2, seconds=0.2)

    assert "Only 1 of 2 nodes in `pool=new` can take pods, and 2 joined" in job.holds[0]


def test_credential_plugin_that_fails_is_not_taken_for_a_missing_role(site):
    failing = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": ["-c", "exit(1)"]}
    server = {
        "server": site.cluster.url,
        "certificate-authority-data": b64encode(site.cluster.ca_pem.encode()).decode(),
    }
    site.kubeconfig = write_kubeconfig(site.directory / "expired.yaml", server, {"exec": failing})

    with pytest.raises(Problem, match="rejects my credentials"):
        site.preview()


def test_no_replica_is_lost_however_often_it_is_paused_or_killed(site):
    site.build(*(deployment(f"web-{n}", 8) for n in range(3)), budget("web-0", minAvailable="100%"))
    draw = random.Random(7)
    site.cluster.kubelet.startup = lambda: draw.uniform(0.02, 0.3)
    mishaps = iter(draw.choices(["pause", "pause", "crash", "", "", ""], k=60))

    def interfere(progress):
        mishap = next(mishaps, "")
        job.pressed = Control.PAUSE if mishap == "pause" else job.pressed
        if mishap == "crash":
            raise Crash

    job, receipt = site.job(interfere, lambda reason: Control.RUN), None
    job.preview(drain.COMMAND, "prod pool=old")
    with site.cluster.witness() as witness:
        while receipt is None:
            with suppress(Crash):
                receipt = job.execute()

    assert (receipt.outcome, site.left(), site.traces(), witness.dipped) == ("done", [], OLD, {})
    assert {reason.partition("\n")[0] for reason in job.holds} == {"Paused on request."}
