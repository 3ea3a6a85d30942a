import pytest

from bot.kube.api import connect
from bot.kube.fit import future_nodes, nodes_needed
from bot.kube.pacing import Pacing
from bot.kube.preflight import preflight
from bot.kube.selectors import NodeSet
from bot.kube.survey import survey
from bot.model import Problem
from bot.sandbox.kube.manifests import (
    bare_pod,
    batch_job,
    budget,
    daemon_set,
    deployment,
    manifest,
    node,
    path_of,
    shop,
    stateful_set,
    volume,
)
from bot.sandbox.kube.servers import wait_until
from commands import drain
from tests.kube.proxy import refusal
from tests.kube.site import ZONE, pool, shares_the_control_plane
from tests.localjob import text_of

pytestmark = shares_the_control_plane


def rows(card):
    """Each workload's particulars, by the heading that they stand under."""
    return {s.heading: dict(line.removeprefix("shop/").split(None, 1) for line in s.lines) for s in card.sections}


def claim(name):
    return [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]


def apart(app, key):
    term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def test_preview_counts_the_work_and_changes_nothing(site):
    site.build(*shop())
    versions = lambda: [i["metadata"]["resourceVersion"] for i in site.cluster.all("Pod")]  # noqa: E731
    before = versions()

    card = site.preview()

    assert card.facts[:2] == ("2 nodes", "8 pods to move") and card.facts[2].startswith("about ")
    assert card.destructive and not card.blocked and card.locks == ("cluster:prod",)
    assert "Staying with their nodes: 2 DaemonSet pods." in text_of(card)
    assert (versions(), site.cordoned()) == (before, [])


def test_budgets_that_can_never_allow_the_move_block_approval(site):
    everything = manifest("PodDisruptionBudget", "all", "twice", selector={}, maxUnavailable=1)
    nothing = manifest("PodDisruptionBudget", "none", maxUnavailable=0)
    site.build(
        *(stateful_set("db", 3), budget("db", minAvailable="90%")),
        *(deployment("greedy", 2), budget("greedy", minAvailable=3)),
        *(bare_pod("bare"), budget("bare", maxUnavailable=1)),
        *(deployment("web", 2, "twice"), budget("web", "twice", maxUnavailable=1)),
        *(deployment("fine", 1), nothing),
    )
    site.cluster.run(everything)

    card = site.preview()

    assert rows(card)["Budgets overlap on 1 workload"] == {"twice/web": "all, web-pdb"}
    assert rows(card)["A budget will never let 3 workloads move"] == {
        "bare": "budget bare-pdb cannot count these pods; give it a whole number as minAvailable",
        "db": "budget db-pdb wants 3 of 3, and it is a StatefulSet",
        "greedy": "budget greedy-pdb wants 3 of 2",
    }
    assert "Nothing was changed" in card.blocked and "shop/fine" not in text_of(card)


def test_pods_that_no_remaining_node_would_take_block_approval(site):
    in_old = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "pool", "operator": "NotIn", "values": ["new"]}]}]}
    local = volume("scratch", "kubernetes.io/hostname", "old-1")
    local[0]["spec"] |= {"csi": None, "local": {"path": "/mnt/disk"}}
    tolerant = {"tolerations": [{"key": "gpu", "operator": "Exists"}]}
    port = {"ports": [{"containerPort": 80, "hostPort": 80}]}
    site.build(
        deployment("pinned", 1, nodeSelector={"pool": "old"}),
        deployment("affine", 1, affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": in_old}}),
        deployment("named", 1, nodeName="old-1"),
        deployment("plain", 1),
        *(*volume("zonal", ZONE, "a"), stateful_set("zonal", 1, volumes=claim("zonal"))),
        *(*local, stateful_set("local", 1, volumes=claim("scratch"))),
        deployment("big", 1, cpu="3", **tolerant),
        deployment("edge", 2, container=port, **tolerant),
        deployment("loner", 2, affinity=apart("loner", "kubernetes.io/hostname"), **tolerant),
        deployment("fits", 2, **tolerant),
        new=pool("new", 1, {ZONE: "b"}, cpu="2", taints=[{"key": "gpu", "effect": "NoSchedule"}]),
    )

    card = site.preview()

    assert rows(card)["6 workloads can run on no remaining node"] == {
        "affine": "it is pinned to pool!=new",
        "local": "volume scratch is on the disk of old-1",
        "named": "its template sets nodeName old-1",
        "pinned": "it is pinned to pool=old",
        "plain": "it does not tolerate gpu",
        "zonal": f"volume zonal is reachable only from {ZONE}=a",
    }
    assert rows(card)["3 workloads would not fit"] == {
        "big": "no node has enough free cpu",
        "edge": "host port 80 is taken",
        "loner": "its anti-affinity rules out every remaining node",
    }
    assert card.blocked


def test_losses_are_listed_worst_first_and_can_be_approved(site):
    logs = {"volumeMounts": [{"name": "logs", "mountPath": "/logs"}]}
    site.build(
        bare_pod("debug", nodeName="old-1"),
        batch_job("report-29384756", nodeSelector={"kubernetes.io/os": "linux"}),
        deployment("cache", 2, volumes=[{"name": "tmp", "emptyDir": {}}]),
        deployment("logger", 1, volumes=[{"name": "logs", "hostPath": {"path": "/var/log"}}], container=logs),
        deployment("trainer", 1, annotations={"karpenter.sh/do-not-disrupt": "true"}),
        *(deployment("frozen", 2), budget("frozen", maxUnavailable=0)),
        stateful_set("queue", 1),
        stateful_set("db", 2),
    )

    card = site.preview()

    assert [(heading, *found) for heading, found in rows(card).items()] == [
        ("1 workload will be down during its restart", "queue"),
        ("1 bare pod will be gone for good", "debug"),
        ("1 Job will be cut short", "report"),
        ("1 workload will lose scratch data", "cache"),
        ("1 workload will leave data behind", "logger"),
        ("1 workload asked not to be evicted", "trainer"),
        ("1 workload will run short for a while", "db"),
        ("1 workload will move despite a budget that allows no disruption", "frozen"),
    ]
    assert not card.blocked


def test_card_says_why_a_deployment_cannot_be_handed_over(site):
    opted_out = deployment("opted-out", 1)
    opted_out["metadata"]["annotations"] = {"secondkey/handover": "false"}
    site.build(
        deployment("recreate", 1, spec={"strategy": {"type": "Recreate"}}),
        deployment("no-surge", 1, spec={"strategy": {"rollingUpdate": {"maxSurge": 0}}}),
        *(*volume("data"), deployment("disk", 1, volumes=claim("data"))),
        *(deployment("canary", 1), deployment("fenced", 1), opted_out),
        *(deployment("web", 1, "careful"), deployment("web", 1, "tight")),
        deployment("zoned", 1, affinity=apart("zoned", ZONE)),
    )
    site.cluster.patch(
        manifest("Namespace", "careful", None), {"metadata": {"labels": {"secondkey/handover": "false"}}}
    )
    labels = lambda app: site.cluster.all("Pod", f"app={app}")[0]["metadata"]["labels"]  # noqa: E731
    site.cluster.create(
        manifest("Service", "canary", selector=labels("canary"), ports=[{"port": 80}]),
        manifest("NetworkPolicy", "fence", podSelector={"matchLabels": labels("fenced")}),
        manifest("ResourceQuota", "cpu", "tight", hard={"requests.cpu": "150m"}),
    )
    wait_until(lambda: site.cluster.all("ResourceQuota")[0]["status"].get("used"), "the quota to be counted")

    assert rows(site.preview())["9 workloads will be down during their restart"] == {
        "careful/web": "handover is off for its namespace",
        "canary": "Service canary selects on pod-template-hash",
        "disk": "volume data attaches to one node at a time",
        "fenced": "NetworkPolicy fence selects on pod-template-hash",
        "no-surge": "its maxSurge is 0",
        "opted-out": "handover is off for it",
        "recreate": "its strategy is Recreate",
        "zoned": "its anti-affinity leaves no place for a second copy",
        "tight/web": "quota cpu has no room for a second copy",
    }


def test_control_plane_node_is_never_called_safe_to_terminate(site):
    etcd = bare_pod("etcd-old-1", "kube-system", nodeName="old-1", annotations={"kubernetes.io/config.mirror": "x"})
    site.build(etcd)

    receipt = site.drain("old-1")

    for text in text_of(site.last.card), text_of(receipt):
        assert "old-1  kube-system/etcd-old-1" in text and "remove its etcd member" in text
    assert "can be restarted or terminated" not in receipt.text
    assert "can be restarted or terminated" in site.drain("old-2").text
    assert site.left() == ["etcd-old-1"]


@pytest.mark.parametrize("env", [[], [{"name": "SECONDKEY_DATA", "value": "/data/tmp/bot"}]])
def test_secondkey_refuses_to_move_itself_away_from_its_data(site, env):
    mounts = [{"name": "data", "mountPath": "/data"}, {"name": "tmp", "mountPath": "/data/tmp"}]
    bot = deployment(
        "bot",
        1,
        labels={"app.kubernetes.io/name": "secondkey"},
        container={"env": env, "volumeMounts": mounts},
        volumes=[*claim("data"), {"name": "tmp", "emptyDir": {}}],
    )
    site.build(*volume("data"), bot)

    assert "secondkey would lose its own data" in site.preview().blocked


def test_keys_outlast_new_pod_names_and_passing_jobs_but_not_a_new_loss(site):
    site.build(stateful_set("db", 1), deployment("web", 2), report := batch_job("report"), new=[])
    site.cluster.add_nodes(*pool("new"))
    job = site.job()
    card = job.preview(drain.COMMAND, "prod pool=old")

    site.cluster.kubelet.end(site.cluster.all("Pod", "app=web")[0])
    site.cluster.settle()
    assert site.preview().digest == card.digest

    site.cluster.admin.send("DELETE", path_of(report), {"propagationPolicy": "Background"})
    wait_until(lambda: not site.cluster.all("Pod", "app=report"), "the Job to go")
    assert drain.COMMAND.still_current(job.request, card, job)

    site.cluster.run(batch_job("backup", nodeName="old-1"))
    assert drain.COMMAND.still_current(job.request, card, job)

    site.cluster.run(bare_pod("debug", nodeName="old-1"))
    assert not drain.COMMAND.still_current(job.request, card, job)
    assert site.preview().digest != card.digest


def test_pool_that_does_not_exist_yet_is_sized_beside_its_daemon_sets(site):
    site.build(
        daemon_set("agent", cpu="500m"),
        deployment("web", 6, cpu="1"),
        deployment("pinned", 1, cpu="1m", nodeSelector={"pool": "old"}),
        old=pool("old", 3, cpu="3"),
        new=[],
    )
    job, old, changes = site.job(), NodeSet.parse("pool=old"), {"labels": {"pool": "next"}}
    with connect(job.config, "prod") as api:
        seen = survey(api)

        def headings(count):
            future = future_nodes(seen, seen.nodes, count, **changes)
            found = preflight(api, seen, old, Pacing(job.config.clusters["prod"]), future)
            return [section.heading for section in found.sections]

        assert nodes_needed(seen, old, seen.nodes, **changes) == 3
        assert headings(3) == ["1 workload can run on no remaining node"]
        assert headings(2) == ["1 workload can run on no remaining node", "1 workload would not fit"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("old-1,odl-2", "has no node called `odl-2`. Did you mean `old-2`?"),
        ("pool=odl", "No node of cluster `prod` matches `pool=odl`. Its nodes have `pool=new` and `pool=old`."),
    ],
)
def test_mistyped_nodes_are_never_taken_for_empty_ones(site, text, message):
    site.build()

    with pytest.raises(Problem) as raised:
        site.preview(text)

    assert message in raised.value.text


def test_cordoned_and_empty_nodes_leave_nothing_to_do(site):
    site.build()
    site.cluster.patch(node("old-1"), {"spec": {"unschedulable": True}})

    assert site.preview("old-1").nothing_to_do
    assert not site.preview("old-2").nothing_to_do


def test_refused_listing_is_an_error_and_not_an_empty_cluster(site, proxy):
    site.build(deployment("web", 1))
    proxy.intercept = lambda call: call.path.startswith("/api/v1/pods") and refusal(403, "pods is forbidden")

    with pytest.raises(Problem, match=r"pods is forbidden.*config/rbac\.yaml"):
        site.preview()


def test_role_that_may_not_evict_blocks_approval(site, proxy):
    site.build()
    proxy.intercept = lambda call: "eviction" in str(call.body) and (201, {"status": {"allowed": False}})

    assert "my role may not evict pods" in site.preview().blocked


def test_unreadable_kubeconfig_is_explained_without_quoting_it(site):
    site.kubeconfig = site.directory / "broken.yaml"
    site.kubeconfig.write_text("users: [{token: CANARY")

    with pytest.raises(Problem, match=r"I cannot use .*broken\.yaml") as raised:
        site.preview()

    assert "CANARY" not in raised.value.text


@pytest.mark.parametrize(
    "method, path",
    [
        ("GET", "/api/v1/secrets"),
        ("DELETE", "/api/v1/namespaces/shop/pods/web"),
        ("POST", "/api/v1/namespaces/shop/pods"),
        ("PATCH", "/apis/apps/v1/namespaces/shop/deployments/web"),
        ("DELETE", "/api/v1/nodes/old-1"),
    ],
)
def test_shipped_role_allows_no_more_than_a_move_needs(site, method, path):
    with connect(site.job().config, "prod") as api, pytest.raises(Problem, match="does not allow this"):
        api.send(method, path)
