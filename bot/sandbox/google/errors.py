"""Google's error body."""

from typing import NoReturn

from flask import abort, jsonify, make_response

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ALREADY_EXISTS",
    429: "RESOURCE_EXHAUSTED",
}


def refuse(code: int, message: str, precondition: str = "") -> NoReturn:
    """`precondition` is the reason, where one has failed."""
    error = {"code": code, "message": message, "status": _STATUSES.get(code, "UNAVAILABLE")}
    if precondition:
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": precondition}]
        error |= {"status": "FAILED_PRECONDITION", "details": details, "errors": [{"reason": "failedPrecondition"}]}
    abort(make_response(jsonify(error=error), code))
