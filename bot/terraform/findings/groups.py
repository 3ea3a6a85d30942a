"""What a plan means for the machines of an Auto Scaling group or a managed instance group."""

from typing import Any

from bot.terraform.reading.changes import Action, Change
from bot.terraform.reading.plan import Plan
from bot.terraform.reading.values import UNKNOWN, at, same

ASG = "aws_autoscaling_group"
MIGS = ("google_compute_instance_group_manager", "google_compute_region_instance_group_manager")
MIG_TEMPLATES = ("google_compute_instance_template", "google_compute_region_instance_template")
_NOT_ABOUT_INSTANCES = {
    "tags",
    "tags_all",
    "description",
    "latest_version",
    "default_version",
    "update_default_version",
}


def has_machines(group: Change) -> bool:
    """The group stays, and is not empty."""
    size = group.before.get("desired_capacity" if group.type == ASG else "target_size")
    return group.action in (Action.NOTHING, Action.UPDATE) and size != 0


def launch_template(values: dict[str, Any]) -> tuple[Any, Any]:
    """An Auto Scaling group's template (its id, or else its name) and version, wherever it names them."""
    if values.get("launch_template"):
        spec, prefix = values["launch_template"], ""
    else:
        spec = at(values, "mixed_instances_policy", "launch_template", "launch_template_specification")
        prefix = "launch_template_"
    id, name = at(spec, prefix + "id"), at(spec, prefix + "name")
    return id if id and not (id is UNKNOWN and isinstance(name, str)) else name, at(spec, "version") or "$Default"


def starts_refresh(group: Change) -> bool:
    """Terraform starts an instance refresh only when the group's own arguments change."""
    triggers = at(group.after, "instance_refresh", "triggers")
    watched = ["launch_configuration", "launch_template", "mixed_instances_policy"]
    watched += triggers if isinstance(triggers, list) else []
    return bool(group.after.get("instance_refresh")) and any(group.differs(str(name)) for name in watched)


class LaunchTemplates:
    def __init__(self, plan: Plan) -> None:
        templates = plan.resources("aws_launch_template")
        self._known = {str(item.before.get(key)): item for item in templates for key in ("id", "name") if item.before}

    def will_launch_differently(self, group: Change) -> bool:
        if group.differs("launch_configuration"):
            return True
        (old, old_version), (new, new_version) = launch_template(group.before), launch_template(group.after)
        template = self._known.get(old) if isinstance(old, str) else None
        if template is None:
            return not same([old, old_version], [new, new_version])
        if template.destroys or not isinstance(new, str) or self._known.get(new) is not template:
            return True
        was, will_be = _version(old_version, template.before), _version(new_version, template.after)
        if will_be is UNKNOWN and template.action is Action.UPDATE and was == _version("$Latest", template.before):
            return bool(self.edits_for(group))
        return bool(was != will_be)

    def edits_for(self, group: Change) -> list[str]:
        """The arguments that this plan changes in the group's template, as far as they shape an instance."""
        template = self._known.get(str(launch_template(group.before)[0]))
        edits = template.differences if template and template.action is Action.UPDATE else []
        return sorted({str(item.path[0]) for item in edits} - _NOT_ABOUT_INSTANCES)


def _version(version: Any, template: dict[str, Any]) -> Any:
    if version in ("$Latest", "$Default"):
        version = template.get("latest_version" if version == "$Latest" else "default_version")
    return str(version) if isinstance(version, int) else version


def mig_templates(values: dict[str, Any]) -> set[Any]:
    """The names of a managed instance group's templates. A URL may be full, partial or carry a `?uniqueId=`."""
    versions = values.get("version")
    urls = [at(version, "instance_template") for version in versions] if isinstance(versions, list) else [versions]
    return {url.partition("?")[0].rpartition("/")[2] if isinstance(url, str) else UNKNOWN for url in urls if url}


def rolls_by_itself(group: Change) -> bool:
    return bool(at(group.after, "update_policy", "type") == "PROACTIVE")
