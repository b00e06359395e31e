"""Spans as libraries and conventions write them, with default rules and no `wakeline.*` attribute."""

import json
import random
import runpy

import pytest

import wakeline

WORDS = [f"{a}{b}{c}" for a in "bdklmst" for b in "aeiou" for c in "nrstx"]
START = 1_780_000_000
BASELINE = 100


def span(trace, name, attributes, *, root=False, seconds=1.0, resource=None, **more):
    """A synthetic span, as an SDK's console exporter writes it."""
    return {
        "trace_id": f"{trace + 1:032x}",
        "span_id": "1" * 16 if root else f"{random.Random(name).getrandbits(63):016x}",
        "parent_id": None if root else "1" * 16,
        "name": name,
        "start_time": START + 5 * trace,
        "end_time": START + 5 * trace + seconds,
        "attributes": attributes,
        "resource": {"attributes": {"service.name": "shop", **(resource or {})}},
        **more,
    }


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(trace, *, answer=None, history=None, attributes=None, **more):
    answer = " ".join(random.Random(trace).choices(WORDS, k=20)) if answer is None else answer
    own = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "alias",
        "gen_ai.response.id": f"response-{trace}",
        "gen_ai.input.messages": json.dumps(history or [said("user", f"question {trace}")]),
        "gen_ai.output.messages": json.dumps([said("assistant", answer)]),
    }
    return span(trace, "chat", own | (attributes or {}), **{"root": True, **more})


def tool(trace, result, **more):
    own = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"}
    recorded = {} if result is None else {"gen_ai.tool.call.result": json.dumps(result)}
    return span(trace, "execute_tool lookup", own | recorded, **more)


def evaluation(name, **fields):
    own = {f"gen_ai.evaluation.score.{key}": value for key, value in fields.items()}
    return {"name": "gen_ai.evaluation.result", "attributes": {"gen_ai.evaluation.name": name, **own}}


@pytest.fixture
def watch(save):
    """The result for `request(number, faulty)`, which gives one request's spans."""

    def run(request, faulty=BASELINE, **settings):
        spans = [one for number in range(BASELINE + faulty) for one in request(number, number >= BASELINE)]
        return wakeline.monitor(save(spans), baseline_size=BASELINE, **settings)

    return run


def incidents(result):
    return [(incident.rule, incident.where) for incident in result.incidents]


ENVELOPES = {
    "LangChain": lambda text: {"type": "tool", "data": {"content": text, "tool_call_id": "1"}},
    "LangChain, serialised": lambda text: {
        "lc": 1,
        "type": "constructor",
        "kwargs": {"content": text, "tool_call_id": "1"},
    },
    "MCP": lambda text: {"content": [{"type": "text", "text": text}], "isError": False},
    "MCP, structured": lambda text: {"content": [], "structuredContent": json.loads(text)},
    "Vercel": lambda text: {"type": "json", "value": json.loads(text)},
}


@pytest.mark.parametrize("library", ENVELOPES)
def test_a_null_field_is_seen_through_an_envelope(watch, library):
    def request(number, faulty):
        order = {"id": 1000 + number, "eta": None if faulty and number % 2 else "soon"}
        return [tool(number, ENVELOPES[library](json.dumps(order))), chat(number)]

    result = watch(request)
    assert incidents(result) == [("silent_degradation", "lookup")]
    assert "without eta" in result.incidents[0].message


def test_an_error_inside_an_mcp_result_is_an_error(watch):
    def request(number, faulty):
        content = [{"type": "text", "text": f"order {number}"}]
        return [tool(number, {"content": content, "isError": faulty}), chat(number)]

    assert incidents(watch(request)) == [("error_rate", "lookup")]


@pytest.mark.parametrize(("recorded", "named"), [("TimeoutError", True), ("no order for Ada", False)])
def test_an_alarm_names_the_type_of_the_error_and_never_its_message(watch, recorded, named):
    def request(number, faulty):
        raised = {
            "status": "ERROR",
            "events": [{"name": "exception", "attributes": {"exception.type": recorded}}],
        }
        return [tool(number, {"id": number}, **(raised if faulty else {})), chat(number)]

    [alarm] = watch(request).alarms
    assert (recorded in alarm.message, recorded in alarm.bad.lines[0]) == (named, named)


def test_results_that_are_not_recorded_are_not_ok(watch):
    result = watch(lambda number, _: [tool(number, None), chat(number)])
    mode = result.modes["silent_degradation"]
    assert (mode.status, result.dimensions["tool_reliability"]) == ("unobservable", None)
    assert mode.why.startswith("tool results are not recorded: set OTEL_")


def test_a_new_model_behind_an_alias_is_named(watch):
    def request(number, faulty):
        model = {"gen_ai.response.model": "new" if faulty else "old"}
        return [chat(number, answer=f"Soon, {number}." if faulty else None, attributes=model)]

    result = watch(request, by="version")
    [change] = result.incidents[0].changes
    assert (change.what, change.before, change.after) == ("model", "old", "new")
    assert [group.name for group in result.groups] == ["old", "new"]
    assert len(result.incidents) == 1


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("relevance", {"value": 4.5}, {"value": 2}),
        ("helpfulness", {"value": 90}, {"value": 40}),
        ("correctness", {"label": "pass"}, {"label": "fail"}),
        ("hallucination", {"value": 0.1}, {"value": 0.7}),
        ("hallucination", {"label": "factual"}, {"label": "hallucinated"}),
        ("edit_distance", {"value": 2}, {"value": 400}),
    ],
)
def test_an_evaluation_alarms_only_when_it_gets_worse(watch, name, good, bad):
    def judged(before, after):
        return watch(lambda n, faulty: [chat(n, events=[evaluation(name, **(after if faulty else before))])])

    worse = judged(good, bad)
    assert (incidents(worse), worse.traces, worse.skipped) == ([("quality_drop", name)], 200, [])
    assert judged(bad, good).alarms == []


@pytest.mark.parametrize("early", [False, True])
def test_an_evaluation_finds_its_trace_by_the_response_id(watch, early):
    def request(number, faulty):
        record = evaluation("correct", value=float(not faulty))
        record["attributes"]["gen_ai.response.id"] = f"response-{number}"
        logs = [{"eventName": record["name"], "attributes": record["attributes"]}]
        export = {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]}
        return [export, chat(number)] if early else [chat(number), export]

    result = watch(request)
    assert (result.traces, incidents(result)) == (200, [("quality_drop", "correct")])


def test_environments_are_kept_apart(watch):
    def request(number, faulty):
        staging = {"deployment.environment.name": "staging"}
        return [chat(2 * number), chat(2 * number + 1, resource=staging, status="ERROR" if faulty else "OK")]

    result = watch(request)
    assert {name: own.status for name, own in result.services.items()} == {
        "shop": "ok",
        "shop@staging": "alarm",
    }
    assert [incident.service for incident in result.incidents] == ["shop@staging"]


def test_health_checks_are_left_out_and_latency_is_the_agents_own(watch):
    def request(number, _):
        agent = {"gen_ai.operation.name": "invoke_agent"}
        return [
            span(2 * number, "GET /healthz", {"http.route": "/healthz"}, root=True, seconds=0.001),
            span(2 * number + 1, "invoke_agent", agent, seconds=2),
            span(2 * number + 1, "POST /chat", {"http.route": "/chat"}, root=True, seconds=30),
        ]

    result = watch(request)
    assert (result.traces, result.recent.metrics.latency_ms) == (200, 2000)


def test_a_pause_for_approval_is_no_error(watch):
    paused = {"code": "ERROR", "message": "GraphInterrupt((Interrupt(value='approve?'),))"}
    result = watch(lambda number, _: [tool(number, None, status=paused), chat(number)])
    assert result.recent.metrics.error_rate == 0


def test_a_conversation_without_an_id_counts_once(watch):
    """From the onset on, every request is a turn of one of two long conversations about broken accounts."""

    def request(number, faulty):
        opening = [said("user", f"Account {number % 2} is broken"), said("assistant", "Let me see.")]
        history = [*opening, said("user", f"And now, {number}?")] if faulty else None
        return [
            tool(number, {"id": number}, status="ERROR" if faulty else "OK"),
            chat(number, history=history),
        ]

    assert watch(request, faulty=30).alarms == []


def test_a_tool_that_only_returns_nothing_is_told_while_learning(save):
    result = wakeline.monitor(save([tool(number, {}) for number in range(30)]))
    assert result.notes == ["Every result of lookup so far is empty. That is being learned as normal."]


def test_probe_replays_what_users_asked(save):
    asked = []
    spans = save([chat(number) for number in range(25)])
    result = wakeline.probe(spans, targets=lambda request: asked.append(request) or "fine")
    assert result.cases == 25
    assert {"input": "question 3", "messages": [{"role": "user", "content": "question 3"}]} in asked


@pytest.mark.parametrize(
    ("case", "traces", "expected"),
    [
        ("content-off", 2600, []),
        ("retriever-empty", 2600, [("empty_retrieval", "help_index")]),
        ("score-1-to-5", 2600, [("quality_drop", "Relevance")]),
        ("hallucination-falls", 2600, []),
        ("response-id", 2600, [("quality_drop", "correct")]),
        ("staging", 2600, []),
        ("health-checks", 130, []),
        ("interrupt", 2600, []),
        ("cut-json", 2600, [("refusal", "all traffic")]),
    ],
)
def test_the_cases_of_the_conventions(shared, case, traces, expected):
    result = wakeline.monitor(shared / "cases/production" / f"{case}.jsonl.gz")
    assert (result.traces, incidents(result), result.skipped) == (traces, expected, [])
    assert all(incident.at_trace <= 2200 for incident in result.incidents)


def test_a_staging_that_was_never_healthy_is_not_ok_and_alarms_by_productions_baseline(shared, cli, tmp_path):
    spans, baseline = shared / "cases/production/staging.jsonl.gz", tmp_path / "baseline.json"
    production, staging = wakeline.monitor(spans).services.values()
    assert (production.status, staging.status) == ("ok", "learning")
    assert "Every result of lookup_order so far is empty" in staging.notes[0]

    cli("monitor", spans, "--service", "support", "--save-baseline", baseline)
    [incident] = wakeline.monitor(spans, baseline=str(baseline)).incidents
    assert (incident.service, incident.where) == ("support@staging", "lookup_order")


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("conversations", []),
        ("weekend-mix", []),
        ("slow-mix", []),
        ("uptime-probe", []),
        ("short-outage", [("error_rate", "get_customer")]),
    ],
)
def test_the_cases_of_healthy_traffic(shared, save, case, expected):
    events = runpy.run_path(str(shared / "cases/production/healthy.py"))["events"]
    assert incidents(wakeline.monitor(save(events(case, 6)))) == expected


@pytest.mark.parametrize(
    ("library", "fault", "expected"),
    [
        ("pydantic-ai", "refusal-field", ("refusal", "all traffic")),
        ("openai-agents", "loop", ("tool_loop", "lookup_order")),
        ("langgraph", "null-field", ("silent_degradation", "lookup_order")),
        ("langgraph", "refusal", ("refusal", "all traffic")),
        ("openai-client", "empty", ("silent_degradation", "lookup_order")),
    ],
)
def test_faults_in_captured_spans(shared, save, library, fault, expected):
    folder = shared / "cases/production"
    lines = list(runpy.run_path(str(folder / "replay.py"))["stream"](folder / f"{library}.jsonl.gz", fault))
    result = wakeline.monitor(save("".join(lines[1800:2200])), baseline_size=200)
    assert (result.traces, incidents(result)) == (400, [expected])


def test_a_quiet_service_is_watched_from_its_second_day(save):
    rng = random.Random(0)
    rows = [
        {"time": START + 864 * n, "kind": "tool", "name": "pay", "status": "error" if failed else "ok"}
        for n, failed in enumerate(rng.random() < (0.6 if n >= 200 else 0.02) for n in range(300))
    ]
    assert wakeline.monitor(save(rows[:200])).status == "ok"
    assert incidents(wakeline.monitor(save(rows))) == [("error_rate", "pay")]


def used(trace, number, *, response=None, at=0, tokens=100):
    """A model call under a root span, which takes the second from `at` on."""
    own = {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 1}
    one = chat(trace, root=False, attributes=own | {"gen_ai.response.id": f"{trace} {response or number}"})
    start = one["start_time"] + at
    return one | {
        "span_id": f"{number + 2:016x}",
        "start_time": start,
        "end_time": start + 1,
    }


def test_a_call_that_two_libraries_record_counts_once_in_any_order(watch):
    def request(number, _):
        return [
            used(number, 3 * n + step, response=step + 1, at=step, tokens=100 * (step + 1))
            for n in range(2)
            for step in range(3)
        ]

    assert watch(request).recent.details["input_tokens"] == 600


def test_parallel_calls_of_equal_size_all_count(watch):
    result = watch(lambda number, _: [used(number, vote) for vote in range(3)])
    assert result.recent.details["input_tokens"] == 300


def test_retries_of_a_model_call_do_not_repeat_the_tool_calls_in_its_prompt(watch):
    def request(number, faulty):
        call = {"type": "tool_call", "id": f"call{number}", "name": "lookup", "arguments": {"id": number}}
        result = {"type": "tool_call_response", "id": f"call{number}", "response": {"total": number}}
        history = [
            said("user", f"question {number}"),
            {"role": "assistant", "parts": [call]},
            {"role": "tool", "parts": [result]},
        ]
        one = chat(number, history=history, root=False)
        return [one | {"span_id": f"{attempt + 2:016x}"} for attempt in range(6 if faulty else 1)]

    assert incidents(watch(request)) == []


def test_latency_is_seen_behind_a_root_that_does_not_wait(watch):
    def request(number, faulty):
        accepted = span(number, "POST /jobs", {}, root=True, seconds=0.01)
        return [accepted, chat(number, root=False, seconds=4 if faulty else 1)]

    assert incidents(watch(request, faulty=300)) == [("slow_requests", "all traffic")]


def test_the_answer_is_read_out_of_a_whole_streamed_response(watch):
    def request(number, faulty):
        text = "I can't help with that." if faulty else " ".join(random.Random(number).choices(WORDS, k=5))
        message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
        whole = [{"created_at": number, "object": "response", "output": [message]}]
        own = {"openinference.span.kind": "LLM", "output.value": json.dumps(whole)}
        return [span(number, "generation", own, root=True)]

    assert "refusal" in {alarm.rule for alarm in watch(request).alarms}


def test_a_request_that_outlasts_the_lateness_window_counts_once(save):
    spans = []
    for number in range(240):
        if number < 200:
            spans.append(tool(number, {"total": number}))
            spans += [chat(number)] * bool(number % 10 != 9)
        if number >= 40 and number % 10 == 9:
            spans.append(chat(number - 40))
    assert wakeline.monitor(save(spans), lateness_events=20).traces == 200


def test_a_result_that_all_requests_share_may_change(watch):
    def request(number, faulty):
        return [tool(number, {"on_call": "second" if faulty else "first"}), chat(number)]

    assert incidents(watch(request)) == []


def test_a_check_that_sticks_at_a_new_answer_is_frozen(watch):
    def request(number, faulty):
        verdict = "block" if faulty else "clear" if number % 25 else "check"
        return [tool(number, {"verdict": verdict}), chat(number)]

    assert incidents(watch(request)) == [("silent_degradation", "lookup")]
