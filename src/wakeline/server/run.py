"""Putting the server together, starting it and stopping it."""

import asyncio
import gc
import logging
import signal
import socket
import threading
import time
from collections.abc import Callable
from functools import partial

import uvicorn

from wakeline.api.monitor import load_baseline
from wakeline.core.errors import WakelineError, describe
from wakeline.process.settings import ScoreSettings
from wakeline.production.model.observation import UNNAMED_SERVICE
from wakeline.production.settings import MonitorSettings
from wakeline.server.alerts.webhooks import Courier, check_url, destination_of, signing_key
from wakeline.server.evaluation.evaluator import Evaluator
from wakeline.server.evaluation.watch import Engines
from wakeline.server.ingest.grpc import GrpcReceiver
from wakeline.server.ingest.intake import Intake
from wakeline.server.ingest.receiver import Receiver
from wakeline.server.ingest.writer import Writer
from wakeline.server.settings import Secrets, ServeSettings
from wakeline.server.store import outbox, records
from wakeline.server.store.database import Database
from wakeline.server.store.opening import open_store
from wakeline.server.web.auth import Auth, is_loopback
from wakeline.server.web.connections import Connection
from wakeline.server.web.dashboard import Dashboard
from wakeline.server.web.metrics import Counters, StoreGauges
from wakeline.server.web.routes import Api, application
from wakeline.server.web.status import Board
from wakeline.server.web.traces import Traces

_RETRY_SECONDS = 1
_log = logging.getLogger(__name__)


class Worker:
    """Calls `step` over and over, and rests whenever it says that there was nothing to do."""

    def __init__(self, name: str, step: Callable[[], bool], rest_seconds: float) -> None:
        self._step = step
        self._rest_seconds = rest_seconds
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._complaint: str | None = None

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def join(self, seconds: float) -> bool:
        """Whether it has ended. Leaving one behind is as safe as being killed."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                pause = 0 if self._step() else self._rest_seconds
                self._complaint = None
            except Exception as error:
                self._complain(error)
                pause = _RETRY_SECONDS
            self._stopping.wait(pause)

    def _complain(self, error: Exception) -> None:
        complaint = str(error) if isinstance(error, WakelineError) else repr(error)
        if complaint != self._complaint:
            _log.warning("%s is held up, and will try again: %s", self._thread.name, complaint)
        self._complaint = complaint


_DEFAULT_STORE = "wakeline.db"
_GRPC_PORT = 4317
_DAY = 86_400
_EXPIRED_AT_ONCE = 10
_SHUTDOWN_SECONDS = 10
# Longer than the 90 s for which exporters and the Collector keep an idle connection.
_KEEP_ALIVE_SECONDS = 120
_log = logging.getLogger("wakeline")


def serve(
    settings: ServeSettings, monitoring: MonitorSettings, scoring: ScoreSettings, secrets: Secrets
) -> None:
    """Run until SIGINT or SIGTERM."""
    _check(settings, monitoring, secrets)
    key = signing_key(secrets.webhook_secret) if secrets.webhook_secret else None
    engines = Engines(monitoring, load_baseline(monitoring))
    blank = engines.new(UNNAMED_SERVICE).result()
    _start_logging()
    with _listen(settings.host, settings.port) as listener:
        database, counters = (
            open_store(_DEFAULT_STORE if settings.store is None else settings.store),
            Counters(),
        )
        evaluator = Evaluator(database, engines, settings)
        board, writer = Board(database, blank, evaluator.failures), Writer(database)
        counters.registry.register(StoreGauges(database, board, lambda: evaluator.leading))
        traces = Traces(database, scoring)
        receiver = Receiver(Intake(monitoring, settings.payloads), writer, counters)
        app = application(
            receiver,
            Api(database, board, traces, writer, counters),
            Dashboard(database, board, traces, guarded=secrets.token is not None),
        )
        couriers = [Courier(database, url, key, counters) for url in dict.fromkeys(settings.webhooks)]
        workers = _workers(database, evaluator, couriers, settings)
        _log.info("Store: %s", database.name)
        if couriers and key is None:
            _log.warning("Webhooks go out unsigned. Set WAKELINE_WEBHOOK_SECRET to sign them.")
        server = _http_server(Auth(app, secrets.token))
        exports = partial(GrpcReceiver, receiver, secrets.token)
        with asyncio.Runner(loop_factory=server.config.get_loop_factory()) as runner:
            runner.run(_run(server, listener, exports, workers, settings))
        _stop(workers, database)


def _check(settings: ServeSettings, monitoring: MonitorSettings, secrets: Secrets) -> None:
    token = secrets.token
    if token is not None and not (token and token == token.strip() and token.isprintable()):
        raise WakelineError("The token is empty, or has a line break or spaces around it.")
    if token is None and not is_loopback(settings.host):
        raise WakelineError(
            f"Listening on '{settings.host}' lets other machines in, so it needs a token. "
            "Set WAKELINE_TOKEN, for example to the output of: openssl rand -hex 32"
        )
    if monitoring.scorers and settings.payloads == "shape":
        raise WakelineError("Scorers read payloads, which 'shape' does not store. Drop one of the two.")
    for url in settings.webhooks:
        check_url(url, "A webhook")
    if settings.public_url is not None:
        check_url(settings.public_url, "public_url")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        why = describe(error).partition(" (while")[0]
        raise WakelineError(
            f"Cannot listen on {host}:{port}: {why}. Choose another --port or --host."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _start_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", level=logging.WARNING)
    _log.setLevel(logging.INFO)


def _workers(
    database: Database, evaluator: Evaluator, couriers: list[Courier], settings: ServeSettings
) -> list[Worker]:
    def expire() -> bool:
        before = time.time() - settings.retention_days * _DAY
        if records.expire(database, before, _EXPIRED_AT_ONCE):
            time.sleep(0.02)  # lets receivers have the lock
            return True
        outbox.drop_orphans(database, [destination_of(url) for url in settings.webhooks], before)
        return False

    def when_leading(step: Callable[[], bool]) -> bool:
        return evaluator.leading and step()

    return [
        Worker("Evaluation", evaluator.step, 0.2),
        Worker("Retention", partial(when_leading, expire), 5),
        *(Worker("A webhook", partial(when_leading, courier.deliver_next), 0.5) for courier in couriers),
    ]


def _http_server(app: Auth) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=Connection,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again when it has stopped. Being told to stop is no failure.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    return server


async def _run(
    server: uvicorn.Server,
    listener: socket.socket,
    exports: Callable[[], GrpcReceiver],
    workers: list[Worker],
    settings: ServeSettings,
) -> None:
    (host, port), grpc = listener.getsockname()[:2], exports()
    address, wanted = f"[{host}]" if ":" in host else host, settings.grpc_port
    try:
        usual = _GRPC_PORT if settings.port else 0
        _log.info(
            "OTLP/gRPC endpoint: %s:%s",
            address,
            await grpc.start(address, usual if wanted is None else wanted),
        )
    except WakelineError as error:
        if wanted is not None:
            raise
        _log.warning("%s Until then, only HTTP is served.", error)
    _log.info("Dashboard and OTLP/HTTP endpoint: http://%s:%s", address, port)
    # A request makes tens of thousands of short-lived objects, and next to no cycles.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    for worker in workers:
        worker.start()
    await server.serve([listener])
    await grpc.stop(_SHUTDOWN_SECONDS)


def _stop(workers: list[Worker], database: Database) -> None:
    for worker in workers:
        worker.stop()
    deadline = time.monotonic() + _SHUTDOWN_SECONDS
    if all(worker.join(max(deadline - time.monotonic(), 0)) for worker in workers):
        database.close()
