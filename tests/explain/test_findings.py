"""Each finding, where it is due and where it would be crying wolf."""

import pytest

from tests.explain.plans import REPLACE, REPLACE_CREATING_FIRST, analysis, codes, row, text

POOL, MIG = "google_container_node_pool.main", "google_compute_instance_group_manager.app"
ASG, TEMPLATE = "aws_autoscaling_group.app", "aws_launch_template.app"
VM = "google_compute_instance.a"
BEYOND, REMOVED = "delete_because_count_index", "delete_because_no_resource_config"


def update(address, before, **after):
    return row(address, "update", before, before | after)


def new_template_version(**changes):
    before = {"id": "lt-1", "name": "app", "image_id": "ami-old", "latest_version": 3, "default_version": 1}
    after = {key: value for key, value in (before | changes).items() if key != "latest_version"}
    return row(TEMPLATE, "update", before, after, after_unknown={"latest_version": True})


def group(version, **more):
    return {"desired_capacity": 3, "launch_template": [{"id": "lt-1", "version": version}], **more}


def mixed(version):
    specification = [{"launch_template_id": "lt-1", "version": version}]
    return {"mixed_instances_policy": [{"launch_template": [{"launch_template_specification": specification}]}]}


def mig(template, policy="OPPORTUNISTIC", **more):
    version = [{"instance_template": f"projects/p/global/instanceTemplates/{template}"}]
    return {"target_size": 3, "version": version, "update_policy": [{"type": policy}], **more}


def interfaces(second, **more):
    return {"network_interface": [{"subnetwork": "a"}, {"subnetwork": second, **more}]}


def user(index, old, new):
    return row(f"a.user[{index}]", REPLACE, {"name": old}, {"name": new}, replace_paths=[["name"]])


def collides(kind, after, *paths):
    before = {"name": "app", "zone": "a"}
    return row(f"{kind}.app", REPLACE_CREATING_FIRST, before, before | after, replace_paths=[[path] for path in paths])


NEW_IMAGE = new_template_version(image_id="ami-new")
CASES = {
    "low created, high destroyed": (["count-shift"], row("a.b[0]", "create"), row("a.b[3]", "delete", reason=BEYOND)),
    "shift of counted modules": (["count-shift"], row("module.n[0].a.b", "create"), row("module.n[3].a.b", "delete")),
    "failover between modules that stay": (
        [],
        *(row("module.n[0].a.b[0]", "create"), row("module.n[1].a.b[0]", "delete", reason=BEYOND)),
    ),
    "inline pool emptied": (
        ["restarts-machines"],
        update("google_container_cluster.a", {"node_pool": [{"node_count": 9}]}, node_pool=[{"node_count": 0}]),
    ),
    "inline pool grows": (
        [],
        update("google_container_cluster.a", {"node_pool": [{"node_count": 1}]}, node_pool=[{"node_count": 9}]),
    ),
    "autoscaler capped": (
        ["restarts-machines"],
        update(
            "google_compute_autoscaler.a",
            {"autoscaling_policy": [{"max_replicas": 9}]},
            autoscaling_policy=[{"max_replicas": 1}],
        ),
    ),
    "secret size": (
        ["restarts-machines"],
        row(
            ASG, "update", {"desired_capacity": 10}, {"desired_capacity": 0}, after_sensitive={"desired_capacity": True}
        ),
    ),
    "secret protection": (
        ["data-loss"],
        row(
            "aws_db_instance.a",
            "update",
            {"deletion_protection": True},
            {"deletion_protection": False},
            before_sensitive=True,
        ),
    ),
    "plain scale-down": ([], row("a.b[2]", "delete", reason=BEYOND), row("a.b[3]", "delete", reason=BEYOND)),
    "one grows, another shrinks": ([], row("a.b[0]", "create"), row("a.c[3]", "delete", reason=BEYOND)),
    "different module instances": ([], row('module.n["x"].a.b[0]', "create"), row('module.n["y"].a.b[3]', "delete")),
    "list element removed": (
        ["count-shift"],
        *(user(1, "bo", "cy"), user(2, "cy", "di"), row("a.user[3]", "delete", {"name": "di"}, reason=BEYOND)),
    ),
    "edit and scale-down at once": (
        [],
        user(1, "bo", "zed"),
        row("a.user[2]", "delete", {"name": "di"}, reason=BEYOND),
    ),
    "all take the last one's value": (
        [],
        *(user(0, "v1", "v2"), user(1, "v1", "v2"), row("a.user[2]", "delete", {"name": "v2"}, reason=BEYOND)),
    ),
    "rename": (
        ["likely-rename"],
        row("a.old", "delete", {"name": "logs", "id": "1"}, reason=REMOVED),
        row("module.m.a.new", "create", None, {"name": "logs"}, after_unknown={"id": True}),
    ),
    "a different thing": ([], row("a.old", "delete", {"name": "x"}), row("a.new", "create", None, {"name": "y"})),
    "nothing to compare": (
        [],
        *(row("a.old", "delete", {"id": "1"}), row("a.new", "create", None, {}, after_unknown={"id": True})),
    ),
    "two could be the rename": (
        [],
        row("a.old", "delete", {"size": "s"}),
        *(row(f"a.{name}", "create", None, {"size": "s"}) for name in "xy"),
    ),
    "pool deleted": (["pool-replaced"], row('module.eks.aws_eks_node_group.this["a"]', "delete", {})),
    "cluster replaced": (["pool-replaced"], row("google_container_cluster.c", REPLACE, {}, {})),
    "pool forgotten": ([], row(POOL, "forget", {})),
    "same name": (["name-collision"], collides("google_compute_instance", {"image": "2"}, "image")),
    "new name": ([], collides("google_compute_instance", {"name": "app2"}, "name")),
    "same name, another zone": ([], collides("google_compute_instance", {"zone": "b"}, "zone")),
    "name need not be unique": ([], collides("aws_api_gateway_rest_api", {"x": 1}, "x")),
    "follows $Latest": (["stale-instances"], NEW_IMAGE, row(ASG, "no-op", group("$Latest"))),
    "mixed instances": (["stale-instances"], NEW_IMAGE, row(ASG, "no-op", mixed("$Latest"))),
    "pinned version raised": (["stale-instances"], row(ASG, "update", group("2"), group("3"))),
    "pinned and left alone": ([], NEW_IMAGE, row(ASG, "no-op", group("3"))),
    "follows an unchanged $Default": ([], NEW_IMAGE, row(ASG, "no-op", group("$Default"))),
    "empty group": ([], NEW_IMAGE, row(ASG, "no-op", group("$Latest", desired_capacity=0))),
    "template only retagged": ([], new_template_version(tags={"a": "b"}), row(ASG, "no-op", group("$Latest"))),
    "new group": ([], NEW_IMAGE, row(ASG, "create", None, group("$Latest"))),
    "opportunistic group": (["stale-instances"], row(MIG, "update", mig("v1"), mig("v2"))),
    "proactive group": (["restarts-machines"], row(MIG, "update", mig("v1", "PROACTIVE"), mig("v2", "PROACTIVE"))),
    "proactive group grows": ([], update(MIG, mig("v1", "PROACTIVE"), target_size=5)),
    "group shrinks": (["restarts-machines"], update(MIG, mig("v1"), target_size=2)),
    "maximum under present size": (["restarts-machines"], update(ASG, group("1", max_size=6), max_size=2)),
    "maximum still over it": ([], update(ASG, group("1", max_size=6), max_size=4)),
    "machine type": (
        ["restarts-machines"],
        update(POOL, {"node_config": [{"machine_type": "a"}]}, node_config=[{"machine_type": "b"}]),
    ),
    "node labels": ([], update(POOL, {"node_config": [{"labels": {}}]}, node_config=[{"labels": {"a": "b"}}])),
    "zone dropped": (["restarts-machines"], update(POOL, {"node_locations": ["a", "b"]}, node_locations=["a"])),
    "node group version": (["restarts-machines"], update("aws_eks_node_group.a", {"version": "1.33"}, version="1.34")),
    "instance type": (["restarts-machines"], update("aws_instance.a[0]", {"instance_type": "a"}, instance_type="b")),
    "processor options": (
        ["restarts-machines"],
        update("aws_instance.a", {"cpu_options": [{"core_count": 4}]}, cpu_options=[{"core_count": 2}]),
    ),
    "second interface moved": (["restarts-machines"], update(VM, interfaces("b"), **interfaces("c"))),
    "second interface given an address": ([], update(VM, interfaces("b"), **interfaces("b", access_config=[{}]))),
    "container runtime": (
        ["restarts-machines"],
        update(POOL, {"node_config": [{}]}, node_config=[{"containerd_config": [{"enabled": True}]}]),
    ),
    "zones not known yet": (
        ["restarts-machines"],
        row(POOL, "update", {"node_locations": ["a"]}, {}, after_unknown={"node_locations": True}),
    ),
    "lifetime set": (["restarts-machines"], update(ASG, {"max_instance_lifetime": 0}, max_instance_lifetime=86400)),
    "lifetime raised": ([], update(ASG, {"max_instance_lifetime": 86400}, max_instance_lifetime=604800)),
    "firewall unprotected": (
        ["protection-off"],
        update("aws_networkfirewall_firewall.a", {"delete_protection": True}, delete_protection=False),
    ),
    "Hadoop cluster unprotected": (
        ["protection-off"],
        update("aws_emr_cluster.a", {"termination_protection": True}, termination_protection=False),
    ),
    "instance tags": ([], update("aws_instance.a", {"tags": {}}, tags={"a": "b"})),
    "EKS upgrade": (["cluster-upgrade"], update("aws_eks_cluster.a", {"version": "1.33"}, version="1.34")),
    "GKE upgrade": (
        ["cluster-upgrade"],
        update("google_container_cluster.a", {"master_version": "1.33.2-gke.1"}, min_master_version="1.34"),
    ),
    "code catches up with GKE": (
        [],
        update("google_container_cluster.a", {"master_version": "1.34.2-gke.1"}, min_master_version="1.34"),
    ),
    "database replaced": (["data-loss"], row("aws_db_instance.a", REPLACE, {}, {})),
    "key destroyed": (["data-loss"], row("google_kms_crypto_key.a", "delete", {})),
    "replica destroyed": ([], row("aws_db_instance.a", "delete", {"replicate_source_db": "main"})),
    "bucket policy destroyed": ([], row("aws_s3_bucket_policy.a", "delete", {})),
    "database unprotected": (
        ["data-loss"],
        update("aws_rds_cluster.a", {"deletion_protection": True}, deletion_protection=False),
    ),
    "database protected": ([], update("aws_rds_cluster.a", {"deletion_protection": False}, deletion_protection=True)),
    "balancer unprotected": (
        ["protection-off"],
        update("aws_lb.a", {"enable_deletion_protection": True}, enable_deletion_protection=False),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_finding_is_made_only_where_it_is_due(name):
    expected, *rows = CASES[name]
    assert codes(*rows) == expected
    if {"restarts-machines", "cluster-upgrade", "data-loss", "protection-off"} & set(expected):
        assert analysis(*rows)["destructive"]


def test_a_resize_in_the_console_is_named_as_the_cause():
    count = "initial_node_count"
    change = row(POOL, REPLACE, {count: 5}, {count: 3}, replace_paths=[[count]])
    drift = [row(POOL, "update", {count: 3}, {count: 5})]
    shown = text(change, resource_drift=drift)
    assert shown.splitlines()[:4] == [
        "1 to add, 0 to change, 1 to destroy · destructive",
        "",
        f"REPLACE `{POOL}` (destroyed first, then created)",
        "  ~ initial_node_count = 5 -> 3   # forces replacement",
    ]
    for words in ("before its successor exists", "changed outside Terraform", "ignore_changes = [initial_node_count]"):
        assert words in shown
    assert codes(change, resource_drift=drift) == ["pool-replaced", "initial-node-count", "drift-caused"]


def test_drift_in_another_attribute_is_not_blamed():
    change = row("a.b", REPLACE, {"ami": "1", "note": "y"}, {"ami": "2", "note": "y"}, replace_paths=[["ami"]])
    assert codes(change, resource_drift=[row("a.b", "update", {"note": "x"}, {"note": "y"})]) == []


def test_creating_the_new_pool_first_is_not_called_safe():
    sides = ({"instance_types": [kind]} for kind in ("m5.large", "m6i.large"))
    change = row("aws_eks_node_group.workers", REPLACE_CREATING_FIRST, *sides, replace_paths=[["instance_types"]])
    assert "Creating the new pool first does not make that safe: the old one goes as soon as" in text(change)
    assert analysis(change)["destructive"]


def test_a_refresh_that_will_never_start_is_pointed_out():
    untouched = row(ASG, "no-op", group("$Latest", instance_refresh=[{"strategy": "Rolling"}]))
    shown = text(NEW_IMAGE, untouched)
    assert f"The instances running in `{ASG}` will keep the old launch template version, with its `image_id`;" in shown
    assert "`instance_refresh` will not start" in shown


def test_renaming_many_identical_instances_takes_one_moved_block():
    rows = [row(f"a.old[{n}]", "delete", {"size": "s"}, reason=REMOVED) for n in range(3)]
    rows += [row(f"a.new[{n}]", "create", None, {"size": "s"}) for n in range(3)]
    [finding] = analysis(*rows)["findings"]
    assert finding["lines"] == ["moved {", "  from = a.old", "  to   = a.new", "}"]


@pytest.mark.parametrize(
    ("passed", "expected"),
    [({"constant_value": "v1"}, ["hardcoded-template"]), ({"references": ["google_compute_instance_template.t"]}, [])],
)
def test_a_literal_template_is_followed_through_a_module_s_variable(passed, expected):
    inner = {"address": MIG, "expressions": {"version": [{"instance_template": {"references": ["var.template"]}}]}}
    call = {"expressions": {"template": passed}, "module": {"resources": [inner]}}
    rows = (
        row(f"module.m[0].{MIG}", "create", None, mig("v1")),
        row("google_compute_instance_template.t", "create", None, {"name": "v1"}),
    )
    assert codes(*rows, configuration={"root_module": {"module_calls": {"m": call}}}) == expected


def test_a_shift_warns_of_arguments_that_follow_the_index():
    resource = {"address": "a.b", "expressions": {"zone": {"references": ["count.index"]}}}
    rows = row("a.b[0]", "create", None, {"zone": "a"}), row("a.b[3]", "delete", {"zone": "b"}, reason=BEYOND)
    assert "Mind `zone`, set from `count.index`" in text(
        *rows, configuration={"root_module": {"resources": [resource]}}
    )
