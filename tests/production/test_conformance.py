"""What every monitor must do."""

import math
from functools import cache

import msgspec
import pytest

from tests.production.streams import END, FAULTS, ONSET, alarms, engine_for, feed, records, watch
from wakeline.production.engine.baseline import Baseline
from wakeline.production.engine.stream import Engine
from wakeline.production.monitors import manuals
from wakeline.production.monitors.registry import MONITORS

every_rule = pytest.mark.parametrize("rule", FAULTS)


@cache
def faulty(rule):
    return watch(records(FAULTS[rule][0]))


def first_alarm(result, rule):
    return next(alarm for alarm in result.alarms if alarm.rule == rule)


def test_every_rule_has_a_monitor_a_manual_and_a_scenario():
    assert [manual.rule for manual in manuals()] == list(MONITORS) == [*FAULTS, "traffic_stop"]
    assert all("**Needs**" in manual.text for manual in manuals())


@every_rule
def test_its_fault_is_caught_under_its_own_rule(rule):
    result, where = faulty(rule), FAULTS[rule][1]
    beside = {("quality_drop", where)} if rule == "proxy_convergence" else set()
    beside |= {("distribution_collapse", "output")} if rule == "refusal" else set()
    assert alarms(result) == {(rule, where)} | beside
    assert [(incident.rule, incident.where) for incident in result.incidents] == [(rule, where)]
    assert result.status == result.modes[rule].status == "alarm"


@every_rule
def test_an_alarm_says_since_when_how_much_and_for_example(rule):
    result = faulty(rule)
    alarm = first_alarm(result, rule)
    assert abs(alarm.onset_trace - ONSET) <= 250
    assert ONSET < alarm.at_trace <= END
    assert alarm.effect.interval[0] <= alarm.effect.current <= alarm.effect.interval[1]
    assert alarm.examples
    assert all(alarm.onset_trace <= int(name[1:]) for name in alarm.examples)
    assert alarm.signal in [series.id for series in result.signals]
    assert not alarm.from_baseline


@every_rule
def test_healthy_traffic_is_ok(rule):
    result = watch(records(FAULTS[rule][0], onset=math.inf))
    assert (result.alarms, result.modes[rule].status) == ([], "ok")


@every_rule
def test_an_improvement_leaves_no_alarm_standing(rule):
    result = watch(records(FAULTS[rule][0], onset=0, until=ONSET))
    assert all(alarm.from_baseline and alarm.state == "resolved" for alarm in result.alarms)
    assert result.modes[rule].status == "ok"


@every_rule
def test_an_alarm_resolves_when_the_stream_recovers(rule):
    result = watch(records(FAULTS[rule][0], until=2600, end=3800))
    alarm = first_alarm(result, rule)
    assert alarm.state == "resolved"
    assert alarm.ended_trace > 2600
    assert result.status == "ok"


@every_rule
def test_a_short_stream_is_learning(rule):
    result = watch(records(FAULTS[rule][0], end=400))
    assert result.status == result.modes[rule].status == "learning"


@every_rule
def test_without_its_fields_it_is_unobservable_and_names_them(rule):
    mode = watch([{"name": "ping"}] * 60, baseline_size=20).modes[rule]
    assert mode.status == "unobservable"
    assert "log" in mode.why
    assert "`" in mode.why


@every_rule
def test_it_can_be_switched_off(rule):
    result = watch(records(FAULTS[rule][0], end=2300), rules={rule: {"enabled": False}})
    assert result.modes[rule].status == "off"
    assert rule not in [alarm.rule for alarm in result.alarms]


@every_rule
def test_it_goes_on_from_its_saved_state(rule):
    stream, engine = list(records(FAULTS[rule][0])), engine_for()
    for start in range(0, len(stream), step := len(stream) // 7 + 1):
        feed(engine, stream[start : start + step])
        engine = Engine.restore(engine.dump(), engine.settings)
    engine.finish()
    assert engine.result() == faulty(rule)


@every_rule
def test_it_works_from_a_saved_baseline(rule):
    scenario, where = FAULTS[rule]
    saved = msgspec.json.encode(engine_for(records(scenario, end=1000, seed=1)).baseline())
    result = watch(records(scenario, onset=0, end=1200), baseline=msgspec.json.decode(saved, type=Baseline))
    assert (rule, where) in alarms(result)


@every_rule
def test_an_accepted_change_is_the_new_normal(rule):
    stream = list(records(FAULTS[rule][0], end=4200))
    engine = engine_for(stream[: len(stream) * 2 // 3], lateness_events=10)
    engine.accept()
    feed(engine, stream[len(stream) * 2 // 3 :])
    engine.finish()
    result = engine.result()
    assert {alarm.state for alarm in result.alarms} == {"accepted"}
    assert result.modes[rule].status == "ok"


@every_rule
def test_an_accept_can_be_undone_after_a_restart(rule):
    stream = list(records(FAULTS[rule][0], end=3300))
    engine = engine_for(stream[: len(stream) * 9 // 10], lateness_events=10)
    signals = [alarm.signal for alarm in engine.accept()]
    engine = Engine.restore(engine.dump(), engine.settings)
    assert {alarm.signal for alarm in engine.undo(signals)} == set(signals)
    feed(engine, stream[len(stream) * 9 // 10 :])
    result = engine.preview()
    assert {alarm.state for alarm in result.alarms} == {"active"}
    assert (len(result.alarms), result.modes[rule].status) == (len(signals), "alarm")
