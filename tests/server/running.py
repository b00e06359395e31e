"""Real parts for the tests and benchmarks of the server, all on loopback."""

import http.server
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import grpc
import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=120):
    """The first true value of `check`."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


class Server:
    """`wakeline serve` in a process of its own. It keeps its ports when it is started again."""

    def __init__(self, folder, *arguments, settings="", env=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "wakeline.toml").write_text(settings)
        self.arguments = list(map(str, arguments))
        self.env = {**os.environ, "HOME": str(self.folder), **(env or {})}
        self.port = self.grpc_port = 0
        self.process = self.http = None

    def start(self):
        command = [sys.executable, "-m", "wakeline", "serve", "--port", str(self.port), *self.arguments]
        command += ["--grpc-port", str(self.grpc_port), "--config", "wakeline.toml"]
        with (self.folder / "server.log").open("wb") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, stderr=log)
        self.url = eventually(self._announced_url)
        self.port = int(self.url.rpartition(":")[2])
        self.grpc_port = int(re.search(r"gRPC endpoint: \S+:(\d+)", self.log)[1])
        self.http.base_url = self.url
        return self

    def _announced_url(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"(http://127.0.0.1:\d+)\s", self.log)
        return found and found[1]

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        code = self.process.wait(60)
        assert "Traceback" not in self.log, self.log
        return code

    def __enter__(self):
        self.http = httpx.Client(timeout=60, trust_env=False)
        return self.start()

    def __exit__(self, *_):
        self.http.close()
        self.stop(signal.SIGKILL)

    def status(self, **query):
        return self.http.get("/api/status", params=query).raise_for_status().json()

    def caught_up(self, **query):
        """The status once everything that is stored has been evaluated."""
        return eventually(lambda: (status := self.status(**query))["lag"]["caught_up"] and status)

    def send_events(self, rows, service="shop", **options):
        body = "\n".join(map(json.dumps, rows))
        return self.http.post("/v1/events", params={"service": service}, content=body, **options)

    def send_protobuf(self, body, path="/v1/traces"):
        return self.http.post(path, content=body, headers={"content-type": "application/x-protobuf"})


@contextmanager
def grpc_exporter(port):
    """A function that sends one serialised request of spans."""
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 200)]
    with grpc.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        yield channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")


def postgres_programs():
    on_path = shutil.which("initdb")
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    return Path(on_path).resolve().parent if on_path else next(reversed(installed), None)


class Postgres:
    """A cluster in a scratch folder."""

    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="wakeline-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._port = free_port()
        self._databases = 0

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=wakeline", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [postgres_programs() / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self._port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._folder / "log")

    def crash(self):
        """Stop without a checkpoint, so that the next start must recover from the log."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        import psycopg

        self._databases += 1
        address = f"postgresql://wakeline@127.0.0.1:{self._port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE store{self._databases}")
        return f"{address}/store{self._databases}"


class WebhookReceiver(http.server.ThreadingHTTPServer):
    """Keeps what it accepts in `delivered`, and counts what it refuses while `failing` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Hook)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/s3cr3t-path"
        self.delivered, self.refused, self.failing = [], [], False

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.delivered]


class _Hook(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        failing = self.server.failing
        request = (self.headers, self.rfile.read(int(self.headers["content-length"])))
        (self.server.refused if failing else self.server.delivered).append(request)
        self.send_response(500 if failing else 204)
        self.end_headers()

    def log_message(self, *_):
        pass
