"""The routes that take traffic in. They answer 200 only once it is on disk."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from wakeline.formats.otlp_protobuf import Signal, encode_partial_success
from wakeline.server.ingest.body import Bodies, telemetry_of
from wakeline.server.ingest.intake import Intake, Parcel
from wakeline.server.ingest.writer import Writer
from wakeline.server.refusal import JSON, PROTOBUF, Refusal, json_response, media_type
from wakeline.server.web.metrics import Counters

_REJECTED_KEYS = {"spans": "rejectedSpans", "logs": "rejectedLogRecords"}
_BULKY = 1 << 20


class Receiver:
    """Decodes requests off the event loop, and hands them to the writer."""

    def __init__(self, intake: Intake, writer: Writer, counters: Counters) -> None:
        self._intake = intake
        self._writer = writer
        self._counters = counters
        self._bodies = Bodies()
        # One thread keeps the order of arrival, and leaves the evaluator its share of the interpreter.
        self._decoder = ThreadPoolExecutor(1, "decoder")
        # A bulky body takes seconds, for which other senders should not wait.
        self._bulk_decoder = ThreadPoolExecutor(1, "bulk-decoder")

    async def traces(self, request: Request) -> Response:
        return await self._export(request, "spans")

    async def logs(self, request: Request) -> Response:
        return await self._export(request, "logs")

    async def events(self, request: Request) -> Response:
        service, key = request.query_params.get("service", ""), request.headers.get("idempotency-key", "")
        async with self._bodies.read(request) as body:
            parcel, new = await self._take(body, lambda: self._intake.of_lines(body, service, key))
        reply = {
            "accepted": parcel.size,
            "duplicates": parcel.size - new,
            "rejected": parcel.rejected,
            "errors": parcel.reasons,
        }
        if parcel.rejected and not parcel.size:
            reply["message"] = f"The body holds no event; it should be JSON Lines ({parcel.reasons[0]})."
        return json_response(reply, 400 if "message" in reply else 200)

    async def _export(self, request: Request, signal: Signal) -> Response:
        encoding = media_type(request.headers)
        if encoding not in (PROTOBUF, JSON):
            raise Refusal(415, f"Content-Type must be {PROTOBUF} or {JSON}.")
        async with self._bodies.read(request) as body:
            return Response(await self._reply_to(body, encoding, signal), media_type=encoding)

    async def protobuf(self, body: bytes, signal: Signal) -> bytes:
        """Store an export request that came by gRPC, and give the response."""
        with self._bodies.holding(body):
            return await self._reply_to(body, PROTOBUF, signal)

    def refusal_of(self, error: Exception) -> Refusal:
        """What to answer to a Refusal or to a failure of the store. It is counted."""
        refusal = error if isinstance(error, Refusal) else Refusal(503, f"The store is unavailable: {error}.")
        self._counters.refusals.labels(refusal.status).inc()
        return refusal

    async def _reply_to(self, body: bytes, encoding: str, signal: Signal) -> bytes:
        parcel, _ = await self._take(
            body, lambda: self._intake.of_telemetry(telemetry_of(body, encoding, signal), signal, body)
        )
        why = "; ".join(parcel.reasons)
        if encoding == PROTOBUF:
            return encode_partial_success(signal, parcel.rejected, why) if parcel.rejected else b""
        # In protobuf's JSON, a 64-bit number is a string.
        partial = {_REJECTED_KEYS[signal]: str(parcel.rejected), "errorMessage": why}
        return msgspec.json.encode({"partialSuccess": partial} if parcel.rejected else {})

    async def _take(self, body: bytes, read: Callable[[], Parcel]) -> tuple[Parcel, int]:
        decoder = self._bulk_decoder if len(body) > _BULKY else self._decoder
        parcel = await asyncio.get_running_loop().run_in_executor(decoder, read)
        new = await self._writer.store(parcel.deliveries())
        self._counters.count(parcel.kind, stored=new, duplicate=parcel.size - new, rejected=parcel.rejected)
        return parcel, new
