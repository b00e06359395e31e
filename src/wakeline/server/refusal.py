"""Saying no to a request, in the form that OTLP asks for."""

import msgspec
from starlette.datastructures import Headers
from starlette.responses import Response

from wakeline.formats.otlp_protobuf import encode_status

PROTOBUF, JSON = "application/x-protobuf", "application/json"
_HEADERS = {401: {"WWW-Authenticate": 'Basic realm="Wakeline", charset="UTF-8"'}, 503: {"Retry-After": "2"}}


class Refusal(Exception):
    """An HTTP status, and a message for the sender."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self, request: Headers) -> Response:
        """A `google.rpc.Status` message in the request's own encoding."""
        headers = _HEADERS.get(self.status)
        if media_type(request) == PROTOBUF:
            return Response(encode_status(str(self)), self.status, headers, PROTOBUF)
        return Response(msgspec.json.encode({"message": str(self)}), self.status, headers, JSON)


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type=JSON)


def media_type(headers: Headers) -> str:
    named = headers.get("content-type", "").partition(";")[0].strip().lower()
    return PROTOBUF if named == "application/protobuf" else named
