"""OTLP over gRPC. It shares the HTTP receiver's limits, decoding and durable write, and its token."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial

import grpc

from wakeline.core.errors import WakelineError
from wakeline.formats.otlp_protobuf import Signal
from wakeline.server.ingest.body import LARGEST_BODY, STALLED_SECONDS
from wakeline.server.ingest.receiver import Receiver
from wakeline.server.refusal import Refusal
from wakeline.server.store.database import StoreUnavailable
from wakeline.server.web.auth import has_token

_SERVICES: dict[Signal, str] = {
    "spans": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
}
# Exporters retry UNAVAILABLE, and give up on the others.
_CODES = {
    401: grpc.StatusCode.UNAUTHENTICATED,
    408: grpc.StatusCode.UNAVAILABLE,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    503: grpc.StatusCode.UNAVAILABLE,
}
_OPTIONS = (
    ("grpc.max_receive_message_length", LARGEST_BODY),
    ("grpc.so_reuseport", 0),  # or a second server on this port would silently take half of the traffic
)
_READ_AT_ONCE = 4

Context = grpc.aio.ServicerContext[bytes, bytes]


class GrpcReceiver:
    """Make it inside the running event loop."""

    def __init__(self, receiver: Receiver, token: str | None) -> None:
        self._receiver, self._token = receiver, token
        self._reading = asyncio.Semaphore(_READ_AT_ONCE)
        # On the wire, a unary call is a stream of one. As a stream, it is read only after the token is
        # checked.
        handlers = [
            grpc.method_handlers_generic_handler(
                name, {"Export": grpc.stream_unary_rpc_method_handler(partial(self._export, signal))}
            )
            for signal, name in _SERVICES.items()
        ]
        self._server = grpc.aio.server(handlers=handlers, options=_OPTIONS)

    async def start(self, address: str, port: int) -> int:
        """Listen, and give the port."""
        try:
            bound = self._server.add_insecure_port(f"{address}:{port}")
        except RuntimeError as error:
            raise WakelineError(
                f"Cannot listen for gRPC on {address}:{port}. Choose another --grpc-port."
            ) from error
        await self._server.start()
        return bound

    async def stop(self, grace_seconds: float) -> None:
        await self._server.stop(grace_seconds)

    async def _export(self, signal: Signal, requests: AsyncIterator[bytes], context: Context) -> bytes:
        try:
            offered = next(
                (value for key, value in context.invocation_metadata() or () if key == "authorization"), ""
            )
            if not has_token(str(offered), self._token):
                raise Refusal(401, "Send the header 'authorization: Bearer TOKEN'.")
            return await self._receiver.protobuf(await self._read(requests), signal)
        except (Refusal, StoreUnavailable) as error:
            refusal = self._receiver.refusal_of(error)
        context.set_code(_CODES.get(refusal.status, grpc.StatusCode.INVALID_ARGUMENT))
        context.set_details(str(refusal))
        return b""

    async def _read(self, requests: AsyncIterator[bytes]) -> bytes:
        try:
            async with self._reading, asyncio.timeout(STALLED_SECONDS):
                body = await anext(requests, None)
        except TimeoutError as error:
            raise Refusal(408, "The request stopped arriving.") from error
        if body is None:
            raise Refusal(413, f"The request is missing, or larger than {LARGEST_BODY >> 20} MiB.")
        return body
