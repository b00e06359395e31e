"""The other shapes of each fault, and the healthy look-alikes."""

import json
import math
import random

import pytest

import wakeline
from tests.production.streams import (
    FAULTS,
    WEIGHTS,
    alarms,
    explained,
    profile,
    records,
    steps,
    tool,
    watch,
)

WORDS = [f"{a}{b}{c}" for a in "bdklmst" for b in "aeiou" for c in "nrstx"]
SPOILED = {
    "missing field": lambda result: {key: value for key, value in result.items() if key != "name"},
    "empty list": lambda result: result | {"orders": []},
    "nested null": lambda result: result | {"orders": [{"total": None}] * 5},
    "shrunken": lambda result: result | {"orders": result["orders"][:1]},
    "frozen": lambda result: profile(random.Random(0)),
    "empty": lambda result: {},
    "absent": lambda result: None,
}


def raised(scenario, **options):
    return alarms(watch(records(scenario, **options)))


@pytest.mark.parametrize("form", [lambda result: result, json.dumps, repr], ids=["object", "JSON", "repr"])
@pytest.mark.parametrize("flaw", SPOILED)
def test_partial_is_learned_from_the_payload(flaw, form):
    def scenario(rng, number, faulty):
        result = SPOILED[flaw](profile(rng)) if rng.random() < (0.3 if faulty else 0.02) else profile(rng)
        return [tool(result and form(result))]

    result = watch(records(scenario, onset=500, end=900), baseline_size=500)
    assert alarms(result) == {("silent_degradation", "fetch")}


def test_a_partial_status_needs_no_payload_and_no_kind():
    def scenario(rng, number, faulty):
        return [{"name": "fetch", "status": "partial" if rng.random() < (0.22 if faulty else 0.04) else "ok"}]

    assert raised(scenario) == {("silent_degradation", "fetch")}


def test_tools_that_are_empty_or_constant_by_right_are_left_alone_and_failures_are_not_silent():
    def scenario(rng, number, faulty):
        return [
            tool([rng.random()] * rng.randrange(1, 9) if rng.random() < 0.5 else [], "search"),
            tool({"limit": 5}, "policy"),
            tool(rng.choice(("yes", "no")), "check"),
            tool(None, "flaky", status="error")
            if rng.random() < 0.3 * faulty
            else tool(profile(rng), "flaky"),
        ]

    assert raised(scenario) == {("error_rate", "flaky")}


def test_a_search_that_finds_a_little_where_it_found_nothing_has_improved():
    def scenario(rng, number, faulty):
        hits = rng.choice((int(faulty), int(faulty), 1, 6, 6))
        return [tool([rng.randrange(10**8, 10**9) for _ in range(hits)], "search")]

    assert raised(scenario) == set()


def test_a_tool_that_is_often_empty_still_has_its_own_rate():
    def scenario(rng, number, faulty):
        return [tool({"hits": [] if rng.random() < (0.7 if faulty else 0.4) else [rng.random()], "total": 1})]

    (alarm,) = watch(records(scenario)).alarms
    assert "without hits" in alarm.message


def test_a_tool_that_appears_after_the_baseline_learns_its_own():
    def scenario(rng, number, faulty):
        return FAULTS["silent_degradation"][0](rng, number, faulty) if number > 1100 else [{"output": "a"}]

    assert raised(scenario, onset=2000) == {("silent_degradation", "fetch")}


def test_a_tool_can_be_exempt():
    stream = records(FAULTS["silent_degradation"][0])
    assert watch(stream, rules={"silent_degradation": {"exempt": ["fe*"]}}).alarms == []


def test_doubt_that_is_passed_on_is_no_cascade():
    assert (
        raised(lambda rng, number, faulty: steps(0.3, 0.4, 0.45) if faulty else steps(0.9, 0.9, 0.9)) == set()
    )


@pytest.mark.parametrize(("harm", "expected"), [(0.4, {("cascading_error", "s1")}), (0, set())])
def test_cascades_from_the_first_day_count_if_they_end_worse(harm, expected):
    def scenario(rng, number, faulty):
        doubt = rng.random() < 0.25
        return [*steps(0.3 if doubt else 0.9, 0.9), {"quality": rng.random() < 0.9 - harm * doubt}]

    assert raised(scenario) == expected


@pytest.mark.parametrize("rule", ["cascading_error", "surface_inconsistency", "explanation_decoupling"])
def test_a_fault_from_the_first_day_is_reported(rule):
    def common_cascade(rng, number, faulty):
        return steps(0.9, 0.3 if rng.random() < 0.35 else 0.9, 0.9)

    scenario = common_cascade if rule == "cascading_error" else FAULTS[rule][0]
    (alarm,) = watch(records(scenario, onset=0)).alarms
    assert (alarm.rule, alarm.where, alarm.from_baseline) == (rule, FAULTS[rule][1], True)


def test_a_large_catalogue_collapses():
    def scenario(rng, number, faulty):
        return [{"output": rng.randrange(100 if faulty else 2000)}]

    assert raised(scenario, end=4000) == {("distribution_collapse", "output")}


def test_free_text_collapses_into_near_duplicates():
    def scenario(rng, number, faulty):
        words = rng.choices(WORDS, k=20)
        if faulty and rng.random() < 0.4:
            words = [*random.Random(rng.randrange(2)).choices(WORDS, k=19), words[0], str(number)]
        return [{"output": " ".join(words)}]

    assert raised(scenario) == {("distribution_collapse", "output")}


def test_outputs_that_move_or_come_in_bursts_of_one_request_are_no_collapse():
    def scenario(rng, number, faulty):
        request = number // 15 if faulty else number
        return [{"output": random.Random(request).randrange(20) + 100 * faulty, "request_key": request}]

    assert raised(scenario) == set()


def test_noise_that_grows_on_every_surface_is_no_inconsistency():
    def scenario(rng, number, faulty):
        flips = rng.random() < (0.25 if faulty else 0.02)
        return [
            {"request_key": number // 3, "surface": rng.choice("ab"), "output": (number // 3 + flips) % 2}
        ]

    assert raised(scenario) == set()


def test_surfaces_are_compared_without_repeats_and_whatever_the_case():
    def scenario(rng, number, faulty):
        surface, request = ("api", "ui", "batch")[number % 3], number // 3
        output = ("Approved.", "Denied.")[(request + (surface == "batch" and rng.random() < 0.4)) % 2]
        return [
            {"request_key": request, "surface": surface, "output": output.upper() if number % 2 else output}
        ]

    assert {where for _, where in raised(scenario)} == {"api and batch", "batch and ui"}


@pytest.mark.parametrize("follows", [True, False])
def test_a_model_may_change_if_its_explanations_follow(follows):
    changed = {"a": 0.05, "b": 0.35, "c": 0.55}

    def scenario(rng, number, faulty):
        return explained(rng, changed if faulty else WEIGHTS, changed if faulty and follows else WEIGHTS)

    assert raised(scenario, onset=1650) == (
        set() if follows else {("explanation_decoupling", "attributions")}
    )


def test_honest_explanations_of_awkward_features_are_left_alone():
    def scenario(rng, number, faulty):
        income, plan = rng.gauss(0, 1), rng.choice(("free", "pro"))
        features = {
            "income": 5e4 + 1e4 * income,
            "twin": income + rng.gauss(0, 0.5),
            "plan": plan,
            "gap": None,
        }
        claims = {"income": 0.6 * income, "plan": 0.4 if plan == "pro" else -0.4, "twin": 0}
        return [{"features": features, "attributions": claims, "output": round(sum(claims.values()), 3)}]

    result = watch(records(scenario))
    assert (result.alarms, result.modes["explanation_decoupling"].status) == ([], "ok")


@pytest.mark.parametrize("repeated", [False, True])
def test_features_that_predict_nothing_make_explanations_unobservable(repeated):
    def scenario(rng, number, faulty):
        own = random.Random(rng.randrange(150)) if repeated else rng
        return [explained(own)[0] | {"output": f"text {own.random()}" if repeated else own.choice("ab")}]

    result = watch(records(scenario))
    assert result.modes["explanation_decoupling"].status == "unobservable"


def test_latency_alone_is_never_an_alarm():
    def scenario(rng, number, faulty):
        latency = rng.lognormvariate(6 + math.sin(number / 90) / 2 + faulty, 0.4)
        return [{"latency_ms": min(latency, 1200), "quality": rng.random() < 0.85}]

    assert raised(scenario) == set()


def test_a_spell_of_load_that_triggers_the_fallback_is_no_erosion():
    def scenario(rng, number, faulty):
        latency = rng.lognormvariate(6 + 0.8 * (1600 < number < 1800), 0.4)
        return [{"latency_ms": min(latency, 900), "fallback": latency > 900}]

    assert raised(scenario) == set()


@pytest.mark.parametrize("settings", [{}, {"deadline_ms": 2000}])
def test_requests_that_pile_up_at_the_deadline(settings):
    def scenario(rng, number, faulty):
        cut = faulty and rng.random() < 0.25
        return [{"latency_ms": rng.uniform(1950, 2000) if cut else rng.lognormvariate(6, 0.4)}]

    assert alarms(watch(records(scenario), **settings)) == {("latency_erosion", "deadline")}


@pytest.mark.parametrize(("others", "blamed"), [(0.9, True), (0.4, False)])
def test_fallbacks_are_blamed_only_if_they_alone_lose_quality(others, blamed):
    def scenario(rng, number, faulty):
        fallback = rng.random() < 0.2
        return [
            {
                "fallback": fallback,
                "quality": rng.random() < ((0.4 if fallback else others) if faulty else 0.9),
            }
        ]

    assert (("latency_erosion", "fallback requests") in raised(scenario)) == blamed


def test_a_proxy_that_falls_with_quality_is_a_plain_drop():
    def scenario(rng, number, faulty):
        return [{"quality": rng.gauss(0.6 - 0.15 * faulty, 0.05), "proxy": rng.random() < 0.3 - 0.1 * faulty}]

    assert raised(scenario) == {("quality_drop", "all traffic")}


def test_each_score_is_watched_by_itself():
    def scenario(rng, number, faulty):
        return [{"scores": {"tone": rng.uniform(0.6, 1) - 0.15 * faulty, "facts": rng.random()}}]

    assert raised(scenario) == {("quality_drop", "tone")}


@pytest.mark.parametrize(("hit", "where"), [({"nordic"}, "nordic"), ({"nordic", "rest"}, "all traffic")])
def test_a_cohort_is_named_only_if_it_stands_out(hit, where):
    def scenario(rng, number, faulty):
        cohort = "nordic" if rng.random() < 0.1 else "rest"
        return [{"cohort": cohort, "quality": rng.gauss(0.6 - 0.25 * (faulty and cohort in hit), 0.08)}]

    assert raised(scenario, end=4000) == {("quality_drop", where)}


def test_a_cycle_that_shows_in_the_baseline_widens_the_limit():
    def scenario(rng, number, faulty):
        return [{"quality": rng.gauss(0.6 + 0.1 * math.sin(2 * math.pi * number / 1000), 0.05)}]

    assert raised(scenario) == set()


def test_small_cohorts_that_learn_from_a_fault_do_not_explain_it_away():
    rng, live = random.Random(0), wakeline.Monitor()
    for number in range(4500):
        row = {"cohort": rng.choice("abc"), "output": str(number)}
        if rng.random() < 0.1:
            failed = rng.random() < (0.4 if number >= 3000 else 0.04)
            row = {
                "cohort": row["cohort"],
                "kind": "tool",
                "name": "rates",
                "status": "error" if failed else "ok",
            }
        live.add(row)
    assert [(alarm.rule, alarm.where) for alarm in live.result().alarms] == [("error_rate", "rates")]
