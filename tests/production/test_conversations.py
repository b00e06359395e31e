"""Requests that depend on each other are not counted as if they did not, and faults among them still show."""

import random

import pytest

from tests.production.streams import BASELINE, END, ONSET, alarms, engine_for, profile, tool, watch
from wakeline.production.engine.stream import Engine

FAILING = {("error_rate", "fetch")}


def request(rng, number, failed, **fields):
    call = tool(profile(rng), status="error" if failed else "ok", trace=f"t{number}")
    return [call, {"trace": f"t{number}", "input_tokens": rng.randrange(500, 1500), **fields}]


@pytest.mark.parametrize("field", ["session", "user"])
@pytest.mark.parametrize("share", [0.8, 1.0])
def test_one_caller_with_a_broken_account_raises_no_alarm_in_hundreds_of_turns(field, share):
    rng, stream = random.Random(0), []
    for number in range(END):
        is_fan = ONSET <= number < ONSET + 600 and rng.random() < share
        caller = "fan" if is_fan else f"c{number}"
        stream += request(rng, number, is_fan or rng.random() < 0.01, **{field: caller})
    assert alarms(watch(stream)) == set()


@pytest.mark.parametrize("callers", [6, 30])
def test_a_few_callers_who_never_pause_are_still_heard(callers):
    rng, stream = random.Random(0), []
    for number in range(6000):
        stream += request(rng, number, number >= 5000, user=f"u{rng.randrange(callers)}")
    assert alarms(watch(stream)) == FAILING


def unnamed_conversations(fails, seed=0):
    """Of about five turns. At the onset comes one of 20 turns about a broken account."""
    rng, left, size, broken = random.Random(seed), 0, 0, False
    for number in range(END):
        if not left or number == ONSET:
            broken, size = number == ONSET, rng.lognormvariate(7, 0.3)
            left = 20 if broken else 1 + int(rng.expovariate(1 / 4))
        left -= 1
        failed = broken or rng.random() < (fails if number > ONSET else 0.01)
        yield from request(rng, number, failed, input_tokens=round(size))


@pytest.mark.parametrize("seed", range(3))
def test_one_bad_conversation_raises_no_alarm_where_none_has_an_id(seed):
    assert alarms(watch(unnamed_conversations(0.01, seed))) == set()


def test_a_fault_shows_in_conversations_without_ids():
    [alarm] = watch(unnamed_conversations(0.4)).alarms
    assert (alarm.rule, alarm.where) in FAILING
    assert alarm.at_trace <= ONSET + 250


def test_a_saved_baseline_and_a_restart_keep_how_much_requests_depend_on_each_other():
    stream = list(unnamed_conversations(0.01))
    learner = engine_for(stream[: 2 * BASELINE])
    learner.finish()
    assert alarms(watch(stream[2 * BASELINE :], baseline=learner.baseline())) == set()
    assert Engine.restore(learner.dump(), learner.settings).baseline().dependence > 1


def test_a_release_and_an_outage_in_the_baseline_do_not_slow_the_tests():
    rng, stream = random.Random(0), []
    for number in range(BASELINE):
        tokens = 5 if 100 <= number < 130 else rng.randrange(900, 1100) * (1 if number < 500 else 3)
        stream += request(rng, number, False, input_tokens=tokens)
    engine = engine_for(stream)
    engine.finish()
    assert engine.baseline().dependence == 1


def test_the_first_conversations_count_once_too():
    """Counted turn by turn, they would pass for proof that the tool hardly ever fails."""
    rng, stream = random.Random(0), []
    for number in range(200):
        stream += request(rng, number, False, session=f"s{number // 20}")
    engine = engine_for(stream)
    engine.finish()
    [errors] = [s for s in engine.baseline().signals if (s.check, s.cohort) == ("error_rate.tool", None)]
    assert errors.reference.size == 10


@pytest.mark.parametrize(("names_callers", "expected"), [(True, set()), (False, FAILING)])
def test_a_saved_baseline_knows_whether_the_session_is_a_constant(names_callers, expected):
    rng, before, after = random.Random(0), [], []
    for number in range(BASELINE):
        before += request(rng, number, False, session=f"s{number}" if names_callers else "default")
    for number in range(40):
        after += request(rng, number, True, session="default")
    learner = engine_for(before)
    learner.finish()
    assert alarms(watch(after, baseline=learner.baseline())) == expected


def aging_sessions(factor, newcomers):
    """Twenty regulars write hourly, and their prompts grow. At the onset, all prompts grow by `factor`."""
    rng = random.Random(0)
    for number in range(END):
        is_new = rng.random() < newcomers
        tokens = rng.uniform(800, 1200) * (1 if is_new or not newcomers else max(1, number / BASELINE) ** 2)
        session = f"new{number}" if is_new else f"regular{number % 20}"
        tokens *= factor if number >= ONSET else 1
        yield {"time": 1_780_000_000 + 180 * number, "session": session, "input_tokens": round(tokens)}


def test_prompts_that_grow_with_their_sessions_raise_no_alarm():
    assert alarms(watch(aging_sessions(1, newcomers=0.2))) == set()


@pytest.mark.parametrize("newcomers", [0, 0.2])
def test_doubled_prompts_show_among_old_sessions(newcomers):
    [alarm] = watch(aging_sessions(2, newcomers)).alarms
    assert alarm.rule == "usage_growth"
    assert ONSET < alarm.at_trace <= ONSET + 200


@pytest.mark.parametrize(
    ("old", "new", "expected"), [(0.25, 0.01, set()), (0.15, 0.15, FAILING), (0.9, 0.01, FAILING)]
)
def test_a_small_rise_must_show_in_new_sessions_too(old, new, expected):
    """Half of the requests come back to one of 40 old threads, after more than an hour."""
    rng, stream = random.Random(0), []
    for number in range(END):
        session, rate = (f"old{number % 80}", old) if number % 2 else (f"new{number}", new)
        failed = rng.random() < (rate if number >= ONSET else 0.01)
        stream += request(rng, number, failed, session=session, time=1_780_000_000 + 60 * number)
    assert alarms(watch(stream)) == expected


def test_a_storm_of_one_request_in_light_traffic_counts_as_few():
    rng, stream = random.Random(0), []
    for number in range(END):
        in_storm = ONSET <= number < ONSET + 150
        asked = "disk full" if in_storm else f"alert {number}"
        stream += request(
            rng, number, in_storm or rng.random() < 0.01, input=asked, time=1.8e9 + 2400 * number
        )
    assert alarms(watch(stream)) == set()
