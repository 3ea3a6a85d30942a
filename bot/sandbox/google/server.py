"""Google Cloud on loopback. Each service is a blueprint whose views are named for the permission they need."""

from __future__ import annotations

from contextlib import ExitStack
from secrets import token_hex
from socket import socket
from typing import TYPE_CHECKING, Any, Self

from flask import Flask, request

from bot.sandbox.front_door import FrontDoor, served
from bot.sandbox.google.compute import Compute
from bot.sandbox.google.errors import refuse
from bot.sandbox.google.gke import GkeCluster
from bot.sandbox.google.gke_api import gke_api
from bot.sandbox.google.instance_groups import InstanceGroup, instance_groups_api
from bot.sandbox.instances import ticking
from bot.sandbox.offline import OFFLINE, google_environment, listen

if TYPE_CHECKING:
    from bot.sandbox.machines import Fleet


class Google:
    def __init__(self, listener: socket | None = None, project: str = "acme-data") -> None:
        self._listener = listener or listen()
        self.project = project
        self.door = FrontDoor()
        self.clusters: dict[str, GkeCluster] = {}
        self.instance_groups: dict[str, InstanceGroup] = {}
        self.compute = Compute(self.instance_groups)
        self.bare_zones: set[str] = set()
        """Those that offer none of the machine types."""
        self.tokens = {OFFLINE["GOOGLE_OAUTH_ACCESS_TOKEN"]}
        """The access tokens that clusters accept."""

    def __enter__(self) -> Self:
        app = Flask(__name__)
        app.register_blueprint(gke_api(self.clusters))
        app.register_blueprint(self.compute.add_to(instance_groups_api(self.instance_groups)))
        app.post("/token")(self._issue_token)
        app.before_request(self._admit)
        self._running = ExitStack()
        self._running.enter_context(ticking(self.compute.weather, lambda: list(self.compute.groups.values())))
        self.url = self._running.enter_context(served(app, self._listener))
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @property
    def environment(self) -> dict[str, str]:
        return google_environment(self.url)

    def add_cluster(self, name: str, location: str, fleet: Fleet) -> GkeCluster:
        """A regional cluster has three zones."""
        self.clusters[name] = GkeCluster(self.project, location, name, fleet, self.instance_groups)
        fleet.plane.issuers.append(self.tokens.__contains__)
        return self.clusters[name]

    def _issue_token(self) -> dict[str, Any]:
        self.tokens.add(token := f"ya29.{token_hex()}")
        return {"access_token": token, "expires_in": 3600}

    def _admit(self) -> None:
        if not request.blueprint or not request.endpoint:
            return
        if not request.authorization:
            refuse(401, "Request is missing required authentication credential.")
        permission = request.endpoint.partition(":")[0].format(**request.view_args or {}).replace("_", ".")
        if status := self.door.admit(permission):
            refuse(status, f'The call that needs "{permission}" was refused.')
        if permission == "compute.machineTypes.get" and (request.view_args or {})["zone"] in self.bare_zones:
            refuse(404, f"The resource '{request.path}' was not found")
