"""The apply succeeds, and every running machine keeps the old template."""

from collections.abc import Iterator

from bot.terraform.findings import groups
from bot.terraform.findings.finding import Finding, findings_for
from bot.terraform.reading.changes import Change
from bot.terraform.reading.plan import Plan
from bot.wording import names

CODE = "stale-instances"


def find(plan: Plan) -> Iterator[Finding]:
    if plan.changing(groups.ASG, "aws_launch_template"):
        templates = groups.LaunchTemplates(plan)
        yield from findings_for(CODE, plan.resources(groups.ASG), lambda group: _judge_asg(group, templates))
    if plan.changing(*groups.MIGS, *groups.MIG_TEMPLATES):
        going = {str(item.before.get("name")) for item in plan.changing(*groups.MIG_TEMPLATES) if item.destroys}
        yield from findings_for(CODE, plan.resources(*groups.MIGS), lambda group: _judge_mig(group, going))


def _judge_asg(group: Change, templates: groups.LaunchTemplates) -> str | None:
    if not groups.has_machines(group) or groups.starts_refresh(group) or not templates.will_launch_differently(group):
        return None
    what = "launch configuration" if group.before.get("launch_configuration") else "launch template version"
    what += f", with its {names(edits)}" if (edits := templates.edits_for(group)) else ""
    why = (
        " Its `instance_refresh` will not start, because the group itself does not change; for that, set `version` "
        "to the template's `latest_version`."
        if group.after.get("instance_refresh")
        else ""
    )
    return (
        f"The instances running in {{it}} will keep the old {what}; only new ones get the change.{why} "
        "Refresh the group after the apply."
    )


def _judge_mig(group: Change, going: set[str]) -> str | None:
    if not groups.has_machines(group):
        return None
    old, new = groups.mig_templates(group.before), groups.mig_templates(group.after)
    if old == new and old & going:
        return "The VMs in {it} will keep the old template: this plan destroys it, and gives the group no other."
    if old != new and not groups.rolls_by_itself(group):
        return (
            "The VMs running in {it} will keep the old template, because its update policy is not `PROACTIVE`; only "
            "new ones get the change. Refresh the group after the apply."
        )
    return None
