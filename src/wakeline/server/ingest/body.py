"""A request's body: read without letting it take the server's memory, and decoded as OTLP."""

import asyncio
import codecs
import gzip
import io
import re
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from starlette.requests import ClientDisconnect, Request

from wakeline.formats import json_values, otlp, otlp_protobuf, otlp_values
from wakeline.formats.limits import UnreadableError
from wakeline.formats.otlp import Telemetry
from wakeline.formats.otlp_protobuf import Signal
from wakeline.server.refusal import PROTOBUF, Refusal

LARGEST_BODY = 64 << 20
_ALL_BODIES = 2 * LARGEST_BODY
STALLED_SECONDS = 30
_ENCODINGS = {"": "", "identity": "", "gzip": "gzip", "x-gzip": "gzip", "deflate": "deflate"}
_PIECE = 1 << 20
_TOO_LARGE = f"The body is larger than {LARGEST_BODY >> 20} MiB after decompression. Send smaller batches."


class Bodies:
    """Reads bodies, and limits how much of them all is in memory at a time."""

    def __init__(self) -> None:
        self._held = 0

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[bytes]:
        """The decompressed body, which counts against the limit until the block ends."""
        encoding = _encoding(request)
        body, taken = io.BytesIO(), 0
        try:
            async for chunk in _chunks(request):
                taken += self._take(len(chunk))
                body.write(chunk)
            content = body.getvalue()
            if encoding:
                # Measured first without keeping the output, so that a bomb costs no memory.
                size = await asyncio.to_thread(sum, map(len, _inflated(content, encoding)))
                taken += self._take(max(size - len(content), 0))
                content = await asyncio.to_thread(b"".join, _inflated(content, encoding))
            yield content
        finally:
            self._held -= taken

    @contextmanager
    def holding(self, body: bytes) -> Iterator[None]:
        """Count a body that was read elsewhere."""
        taken = self._take(len(body))
        try:
            yield
        finally:
            self._held -= taken

    def _take(self, size: int) -> int:
        if self._held + size > _ALL_BODIES:
            raise Refusal(503, "The server is busy with other requests.")
        self._held += size
        return size


def _encoding(request: Request) -> str:
    named = request.headers.get("content-encoding", "").strip().lower()
    if named not in _ENCODINGS:
        raise Refusal(415, "Content-Encoding must be gzip, deflate, or absent.")
    return _ENCODINGS[named]


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise Refusal(413, _TOO_LARGE)
    stream, size = request.stream(), 0
    try:
        while chunk := await asyncio.wait_for(anext(stream, b""), STALLED_SECONDS):
            if (size := size + len(chunk)) > LARGEST_BODY:
                raise Refusal(413, _TOO_LARGE)
            yield chunk
    except (TimeoutError, ClientDisconnect) as error:
        raise Refusal(408, "The body stopped arriving.") from error


def _inflated(content: bytes, encoding: str) -> Iterator[bytes]:
    size = 0
    try:
        for piece in _gunzipped(content) if encoding == "gzip" else _undeflated(content):
            if (size := size + len(piece)) > LARGEST_BODY:
                raise Refusal(413, _TOO_LARGE)
            yield piece
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal(400, f"Content-Encoding is {encoding}, but the body is not: {error}.") from error


def _gunzipped(content: bytes) -> Iterator[bytes]:
    with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
        while piece := stream.read(_PIECE):
            yield piece


def _undeflated(content: bytes) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    while not stream.eof:
        if not (piece := stream.decompress(content, _PIECE)) and not stream.eof:
            raise EOFError("it is cut off")
        content = stream.unconsumed_tail
        yield piece


MOST_RECORDS = 500_000
# Real OTLP JSON has about one of each in 30 bytes, so 2 million in the largest body.
_MOST_JSON_CONTAINERS, _MOST_VALUES = 3_000_000, 6_000_000
# In protobuf, each small value has one of these bytes as its length, and text has few of them.
_SHORT_LENGTHS, _MOST_ZEROS = bytes(range(32)), 2_000_000
_ENVELOPES = {
    "spans": ("resourceSpans", "resource_spans", "batches"),
    "logs": ("resourceLogs", "resource_logs"),
}
_ROUTES = {"spans": "/v1/traces", "logs": "/v1/logs"}
# Hex is the rule. Base64 of the right length is a common slip of exporters, and cannot be mistaken.
_IDS = {
    ("traceId", "trace_id"): re.compile(r"[0-9a-fA-F]{32}|[\w+/-]{22}==", re.ASCII),
    ("spanId", "span_id"): re.compile(r"[0-9a-fA-F]{16}|[\w+/-]{11}=", re.ASCII),
}


def telemetry_of(body: bytes, media_type: str, signal: Signal) -> Telemetry:
    refuse_dense(body, media_type)
    try:
        return otlp_protobuf.decode(body, signal) if media_type == PROTOBUF else _from_json(body, signal)
    except UnreadableError as error:
        raise Refusal(400, f"The body is {error}.") from error


def refuse_dense(body: bytes, media_type: str) -> None:
    """Within the size limit, millions of empty records or values would still take gigabytes to parse."""
    if len(body) < 2 * MOST_RECORDS:
        return
    if media_type == PROTOBUF:
        dense = (
            body.count(0) > _MOST_ZEROS
            or len(body) - len(body.translate(None, _SHORT_LENGTHS)) > _MOST_VALUES
            or otlp_protobuf.has_more_records(body, MOST_RECORDS)
        )
    else:
        dense = body.count(b"{") + body.count(b"[") > _MOST_JSON_CONTAINERS or body.count(b",") > _MOST_VALUES
    if dense:
        raise Refusal(413, "The body holds too many records or values. Send smaller batches.")


def _from_json(body: bytes, signal: Signal) -> Telemetry:
    request = json_values.decode(body.removeprefix(codecs.BOM_UTF8) or b"{}", object)
    if not isinstance(request, dict):
        raise UnreadableError("not a JSON object")
    for other, names in _ENVELOPES.items():
        if other != signal and any(map(request.get, names)):
            raise Refusal(400, f"The body holds {other}, which go to {_ROUTES[other]}.")
    envelope = _ENVELOPES[signal][0]
    groups = otlp_values.pick(request, *_ENVELOPES[signal])
    if not isinstance(groups, list | None):
        raise Refusal(400, f"{envelope} is not a list.")
    found = Telemetry()
    for spans in _span_lists(groups):
        spans[:] = [span for span in spans if _has_whole_ids(span, found.rejected)]
    return otlp.decode({envelope: groups}, found)


def _span_lists(groups: Any) -> Iterator[list[Any]]:
    for group in _objects(groups):
        for scope in _objects(otlp_values.pick(group, "scopeSpans", "scope_spans")):
            if isinstance(spans := scope.get("spans"), list):
                yield spans


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _has_whole_ids(span: Any, rejected: list[str]) -> bool:
    """Files are read leniently, but here the ids tell a retry from a new span, so they must be exact."""
    for names, form in _IDS.items():
        value = otlp_values.pick(span, *names) if isinstance(span, dict) else None
        if not isinstance(value, str) or not form.fullmatch(value):
            rejected.append(f"a span's {names[0]} is not {32 if names[0] == 'traceId' else 16} hex digits")
            return False
    return True
