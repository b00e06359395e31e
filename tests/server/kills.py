"""Stopping a server under load, again and again, and then counting what it kept."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import grpc
import httpx
import zstandard
from sqlalchemy import select

from tests.server import traffic
from tests.server.running import Server, eventually, grpc_exporter
from wakeline.server.store.opening import open_store
from wakeline.server.store.tables import batches

SETTINGS = (
    "[monitor]\nbaseline_size = 300\nfalse_alarm_traces = 1000000\n[serve]\ntraces_per_month = 1000000\n"
)
COMPARED = ("traces", "events", "modes", "dimensions", "alarms", "timeline", "signals")
_TRACES_PER_REQUEST = 40
_SERVICES = ("support", "billing", "search")


@dataclass
class Outcome:
    acknowledged: int
    lost: int
    doubled: int
    added_by_retries: int
    retries: int
    crashes: int
    alarms: int
    same_as_monitor: bool


def request_of(service, number):
    """Healthy and faulty stretches take turns, so that alarms begin and end throughout."""
    first = _SERVICES.index(service) * 10**7 + number * _TRACES_PER_REQUEST
    share = 0.6 if number % 60 in range(10, 25) else 0.04
    return traffic.export(range(first, first + _TRACES_PER_REQUEST), service, share)


class _Sender:
    """An exporter: it sends one request at a time, and repeats it until it is acknowledged."""

    def __init__(self, server, service, protocol):
        self.server, self.service, self.protocol = server, service, protocol
        self.acknowledged = self.retries = 0

    def run(self, stopping):
        client = httpx.Client(base_url=self.server.url, timeout=60, trust_env=False)
        with client, grpc_exporter(self.server.grpc_port) as export:
            deliver = partial(_by_grpc, export) if self.protocol == "grpc" else partial(_by_http, client)
            while not stopping.is_set():
                body, deadline = (
                    request_of(self.service, self.acknowledged).SerializeToString(),
                    time.time() + 120,
                )
                while not deliver(body):
                    assert time.time() < deadline, "the server did not come back"
                    self.retries += 1
                    time.sleep(0.05)
                self.acknowledged += 1

    def requests(self):
        return (request_of(self.service, number) for number in range(self.acknowledged))


def _by_http(client, body):
    try:
        reply = client.post("/v1/traces", content=body, headers={"content-type": "application/x-protobuf"})
    except httpx.TransportError:
        return False
    assert reply.status_code == 200 or (reply.status_code == 503 and reply.headers["retry-after"])
    return reply.status_code == 200


def _by_grpc(export, body):
    try:
        export(body, timeout=60)
    except grpc.RpcError as error:
        if error.code() not in (
            grpc.StatusCode.UNAVAILABLE,
            grpc.StatusCode.CANCELLED,
        ):  # those that OTLP retries
            raise
        return False
    return True


def trial(folder, store, kills, postgres=None):
    with Server(folder, "--store", store, settings=SETTINGS) as server, ThreadPoolExecutor() as pool:
        senders = [_Sender(server, *pair) for pair in zip(_SERVICES, ("grpc", "http", "grpc"), strict=True)]
        stopping = threading.Event()
        sending = [pool.submit(sender.run, stopping) for sender in senders]
        try:
            crashes = _disturb(server, senders[0], kills, postgres)
        finally:
            stopping.set()
        for future in sending:
            future.result()
        before, kept = server.caught_up()["spans"], _stored_spans(store)
        sent = {span for sender in senders for request in sender.requests() for span in _ids(request)}
        for request in (request for sender in senders for request in sender.requests()):
            server.send_protobuf(request.SerializeToString()).raise_for_status()
        status = server.caught_up(service=_SERVICES[0])
        assert before == kept.total()
        return Outcome(
            acknowledged=len(sent),
            lost=len(sent - kept.keys()),
            doubled=kept.total() - len(kept),
            added_by_retries=server.status()["spans"] - before,
            retries=sum(sender.retries for sender in senders),
            crashes=crashes,
            alarms=len(status["alarms"]),
            same_as_monitor=compared(status)
            == monitored(folder, map(traffic.as_json, senders[0].requests())),
        )


def _disturb(server, sender, kills, postgres):
    chance, crashes = random.Random(0), 0

    def under_load():
        goal = sender.acknowledged + chance.randrange(6, 12)
        eventually(lambda: sender.acknowledged >= goal)

    for kill in range(kills):
        under_load()
        code = server.stop(signal.SIGTERM if kill % 2 else signal.SIGKILL)
        assert code == (0 if kill % 2 else -signal.SIGKILL)
        server.start()
        if postgres and kill % 5 == 0:
            under_load()
            postgres.crash()
            postgres.start()
            crashes += 1
    under_load()
    return crashes


def _ids(request):
    return [
        (span.trace_id.hex(), span.span_id.hex()) for span in request.resource_spans[0].scope_spans[0].spans
    ]


def _stored_spans(store):
    """Read from the payloads, not from the server's own count or its index."""
    database = open_store(store)
    with database.reading() as connection:
        stored = connection.scalars(select(batches.c.payloads)).all()
    spans = (span for content in stored for *_, span in json.loads(zstandard.decompress(content)))
    kept = Counter((span["trace_id"], span["span_id"]) for span in spans)
    database.close()
    return kept


def compared(result):
    alarms = [{key: value for key, value in alarm.items() if key != "service"} for alarm in result["alarms"]]
    return {key: result[key] for key in COMPARED} | {"alarms": alarms}


def monitored(folder, lines):
    """What `wakeline monitor` makes of the same traffic, with the settings in `folder`."""
    (folder / "traffic.jsonl").write_text("\n".join(lines) + "\n")
    command = [sys.executable, "-m", "wakeline", "monitor", "traffic.jsonl", "--format", "json"]
    return compared(
        json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout)
    )
