"""Real agent libraries and their instrumentations, exporting to a real server with nothing added."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.server.agents import LIBRARIES
from tests.server.running import Server, WebhookReceiver, eventually

HEALTHY, FAULTY = 50, 50
CONTENT = {
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
}
pytestmark = pytest.mark.skipif(not find_spec("pydantic_ai"), reason="needs the dev group's agent libraries")


@pytest.fixture(scope="module")
def hook():
    with WebhookReceiver() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def server(tmp_path_factory, hook):
    options = ("--baseline-size", HEALTHY, "--token", "open-sesame", "--webhook", hook.url)
    with Server(tmp_path_factory.mktemp("libraries"), *options, settings="serve.settle_seconds = 0") as own:
        own.http.auth = ("", "open-sesame")
        yield own


def run_agent(server, library, protocol, healthy, faulty, **env):
    port = server.grpc_port if protocol == "grpc" else server.port
    exporter = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{port}",
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Bearer%20open-sesame",
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip" if protocol == "grpc" else "deflate",
        "OTEL_SERVICE_NAME": library,
        "no_proxy": "127.0.0.1",
    }
    done = subprocess.run(
        [sys.executable, "-m", "tests.server.agents", library, protocol, str(healthy), str(faulty)],
        cwd=Path(__file__).parents[2],
        env=os.environ | exporter | env,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return server.caught_up(service=(exporter | env)["OTEL_SERVICE_NAME"])


@pytest.mark.parametrize(("library", "protocol"), list(zip(LIBRARIES, ("grpc", "http") * 4, strict=True)))
def test_a_tool_that_raises_is_one_incident_that_names_it(server, hook, library, protocol):
    status = run_agent(server, library, protocol, HEALTHY, FAULTY, **CONTENT)
    assert (status["traces"], status["skipped_rows"]) == (HEALTHY + FAULTY, 0)
    assert [(one["rule"], one["where"]) for one in status["incidents"]] == [("error_rate", "lookup_order")]
    [alert] = eventually(lambda: [body for body in hook.bodies if body["service"] == library])
    assert "of the calls of lookup_order fail" in alert["text"]
    if library != "mcp":
        seeing = ("silent_degradation", "refusal", "usage_growth", "slow_requests", "incomplete_answer")
        assert {status["modes"][rule]["status"] for rule in seeing} == {"ok"}
        assert status["baseline"]["details"]["input_tokens"] == 1000


def test_a_library_that_records_no_content_is_told_its_option(server):
    status = run_agent(server, "openai-opentelemetry", "http", 15, 0, OTEL_SERVICE_NAME="no-content")
    for rule in ("silent_degradation", "refusal"):
        assert status["modes"][rule]["status"] == "unobservable"
        assert all(f"{name}={value}" in status["modes"][rule]["why"] for name, value in CONTENT.items())


def test_answers_are_read_where_a_library_sends_them_as_log_records(server):
    as_logs = {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "true", "OTEL_SERVICE_NAME": "as-logs"}
    status = run_agent(server, "openai-opentelemetry", "grpc", HEALTHY, 0, **as_logs)
    assert (status["traces"], status["modes"]["refusal"]["status"]) == (2 * HEALTHY, "ok")
    assert "span_only" in status["modes"]["silent_degradation"]["why"]
