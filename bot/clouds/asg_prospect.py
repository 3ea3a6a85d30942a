"""What a refresh of an Auto Scaling group would meet."""

from collections.abc import Iterator

from bot.clouds.asg_reading import PARAMETER, AsgReader, Json, balancers, specifications
from bot.clouds.failures import asking_aws
from bot.clouds.groups import Group, Prospect, Template
from bot.clouds.templates import template_differences
from bot.model import Section
from bot.wording import code, duration, names

_NEEDED = {"Launch", "Terminate", "InstanceRefresh", "AddToLoadBalancer"}
_NOT_SETTINGS = ("LaunchConfigurationName", "LaunchConfigurationARN", "CreatedTime")


def prospect(aws: AsgReader, group: Group) -> Prospect:
    raw = group.raw
    with asking_aws(f"read the templates and hooks of {code(group.name)}"):
        hooks = aws.client("autoscaling").describe_lifecycle_hooks(AutoScalingGroupName=group.name)["LifecycleHooks"]
        contents = {each: _contents(aws, each) for each in {*group.goal, *(m.template for m in group.stale)}}
    suspended = {process["ProcessName"] for process in raw.get("SuspendedProcesses", ())}
    heeds_balancer = "ELB" in raw["HealthCheckType"] and "HealthCheck" not in suspended
    by_parameter = any(str((found or {}).get("ImageId")).startswith(PARAMETER) for found in contents.values())
    kinds = specifications(raw)
    unlisted = sorted({m.kind for m in group.stale if kinds and m.kind not in kinds and "" not in kinds})
    no_way_back = replaces_all = ""
    if unlisted:
        no_way_back = f"the group no longer lists {names(unlisted)}"
    elif any(bool(member.template.version) != bool(kinds) for member in group.stale if member.template.ref):
        no_way_back = "the group has changed between a launch configuration and a launch template"
    elif kinds and any(member.template.ref != group.goal[0].ref for member in group.stale) and "" not in kinds:
        no_way_back = "the mixed-instances policy now names another template"
    if by_parameter:
        no_way_back = replaces_all = "the image comes from a Systems Manager parameter"
    elif not kinds:
        replaces_all = "the group uses a launch configuration"
    numbered = all(spec.get("Version", "").isdigit() for spec in kinds.values())
    return Prospect(
        differences=dict(_differences(group, contents, unlisted)),
        gone=frozenset(template for template, found in contents.items() if found is None),
        no_way_back=no_way_back,
        blockers=tuple(_blockers(raw, suspended & _NEEDED)),
        cautions=tuple(_cautions(raw, hooks)),
        by_hand="the group's health check ignores its load balancer" if _read(raw) and not heeds_balancer else "",
        replaces_all=replaces_all,
        reversible=numbered and not by_parameter and all(member.template in group.saved for member in group.members),
        unchecked="" if balancers(raw) else "The group has no load balancer; `alarms=` gives me something to go by.",
        # Until its grace period is over, a failing instance is not marked unhealthy.
        warmup_seconds=max(raw.get("DefaultInstanceWarmup", 0), raw.get("HealthCheckGracePeriod", 0)),
        hook_seconds=sum(hook["HeartbeatTimeout"] for hook in hooks),
        clustered=any(tag["Key"].startswith("kubernetes.io/cluster/") for tag in raw.get("Tags", ())),
    )


def _read(raw: Json) -> bool:
    """Whether it has a load balancer whose verdict secondkey reads."""
    return any(kind in ("elb", "elbv2") for kind, _ in balancers(raw))


def _contents(aws: AsgReader, template: Template) -> Json | None:
    if template.version:
        version = aws.version(template.ref, template.version)
        return version and version["LaunchTemplateData"]
    if not template.ref:
        return None
    found = aws.client("autoscaling").describe_launch_configurations(LaunchConfigurationNames=[template.ref])
    kept = ({k: v for k, v in each.items() if k not in _NOT_SETTINGS} for each in found["LaunchConfigurations"])
    return next(kept, None)


def _differences(
    group: Group, contents: dict[Template, Json | None], unlisted: list[str]
) -> Iterator[tuple[Template, tuple[str, ...]]]:
    for template, member in {member.template: member for member in group.stale}.items():
        goal = next((each for each in group.goal if each.ref == template.ref), group.goal[0])
        old, new = contents[template], contents[goal] or {}
        if old is None:  # only the instance still tells of it
            old = {"InstanceType": member.kind} if "InstanceType" in new else {}
            new = {key: new[key] for key in old}
        if goal.image:
            old, new = old | {"ImageId": template.image}, new | {"ImageId": goal.image}
        dropped = sorted({m.kind for m in group.stale if m.template == template and m.kind in unlisted})
        yield template, (*template_differences(old, new), *(f"- {kind}, no longer in the policy" for kind in dropped))


def _blockers(raw: Json, suspended: set[str]) -> Iterator[Section]:
    if suspended:
        text = "A refresh would stand still. Resume them, in Terraform if that is where they were suspended."
        yield Section(f"Suspended processes: {names(sorted(suspended))}", text=text, tone="danger")
    if raw.get("Status"):
        yield Section(f"The group is marked {code(raw['Status'])}", tone="danger")


def _cautions(raw: Json, hooks: list[Json]) -> Iterator[Section]:
    if any(kind not in ("elb", "elbv2") for kind, _ in balancers(raw)):
        text = "Only the group's own health check says whether new instances serve there."
        yield Section("I do not read VPC Lattice's health checks", text=text, tone="warning")
    if hooks:
        lines = [
            f"{hook['LifecycleHookName']}: up to {duration(hook['HeartbeatTimeout'])} "
            f"at {'launch' if hook['LifecycleTransition'].endswith('LAUNCHING') else 'termination'}"
            for hook in hooks
        ]
        text = "Each batch waits for whatever answers them, and the estimate leaves that out."
        yield Section("Lifecycle hooks hold each instance", tuple(lines), text, "warning")
