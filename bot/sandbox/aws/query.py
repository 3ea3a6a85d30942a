"""AWS's query protocol, read and written by moto from botocore's own description of each call."""

from typing import Any, NoReturn
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from moto.core.parse import PROTOCOL_PARSERS
from moto.core.serialize import get_serializer_class
from moto.core.utils import get_service_model
from werkzeug import Response

Json = dict[str, Any]

_DOOR = {401: (403, "ExpiredToken"), 403: (403, "AccessDenied"), 429: (400, "Throttling")}


class Refused(Exception):
    def __init__(self, kind: str, message: str, status: int = 400) -> None:
        error = f"<Error><Type>Sender</Type><Code>{kind}</Code><Message>{escape(message)}</Message></Error>"
        self.response = Response(f"<ErrorResponse>{error}</ErrorResponse>", status, mimetype="text/xml")


def invalid(message: str) -> NoReturn:
    raise Refused("ValidationError", message)


def turned_away(status: int, permission: str) -> Response:
    status, kind = _DOOR.get(status, (status, "InternalFailure"))
    return Refused(kind, f"{permission} was refused", status).response


class Call:
    def __init__(self, service: str, action: str, body: bytes) -> None:
        model = get_service_model(service)
        self._operation: Any = model.operation_model(action)
        self._serializer = get_serializer_class(service, model.protocol)
        values: Any = {"values": dict(parse_qsl(body.decode(), keep_blank_values=True))}
        self.asked: Json = PROTOCOL_PARSERS[model.protocol](self._operation).parse(values)

    def answer(self, result: Json) -> Response:
        return Response(self._serializer(self._operation).serialize(result)["body"], mimetype="text/xml")
