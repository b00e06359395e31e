"""OTLP export requests in binary protobuf, as the same records that `formats.otlp` makes of JSON."""

import base64
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsPartialSuccess,
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1 import logs_pb2
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1 import trace_pb2

from wakeline.formats.limits import UnreadableError
from wakeline.formats.otlp import LogRecord, Span, SpanEvent, SpanStatus, Telemetry
from wakeline.formats.protobuf_wire import fields, nested

Signal = Literal["spans", "logs"]
_STATUSES: dict[int, SpanStatus] = {1: "ok", 2: "error"}
# Messages of one resource and instrumentation scope, still in protobuf's own classes.
_Group = tuple[Resource, str, Iterable[Any]]


def decode(body: bytes, signal: Signal) -> Telemetry:
    """The records of an export request. A bad one is rejected by itself; a bad envelope is an error."""
    found = Telemetry()
    reader = _READERS[signal]
    try:
        groups = _groups(body, reader, found.rejected)
    except DecodeError as error:
        raise UnreadableError(f"not a protobuf {reader.request.__name__}") from error
    latest, shared = None, {}
    for resource, scope, messages in groups:
        if resource is not latest:
            latest, shared = resource, _attributes(resource.attributes)
        for message in messages:
            try:
                getattr(found, signal).append(reader.convert(message, shared, scope))
            except ValueError as error:
                found.rejected.append(str(error))
    return found


def _groups(body: bytes, reader: "_Reader", rejected: list[str]) -> list[_Group]:
    try:
        return list(reader.groups(reader.request.FromString(body)))
    except DecodeError:
        # One string that is not UTF-8 fails the whole parse, so take the envelope apart.
        return [_salvaged(group, reader, rejected) for group in nested(memoryview(body), 1)]


def _salvaged(group: memoryview, reader: "_Reader", rejected: list[str]) -> _Group:
    messages = []
    for scope in nested(group, 2):
        for record in nested(scope, 2):
            try:
                messages.append(reader.record.FromString(bytes(record)))
            except DecodeError:
                rejected.append("a record is not valid protobuf, or has text that is not UTF-8")
    return Resource.FromString(b"".join(nested(group, 1))), "", messages


def has_more_records(body: bytes, limit: int) -> bool:
    """Found without parsing, because an empty record is 2 bytes long and takes hundreds of memory."""
    try:
        return next(islice(_outline(memoryview(body), (1, 2, 2)), limit, None), None) is not None
    except DecodeError:
        return False


def _outline(message: memoryview, path: tuple[int, ...]) -> Iterator[int]:
    for number, content in fields(message):
        yield number
        if content and number == path[0] and path[1:]:
            yield from _outline(content, path[1:])


def _span_groups(request: ExportTraceServiceRequest) -> Iterator[_Group]:
    for group in request.resource_spans:
        resource = group.resource
        yield from ((resource, scope.scope.name, scope.spans[:]) for scope in group.scope_spans)


def _log_groups(request: ExportLogsServiceRequest) -> Iterator[_Group]:
    for group in request.resource_logs:
        yield group.resource, "", [record for scope in group.scope_logs for record in scope.log_records]


def _span(span: trace_pb2.Span, resource: dict[str, Any], scope: str) -> Span:
    trace_id, span_id, status = _identifier(span.trace_id, 16), _identifier(span.span_id, 8), span.status
    if not trace_id or not span_id:
        wanted = "span id of 8" if trace_id else "trace id of 16"
        raise ValueError(f"record '{span.name[:60]}': it has no {wanted} bytes")
    return Span(
        trace_id=trace_id,
        span_id=span_id,
        parent_id=_identifier(span.parent_span_id, 8),
        name=span.name,
        start=_seconds(span.start_time_unix_nano),
        end=_seconds(span.end_time_unix_nano),
        status=_STATUSES.get(status.code, "unset"),
        status_message=status.message,
        attributes=_attributes(span.attributes),
        resource=resource,
        events=[
            SpanEvent(event.name, _seconds(event.time_unix_nano), _attributes(event.attributes))
            for event in span.events[:]
        ],
        scope=scope,
    )


def _log_record(record: logs_pb2.LogRecord, resource: dict[str, Any], _scope: str) -> LogRecord:
    own = _attributes(record.attributes)
    return LogRecord(
        trace_id=_identifier(record.trace_id, 16),
        span_id=_identifier(record.span_id, 8),
        name=record.event_name or str(own.get("event.name") or ""),
        time=_seconds(record.time_unix_nano or record.observed_time_unix_nano),
        body=_value(record.body),
        attributes=own,
        resource=resource,
    )


def _identifier(raw: bytes, size: int) -> str:
    return raw.hex() if len(raw) == size and any(raw) else ""


def _seconds(nanoseconds: int) -> float | None:
    return nanoseconds / 1e9 or None


def _attributes(pairs: Any) -> dict[str, Any]:
    # A slice is a list. Protobuf's own containers end an iteration by raising, which is slow.
    listed: list[KeyValue] = pairs[:]
    return {pair.key: (held := pair.value).string_value or held.int_value or _value(held) for pair in listed}


def _value(held: AnyValue) -> Any:
    if number := held.double_value:  # asking which kind it is takes longer
        return number if math.isfinite(number) else None
    match kind := held.WhichOneof("value"):
        case "int_value" | "bool_value" | "string_value" | "double_value":
            return getattr(held, kind)
        case "array_value":
            return [_value(item) for item in held.array_value.values[:]]
        case "kvlist_value":
            return _attributes(held.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(held.bytes_value).decode()
    return None


class _Reader(NamedTuple):
    request: Any
    groups: Callable[[Any], Iterator[_Group]]
    record: Any
    convert: Callable[[Any, dict[str, Any], str], Span | LogRecord]


_READERS = {
    "spans": _Reader(ExportTraceServiceRequest, _span_groups, trace_pb2.Span, _span),
    "logs": _Reader(ExportLogsServiceRequest, _log_groups, logs_pb2.LogRecord, _log_record),
}


def encode_partial_success(signal: Signal, rejected: int, why: str) -> bytes:
    if signal == "spans":
        spans = ExportTracePartialSuccess(rejected_spans=rejected, error_message=why)
        return ExportTraceServiceResponse(partial_success=spans).SerializeToString()
    logs = ExportLogsPartialSuccess(rejected_log_records=rejected, error_message=why)
    return ExportLogsServiceResponse(partial_success=logs).SerializeToString()


def encode_status(message: str) -> bytes:
    """A `google.rpc.Status` with only its message."""
    # That is a string in field 2, as here. Borrowing the class saves a dependency.
    return ExportTracePartialSuccess(error_message=message).SerializeToString()
