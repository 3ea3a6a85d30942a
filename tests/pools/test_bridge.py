"""The bridge off its straight path, with real Terraform and the real Google provider."""

import json

import pytest

from bot.model import Control
from bot.sandbox.kube.manifests import deployment
from commands.plan import COMMAND as PLAN
from commands.rotate_pool import COMMAND as ROTATE
from tests.localjob import Crash, text_of
from tests.pools.clouds import SHOP
from tests.pools.hooks import crash, once, press
from tests.pools.projects import pool

pytestmark = pytest.mark.xdist_group("pools")


def test_after_a_failed_apply_the_pods_stay_on_the_bridge_and_a_new_plan_resumes(gke, project):
    gke.with_shop()
    project.commit(pool(nodes=2, name='name = "Not-A-Valid-Name"'))
    with gke.cluster.witness() as witness:
        failed = project.keep(project.job().run(PLAN, "data"))
        assert (failed.outcome, list(gke.pools)) == ("failed", ["workers-bridge"])
        assert "Pods that are on `workers-bridge` stay there" in failed.text
        assert (len(gke.pods("workers-bridge")), gke.leftovers()) == (SHOP, [])

        project.commit(pool(nodes=2, name='name_prefix = "workers-"'))
        job = project.job(on_report=once("Moving pods", crash, done=2))
        assert "An earlier apply left `workers-bridge` standing" in text_of(job.preview(PLAN, "data"))
        with pytest.raises(Crash):
            job.execute()
        assert project.keep(job.execute()).outcome == "done"
    [made_up] = gke.pools
    assert (len(gke.pods(made_up)), witness.dipped, gke.leftovers()) == (SHOP, {}, [])
    assert project.memo["bridges"] == "{}"


def test_a_stale_plan_that_is_then_withdrawn_brings_the_pods_back(gke, project):
    gke.with_shop()
    project.commit(pool(nodes=4))

    def someone_else_applies():
        project.state.write_text(json.dumps(json.loads(project.state.read_text()) | {"serial": 9}))

    with gke.cluster.witness() as witness:
        stale = project.keep(project.job(on_report=once("Moving pods", someone_else_applies)).run(PLAN, "data"))
        assert (stale.outcome, list(gke.pools)) == ("failed", ["workers", "workers-bridge"])
        assert "stale" in text_of(stale) and "Nothing was changed" not in stale.text

        project.commit(pool())
        job = project.job()
        card = job.preview(PLAN, "data")
        assert "No changes" in card.facts and card.destructive and not card.nothing_to_do
        assert job.execute().outcome == "done"
    assert (list(gke.pools), len(gke.pods("workers")), witness.dipped) == (["workers"], SHOP, {})


def test_a_worker_that_dies_in_the_apply_leaves_the_pods_on_the_bridge_for_the_next_plan(gke, project):
    gke.with_shop()
    project.commit(pool(nodes=4, name='name = "next"', more="lifecycle { create_before_destroy = true }"))
    job = project.job()
    remember = job.remember
    # The apply ends, as one that outlives its worker does, but nobody is left to note it.
    job.remember = lambda key, value: crash() if key == "apply.receipt" else remember(key, value)
    with gke.cluster.witness() as witness:
        with pytest.raises(Crash):
            job.run(PLAN, "data")
        job.remember = remember
        assert project.keep(job.execute()).outcome == "interrupted"
        assert len(gke.pods("workers-bridge")) == SHOP
        assert project.job().run(PLAN, "data").outcome == "done"
    assert (list(gke.pools), len(gke.pods("next")), witness.dipped, gke.leftovers()) == (["next"], SHOP, {}, [])


def test_roll_back_before_the_apply_takes_the_bridge_down(gke, project):
    gke.with_shop()
    project.commit(pool(nodes=4))
    before = project.state.read_text()
    with gke.cluster.witness() as witness:
        receipt = press(project.job(), Control.ROLL_BACK, "Checking that").run(PLAN, "data")
    assert (receipt.outcome, project.state.read_text()) == ("rolled_back", before)
    assert (list(gke.pools), len(gke.pods("workers")), witness.dipped, gke.leftovers()) == (["workers"], SHOP, {}, [])


def test_nothing_is_applied_if_someone_is_deleting_the_bridge(gke, project):
    gke.add_pool("workers")
    gke.cluster.run(deployment("web", 1))
    project.commit(pool(nodes=4))

    def delete_the_bridge():
        gke.fleet.seconds = 3600  # its pods are Ready all the while
        gke.sdk.delete_node_pool(name=f"{gke.path}/nodePools/workers-bridge")

    hooks = [once("Checking that", delete_the_bridge), once("Applying", crash)]
    job = project.job(on_report=lambda progress: [hook(progress) for hook in hooks])
    assert job.run(PLAN, "data").text.startswith("Nothing was applied.")
    assert "Someone has deleted `workers-bridge`" in job.holds[0]


def test_a_new_pool_that_is_too_small_is_grown_as_the_card_said(gke, project):
    gke.add_pool("workers")
    gke.cluster.run(deployment("heavy", 3, cpu="1500m"))
    project.commit(pool(nodes=1, most=2))
    card = project.job().preview(PLAN, "data")
    assert "would not fit" in card.blocked
    assert card.offers[0].text == "data bridge=no"

    project.commit(pool(nodes=1, name='name = "next"', address="next"))  # a delete and a create
    job = project.job()
    assert "The pods need 3 nodes, and Terraform creates 1" in text_of(job.preview(PLAN, "data"))
    with gke.cluster.witness() as witness:
        receipt = job.execute()
    assert (list(gke.pools), len(gke.nodes("next")), witness.dipped) == (["next"], 3, {})
    assert "Set `initial_node_count` to match" in text_of(receipt)


def test_a_new_pool_that_the_pods_cannot_run_on_blocks_the_plan(gke, project):
    gke.with_shop()
    project.commit(pool(nodes=4, node_config='taint {\nkey = "gpu"\nvalue = "yes"\neffect = "NO_SCHEDULE"\n}'))
    card = project.job().preview(PLAN, "data")
    assert card.blocked
    assert "After the apply, 3 workloads can run on no remaining node" in text_of(card)


def test_to_drains_a_managed_pool_and_leaves_its_removal_to_the_next_plan(gke, project):
    gke.with_shop()
    gke.add_pool("spare")
    job = project.job()
    receipt = job.run(ROTATE, "prod workers to=spare")
    assert "Terraform states checked: `data`" in text_of(job.card)
    assert "the next plan removes the empty pool" in receipt.text
    assert (list(gke.pools), gke.pods("workers")) == (["workers", "spare"], [])


def test_a_plain_delete_only_drains_first(gke, project):
    gke.with_shop()
    gke.add_pool("spare")
    project.commit("")
    job = project.job()
    assert "DRAIN `workers` before the apply" in text_of(job.preview(PLAN, "data"))
    with gke.cluster.witness() as witness:
        assert job.execute().outcome == "done"
    assert (list(gke.pools), witness.dipped, gke.leftovers()) == (["spare"], {}, [])


def test_a_managed_pool_is_rotated_only_through_terraform(gke, project):
    gke.with_shop()
    changed = project.job().preview(ROTATE, "prod workers type=n2-standard-2 spot=yes")
    assert changed.blocked
    assert changed.sections[0].lines == (
        "node_config {",
        '  machine_type = "n2-standard-2"',
        "  spot         = true",
        "}",
    )

    unchanged = project.job().preview(ROTATE, "prod workers")
    [offer] = unchanged.offers
    assert unchanged.blocked and (offer.command, offer.text) == (
        "plan",
        "data replace=google_container_node_pool.workers",
    )
    card = project.job().preview(PLAN, offer.text)
    assert "BRIDGE in `prod`" in text_of(card)
    assert set(card.locks) == {"project:data", "cluster:prod"}


def test_a_state_that_cannot_be_read_keeps_the_pool(gke, project):
    gke.add_pool("other")
    card = project.job().preview(ROTATE, "prod other")
    assert "none manages `other`" in text_of(card) and not card.payload["keep"]
    project.settings["projects"]["lost"] = {"repo": str(project.home / "nowhere")}
    project.repo.commit({"far/main.tf": 'resource "terraform_data" "it" {}'})
    project.settings["projects"]["far"] = {"repo": str(project.repo.path), "dir": "far", "worker_pool": "elsewhere"}
    card = project.job().preview(ROTATE, "prod other")
    assert "I could not read the state of `lost` and `far`" in text_of(card) and card.payload["keep"]


def test_a_cluster_that_cannot_be_reached_blocks_the_plan(gke, project):
    gke.with_shop()
    project.commit(pool(nodes=4))
    gke.door.refuse("compute.instanceGroupManagers.get", 403)
    card = project.job().preview(PLAN, "data")
    assert card.blocked and "config/gcp-role.yaml" in text_of(card)
