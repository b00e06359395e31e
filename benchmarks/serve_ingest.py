"""What a span costs the server, against another checkout: `python -m benchmarks.serve_ingest [SRC]`.

SRC is the `src` folder of the other. The two take turns with the same OTLP/HTTP requests. The figure is the
server's CPU time until all are stored and evaluated, which a busy machine disturbs less than wall time.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from itertools import islice
from statistics import median

import httpx
import psutil

from benchmarks.measure import ROOT, SHARED, WAKELINE, report
from benchmarks.serve import SPANS_PER_REQUEST, body
from tests.server.running import eventually, free_port

ROUNDS = 3
REQUESTS = 60
CASES = SHARED / "cases" / "production"
CAPTURED_TRACES, TRACES_PER_REQUEST = 1500, 50


def loads():
    yield (
        "synthetic spans",
        "application/x-protobuf",
        list(map(body, range(REQUESTS))),
        REQUESTS * SPANS_PER_REQUEST,
    )
    if CASES.exists():
        stream = runpy.run_path(str(CASES / "replay.py"))["stream"](CASES / "pydantic-ai.jsonl.gz", "healthy")
        traces = [json.loads(line)["resourceSpans"] for line in islice(stream, CAPTURED_TRACES)]
        spans = sum(len(scope["spans"]) for own in traces for one in own for scope in one["scopeSpans"])
        batches = (traces[at : at + TRACES_PER_REQUEST] for at in range(0, len(traces), TRACES_PER_REQUEST))
        bodies = [json.dumps({"resourceSpans": [one for own in batch for one in own]}) for batch in batches]
        yield "captured spans of Pydantic AI", "application/json", bodies, spans


@contextmanager
def served(source):
    """Only the options that every release has."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, httpx.Client(timeout=300, trust_env=False) as client:
        env = os.environ | {"PYTHONPATH": os.path.abspath(source), "HOME": folder}
        command = [*WAKELINE, "serve", "--port", str(port)]
        process = psutil.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)
        client.base_url = f"http://127.0.0.1:{port}"
        try:
            eventually(lambda: _is_up(client))
            yield client, process
        finally:
            process.kill()
            process.wait()


def _is_up(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").is_success
    return False


def cpu_seconds(source, media_type, bodies, spans):
    with served(source) as (client, process):
        before = sum(process.cpu_times()[:2])
        for content in bodies:
            client.post(
                "/v1/traces", content=content, headers={"content-type": media_type}
            ).raise_for_status()
        status = eventually(lambda: (now := client.get("/api/status").json())["lag"]["caught_up"] and now)
        assert status["spans"] == spans
        return sum(process.cpu_times()[:2]) - before


def main(*others):
    sources = [ROOT / "src", *others]
    for name, *load in loads():
        rounds = [[cpu_seconds(source, *load) for source in sources] for _ in range(ROUNDS)]
        ours, *theirs = (median(own) / load[-1] * 1e6 for own in zip(*rounds, strict=True))
        report(f"{load[-1]:,} {name}", f"{ours:.0f} µs of CPU a span")
        for cost in theirs:
            report("  the other checkout", f"{cost:.0f} µs; ours / theirs {ours / cost:.2f}", "at most 1.2")


if __name__ == "__main__":
    main(*sys.argv[1:])
