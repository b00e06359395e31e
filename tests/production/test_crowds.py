"""Traffic that moves by itself raises no alarm, and faults in it still show."""

import random

import pytest

from tests.production.streams import BASELINE, END, ONSET, alarms, engine_for, tool, watch

DEGRADED, FAILING = {("silent_degradation", "fetch")}, {("error_rate", "fetch")}


def lessons(change=lambda rng, call: call, *, hard_from=ONSET, version=lambda number: "1"):
    """Four classes at a time each work on one sheet of eight tasks. A hard sheet has no figures."""
    rng = random.Random(0)
    for number in range(END):
        room = number % 4
        lesson = (number + 100 * room) // 400
        task = f"{room}.{lesson}.{rng.randrange(8)}"
        is_hard = room == 0 or 400 * lesson - 100 * room >= hard_from
        result = {"text": f"task {task}", "figure": None if is_hard else task}
        call = tool(result, arguments={"task": task}, trace=f"t{number}")
        yield change(rng, call) if number >= ONSET else call
        yield {"trace": f"t{number}", "user": f"pupil{number}", "version": version(number)}


def test_other_topics_are_no_fault():
    assert alarms(watch(lessons())) == set()


def test_a_tool_is_judged_by_its_own_arguments():
    def after_a_search(records):
        for record in records:
            if "result" in record:
                yield tool("found", "search", arguments=record["trace"], trace=record["trace"])
            yield record

    assert alarms(watch(after_a_search(lessons()))) == set()


def test_a_saved_baseline_knows_the_topics():
    stream = list(lessons())
    baseline = engine_for(stream[: 2 * BASELINE]).baseline()
    assert alarms(watch(stream[2 * BASELINE :], baseline=baseline)) == set()


def test_other_topics_after_a_release_are_a_fault():
    stream = lessons(version=lambda number: "1" if number < ONSET + 100 else "2")
    assert alarms(watch(stream)) == DEGRADED


def lose_figure(rng, call):
    return call | {"result": call["result"] | {"figure": None}} if rng.random() < 0.7 else call


def ask_for_one_wrong_task(rng, call):
    return call | {"arguments": {"task": "?"}, "result": {"text": "task ?.?.?", "figure": None}}


def ask_for_many_wrong_tasks(rng, call):
    return lose_figure(rng, call) | {"arguments": {"task": rng.random()}}


@pytest.mark.parametrize("change", [lose_figure, ask_for_one_wrong_task, ask_for_many_wrong_tasks])
def test_a_fault_among_crowds_is_caught(change):
    result = watch(lessons(change, hard_from=END))
    assert alarms(result) == DEGRADED
    assert ONSET < result.alarms[0].at_trace <= ONSET + 200


def failing_at(rate):
    rng = random.Random(0)
    for number in range(2 * END):
        status = "error" if rng.random() < rate(number) else "ok"
        yield tool({"id": number}, status=status, trace=f"t{number}")


def restless(number):
    return (0.3, 0.05, 0.3, 0.4)[number // 100 % 4]


def test_a_restless_signal_gets_room_but_its_outage_shows():
    assert alarms(watch(failing_at(lambda n: 0.6 if n >= END else restless(n)))) == set()
    assert alarms(watch(failing_at(lambda n: 1.0 if n >= END else restless(n)))) == FAILING


def test_unrest_after_the_baseline_counts_too():
    def rate(number):
        return 0.3 if number < BASELINE else 0.6 if number >= END else restless(number)

    assert alarms(watch(failing_at(rate))) == set()


@pytest.mark.parametrize(
    "past",
    [
        pytest.param(lambda n: 0.3, id="steady"),
        pytest.param(lambda n: 0.02 if n > 2000 else 0.3, id="improved"),
        pytest.param(lambda n: 1.0 if 1200 < n < 2000 else 0.3, id="outage"),
    ],
)
def test_a_past_outage_or_improvement_makes_no_room(past):
    result = watch(failing_at(lambda n: 0.6 if n >= END else past(n)))
    assert END < result.alarms[-1].at_trace <= END + 500
