"""What an Auto Scaling group launches from, and the alarms that watch it. moto keeps both."""

from typing import Any

from moto.autoscaling.models import autoscaling_backends
from moto.ec2.models import ec2_backends

from bot.sandbox.aws.eks import ACCOUNT
from bot.sandbox.aws.query import Json, invalid
from bot.sandbox.offline import OFFLINE

REGION = OFFLINE["AWS_REGION"]
SOURCES = ("LaunchConfigurationName", "LaunchTemplate", "MixedInstancesPolicy")
_PARAMETER = "resolve:ssm:"


def templates() -> list[Any]:
    return list(ec2_backends[ACCOUNT][REGION].launch_templates.values())


def configurations() -> dict[str, Any]:
    return autoscaling_backends[ACCOUNT][REGION].launch_configurations


def named_in_full(spec: Json) -> Json:
    """AWS takes a template's id or its name, and answers with both."""
    if "LaunchTemplateId" in spec and "LaunchTemplateName" in spec:
        invalid("Valid requests must contain either launchTemplateId or LaunchTemplateName")
    template = _template(spec)
    version = spec.get("Version", "$Default")
    if version.isdigit() and int(version) not in [each.number for each in template.versions]:
        invalid("The specified launch template version does not exist.")
    return {"LaunchTemplateId": template.id, "LaunchTemplateName": template.name, "Version": version}


def source_in(asked: Json) -> Json:
    source = {key: asked[key] for key in SOURCES if key in asked}
    mixed = source.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {})
    for holder in (source, mixed, *mixed.get("Overrides", ())):
        for key in holder.keys() & {"LaunchTemplate", "LaunchTemplateSpecification"}:
            holder[key] = named_in_full(holder[key])
    return source


def choices(source: Json) -> list[tuple[Json, str, str]]:
    """Each kind of instance that `source` can launch now: where from, its type and its image."""
    if name := source.get("LaunchConfigurationName"):
        found = configurations()[name]
        return [({"LaunchConfigurationName": name}, found.instance_type, found.image_id)]
    result = []
    for spec, kind in specifications(source):
        version = _template(spec).get_version(spec["Version"])
        launched = {"LaunchTemplate": spec | {"Version": str(version.number)}}
        result.append((launched, kind or version.data["InstanceType"], _image(version.data["ImageId"])))
    return result


def weight(source: Json, kind: str) -> int:
    overrides = source.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {}).get("Overrides", ())
    return next((int(each.get("WeightedCapacity", 1)) for each in overrides if each.get("InstanceType") == kind), 1)


def specifications(source: Json) -> list[tuple[Json, str]]:
    if "LaunchTemplate" in source:
        return [(source["LaunchTemplate"], "")]
    mixed = source["MixedInstancesPolicy"]["LaunchTemplate"]
    return [
        ((mixed | override)["LaunchTemplateSpecification"], override.get("InstanceType", ""))
        for override in mixed.get("Overrides") or [{}]
    ]


def uses_parameter(source: Json) -> bool:
    found = [] if "LaunchConfigurationName" in source else specifications(source)
    return any(_template(s).get_version(s["Version"]).data["ImageId"].startswith(_PARAMETER) for s, _ in found)


def ringing(names: list[str]) -> list[str]:
    if not names:
        return []
    from moto.cloudwatch.models import cloudwatch_backends

    alarms = cloudwatch_backends[ACCOUNT][REGION].alarms
    return [name for name in names if name not in alarms or alarms[name].state_value != "OK"]


def _template(spec: Json) -> Any:
    wanted = (spec.get("LaunchTemplateId"), spec.get("LaunchTemplateName"))
    found = [template for template in templates() if template.id in wanted or template.name in wanted]
    return found[0] if found else invalid("The specified launch template does not exist.")


def _image(image: str) -> str:
    if not image.startswith(_PARAMETER):
        return image
    from moto.ssm.models import ssm_backends

    parameter: Any = ssm_backends[ACCOUNT][REGION].get_parameter(image.removeprefix(_PARAMETER))
    return str(parameter.value)
