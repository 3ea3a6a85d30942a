"""moto on loopback."""

import logging
import os
from typing import Any, Self

import boto3
from moto.server import ThreadedMotoServer

from bot.sandbox.offline import OFFLINE


class Aws:
    """moto keeps its state in the process, so run one of these at a time."""

    def __enter__(self) -> Self:
        os.environ["MOTO_EC2_LOAD_DEFAULT_AMIS"] = "false"  # a thousand images that nothing here uses
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        self._server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        self._server.start()
        self.url = f"http://127.0.0.1:{self._server.get_host_and_port()[1]}"
        return self

    def __exit__(self, *_: object) -> None:
        from moto.core.base_backend import BackendDict
        from moto.core.model_instances import reset_model_data

        self._server.stop()
        BackendDict.reset()
        reset_model_data()

    @property
    def environment(self) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": self.url}

    def client(self, service: str) -> Any:
        session = boto3.Session(
            OFFLINE["AWS_ACCESS_KEY_ID"], OFFLINE["AWS_SECRET_ACCESS_KEY"], region_name=OFFLINE["AWS_REGION"]
        )
        return session.client(service, endpoint_url=self.url)
