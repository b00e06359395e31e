"""What the trials show. By exact sign tests, each mode's chance of a false alarm is at most 0.5%."""

from collections.abc import Callable, Sequence
from itertools import combinations
from math import comb
from statistics import fmean

from wakeline.core.proportions import Z_95
from wakeline.production.model.observation import shown
from wakeline.production.model.payloads import Output
from wakeline.production.probe.replay import Trial
from wakeline.production.results import paef
from wakeline.production.results.probe import Explanations, FeatureImpact, Finding, SurfacePair
from wakeline.production.sequential.moments import Moments

Distance = Callable[[Output, Output], float]
_ERROR = 0.005
_FEWEST_TRIALS = 20
_CLEARLY = 1.5  # the ratio from which one claim or impact outranks another
_QUANTITY_FROM = 12  # distinct numbers
_EXAMPLES = 5


def judge_explanations(trials: Sequence[Trial]) -> tuple[Finding, Explanations | None, float | None]:
    """The verdict, the impacts and PAEF's score."""
    tried = [trial for trial in trials if len(trial.perturbed) > 1]
    if not tried:
        why = (
            "needs `attributions`, in the answers or the log, and two features that vary between the requests"
        )
        return Finding(status="unobservable", why=why), None, None
    surface, distance = next(iter(tried[0].answers)), _distance(tried)
    noise = [distance(*trial.answers[surface]) for trial in tried]
    impacts = {
        name: [distance(trial.answers[surface][0], trial.perturbed[name]) for trial in tried]
        for name in tried[0].perturbed
    }
    claimed = _claimed_shares(tried, list(impacts))
    features = [_feature(name, claimed.get(name), values) for name, values in impacts.items()]
    table = Explanations(
        surface=surface,
        unit="share" if distance is _differs else "number",
        noise=round(fmean(noise), 4),
        features=sorted(features, key=lambda feature: -feature.impact),
    )
    score = paef.explanation_score(claimed, {name: fmean(values) for name, values in impacts.items()})
    return _explanation_finding(claimed, impacts, noise), table, score


def judge_surfaces(trials: Sequence[Trial]) -> tuple[Finding, list[SurfacePair], float | None]:
    """The verdict, each pair of surfaces, and PAEF's score."""
    names = list(combinations(trials[0].answers, 2))
    if not names:
        return (
            Finding(status="unobservable", why="needs two surfaces: give --target NAME=... for each"),
            [],
            None,
        )
    pairs = [_pair(trials, surfaces, _ERROR / len(names) / 2) for surfaces in names]
    worst = max(pairs, key=lambda pair: (pair.inconsistent, pair.disagreement))
    why = (
        f"{' and '.join(worst.surfaces)} decide {worst.disagreement:.0%} of the requests differently; "
        f"repeats on one of them differ in {worst.repeat_disagreement:.0%}"
    )
    if worst.inconsistent:
        finding = Finding(status="alarm", why=why)
    elif worst.repeat_disagreement > 0.9:
        finding = Finding(
            status="unobservable", why="repeats never agree: compare a decision, with --map-answer"
        )
    else:
        finding = _too_few(len(trials)) or Finding(status="ok", why=why)
    return finding, pairs, 1 - fmean(pair.disagreement for pair in pairs)


def _explanation_finding(
    claimed: dict[str, float], impacts: dict[str, list[float]], noise: list[float]
) -> Finding:
    if not claimed:
        return Finding(status="unobservable", why="the attributions name none of the features")
    net = {name: fmean(values) - fmean(noise) for name, values in impacts.items()}
    first, strongest = max(claimed, key=claimed.__getitem__), max(net, key=net.__getitem__)
    error = _ERROR / (len(net) * (len(net) - 1))
    for over, under in [
        (first, strongest),
        *((first, name) for name in net),
        *((name, strongest) for name in net),
    ]:
        reversed_order = claimed[over] > _CLEARLY * claimed[under] and net[under] > _CLEARLY * max(
            0, net[over]
        )
        if reversed_order and _sign_test(impacts[under], impacts[over]) <= error:
            why = f"{shown(over)} is claimed above {shown(under)}, which moves the decision more"
            return Finding(status="alarm", why=why)
    if few := _too_few(len(noise)):
        return few
    if _sign_test(impacts[strongest], noise) > _ERROR:
        return Finding(
            status="unobservable", why="no feature moves the decision more than a plain repeat does"
        )
    return Finding(status="ok", why=f"no claim is contradicted; {shown(strongest)} moves the decision most")


def _too_few(trials: int) -> Finding | None:
    why = (
        f"{trials} of the {_FEWEST_TRIALS} requests needed were replayed: give more, or raise --max-requests"
    )
    return Finding(status="unobservable", why=why) if trials < _FEWEST_TRIALS else None


def _claimed_shares(trials: Sequence[Trial], names: list[str]) -> dict[str, float]:
    weights = {name: fmean(abs((trial.claims or {}).get(name, 0.0)) for trial in trials) for name in names}
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()} if total else {}


def _feature(name: str, claimed: float | None, values: list[float]) -> FeatureImpact:
    impact = Moments.of(values)
    margin = Z_95 * impact.standard_error
    low, high = (
        impact.interval() if impact.is_binary else (max(0.0, impact.mean - margin), impact.mean + margin)
    )
    return FeatureImpact(
        name=shown(name),
        claimed=None if claimed is None else round(claimed, 4),
        impact=round(impact.mean, 4),
        interval=(round(low, 4), round(high, 4)),
    )


def _pair(trials: Sequence[Trial], surfaces: tuple[str, str], error: float) -> SurfacePair:
    across = [_differs(*(trial.answers[surface][0] for surface in surfaces)) for trial in trials]
    repeats = min(([_differs(*trial.answers[surface]) for trial in trials] for surface in surfaces), key=sum)
    low, high = Moments.of(across).interval()
    return SurfacePair(
        surfaces=surfaces,
        disagreement=round(fmean(across), 4),
        interval=(round(low, 4), round(high, 4)),
        repeat_disagreement=round(fmean(repeats), 4),
        inconsistent=_sign_test(across, repeats) <= error,
        examples=[trial.label for trial, differs in zip(trials, across, strict=True) if differs][:_EXAMPLES],
    )


def _distance(trials: Sequence[Trial]) -> Distance:
    numbers = {output.number for trial in trials for output in trial.perturbed.values()}
    return _gap if None not in numbers and len(numbers) >= _QUANTITY_FROM else _differs


def _differs(first: Output, second: Output) -> float:
    return float(first.key != second.key)


def _gap(first: Output, second: Output) -> float:
    return abs((first.number or 0) - (second.number or 0))


def _sign_test(higher: Sequence[float], lower: Sequence[float]) -> float:
    """The chance of so many pairs in this order, if either order is as likely."""
    signs = [a > b for a, b in zip(higher, lower, strict=True) if a != b]
    ways: int = sum(comb(len(signs), wins) for wins in range(sum(signs), len(signs) + 1))
    return ways / (1 << len(signs))
