"""The one adapter to an API server: credentials, timeouts, paging, watches and errors."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import msgspec
from kubernetes.client.api_client import ApiClient
from kubernetes.client.configuration import Configuration
from kubernetes.client.exceptions import ApiException
from kubernetes.config.kube_config import load_kube_config
from urllib3 import HTTPResponse, Retry
from urllib3.exceptions import HTTPError

from bot.config import Config, KubeconfigCluster
from bot.model import Problem
from bot.wording import code, shorten

T = TypeVar("T")

_PAGE = 1000
_CONNECT_SECONDS, _READ_SECONDS, _WATCH_SECONDS = 10, 60, 240
# Reads only: an eviction that is repeated behind our back would hide a budget's refusal.
_RETRIES = Retry(
    3, backoff_factor=0.2, allowed_methods=["GET"], status_forcelist=[429, 500, 502, 503, 504], raise_on_status=False
)


class ApiError(Problem):
    """The API server refused, or with status 0 could not be reached."""

    def __init__(self, cluster: str, status: int, message: str, causes: dict[str, str] | None = None) -> None:
        self.status, self.message, self.causes = status, shorten(message, 400), causes or {}
        what, fix = {
            0: ("cannot be reached", "Check its address and the worker's network."),
            401: ("rejects my credentials, fresh ones too", "Renew the worker's access to it."),
            403: ("does not allow this", "Grant me the role in `config/rbac.yaml`."),
        }.get(status, (f"answered {status}", "Check the health of its API server."))
        super().__init__(f"Cluster {code(cluster)} {what}: {code(self.message)}. {fix}")

    @property
    def passing(self) -> bool:
        """Whether the same request may well work in a moment."""
        return self.status in (0, 409, 410, 429) or self.status >= 500


class _Listing(msgspec.Struct, Generic[T]):
    metadata: dict[str, Any]
    items: list[T] | None = None


class _Event(msgspec.Struct):
    type: str
    object: msgspec.Raw


class Api:
    """Speaks plain JSON, since the SDK's models take longer to build than a large cluster takes to list."""

    def __init__(self, name: str, configure: Callable[[], Configuration]) -> None:
        self.name = name
        self._configure = configure
        self._renewing = threading.Lock()
        self._client = self._new_client()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.rest_client.close()

    def get(self, path: str, kind: type[T]) -> T:
        return msgspec.json.decode(self.send("GET", path), type=kind)

    def list(self, path: str, kind: type[T], **query: str) -> tuple[list[T], str]:
        """Every object, and the version to watch from."""
        items: list[T] = []
        page = {"limit": str(_PAGE), **query}
        while True:
            listing = msgspec.json.decode(self.send("GET", path, **page), type=_Listing[kind])  # type: ignore[valid-type]
            items += listing.items or ()
            if not listing.metadata.get("continue"):
                return items, listing.metadata.get("resourceVersion", "")
            page["continue"] = listing.metadata["continue"]

    def send(self, method: str, path: str, body: object = None, **query: str) -> bytes:
        """A PATCH is a JSON merge patch. A `uid` or `resourceVersion` in its metadata is a precondition."""
        with self._translated():
            return bytes(self._open(method, path, body, query, _READ_SECONDS).data)

    def watch(
        self, path: str, kind: type[T], version: str, opened: Callable[[HTTPResponse], None]
    ) -> Iterator[tuple[str, T]]:
        """Events after `version`, until the server ends the stream or someone shuts down the `opened` response."""
        query = {"watch": "1", "resourceVersion": version, "timeoutSeconds": str(_WATCH_SECONDS)}
        with self._translated():
            response = self._open("GET", path, None, query, _WATCH_SECONDS + _READ_SECONDS)
            try:
                opened(response)
                rest = b""
                for chunk in response.stream(None):
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        event = msgspec.json.decode(line, type=_Event)
                        if event.type == "ERROR":
                            raise self._refusal(410, bytes(event.object))
                        yield event.type, msgspec.json.decode(event.object, type=kind)
            finally:
                response.close()

    def _open(self, method: str, path: str, body: object, query: dict[str, str], seconds: float) -> HTTPResponse:
        headers = {"Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json"}
        if "limit" in query:
            headers["Accept-Encoding"] = "gzip"

        def attempt(client: ApiClient) -> HTTPResponse:
            request = client.param_serialize(
                method, path, None, list(query.items()), dict(headers), body, auth_settings=["BearerToken"]
            )
            response: HTTPResponse = client.call_api(*request, _request_timeout=(_CONNECT_SECONDS, seconds)).response
            return response

        response = attempt(client := self._client)
        if _signed_out(response):
            response.drain_conn()
            with self._renewing:
                if self._client is client:
                    self._client = self._new_client()
            response = attempt(self._client)
        if response.status >= 300:
            raise self._refusal(401 if _signed_out(response) else response.status, response.data)
        return response

    def _new_client(self) -> ApiClient:
        settings = self._configure()
        settings.retries = _RETRIES
        settings.connection_pool_maxsize = 32
        settings.keep_alive = True  # a watch on a dead connection would otherwise look like a quiet cluster
        return ApiClient(settings)

    def _refusal(self, status: int, body: bytes) -> ApiError:
        with suppress(msgspec.DecodeError, KeyError, TypeError, AttributeError):
            reply = msgspec.json.decode(body)
            causes = (reply.get("details") or {}).get("causes") or ()
            return ApiError(self.name, status, reply["message"], {c.get("reason"): c.get("message") for c in causes})
        return ApiError(self.name, status, "no explanation")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (HTTPError, ApiException, OSError) as error:
            cause = getattr(error, "reason", None)
            raise ApiError(self.name, 0, type(cause if isinstance(cause, Exception) else error).__name__) from error


def _signed_out(response: HTTPResponse) -> bool:
    """When a kubeconfig's credential plugin fails, the SDK goes on without credentials."""
    return response.status == 401 or (response.status == 403 and b"system:anonymous" in response.data)


def connect(config: Config, name: str) -> Api:
    """Credentials are fetched again whenever the server rejects them."""
    cluster = config.clusters[name]
    if isinstance(cluster, KubeconfigCluster):
        return from_kubeconfig(name, cluster.kubeconfig, cluster.context)

    from bot.clouds.clusters import cluster_endpoint

    endpoint = cluster_endpoint(config, name)
    return Api(
        name,
        lambda: Configuration(
            endpoint.url, api_key={"BearerToken": f"Bearer {endpoint.token()}"}, ca_cert_data=endpoint.ca_pem
        ),
    )


def from_kubeconfig(name: str, file: Path, context: str | None = None) -> Api:
    def configure() -> Configuration:
        settings = Configuration()
        try:
            load_kube_config(str(file), context, settings, persist_config=False)  # type: ignore[no-untyped-call]
        except Exception as error:  # its text may quote the file, which holds credentials
            wanted = f"the context {code(context)}" if context else "a current context"
            raise Problem(
                f"I cannot use {code(file)} to reach cluster {code(name)}. "
                f"Check that the worker can read it, and that it is a kubeconfig with {wanted}."
            ) from error
        return settings

    return Api(name, configure)
