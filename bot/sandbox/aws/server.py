"""moto on loopback, behind a front door that hands some calls to stand-ins of our own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cache
from io import BytesIO
from socket import socket
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import parse_qs

import boto3
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response

from bot.sandbox.aws.autoscaling import AutoScaling
from bot.sandbox.aws.eks import EksCluster, eks_api
from bot.sandbox.aws.query import turned_away
from bot.sandbox.front_door import FrontDoor, served
from bot.sandbox.instances import ticking
from bot.sandbox.offline import OFFLINE, aws_environment, listen

if TYPE_CHECKING:
    from bot.sandbox.machines import Fleet

_SIGNED_FOR = re.compile(r"Credential=[^/]*/\d+/[^/]*/([^/]+)/")
_SPEAK_QUERY = ("autoscaling", "elasticloadbalancing")


@cache
def _console() -> Any:
    return boto3.Session(
        OFFLINE["AWS_ACCESS_KEY_ID"], OFFLINE["AWS_SECRET_ACCESS_KEY"], region_name=OFFLINE["AWS_REGION"]
    )


class Aws:
    """moto keeps its state in the process, so run one of these at a time."""

    def __init__(self, listener: socket | None = None) -> None:
        self._listener = listener or listen()

    def __enter__(self) -> Self:
        os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"  # a thousand images that nothing here uses
        self.door = FrontDoor()
        self.clusters: dict[str, EksCluster] = {}
        self._eks = eks_api(self.clusters)
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._created: dict[str, Response] = {}
        self.scaling = AutoScaling()
        self._running = ExitStack()
        self._running.enter_context(ticking(self.scaling.weather, lambda: list(self.scaling.groups.values())))
        self.url = self._running.enter_context(served(self._answer, self._listener))
        return self

    def __exit__(self, *_: object) -> None:
        from moto.core.base_backend import BackendDict
        from moto.core.model_instances import reset_model_data

        self._running.close()
        BackendDict.reset()
        reset_model_data()

    @property
    def environment(self) -> dict[str, str]:
        return aws_environment(self.url)

    def client(self, service: str) -> Any:
        return _console().client(service, endpoint_url=self.url)

    def add_cluster(self, name: str, fleet: Fleet) -> EksCluster:
        cluster = self.clusters[name] = EksCluster(name, fleet, self.client("ec2"))
        fleet.plane.issuers.append(cluster.accepts)
        return cluster

    def _answer(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        request = Request(environ)
        signed = _SIGNED_FOR.search(request.headers.get("Authorization", ""))
        service = signed[1] if signed else ""
        app: Any = self._moto
        action, body = "", b""
        if service == "eks" and self.clusters and self._eks.url_map.bind_to_environ(environ).test():
            app, action = self._eks, self._eks.url_map.bind_to_environ(environ).match()[0]
        elif request.mimetype == "application/x-www-form-urlencoded":
            body = request.get_data()
            environ["wsgi.input"] = BytesIO(body)
            action = parse_qs(body.decode()).get("Action", [""])[0]
        if action and (status := self.door.admit(f"{service}:{action}")):
            kind = {403: "AccessDeniedException", 429: "ThrottlingException"}.get(status, "ServerException")
            app = Response(f'{{"message": "{service}:{action} was refused"}}', status, {"x-amzn-ErrorType": kind})
            app = turned_away(status, f"{service}:{action}") if service in _SPEAK_QUERY else app
        elif body and action.startswith("Create") and (call := request.headers.get("Amz-Sdk-Invocation-Id")):
            # An SDK repeats a call whose answer it lost. moto ignores the client token that makes that harmless.
            if call not in self._created:
                app = self.scaling.answer(service, action, body) or app
                self._created[call] = Response.from_app(app, environ, buffered=True)
            app = self._created[call]
        elif body:
            app = self.scaling.answer(service, action, body) or app
        return app(environ, start_response)  # type: ignore[no-any-return]
