"""The scaling groups whose instances a plan leaves behind, or sets rolling."""

from typing import Literal

from msgspec import Struct

from bot.terraform.findings import groups, stale_instances
from bot.terraform.reading.changes import Change
from bot.terraform.reading.plan import Plan


class Touched(Struct, frozen=True):
    address: str
    provider: Literal["aws", "gcp"]
    name: str
    """As a refresh command takes it."""
    home: str
    """Its AWS region or Google project."""
    path: str
    """Its ARN or resource name."""
    rolls: bool
    """The apply itself starts replacing its instances."""


def touched_groups(plan: Plan) -> list[Touched]:
    if not plan.changing(groups.ASG, "aws_launch_template", *groups.MIGS, *groups.MIG_TEMPLATES):
        return []
    stale = {address for finding in stale_instances.find(plan) for address in finding.addresses}
    found = (_touched(change, change.address in stale) for change in plan.resources(groups.ASG, *groups.MIGS))
    return [group for group in found if group]


def _touched(change: Change, stale: bool) -> Touched | None:
    is_asg = change.type == groups.ASG
    rolls = groups.starts_refresh(change) if is_asg else groups.rolls_by_itself(change) and change.differs("version")
    name, path = change.before.get("name"), change.before.get("arn" if is_asg else "id")
    if not ((stale or rolls) and groups.has_machines(change) and isinstance(name, str) and isinstance(path, str)):
        return None
    parts = path.split(":" if is_asg else "/")
    if len(parts) < 6:
        return None
    if is_asg:
        return Touched(change.address, "aws", name, parts[3], path, rolls)
    return Touched(change.address, "gcp", f"{parts[3]}/{name}", parts[1], path, rolls)
