"""Closing traces, joining outcomes, caps, and state."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.traffic import Fault, Service
from tests.production.streams import FAULTS, alarms, engine_for, feed, records, tool, watch
from wakeline import WakelineError
from wakeline.production.engine.stream import Engine
from wakeline.production.model import limits
from wakeline.production.settings import MonitorSettings

STORED = Path(__file__).parent.parent / "stored"
unit = st.floats(0, 1)
any_record = st.fixed_dictionaries(
    {"kind": st.sampled_from(["decision", "step", "tool", "outcome"])},
    optional={
        **dict.fromkeys(
            ("trace", "name", "surface", "request_key", "cohort", "version"), st.sampled_from("abcde")
        ),
        **dict.fromkeys(("confidence", "quality"), unit),
        **dict.fromkeys(("proxy", "latency_ms"), st.floats(0, 1e99)),
        **dict.fromkeys(("features", "attributions", "scores"), st.dictionaries(st.sampled_from("xy"), unit)),
        "time": st.floats(0, 2e9),
        "output": st.text(max_size=60),
        "fallback": st.booleans(),
        "status": st.sampled_from(["ok", "partial", "error"]),
        "result": st.recursive(
            st.none() | st.text(max_size=5),
            lambda inner: st.dictionaries(st.text(max_size=2), inner),
            max_leaves=3,
        ),
    },
)


@given(st.lists(any_record, min_size=1, max_size=6), st.integers(0, 120))
def test_any_events_give_the_same_result_across_a_restart(kinds, cut):
    stream = random.Random(cut).choices(kinds, k=120)
    settings = {"baseline_size": 20, "lateness_events": 2, "lateness_seconds": 1e6, "by": "version"}
    engine = engine_for(stream[:cut], **settings)
    engine = Engine.restore(engine.dump(), engine.settings)
    feed(engine, stream[cut:])
    engine.finish()
    assert engine.result() == watch(stream, **settings)


def test_a_restored_engine_is_byte_for_byte_the_uninterrupted_one():
    stream = list(Service(2, Fault("partial", 0.3, 700)).events(1400))
    whole, paused = (engine_for(own, baseline_size=500, lateness_events=300) for own in (stream, ()))
    for start in range(0, len(stream), 997):
        feed(paused, stream[start : start + 997])
        paused.result()
        paused = Engine.restore(paused.dump(), paused.settings)
    assert paused.dump() == whole.dump()
    assert [alarm.rule for alarm in paused.take_changes()] == ["silent_degradation"]


def test_a_trace_closes_after_so_many_events_without_it():
    engine = engine_for([{"trace": name, "output": "x"} for name in "abacc"], lateness_events=3)
    assert (engine.traces, engine.result().open_traces) == (1, 2)


def test_an_outcome_does_not_keep_its_trace_open():
    stream = [{"trace": "a", "output": "x"}, {"trace": "a", "kind": "outcome", "quality": 1}, {"trace": "b"}]
    assert engine_for(stream, lateness_events=2).result().recent.metrics.accuracy == 1


def test_a_trace_closes_by_the_streams_own_time():
    stream = [{"trace": "a", "time": 100}, {"trace": "b", "time": 130}, {"trace": "c", "time": 161}]
    assert engine_for(stream, lateness_seconds=60).traces == 1


def test_a_trace_that_comes_back_is_noted():
    result = watch([{"trace": name, "output": "x"} for name in "abca"], lateness_events=1)
    assert "--lateness-events" in result.notes[0]


def late(lag):
    """The proxy's fault, with each quality `lag` traces after its decision."""
    stream = list(records(FAULTS["proxy_convergence"][0]))
    outcomes = [
        {"trace": record["trace"], "kind": "outcome", "quality": record.pop("quality")} for record in stream
    ]
    for position in range(len(stream) + lag):
        yield from stream[position : position + 1]
        yield from outcomes[position - lag : position - lag + 1] if position >= lag else ()


@pytest.mark.parametrize("lag", [0, 400, 1200, 3000])
def test_late_outcomes_join_their_traces(lag):
    result = watch(late(lag), lateness_events=20)
    assert (result.traces, result.notes) == (3000, [])
    assert {rule for rule, _ in alarms(result)} == {"proxy_convergence", "quality_drop"}
    assert result.alarms[0].effect.baseline == pytest.approx(0.85, abs=0.05)


def test_an_outcome_beyond_the_horizon_is_counted_and_is_no_trace():
    result = watch(late(400), lateness_events=20, outcome_horizon=100)
    assert result.traces == 3000
    assert "outcome_horizon" in result.notes[0]
    assert ("quality_drop", "all traffic") in alarms(result)


def test_a_repeated_outcome_counts_once():
    stream = [{"trace": n, "output": "x"} for n in range(50)] + [
        {"trace": 1, "kind": "outcome", "quality": q} for q in (1, 0, 0)
    ]
    assert watch(stream, lateness_events=1).recent.metrics.accuracy == 1


def test_a_field_that_is_no_longer_logged_is_not_ok():
    result = watch([{"quality": 1}] * 100 + [{"name": "ping"}] * 10_100, baseline_size=50)
    assert result.modes["quality_drop"].status == "unobservable"


def test_state_stays_flat_and_the_caps_are_noted(monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_KEYS", 500)

    def scenario(rng, n, faulty):
        return [
            tool(n, f"tool {n}"),
            {"cohort": n, "surface": n % 20, "request_key": n, "output": n, "scores": {n: 1}},
        ]

    engine, sizes = engine_for(baseline_size=100, outcome_horizon=100, lateness_events=10), []
    stream = list(records(scenario, end=9000))
    for part in (stream[:9000], stream[9000:]):
        feed(engine, part)
        sizes.append(len(engine.dump()))
    assert sizes[1] < 1.05 * sizes[0]
    notes = " ".join(engine.result().notes)
    assert all(word in notes for word in ("tools", "cohort", "surfaces", "scores"))


def test_changes_are_told_once():
    engine = engine_for(records(FAULTS["quality_drop"][0], until=2000), lateness_events=1)
    assert [(alarm.id, alarm.state) for alarm in engine.take_changes()] == [(1, "active"), (1, "resolved")]
    assert engine.take_changes() == []


def test_state_holds_no_payload_or_secret():
    secret = "sk-" + "A1b2" * 6
    stream = [tool({"token": secret}), {"output": secret, "request_key": secret, "features": {"key": secret}}]
    assert secret.encode() not in engine_for(stream).dump()


@pytest.mark.parametrize(
    "content",
    [b"", b"\x81\xa6schema\xb8wakeline.monitor-state/2", b"\x81\xa6schema\xb8wakeline.monitor-state/1"],
)
def test_foreign_or_damaged_state_is_refused(content):
    with pytest.raises(WakelineError, match="saved state"):
        Engine.restore(content, MonitorSettings())


def test_state_of_the_first_version_still_opens():
    engine = Engine.restore(
        (STORED / "monitor-state-1.msgpack").read_bytes(), MonitorSettings(baseline_size=60)
    )
    assert (engine.traces, engine.result().baseline.traces) == (122, 60)
    feed(engine, [{"quality": 0}] * 200)
    assert ("quality_drop", "all traffic") in alarms(engine.preview())
