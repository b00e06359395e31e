"""Planning 100,000 synthetic logs on S3: a local server that delays requests, and a local Dask cluster."""

import json
import os
import resource
import subprocess
import sys
import threading
import time
from bisect import bisect_left, bisect_right
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from benchmarks.measure import WORK, report
from tests.scale.logs import session_lines

DELAY_SECONDS = 0.02
PAGE = 1000
WORKERS = 2


class Bucket(BaseHTTPRequestHandler):
    """As much of S3 as planning uses. A log is made from its number when it is asked for."""

    protocol_version = "HTTP/1.1"
    keys = ()
    requests = 0

    def do_GET(self):
        address = urlsplit(self.path)
        key = address.path.removeprefix("/runs").lstrip("/")
        if key:
            self._answer(206, "".join(session_lines(int(key[-12:-6]), calls=2)).encode())
        else:
            self._answer(200, self._page(dict(parse_qsl(address.query))).encode())

    def do_HEAD(self):
        self._answer(404, b"")

    def _page(self, query):
        prefix, most = query.get("prefix", ""), int(query.get("max-keys", PAGE))
        start = max(
            bisect_left(self.keys, prefix), bisect_right(self.keys, query.get("continuation-token", ""))
        )
        keys = [key for key in self.keys[start : start + most] if key.startswith(prefix)]
        more = (
            f"<IsTruncated>true</IsTruncated><NextContinuationToken>{keys[-1]}</NextContinuationToken>"
            if len(keys) == most
            else ""
        )
        rows = "".join(f"<Contents><Key>{key}</Key><Size>1</Size></Contents>" for key in keys)
        return f"<ListBucketResult><KeyCount>{len(keys)}</KeyCount>{more}{rows}</ListBucketResult>"

    def _answer(self, status, body):
        Bucket.requests += 1
        time.sleep(DELAY_SECONDS)
        self.wfile.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """The killed worker's connections break."""


def coordinate(address):
    """Runs in a process of its own, so that its time and memory are the coordinator's alone."""
    from wakeline.core.cluster import ClusterExecutor
    from wakeline.process.loading import plan

    started = time.perf_counter()
    jobs = sum(1 for _ in plan(["s3://runs/logs"], ClusterExecutor(address)))
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(
        json.dumps([jobs, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, _peak_megabytes()])
    )


def _peak_megabytes():
    """`ru_maxrss` would count the parent that this process was forked from."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def planned(logs, *, kill):
    from tests.scale.test_cluster import free_port, running  # not in the coordinator, whose memory counts

    Bucket.keys, Bucket.requests = (
        [f"logs/{number // PAGE:03}/{number:06}.jsonl" for number in range(logs)],
        0,
    )
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(running("dask_scheduler", ["--port", str(port)], WORK))
        arguments = [address, "--nthreads", "1", "--no-nanny"]
        workers = [stack.enter_context(running("dask_worker", arguments, WORK)) for _ in range(WORKERS)]
        command = [sys.executable, "-c", f"from benchmarks.planning import *; coordinate('{address}')"]
        coordinator = subprocess.Popen(command, stdout=subprocess.PIPE)
        while kill and Bucket.requests < logs / 2 and coordinator.poll() is None:
            time.sleep(0.1)
        if kill:
            workers[0].kill()
        jobs, seconds, cpu, megabytes = json.loads(coordinator.communicate()[0])
    name = f"{logs:,} logs" + ", a worker killed halfway" * kill
    figures = f"{jobs:,} jobs, {Bucket.requests:,} requests, {seconds:.0f} s"
    figures += f"; coordinator {cpu:.1f} s CPU, {megabytes:.0f} MB"
    report(name, figures, f"one by one: {logs * DELAY_SECONDS:,.0f} s of waiting")


def main():
    WORK.mkdir(exist_ok=True)
    server = Server(("127.0.0.1", 0), Bucket)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        HOME=str(WORK),
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.server_port}",
        AWS_ACCESS_KEY_ID="synthetic",
        AWS_SECRET_ACCESS_KEY="synthetic",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_DEFAULT_REGION="us-east-1",
    )
    most = int(sys.argv[1]) if sys.argv[1:] else 100_000
    planned(most // 10, kill=True)
    planned(most, kill=False)


if __name__ == "__main__":
    main()
