"""Compute Engine's managed instance groups, as far as GKE's pools need them."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint

from bot.sandbox.google.errors import refuse

InstanceGroup = Callable[[], dict[str, Any] | None]
"""Describes a group as it is now, or gives None once it has gone."""


def instance_groups_api(groups: dict[str, InstanceGroup]) -> Blueprint:
    """`groups` is keyed by `zone/name`."""
    api = Blueprint("compute", __name__, url_prefix="/compute/v1/projects/<project>/zones/<zone>/instanceGroupManagers")

    @api.get("", endpoint="instanceGroupManagers_list")
    def list_groups(project: str, zone: str) -> dict[str, Any]:
        found = [describe() for key, describe in groups.copy().items() if key.startswith(f"{zone}/")]
        return {"items": [group for group in found if group]}

    @api.get("/<name>", endpoint="instanceGroupManagers_get")
    def get_group(project: str, zone: str, name: str) -> dict[str, Any]:
        describe = groups.get(f"{zone}/{name}")
        return (describe and describe()) or refuse(404, f"The resource '{zone}/{name}' was not found")

    return api
