"""What a refresh of a managed instance group would meet."""

from collections.abc import Iterator
from contextlib import suppress

from bot.clouds.failures import Missing
from bot.clouds.groups import Group, Member, Prospect, Template
from bot.clouds.mig_reading import Json, Link, MigReader
from bot.clouds.templates import template_differences
from bot.model import Section
from bot.wording import code, count


def prospect(google: MigReader, group: Group) -> Prospect:
    raw = group.raw
    policy, healing = raw["updatePolicy"], raw.get("autoHealingPolicies", ())
    own_checks = {Link.of(each["healthCheck"]).path for each in healing if each.get("healthCheck")}
    balancer_checks = {Link.of(url).path for service in google.services(raw) for url in service["healthChecks"]}
    contents = {each: _contents(google, each) for each in {*group.goal, *(m.template for m in group.stale)}}
    differences = {}
    for template, member in {member.template: member for member in group.stale}.items():
        old, new = contents[template], next((contents[each] for each in group.goal if each != template), None) or {}
        if old is None:
            old = _as_launched(google, group, member)
            new = {key: new.get(key) for key in old}
        differences[template] = template_differences(old, new)
    in_place = by_hand = ""
    if raw["status"].get("stateful", {}).get("hasStatefulConfig"):
        in_place = "the group is stateful"
    elif policy.get("replacementMethod") == "RECREATE":
        in_place = "the group's `RECREATE` policy keeps each VM's name"
    if balancer_checks - own_checks:
        by_hand = "the group does not heed its load balancer's health check"
    elif policy["type"] == "PROACTIVE":
        by_hand = "a `PROACTIVE` group would roll again when its settings were put back"
    return Prospect(
        differences=differences,
        gone=frozenset(template for template, found in contents.items() if found is None),
        cautions=tuple(_cautions(raw)),
        by_hand=by_hand,
        in_place=in_place,
        borrows="its update policy is `PROACTIVE`",
        least_surge=len(raw.get("distributionPolicy", {}).get("zones", ())) or 1,
        unchecked="" if own_checks or balancer_checks else "Give the group an `auto_healing_policies` block.",
        warmup_seconds=max((each.get("initialDelaySec", 0) for each in healing), default=0),
    )


def _contents(google: MigReader, template: Template) -> Json | None:
    with suppress(Missing):
        if template.ref:
            return dict(google.get("InstanceTemplates", "instance_template", template.ref)["properties"])
    return None


def _as_launched(google: MigReader, group: Group, member: Member) -> Json:
    """What a VM still tells of a template that has been deleted."""
    try:
        vm = google.get(
            "Instances", "instance", f"projects/{Link.of(group.path).project}/zones/{member.zone}/instances/{member.id}"
        )
    except Missing:
        return {}
    added = ("instance-template", "created-by")
    metadata = [item for item in vm.get("metadata", {}).get("items", ()) if item["key"] not in added]
    return {
        "machineType": vm["machineType"].rpartition("/")[2],
        "metadata": {"items": metadata},
        "tags": vm.get("tags"),
    }


def _cautions(raw: Json) -> Iterator[Section]:
    if raw.get("targetPools"):
        text = "Only the group's own health check says whether new VMs serve there."
        yield Section("I do not read a target pool's health checks", text=text, tone="warning")
    if raw["versions"][1:]:
        shares = [
            f"{count(version.get('targetSize', {}).get('calculated', 0), 'VM')} on "
            + code(Link.of(version["instanceTemplate"]).name)
            for version in raw["versions"]
        ]
        yield Section(text=f"The group has a canary, and keeps it: {' and '.join(shares)}.")
