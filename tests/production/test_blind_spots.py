"""Faults that must not pass as normal, and rules that must say when they no longer see."""

import random

import pytest

import wakeline
from tests.production.streams import ONSET, alarms, engine_for, profile, records, tool, watch
from tests.production.test_spans import chat, span
from wakeline import WakelineError


def with_refunds(failing):
    def scenario(rng, number, faulty):
        refund = tool({"id": number}, "refund", status="error" if rng.random() < failing else "ok")
        return [tool(profile(rng)), *[refund] * faulty]

    return records(scenario)


def test_a_new_tool_that_mostly_fails_raises_one_alarm_that_can_be_accepted():
    assert alarms(watch(with_refunds(0.3))) == set()
    engine = engine_for(with_refunds(1.0))
    engine.finish()
    [alarm] = engine.result().alarms
    assert (alarm.rule, alarm.where, alarm.from_baseline) == ("error_rate", "refund", False)
    assert ONSET <= alarm.onset_trace < alarm.at_trace <= ONSET + 100
    assert not any("baseline already" in note for note in engine.result().notes)
    engine.accept()
    engine.finish()
    assert engine.result().status == "ok"


def test_content_that_is_switched_off_is_no_fault_and_no_longer_watched(save):
    def request(number, hidden):
        content = {"gen_ai.tool.call.arguments": f"[{number}]", "gen_ai.tool.call.result": f"order {number}"}
        call = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "fetch"}
        answer = chat(number, root=True)
        if hidden:
            answer["attributes"].pop("gen_ai.output.messages")
        return [span(number, "fetch", call if hidden else call | content), answer]

    spans = [one for number in range(700) for one in request(number, number >= 400)]
    result = wakeline.monitor(save(spans), baseline_size=300)
    assert alarms(result) == set()
    assert {result.modes[rule].status for rule in ("silent_degradation", "refusal")} == {"unobservable"}


@pytest.mark.parametrize(("until", "status"), [(10**6, "unobservable"), (ONSET + 500, "ok")])
def test_token_counts_that_stop(until, status):
    stream = records(lambda rng, _, lost: [{"input_tokens": None if lost else 900}], until=until)
    assert watch(stream).modes["usage_growth"].status == status


@pytest.mark.parametrize("name", ["anonymous", "web-frontend"])
def test_a_default_user_hides_no_outage(name):
    def scenario(rng, number, faulty):
        call = tool(profile(rng), status="error" if faulty and rng.random() < 0.4 else "ok")
        return [call, {"user": name if number % 50 else f"u{number}"}]

    assert alarms(watch(records(scenario, end=ONSET + 200))) == {("error_rate", "fetch")}


def table(save, column, healthy, faulty, order=1):
    rng = random.Random(0)
    cells = (faulty if n >= 400 and rng.random() < 0.4 else healthy for n in range(600))
    rows = [f"{1_780_000_000 + 30 * n},question {n},{cell}" for n, cell in enumerate(cells)]
    path = save("\n".join([f"time,input,{column}", *rows[::order]]), "table.csv")
    return {rule for rule, _ in alarms(wakeline.monitor(path, baseline_size=300))}


@pytest.mark.parametrize("status", ["rate_limited", "Timed out", "InternalServerError"])
def test_a_failure_by_another_name_is_an_error(save, status):
    assert table(save, "status", "completed", status) == {"error_rate"}


def test_empty_outputs_are_blank_answers(save):
    assert "incomplete_answer" in table(save, "output", "approved", "")


def test_tables_that_would_hide_a_fault_are_refused(save):
    with pytest.raises(WakelineError, match="newest rows first"):
        table(save, "status", "ok", "error", order=-1)
    with pytest.raises(WakelineError, match=r"status is not one of .*'parked'"):
        table(save, "status", "ok", "parked")
