"""The inequalities that the false-alarm bound rests on."""

import math
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.traffic import Service
from tests.production.streams import engine_for, watch
from wakeline.production.engine.state import decode
from wakeline.production.monitors.collapse import Recent
from wakeline.production.sequential.bounds import (
    FRACTIONS,
    concentration_ceiling,
    growth,
    mean_ceiling,
    rate_ceiling,
)
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.panel import Budget
from wakeline.production.sequential.signal import Signal


def product(values, limit, fraction):
    return math.prod(1 + fraction * (value / limit - 1) for value in values)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0.01, 1))
def test_growth_never_overstates_the_winnings(values, limit):
    for fraction, bound in zip(FRACTIONS, growth(Moments.of(values), limit), strict=True):
        assert bound <= product(values, limit, fraction) * (1 + 1e-9)


@given(st.lists(st.sampled_from([0.0, 1.0]), min_size=1, max_size=30), st.floats(0.01, 1))
def test_growth_is_exact_for_binary_values(values, limit):
    assert growth(Moments.of(values), limit) == pytest.approx([product(values, limit, f) for f in FRACTIONS])


@pytest.mark.parametrize(("hits", "count"), [(0, 50), (8, 200), (80, 2000), (49, 50)])
def test_the_rate_bound_is_clopper_and_pearsons(hits, count):
    from scipy.stats import beta

    assert rate_ceiling(hits, count, 1e-4) == pytest.approx(beta.isf(1e-4, hits + 1, count - hits), abs=1e-5)


@pytest.mark.parametrize(("a", "b"), [(0.1, 1), (2, 2), (40, 10)])
def test_the_mean_bound_covers(a, b):
    rng = random.Random(0)
    bounds = [mean_ceiling(Moments.of([rng.betavariate(a, b) for _ in range(60)]), 0.1) for _ in range(100)]
    assert sum(bound < a / (a + b) for bound in bounds) <= 10
    assert max(bounds) < a / (a + b) + 0.25


@pytest.mark.parametrize("shares", [[0.9, 0.1], [0.05] * 20, [0.3] + [0.001] * 700])
def test_the_concentration_bound_covers_and_the_match_stays_below_it(shares):
    rng, truth = random.Random(0), math.hypot(*shares)
    samples = [rng.choices(range(len(shares)), shares, k=200) for _ in range(100)]
    assert sum(concentration_ceiling(Counter(own).values(), 200, 0.1) < truth for own in samples) <= 10
    recent = Recent()
    matches = Moments.of([value for own in samples for value in recent.matches(own)])
    assert 0.9 * truth < matches.mean < truth + 3 * matches.standard_error


def test_a_detector_at_its_limit_rings_less_often_than_its_stakes():
    rng, rung = random.Random(0), 0
    for _ in range(300):
        signal = Signal(check="", subject="", limit=0.1, stake=0.2 / 500)
        for now in range(10, 501, 10):
            signal.pending = [float(rng.random() < 0.1) for _ in range(10)]
            signal.step(now)
            if signal.rings:
                rung += 1
                break
    assert 0 < rung <= 0.2 * 300


def test_the_pools_never_run_over():
    budget = Budget(0.01, 20_000)
    assert sum(budget.draw("late") for _ in range(10_000)) < 0.1


def test_all_tests_together_stay_within_the_budget():
    engine = engine_for(
        Service(0).events(1400), lateness_events=200, false_alarm_rate=0.02, false_alarm_traces=5000
    )
    panel = decode(engine.dump()).panel
    staked = sum(signal.stake for signal in panel.signals.values()) * 5000
    bounds = sum(signal.looks.error for signal in panel.signals.values() if signal.reference.size)
    assert 0.015 < staked + bounds + panel.budget.spare_error <= 0.02


def test_hard_healthy_traffic_is_ok_under_every_rule():
    result = watch(Service(1).events(4000), baseline_size=2000)
    blind = {rule for rule, mode in result.modes.items() if mode.status != "ok"}
    assert blind == {"usage_growth", "empty_retrieval", "traffic_stop"}  # it logs nothing for these
    assert result.alarms == result.notes == []
