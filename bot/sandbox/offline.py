"""The environment that keeps SDKs, providers and git on loopback."""

import random
import socket
from contextlib import ExitStack, suppress

_CLOSED = "127.0.0.1:9"
# Below the range from which the system picks, for a connection or for a listener that names no port.
_RESERVABLE = range(20_000, 32_000)
_claims = ExitStack()

OFFLINE = {
    "CHECKPOINT_DISABLE": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ENDPOINT_URL": f"http://{_CLOSED}",
    "NO_GCE_CHECK": "true",
    "GCE_METADATA_HOST": _CLOSED,
    "GOOGLE_OAUTH_ACCESS_TOKEN": "testing",
    # The Google provider calls a public endpoint whatever it is told, and retries for minutes unless refused at once.
    "HTTPS_PROXY": f"http://{_CLOSED}",
    "NO_PROXY": "127.0.0.1,localhost",
    "DOCKER_HOST": f"tcp://{_CLOSED}",
}


def reserve_port() -> int:
    """A port for a program that listens later, or again after a crash. It stays free until this process ends."""
    for port in random.SystemRandom().sample(_RESERVABLE, 100):
        with suppress(OSError), ExitStack() as attempt:
            # Holding the UDP port of the same number keeps other sandboxes off, and leaves the TCP one free.
            attempt.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
            _claims.push(attempt.pop_all())
            return port
    raise RuntimeError(f"Found no free port on 127.0.0.1 from {_RESERVABLE.start} to {_RESERVABLE.stop - 1}.")


def listen() -> socket.socket:
    return socket.create_server(("127.0.0.1", 0))


def url_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


def aws_environment(url: str) -> dict[str, str]:
    """Points boto3, the provider and the s3 backend at a stand-in."""
    return {"AWS_ENDPOINT_URL": url}


def google_environment(url: str) -> dict[str, str]:
    """Points the provider at a stand-in. The SDK is pointed by its account's `api_endpoint`."""
    return {
        "GOOGLE_CONTAINER_CUSTOM_ENDPOINT": f"{url}/",
        "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": f"{url}/compute/v1/",
    }
