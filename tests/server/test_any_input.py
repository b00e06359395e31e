"""Whatever is acknowledged can be evaluated and shown: no record can stop its service."""

import json
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from tests.server import traffic
from wakeline.production.model.event import FIELDS

NUMBERS = count(50_000)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**30), 10**30)
    | st.floats()
    | st.floats(0, 1)
    | st.text(st.characters(exclude_categories=()), max_size=8)
    | st.sampled_from(["tool", "step", "outcome", "1e999", "9" * 400, '{"a": [1e999]}', "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)
ROWS = st.lists(st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=3), max_size=20)
SPAN_KEYS = ("name", "status", "events", "attributes", "parentSpanId", "endTimeUnixNano")
ATTRIBUTES = (
    *(f"wakeline.{name}" for name in FIELDS if name != "trace"),
    *("gen_ai.output.messages", "gen_ai.input.messages", "gen_ai.tool.name", "gen_ai.usage.input_tokens"),
)


def assert_evaluated(server, service):
    assert server.caught_up(service=service)["events"] > 0
    assert server.http.get("/", params={"service": service}).status_code == 200


def test_flat_events(server):
    @given(ROWS)
    def send(rows):
        reply = server.send_events([{"output": "plain"}, *rows], "any-rows").raise_for_status().json()
        assert reply["accepted"] + reply["rejected"] == len(rows) + 1

    send()
    assert_evaluated(server, "any-rows")


def test_spans(server):
    @given(*(st.dictionaries(st.sampled_from(keys), VALUES, max_size=2) for keys in (SPAN_KEYS, ATTRIBUTES)))
    def send(fields, attributes):
        request = json.loads(traffic.as_json(traffic.export([next(NUMBERS)], "any-spans")))
        spans = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
        spans[1] |= fields
        for span in spans[2:]:
            span["attributes"] += [{"key": key, "value": value} for key, value in attributes.items()]
        headers = {"content-type": "application/json"}
        server.http.post("/v1/traces", content=json.dumps(request), headers=headers).raise_for_status()
        assert server.http.get(f"/traces/{spans[0]['traceId']}").status_code == 200

    send()
    assert_evaluated(server, "any-spans")
