import gzip
import json
import socket

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.server import traffic
from tests.server.running import Server

JSON, PROTOBUF = {"content-type": "application/json"}, {"content-type": "application/x-protobuf"}
GZIP = {"content-encoding": "gzip"}
LIMIT = 64 << 20


def spans_of(request):
    return request.resource_spans[0].scope_spans[0].spans


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_the_sdk_exports_spans_and_evaluations(server, compression):
    resource = Resource({"service.name": (service := f"sdk-{compression.value}")})
    tracing, logging = TracerProvider(resource=resource), LoggerProvider(resource=resource)
    tracing.add_span_processor(
        BatchSpanProcessor(OTLPSpanExporter(f"{server.url}/v1/traces", compression=compression))
    )
    logging.add_log_record_processor(
        BatchLogRecordProcessor(OTLPLogExporter(f"{server.url}/v1/logs", compression=compression))
    )
    tracer, logger = tracing.get_tracer("test"), logging.get_logger("test")
    for number in range(20):
        with tracer.start_as_current_span("request", attributes={"wakeline.output": "approved"}):
            tracer.start_span("look up", attributes={"gen_ai.tool.name": "search"}).end()
            score = {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.value": float(number < 15)}
            logger.emit(event_name="gen_ai.evaluation.result", attributes=score)
    tracing.shutdown()
    logging.shutdown()

    status = server.caught_up(service=service)
    assert status["schema"] == "wakeline.monitor/1"
    assert (status["spans"], status["log_records"], status["traces"]) == (40, 20, 20)
    assert status["recent"]["scores"] == {"tone": 0.75}
    assert status["status"] == "learning"


def test_json_and_protobuf_name_the_same_spans(server):
    request = traffic.export([1001, 1002], "both")
    spans_of(request)[5].span_id = spans_of(request)[0].span_id  # in another trace, it is another span
    reply = server.http.post("/v1/traces", content=traffic.as_json(request), headers=JSON)
    assert (reply.headers["content-type"], reply.json()) == ("application/json", {})
    reply = server.send_protobuf(request.SerializeToString())
    assert (reply.headers["content-type"], reply.content) == ("application/x-protobuf", b"")
    assert server.status(service="both")["spans"] == 10


def test_a_trace_that_comes_split_and_out_of_order_is_one_trace(server):
    for kept in (4, 1, 3, 0, 2):
        request = traffic.export([2001], "split")
        del spans_of(request)[kept + 1 :], spans_of(request)[:kept]
        server.send_protobuf(request.SerializeToString())
    assert server.caught_up(service="split")["traces"] == 1
    trace = server.http.get(f"/api/traces/{traffic.trace_id(2001).hex()}").json()
    assert (len(trace["spans"]), trace["scorecard"]["tool_calls"]) == (5, 2)


def test_bad_protobuf_records_are_rejected_alone(server):
    request = traffic.export([3001, 3002], "bad-protobuf")
    spans = spans_of(request)
    spans[0].trace_id, spans[1].span_id, spans[2].name = b"short", bytes(8), "not-utf8"
    spans[3].attributes.add(key="wakeline.quality").value.double_value = 87
    reply = server.send_protobuf(request.SerializeToString().replace(b"not-utf8", b"\xff" * 8))
    partial = ExportTraceServiceResponse.FromString(reply.content).partial_success
    assert (reply.status_code, partial.rejected_spans) == (200, 3)
    assert "it has no trace id" in partial.error_message
    status = server.caught_up(service="bad-protobuf")
    assert status["spans"] == 7
    assert "wakeline.quality is not between 0 and 1, and was left out" in status["notes"][0]


def test_bad_json_records_are_rejected_alone(server):
    request = json.loads(traffic.as_json(traffic.export([4001, 4002], "bad-json")))
    spans = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
    spans[0]["traceId"], spans[1]["spanId"], spans[2]["startTimeUnixNano"], spans[3] = (
        "abc",
        "x" * 16,
        "soon",
        7,
    )
    spans[4] |= {"traceId": spans[4]["traceId"].upper(), "fieldOfTheFuture": 1}
    assert server.http.post("/v1/traces", json=request).json()["partialSuccess"]["rejectedSpans"] == "4"
    status = server.caught_up(service="bad-json")
    assert (status["spans"], status["traces"]) == (6, 2)


@pytest.mark.parametrize(
    ("headers", "body", "code"),
    [
        (JSON, b"{}", 200),
        (PROTOBUF, b"", 200),
        ({"content-type": "Application/JSON; charset=utf-8"}, b'\xef\xbb\xbf{"new": 1}', 200),
        (JSON, b'{"resourceSpans": [', 400),
        (JSON, b'{"resourceSpans": 3}', 400),
        (JSON, b'{"resourceLogs": [{}]}', 400),
        (JSON, b"[]", 400),
        pytest.param(JSON, b"[" * 100_000, 400, id="deep"),
        (PROTOBUF, b"\xff\xff\xff", 400),
        (PROTOBUF | GZIP, b"not gzip", 400),
        (JSON | GZIP, gzip.compress(b"{}", mtime=0)[:-4], 400),
        (JSON | {"content-encoding": "br"}, b"{}", 415),
        ({"content-type": "text/plain"}, b"{}", 415),
    ],
)
def test_odd_requests(server, headers, body, code):
    reply = server.http.post("/v1/traces", content=body, headers=headers)
    assert reply.status_code == code
    if code != 200:
        is_protobuf = headers["content-type"] == PROTOBUF["content-type"]
        assert Status.FromString(reply.content).message if is_protobuf else reply.json()["message"]


def test_the_limit_applies_after_decompression(server):
    def post(body):
        return server.http.post("/v1/traces", content=body, headers=JSON | GZIP).status_code

    mebibyte = gzip.compress(b" " * (1 << 20))
    assert post(mebibyte * 63 + gzip.compress(b"{}")) == 200
    assert post(mebibyte * 64 + gzip.compress(b"{}")) == 413
    assert post(mebibyte * 4000) == 413


@pytest.mark.parametrize(
    ("headers", "opening", "empty"), [(PROTOBUF, b"", b"\n\0"), (JSON, b'{"resourceSpans": [', b"{},")]
)
def test_millions_of_empty_records_are_refused_unparsed(server, headers, opening, empty):
    body = gzip.compress(opening) + gzip.compress(empty * 100_000) * 200
    assert server.http.post("/v1/traces", content=body, headers=headers | GZIP).status_code == 413


@pytest.mark.parametrize("value", [b"\n\0", b"\n\2\x10\1"], ids=["empty", "true"])
def test_one_span_with_millions_of_values_is_refused_unparsed(server, value):
    request = traffic.export([1])
    spans_of(request)[0].attributes.add(key="list").value.array_value.MergeFromString(value * 2_100_000)
    assert server.send_protobuf(request.SerializeToString()).status_code == 413


def test_one_event_with_millions_of_objects_is_refused_unparsed(server):
    body = b'{"result": [' + b"{}," * 4_000_000 + b"{}]}"
    assert server.http.post("/v1/events", content=body).status_code == 413


def test_an_oversized_body_is_refused_before_it_is_sent(server):
    head = f"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: {LIMIT + 1}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_unstated_length_has_the_same_limit(server):
    assert server.http.post("/v1/events", content=(b" " * (1 << 20) for _ in range(65))).status_code == 413


def test_equal_log_records_all_count_and_their_retry_does_not(server):
    record = {"timeUnixNano": "1790000000000000000", "body": {"stringValue": "tick"}}
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "logs"}}]}
    for records in ([record] * 3, [record] * 3, [record, record | {"timeUnixNano": "1790000001000000000"}]):
        request = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}
        assert server.http.post("/v1/logs", json=request).json() == {}
    assert server.status(service="logs")["log_records"] == 4


@pytest.mark.parametrize(
    ("service", "rows", "keys", "stored"),
    [
        ("traced", [{"trace": "a", "kind": "tool"}] * 3, ("", ""), 3),
        ("timed", [{"time": 1790000000, "output": "yes"}], ("", ""), 1),
        ("varied", [{"output": f"item {number}"} for number in range(30)], ("", ""), 30),
        ("plain", [{"output": "yes"}] * 30, ("", ""), 60),
        ("same-key", [{"output": "yes"}], ("k1", "k1"), 1),
        ("two-keys", [{"trace": "a", "kind": "tool"}], ("k1", "k2"), 2),
    ],
)
def test_flat_events_sent_twice(server, service, rows, keys, stored):
    replies = [server.send_events(rows, service, headers={"idempotency-key": key}).json() for key in keys]
    assert server.caught_up(service=service)["events"] == stored
    assert replies[1]["duplicates"] == 2 * len(rows) - stored


def test_bad_lines_are_named_and_the_rest_kept(server):
    body = b'\xef\xbb\xbf{"output": "a"}\r\n\r\n{"quality": 87}\r\nnonsense\r\n[1]\r\n{"Output": "b\\u0000"}'
    reply = server.http.post("/v1/events?service=lines", content=body).json()
    assert (reply["accepted"], reply["rejected"]) == (2, 3)
    assert [error.partition(":")[0] for error in reply["errors"]] == ["line 3", "line 4", "line 5"]
    assert server.http.post("/v1/events", content=b"time,output\n1,yes\n").status_code == 400


def test_a_json_array_and_a_service_in_each_row(server):
    rows = [{"service": "row-a", "output": "x"}, {"service.name": "row-b\0", "output": "x"}]
    server.http.post("/v1/events", content=json.dumps(rows, indent=2)).raise_for_status()
    assert [server.status(service=name)["flat_events"] for name in ("row-a", "row-b")] == [1, 1]


def test_services_are_monitored_apart_and_summed_at_the_top(server):
    server.send_events([*traffic.rows(range(400)), *traffic.rows(range(400, 800), partial=0.6)], "sick")
    server.send_events(traffic.rows(range(800)), "well")
    status = server.caught_up()
    assert [status["services"][name]["status"] for name in ("sick", "well")] == ["alarm", "ok"]
    assert status["modes"]["silent_degradation"]["status"] == "alarm"
    assert ("sick", "fetch_profile") in [(alarm["service"], alarm["where"]) for alarm in status["alarms"]]
    assert status["traces"] == sum(service["traces"] for service in status["services"].values())
    assert server.status(service="well")["alarms"] == []
    assert server.http.get("/api/status?service=unheard-of").status_code == 404
    metrics = server.http.get("/metrics").text
    assert 'wakeline_alarms_active{rule="silent_degradation",service="sick"} 1.0' in metrics
    assert 'wakeline_alarms_active{rule="silent_degradation",service="well"} 0.0' in metrics


def test_the_status_shows_what_was_just_sent(server):
    server.send_events(traffic.rows(range(30)), service="at-once")
    assert server.status(service="at-once")["traces"] == 30


def test_rejected_records_are_in_the_status_once_and_outlive_the_process(tmp_path, location):
    rows = [{"trace": "a", "quality": 1}, {"trace": "b", "quality": 87}, {"trace": "c", "quality": "x"}]
    with Server(tmp_path, "--store", location) as server:
        for _retry in range(2):
            server.send_events(rows)
        assert server.send_events([{"quality": 5}], service="hopeless").status_code == 400
    with server:
        whole, shop = server.status(), server.status(service="shop")
    assert (whole["skipped_rows"], shop["skipped_rows"], list(whole["services"])) == (3, 2, ["shop"])
    reason = "2 rejected, most recently line 2: quality is not between 0 and 1: '87'"
    assert shop["skipped"] == [{"path": "shop (events)", "reason": reason}]


def test_a_huge_text_is_cut_and_leaves_no_part_of_a_secret(server):
    text = "a " * 499_995 + "AKIA" + "Q" * 16 + " b" * 2_000_000
    server.send_events([{"trace": "huge", "kind": "tool", "name": "dump", "result": text}], service="huge")
    stored = server.http.get("/api/traces/huge").json()["events"][0]["result"]
    assert stored.endswith(f"a … [cut from {len(text):,} characters]")
    assert len(stored) < 1_000_000


def test_a_row_without_a_trace_can_be_found_and_opened(tmp_path):
    rows = [{"output": f"answer {number}", "quality": int(number < 100)} for number in range(200)]
    with Server(tmp_path, "--baseline-size", 100) as server:
        server.send_events(rows)
        [alarm] = server.caught_up()["alarms"]
        latest = server.http.get("/api/traces").json()["traces"][0]["id"]
        opened = [server.http.get(f"/api/traces/{name}").json() for name in (alarm["bad"]["trace"], latest)]
    assert [trace["events"] for trace in opened] == [[rows[100]], [rows[-1]]]


def test_times_as_people_write_them_and_options_that_would_be_ignored(tmp_path):
    with Server(tmp_path) as server:
        server.send_events([{"trace": "t", "time": "2026-02-01T09:30:00Z", "output": "yes"}])
        server.caught_up()
        for query, count in (("to=2026-02-01", 1), ("to=2026-01-31", 0), ("from=2026-02-01T10:00+01:00", 1)):
            assert len(server.http.get(f"/api/traces?{query}").json()["traces"]) == count
        assert server.http.get("/api/traces?tools=search").status_code == 400
        assert server.http.post("/api/incidents/1/silence", json={"minutes": 600}).status_code == 400
        assert server.http.post("/api/incidents/1/silence?hours=2").status_code == 400
