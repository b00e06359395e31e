"""What Uvicorn leaves to its user: a deadline for a request's headers, and a word for a gRPC exporter."""

import asyncio
import logging
from functools import cache

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from wakeline.server.ingest.body import STALLED_SECONDS

_HTTP2_PREFACE = b"PRI * HTTP/2.0"
_log = logging.getLogger(__name__)


class Connection(HttpToolsProtocol):
    """An HTTP/1.1 connection that is closed if its headers stall."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_headers()

    def data_received(self, data: bytes) -> None:
        if self.cycle is None and data.startswith(_HTTP2_PREFACE):
            _explain_ports()
            self.transport.close()
        else:
            super().data_received(data)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._expect_headers()

    def on_headers_complete(self) -> None:
        self._stop_waiting()
        super().on_headers_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _expect_headers(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(STALLED_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None


@cache
def _explain_ports() -> None:
    _log.warning(
        "An exporter sent gRPC to the HTTP port. Point it at the gRPC port (4317, or --grpc-port), "
        "or set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf."
    )
