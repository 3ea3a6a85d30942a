"""Compute Engine's managed instance groups and machine types, as far as GKE's pools need them."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint

from bot.sandbox.google.errors import refuse
from bot.sandbox.machines import cores_of

InstanceGroup = Callable[[], dict[str, Any] | None]
"""Describes a group as it is now, or gives None once it has gone."""


def instance_groups_api(groups: dict[str, InstanceGroup]) -> Blueprint:
    """`groups` is keyed by `zone/name`."""
    api = Blueprint("compute", __name__, url_prefix="/compute/v1/projects/<project>/zones/<zone>")

    @api.get("/instanceGroupManagers", endpoint="instanceGroupManagers_list")
    def list_groups(project: str, zone: str) -> dict[str, Any]:
        found = [describe() for key, describe in groups.copy().items() if key.startswith(f"{zone}/")]
        return {"items": [group for group in found if group]}

    @api.get("/instanceGroupManagers/<name>", endpoint="instanceGroupManagers_get")
    def get_group(project: str, zone: str, name: str) -> dict[str, Any]:
        describe = groups.get(f"{zone}/{name}")
        return (describe and describe()) or refuse(404, f"The resource '{zone}/{name}' was not found")

    @api.get("/machineTypes/<name>", endpoint="machineTypes_get")
    def get_machine_type(project: str, zone: str, name: str) -> dict[str, Any]:
        cores = cores_of(name) or refuse(404, f"The resource '{zone}/machineTypes/{name}' was not found")
        return {"name": name, "guestCpus": cores, "memoryMb": 4096 * cores}

    return api
