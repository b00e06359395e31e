"""Small requests that are costly to handle, and many small services beside a busy one."""

import gzip
import json
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.measure import report
from tests.server import traffic
from tests.server.running import Server

SMALL_SERVICES = 200
BODIES = {
    "80 KB that look like the start of a key": json.dumps({"output": "npm_" * 20_000}).encode(),
    "one event with 20 million objects": b'{"result":[' + b"{}," * 20_000_000 + b"{}]}",
}


def peak_megabytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def catching_up(small_services):
    rows = list(traffic.rows(range(6000)))
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        if small_services:
            server.send_events(
                {"service": f"s{n}", "trace": "t", "output": "a"} for n in range(small_services)
            )
        process, started = psutil.Process(server.process.pid), time.monotonic()
        cpu = sum(process.cpu_times()[:2])
        server.send_events(rows).raise_for_status()
        server.caught_up(service="shop")
        return f"{time.monotonic() - started:.1f} s ({sum(process.cpu_times()[:2]) - cpu:.1f} s CPU)"


def main():
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        for name, content in BODIES.items():
            reply = server.http.post(
                "/v1/events", content=gzip.compress(content), headers={"content-encoding": "gzip"}
            )
            figure = f"{reply.status_code} after {reply.elapsed.total_seconds():.2f} s"
            report(name, f"{figure}, peak {peak_megabytes(server):.0f} MB")
    report("6,000 traces evaluated, alone", catching_up(0))
    report(f"  after {SMALL_SERVICES} small services", catching_up(SMALL_SERVICES), "about the same")


if __name__ == "__main__":
    main()
