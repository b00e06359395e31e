"""A real Dask scheduler, its workers and an S3 server, all on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import boto3
import pytest
from distributed import Client
from moto.server import ThreadedMotoServer

import wakeline
from tests.scale.logs import session_lines, write_sessions

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(module, arguments, folder):
    command = [sys.executable, "-m", f"distributed.cli.{module}", *arguments, *LOOPBACK]
    process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def bucket(monkeypatch):
    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    for name in list(os.environ):
        if name.startswith("AWS_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "synthetic")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "synthetic")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    yield boto3.Session().resource("s3").create_bucket(Bucket="runs")
    server.stop()


@pytest.fixture
def cluster(bucket, scratch_home):
    """The address, and two workers that work in another folder than the command."""
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(running("dask_scheduler", ["--port", str(port)], scratch_home))
        arguments = [address, "--nthreads", "2", "--no-nanny"]
        workers = [stack.enter_context(running("dask_worker", arguments, scratch_home)) for _ in range(2)]
        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield address, workers


def test_a_cluster_gives_the_local_bytes_from_disk_and_from_s3(cluster, bucket, cli, tmp_path):
    address, _ = cluster
    write_sessions(tmp_path / "logs/a", 8)
    write_sessions(tmp_path / "logs/b", 8, calls=20)
    for log in (tmp_path / "logs").rglob("*.jsonl"):
        bucket.put_object(Key=str(log.relative_to(tmp_path)), Body=log.read_bytes())

    local = cli("score", "logs/a", "--format", "json").stdout
    assert len(json.loads(local)["runs"]) == 8
    assert cli("score", "logs/a", "--format", "json", "--no-cache", "--scheduler", address).stdout == local
    for where in ([], ["--no-cache", "--scheduler", address]):
        remote = cli("score", "s3://runs/logs/a", "--format", "json", *where).stdout
        assert remote.replace("s3://runs/", "") == local

    compared = cli("compare", "a=logs/a", "b=logs/b", "--format", "json").stdout
    systems = ["a=s3://runs/logs/a", "b=s3://runs/logs/b"]
    remote = cli("compare", *systems, "--format", "json", "--no-cache", "--scheduler", address).stdout
    assert remote.replace("s3://runs/", "") == compared


def test_keys_that_no_file_system_could_hold_are_read_or_reported(bucket, cli):
    for seed, key in enumerate(("odd/x/e.jsonl", "odd/logs//d.jsonl")):
        bucket.put_object(Key=key, Body="".join(session_lines(seed, 2)).encode())
    bucket.put_object(Key="odd/x", Body=b"")
    result = json.loads(cli("score", "s3://runs/odd", "--format", "json").stdout)
    assert [run["path"] for run in result["runs"]] == ["s3://runs/odd/x/e.jsonl"]
    assert "its key has an empty part; rename it" in [entry["reason"] for entry in result["skipped"]]


def test_a_worker_killed_midway_changes_nothing(cluster, tmp_path):
    address, workers = cluster
    logs = write_sessions(tmp_path / "logs", 150)

    def kill_one(done, total):
        if done >= 20 and workers[0].poll() is None:
            workers[0].kill()
            time.sleep(0.1)

    result = wakeline.score(logs, scheduler=address, cache=False, progress=kill_one)
    assert workers[0].poll() is not None
    assert result == wakeline.score(logs, cache=False)


def test_an_address_that_is_none_is_a_clear_error(cli, tmp_path):
    write_sessions(tmp_path / "logs", 1)
    assert "Cannot reach a Dask scheduler" in cli("score", "logs", "--scheduler", "nope://x", code=2).stderr
