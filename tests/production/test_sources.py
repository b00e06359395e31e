"""Every form of the same events gives the same result, or a message that names the cause."""

import csv
import gzip
import io
import json
import random
import re
from datetime import UTC, datetime

import pytest

import wakeline
from benchmarks.traffic import Service
from wakeline import WakelineError

CLEAN = """time,trace,output,quality,latency_ms,fallback
2026-03-01T09:30:00Z,a,café,0.5,1200.5,true
2026-03-14T21:00:00Z,b,deny,1,80,false
"""
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "tabs": CLEAN.replace(",", "\t"),
    "a sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "a title and blank rows": "Export, March\n\n" + CLEAN.replace("true\n", "true\n,,,,,\n"),
    "header words": CLEAN.replace("latency_ms", "Latency (ms)").replace("time,trace", "Timestamp, Trace ID"),
    "CRLF and a BOM": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "a Windows code page": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "day first": re.sub(r"2026-03-(\d\d)T(.....):00Z", r"\1/03/2026 \2", CLEAN),
    "percentages and thousands": CLEAN.replace("0.5,1200.5", '50%,"1,200.5"').replace("true", "YES"),
}


def outcome(path, **options):
    result = wakeline.monitor(path, **options)
    return result.traces, result.recent, result.modes, result.alarms, result.timeline, result.skipped


@pytest.mark.parametrize("form", SAVED)
def test_tables_as_people_save_them(save, form):
    expected = outcome(save(CLEAN, "clean.csv"))
    assert expected[1].metrics.latency_ms == 640.25
    assert outcome(save(SAVED[form], "saved.csv")) == expected


@pytest.fixture(scope="module")
def stream():
    return list(Service(0).events(260))


def as_csv(records):
    flat = [
        {
            **{
                key: json.dumps(value) if isinstance(value, dict) else value
                for key, value in record.items()
                if key != "features"
            },
            **{f"features.{name}": value for name, value in record.get("features", {}).items()},
        }
        for record in records
    ]
    writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(key for row in flat for key in row)))
    writer.writeheader()
    writer.writerows(flat)
    return text.getvalue()


def test_one_stream_in_every_format(save, stream, tmp_path):
    import duckdb

    expected = outcome(save(stream), baseline_size=50)
    assert None not in expected[1].dimensions.values()
    table, parquet = save(as_csv(stream), "events.csv"), tmp_path / "events [1].parquet"
    duckdb.sql(f"copy (select * replace (to_timestamp(time) as time) from '{table}') to '{parquet}'")
    (tmp_path / "days").mkdir()
    halves = [save(stream[:300], "days/1.jsonl"), save(stream[300:], "days/2.jsonl")]
    batches = save([stream[:300], stream[300:]], "batches.jsonl")
    for path in (
        table,
        parquet,
        save(json.dumps(stream, indent=1), "events.json"),
        halves,
        tmp_path / "days",
        batches,
    ):
        assert outcome(path, baseline_size=50) == expected


def test_map_reaches_columns_nested_keys_and_single_scores(save):
    path = save(
        [
            {"reply": {"label": "yes"}, "Is Correct": True, "tone": 4, "output": "ignored"},
            {"reply": {"label": "no"}},
        ]
    )
    mapping = {"output": "reply.label", "quality": "is_correct", "scores.tone": "tone"}
    recent = wakeline.monitor(path, map=mapping, scale={"tone": 5}).recent
    assert (recent.metrics.accuracy, recent.scores, recent.details["effective_categories"]) == (
        1,
        {"tone": 0.8},
        2,
    )


def test_a_bad_row_is_skipped_counted_and_named(save):
    rows = "output,quality\na,1\nb,oops\nc,7\nd,0,extra\ne,0\nf,n/a\nTotal,8\n"
    result = wakeline.monitor(save(rows, "t.csv"))
    assert (result.traces, result.skipped_rows) == (3, 4)
    reasons = " ".join(item.reason for item in result.skipped)
    assert "line 3: quality is not a number (such as 'oops')" in reasons
    assert all(f"line {number}:" in reasons for number in (4, 5, 8))


def test_a_bad_line_costs_only_itself(save):
    result = wakeline.monitor(
        save('{"output": "a"}\n{"output": \n\n7\n{"kind": "tol"}\n{"x": 1}\n{"output": 2}\n')
    )
    assert (result.traces, result.skipped_rows) == (2, 4)
    assert sorted(item.reason[:6] for item in result.skipped) == ["line 2", "line 4", "line 5", "line 6"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("quality\n85\n1\n92\n", {}, r"line 2: quality must be from 0 to 1.*0 to 100.*--scale quality=100"),
        ("confidence\n" + "4\n" * 30, {}, "0 to 5"),
        ("time,output\n01/02/2026 10:00,a\n", {}, r"line 2: time is ambiguous.*01/02/2026.*--date-order"),
        ("output\tlatency_ms\na\t1,234\n", {}, r"line 2: latency_ms is ambiguous"),
        ("answer,correct\na,1\n", {}, "--map output=answer"),
        ("answer,quality\na,1\n", {"map": {"output": "anser"}}, "no column 'anser'. Did you mean 'answer'"),
        ("output\na\n", {"map": {"outptu": "output"}}, "Did you mean 'output'"),
        ("output\na\n", {"baseline_sise": 5}, "Did you mean 'baseline_size'"),
        ("output\na\n", {"false_alarm_rate": 5}, "false_alarm_rate"),
        ("output,quality\n", {}, "Found no event"),
        ("", {}, "is empty"),
        (b"\0\0\0\0\1\2", {}, "not text"),
        (b"PAR1 cut off", {}, "not a whole Parquet file"),
    ],
)
def test_messages_name_the_cause(save, content, options, message):
    with pytest.raises(WakelineError, match=message):
        wakeline.monitor(save(content, "t.csv"), **options)


@pytest.mark.parametrize(
    ("cell", "order"),
    [
        ("01/02/2026 18:00", "dmy"),
        ("2/1/26 6:00 PM", "mdy"),
        ("01.02.2026 18:00:00", None),
        ("1 Feb 2026 18:00", None),
        ("2026/02/01 19:00 +01:00", None),
        ("1769968800000", None),
        ("46054.75", None),
    ],
)
def test_spellings_of_a_time(save, cell, order):
    result = wakeline.monitor(save("time,output\n" + f"{cell},a\n" * 100, "t.csv"), date_order=order)
    assert datetime.fromisoformat(result.timeline[0].time) == datetime(2026, 2, 1, 18, tzinfo=UTC)


def span(trace, number, name, attributes, parent=1):
    return {
        "traceId": f"{trace + 1:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if number != parent else "",
        "name": name,
        "startTimeUnixNano": str(10**18),
        "endTimeUnixNano": str(10**18 + (9 if number == parent else number) * 10**8),
        "attributes": [
            {"key": key, "value": {"stringValue": str(value)}} for key, value in attributes.items()
        ],
    }


def test_telemetry_with_spans_out_of_order_and_evaluations_in_logs(save):
    def trace(n):
        result = json.dumps({"id": n, "balance": None if n >= 100 else n})
        return [
            span(n, 4, "compose", {"wakeline.confidence": 0.9}),
            span(n, 1, "handle", {"wakeline.output": "yes", "wakeline.version": "v2"}),
            span(n, 2, "retrieve", {"wakeline.confidence": 0.3}),
            span(
                n,
                3,
                "x",
                {
                    "gen_ai.operation.name": "execute_tool",
                    "gen_ai.tool.name": "fetch",
                    "gen_ai.tool.call.result": result,
                },
            ),
        ]

    evaluation = {"gen_ai.evaluation.name": "relevance", "gen_ai.evaluation.score.value": 0.75}
    log = {
        "eventName": "gen_ai.evaluation.result",
        "traceId": f"{1:032x}",
        "attributes": span(0, 1, "", evaluation)["attributes"],
    }
    lines = [{"resourceSpans": [{"scopeSpans": [{"spans": trace(n)}]}]} for n in range(200)]
    result = wakeline.monitor(
        save([*lines, {"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]}]),
        baseline_size=100,
        by="version",
    )
    assert ("silent_degradation", "fetch") in [(alarm.rule, alarm.where) for alarm in result.alarms]
    (group,) = result.groups
    assert (group.name, group.traces, group.scores, group.metrics.latency_ms) == (
        "v2",
        200,
        {"relevance": 0.75},
        900,
    )
    assert group.dimensions["cascade_uncertainty"] == pytest.approx(0.3)


def test_agent_logs_are_traces_of_tools(save):
    def run(n):
        call = {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": "lookup", "arguments": json.dumps({"n": n})},
        }
        answer = json.dumps({"order": n, "items": [] if n >= 100 else ["book"]})
        messages = [
            {"role": "user", "content": f"Order {n}?"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": answer},
            {"role": "assistant", "content": f"Order {n}."},
        ]
        return {"task_id": n, "trial": 0, "reward": 1.0, "traj": messages}

    result = wakeline.monitor(save(json.dumps([run(n) for n in range(200)]), "runs.json"), baseline_size=100)
    assert (result.traces, result.recent.metrics.accuracy) == (200, 1)
    assert [(alarm.rule, alarm.where) for alarm in result.alarms] == [("silent_degradation", "lookup")]


def test_real_traffic_gets_its_known_answers(shared, tmp_path):
    from benchmarks.monitor_corpus import judge, slices

    for name, old, new, mapping, rules in slices(shared / "corpus", seed=0):
        assert judge(tmp_path, old, new, mapping) == (rules, "alarm" if rules else "ok"), name


AWKWARD = ("```", "```json", "# note", '"open', 'shut"', '5" disk', '""', "a,b", "total", "-", "sep=;", "é")


@pytest.mark.parametrize("seed", range(150))
def test_every_row_of_a_table_is_read_or_reported(save, seed):
    """The cells are typed in as they are, with no quoting."""
    rng = random.Random(seed)
    odd = rng.sample(AWKWARD, rng.randint(1, 3))
    rows = [
        f"{rng.choice(odd) if rng.random() < 0.3 else 'fine'},t{n},0.5" for n in range(rng.randint(1, 60))
    ]
    path = save("\n".join(["output,trace,quality", *rows, ""]), "rows.csv")
    try:
        result = wakeline.monitor(path)
    except WakelineError as error:
        account = str(error)
    else:
        joined = [item.reason for item in result.skipped if "quotes join" in item.reason]
        account = joined or result.traces + result.skipped_rows
    assert account == len(rows) or re.search(r"lines? \d+", str(account))


def test_rows_that_begin_with_backticks_are_rows(save):
    rows = "".join(f"{'```' * (n % 2)}x,t{n}\n" for n in range(100))
    for text in (f"output,trace\n{rows}", f"```csv\noutput,trace\n{rows}```\n"):
        result = wakeline.monitor(save(text, "fence.csv"))
        assert (result.traces, result.skipped) == (100, [])


def test_a_quote_that_is_never_closed_is_named_by_its_line(save):
    rows = "".join(f"t{n},{chr(34) * (n == 10)}x\n" for n in range(100))
    with pytest.raises(WakelineError, match="line 12: a quote is never closed"):
        wakeline.monitor(save(f"trace,output\n{rows}", "quote.csv"))


@pytest.mark.parametrize("units", [",ms,$", ",(ms),[USD]"])
def test_a_row_of_units_is_no_trace(save, units):
    result = wakeline.monitor(save(f"output,latency_ms,cost\n{units}\nyes,400,0.5\n", "units.csv"))
    assert (result.traces, result.skipped_rows) == (1, 1)
