import gc
import random
import warnings

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.cards import DEFECTS, card, finding
from wakeline.process.comparison.systems import compare_systems
from wakeline.report.compare.wording import verdict


def system(name, count=20, *, tasks=True, seed=0, first=0, shift=None, **fields):
    """Runs whose risks are noise, plus `shift` by rule."""
    noise = random.Random(f"{name}{seed}")
    return [
        card(
            f"{name}-{number}",
            task=f"task-{number}" if tasks else None,
            risks={rule: noise.uniform(0, 0.3) + (shift or {}).get(rule, 0) for rule in DEFECTS},
            **fields,
        )
        for number in range(first, first + count)
    ]


@pytest.mark.parametrize("tasks", [True, False])
def test_one_worse_defect_is_a_regression_and_its_reverse_is_none(tasks):
    old, new = system("old", tasks=tasks), system("new", tasks=tasks, shift={"dead_step": 0.5})
    worse, better = compare_systems({"old": old, "new": new}), compare_systems({"new": new, "old": old})
    assert (worse.paired, worse.regression, better.regression) == (tasks, True, False)
    assert set(worse.contrasts[0].worse_on) - {"pb"} == {"dead_step"}
    assert better.contrasts[0].verdict == "better"
    difference = worse.contrasts[0].differences["dead_step"]
    assert difference.interval[0] < 0.5 < difference.interval[1]
    assert [row[0].system for row in difference.runs] == ["new"] * 3
    assert any("unpaired" in note for note in worse.notes) != tasks


def test_a_gain_elsewhere_does_not_hide_a_worse_defect():
    old, new = system("old", shift={"ghost_context": 0.7}), system("new", shift={"dead_step": 0.4})
    result = compare_systems({"old": old, "new": new})
    assert result.systems[1].pb > result.systems[0].pb
    assert (result.regression, result.contrasts[0].verdict) == (True, "mixed")


@pytest.mark.parametrize("tasks", [True, False])
def test_equal_systems_seldom_fail(tasks):
    results = [
        compare_systems({name: system(name, 12, tasks=tasks, seed=seed) for name in "ab"})
        for seed in range(60)
    ]
    assert sum(result.regression for result in results) <= 3


@pytest.mark.parametrize("count", [1, 3, 7])
def test_too_few_runs_never_give_a_winner(count):
    old, new = (
        system("old", count, outcome="pass"),
        system("new", count, outcome="fail", shift={"dead_step": 0.7}),
    )
    result = compare_systems({"old": old, "new": new})
    assert {difference.verdict for difference in result.contrasts[0].differences.values()} == {"cannot tell"}
    assert (result.regression, result.contrasts[0].verdict) == (False, "cannot tell")
    assert {(found.process_rank, found.outcome_rank) for found in result.systems} == {(None, None)}


def test_many_trials_of_few_tasks_are_still_few():
    def trials(name, risk):
        return [card(f"{name}{n}", task=f"task-{n % 3}", risks={"dead_step": risk}) for n in range(60)]

    result = compare_systems({"old": trials("old", 0.1), "new": trials("new", 0.9)})
    assert (result.contrasts[0].verdict, result.systems[0].runs) == ("cannot tell", 60)


def test_harder_tasks_that_only_one_system_ran_do_not_count():
    extra = system("new", 30, first=100, shift={"dead_step": 0.7})
    result = compare_systems({"old": system("old"), "new": system("new") + extra})
    assert not result.regression
    assert (result.shared_tasks, result.systems[1].runs, result.systems[1].compared_runs) == (20, 50, 20)


def test_a_stray_shared_task_does_not_force_pairing():
    result = compare_systems({"old": system("old"), "new": system("new", first=19)})
    assert not result.paired
    assert "only 1 task id" in result.notes[0]


@pytest.mark.parametrize("blind_runs", [20, 8])
def test_a_poorer_log_does_not_win(blind_runs):
    def run(number, ghost):
        found = [finding("ghost_context", wasted=900)] if ghost else []
        control = {"interpretability": 0.8 * (1 - 0.5 * (ghost or 0))}
        return card(
            f"r{number}", task=f"t{number}", risks={"ghost_context": ghost}, findings=found, control=control
        )

    rich = [run(number, 0.9) for number in range(20)]
    poor = [run(number, None if number < blind_runs else 0.9) for number in range(20)]
    assert poor[0].pb > rich[0].pb
    result = compare_systems({"poor": poor, "rich": rich})
    assert result.systems[0].pb == pytest.approx(result.systems[1].pb, abs=1e-3)
    assert result.contrasts[0].differences["wasted_tokens"].change == 0
    assert result.left_out.get("ghost_context") == ("no token counts (poor)" if blind_runs == 20 else None)


@pytest.mark.parametrize("tasks", [True, False])
def test_hiding_a_poor_control_term_in_some_runs_does_not_win(tasks):
    def runs(hidden):
        terms = [{"interpretability": None if number < hidden else 0.1} for number in range(20)]
        return [card(f"r{n}", task=f"t{n}" if tasks else None, control=term) for n, term in enumerate(terms)]

    result = compare_systems({"hiding": runs(8), "open": runs(0)})
    assert result.systems[0].pb == result.systems[1].pb


def test_a_steady_but_tiny_gap_is_no_regression():
    def runs(risk):
        return [card(f"r{n}", task=f"t{n}", risks={"dead_step": risk}) for n in range(50)]

    assert not compare_systems({"old": runs(0.10), "new": runs(0.11)}).regression


def test_opposite_rankings_are_shown_with_their_runs():
    lucky = system(
        "lucky", outcome="pass", shift={"dead_step": 0.7, "duplicate_step": 0.7}, doubts=["untested"]
    )
    result = compare_systems({"tidy": system("tidy", outcome="fail"), "lucky": lucky})
    (reversal,) = result.reversals
    assert (reversal.ahead_on_outcome, reversal.ahead_on_process, reversal.clear) == ("lucky", "tidy", True)
    assert [(run.system, run.outcome) for run in reversal.runs[0]] == [("lucky", "pass"), ("tidy", "fail")]
    assert [(found.outcome_rank, found.process_rank) for found in result.systems] == [(2, 1), (1, 2)]
    assert result.systems[1].fragile_successes == 20
    assert result.systems[1].measures["pass_rate"].interval == pytest.approx((0.839, 1), abs=1e-3)


def test_the_gate_looks_at_the_last_against_the_first():
    systems = {"a": system("a"), "b": system("b", shift={"dead_step": 0.6}), "c": system("c")}
    result = compare_systems(systems)
    assert [(pair.baseline, pair.candidate) for pair in result.contrasts] == [
        ("a", "c"),
        ("a", "b"),
        ("b", "c"),
    ]
    assert (result.regression, result.contrasts[1].verdict) == (False, "worse")


def test_a_small_candidate_is_not_swapped_for_a_larger_one():
    result = compare_systems(
        {"a": system("a"), "b": system("b", shift={"dead_step": 0.6}), "c": system("c", 2)}
    )
    assert (result.regression, result.contrasts[0].candidate, result.contrasts[0].verdict) == (
        False,
        "c",
        "cannot tell",
    )


RUNS = st.lists(
    st.fixed_dictionaries(
        {
            "task": st.none() | st.sampled_from("abcdefghijk"),
            "outcome": st.sampled_from([None, "pass", "fail"]),
            "tool_calls": st.integers(0, 3),
            "output_tokens": st.none() | st.integers(0, 9),
            "risks": st.dictionaries(st.sampled_from(list(DEFECTS)), st.none() | st.floats(0, 1)),
        }
    ),
    min_size=1,
    max_size=25,
)


@pytest.fixture(scope="module")
def no_leftovers():
    """Sockets that other files' libraries left open would warn, and so fail this test, once collected."""
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        gc.collect()


@pytest.mark.usefixtures("no_leftovers")
@pytest.mark.filterwarnings("error")
@settings(max_examples=25)
@given(RUNS, RUNS)
def test_any_runs_compare_and_their_order_does_not_matter(first, second):
    old, new = ([card(f"r{n}", **fields) for n, fields in enumerate(runs)] for runs in (first, second))
    forward = msgspec.json.encode(compare_systems({"old": old, "new": new}))
    assert forward == msgspec.json.encode(compare_systems({"old": old[::-1], "new": new[::-1]}))


def test_a_system_that_is_far_better_on_the_whole_is_mixed_and_no_regression():
    old = system("old", shift={"ghost_context": 0.7}, outcome="fail")
    new = system("new", shift={"dead_step": 0.4}, outcome="pass")
    forth, back = compare_systems({"old": old, "new": new}), compare_systems({"new": new, "old": old})
    assert [(one.contrasts[0].verdict, one.regression) for one in (forth, back)] == [
        ("mixed", False),
        ("mixed", True),
    ]
    assert verdict(forth.contrasts[0]).endswith("Pass rates: new 100%, old 0%")


def test_a_defect_that_no_run_has_gets_no_verdict():
    result = compare_systems({"old": system("old"), "new": system("new", shift={"oversized_rules": 0.18})})
    difference = result.contrasts[0].differences["oversized_rules"]
    assert (difference.change > 0.1, difference.verdict, difference.runs) == (True, "no clear difference", [])


def test_a_third_system_leaves_a_pairs_verdict_alone():
    pair = {"old": system("old"), "new": system("new", shift={"dead_step": 0.6})}
    poor = system("poor", 12)
    for run in poor:
        run.defects["dead_step"] = msgspec.structs.replace(
            run.defects["dead_step"], risk=None, band="unobservable"
        )
    three = compare_systems({"old": pair["old"], "poor": poor, "new": pair["new"]})
    assert "dead_step" in three.left_out
    assert three.contrasts[0] == compare_systems(pair).contrasts[0]


def test_the_share_of_fragile_passes_has_one_value():
    old, new = system("old", outcome="pass"), system("new", outcome="pass")
    for run in old[:10]:
        run.doubts = ["No check ran after the last edit."]
    for run in new[:10]:
        run.outcome = "fail"
    result = compare_systems({"old": old, "new": new})
    assert (
        result.contrasts[0].differences["fragile"].baseline
        == result.systems[0].measures["fragile"].value
        == 0.5
    )
