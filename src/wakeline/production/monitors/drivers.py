"""Which logged features drive the decisions, as far as association can tell."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from wakeline.production.model import limits
from wakeline.production.model.trace import Trace

Matrix = NDArray[np.float64]
_LEVELS = 8
_CLASSES = 20
_COVERED = 0.4  # the share of outputs that the classes must hold
_NUMERIC_FROM = 12  # distinct numbers, from which an output is a quantity and not a category
_RIDGE = 0.01
_CLIP = 4.0
_CLEAR_FIT = 3.0  # the F statistic from which the features explain anything


class Agreement(Struct):
    """Per trace, from 0 to 1, how far the claimed weights are from the drivers."""

    distance: list[float]  # 1 − the cosine
    contradiction: list[float]  # (1 − the correlation)/2, or 1 if the first claim barely matters


def importances(traces: Sequence[Trace]) -> dict[str, float] | None:
    """How much each feature moves the decision, given the others, as a unit vector; None if none does.

    One additive ridge regression of the outputs on all features, with a bend for each number.
    """
    rows = [trace.features or {} for trace in traces]
    names = list(dict.fromkeys(chain.from_iterable(rows[:: max(1, len(rows) // 25)])))[: limits.FEATURES]
    design, owners = _design([[row.get(name) for row in rows] for name in names])
    target = _target(traces)
    if len(set(owners)) < 2 or not target.any():
        return None
    strengths = _strengths(design, np.array(owners), target)
    if strengths is None:
        return None
    shares = _unit(strengths).tolist()
    return {names[owner]: shares[owner] for owner in sorted(set(owners))}


def similarity(first: dict[str, float], second: dict[str, float]) -> float:
    return sum(weight * second.get(name, 0.0) for name, weight in first.items())


def agreement(traces: Sequence[Trace], drivers: dict[str, float]) -> Agreement | None:
    """None if no logged feature is ever explained.

    `contradiction` is empty where the drivers are too even for their order to mean anything.
    """
    rows = [trace.attributions or {} for trace in traces]
    claims = np.abs([[row.get(name, 0.0) for row in rows] for name in drivers]).T
    actual = np.array(list(drivers.values()))
    if not claims.any():
        return None
    distance = np.clip(1 - _unit(claims) @ _unit(actual), 0, 1)
    if actual.min() > actual.max() / 2:
        return Agreement(distance.tolist(), [])
    correlation = _unit(claims - claims.mean(axis=1, keepdims=True)) @ _unit(actual - actual.mean())
    negligible = actual[claims.argmax(axis=1)] < actual.max() / 5
    return Agreement(
        distance.tolist(), np.where(negligible, 1, np.clip((1 - correlation) / 2, 0, 1)).tolist()
    )


def _unit(vectors: Matrix) -> Matrix:
    scaled: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def _strengths(design: Matrix, owners: NDArray[np.int64], target: Matrix) -> Matrix | None:
    """The standard deviation of each feature's part of the fit."""
    count, width = design.shape
    if count < 2 * width:
        return None
    gram = design.T @ design
    inverse = np.linalg.inv(gram + _RIDGE * count * np.eye(width))
    weights = inverse @ (design.T @ target)
    residual = float(np.square(target - design @ weights).sum())
    noise = residual / (count - width)
    if float(np.square(target).sum()) - residual < _CLEAR_FIT * width * noise:
        return None
    # Noise alone gives every feature some variance, which is taken off.
    terms = gram * np.equal.outer(owners, owners) * (weights @ weights.T - noise * inverse)
    strengths: Matrix = np.sqrt(np.maximum(np.bincount(owners, terms.sum(axis=1)), 0))
    return strengths if strengths.any() else None


def _design(features: list[list[Any]]) -> tuple[Matrix, list[int]]:
    """Standardised columns, and for each the position of the feature that it stands for."""
    numeric = [position for position, values in enumerate(features) if str not in set(map(type, values))]
    numbers = np.array([features[position] for position in numeric], dtype=float)
    numbers = numbers.reshape(len(numeric), len(features[0]))
    known = ~np.isnan(numbers)
    means = np.where(known, numbers, 0).sum(axis=1, keepdims=True) / np.maximum(
        1, known.sum(axis=1, keepdims=True)
    )
    lines = np.clip(_standardised(np.where(known, numbers, means).T), -_CLIP, _CLIP)
    blocks, owners = [lines, np.abs(lines)], numeric * 2
    for position, values in enumerate(features):
        if position not in numeric:
            blocks.append(_indicators(values, _LEVELS))
            owners += [position] * blocks[-1].shape[1]
    design = _standardised(np.hstack(blocks))
    varying = np.flatnonzero(design.any(axis=0))
    return design[:, varying], [owners[column] for column in varying]


def _target(traces: Sequence[Trace]) -> Matrix:
    """Zeros where the outputs are too scattered to be classes: a fit would only recall repeated requests."""
    outputs = [trace.output for trace in traces if trace.output]
    numbers = [output.number for output in outputs]
    if None not in numbers and len(set(numbers)) >= _NUMERIC_FROM:
        target = np.clip(_standardised(np.array(numbers, dtype=float)[:, None]), -_CLIP, _CLIP)
    else:
        target = _indicators([output.key for output in outputs], _CLASSES)
        target *= target.sum() >= _COVERED * len(outputs)
    centred: Matrix = target - target.mean(axis=0)
    return centred


def _indicators(values: list[Any], most: int) -> Matrix:
    """A column for each of the most common values that is not rare."""
    levels = [value for value, count in Counter(values).most_common(most) if count >= 3]
    codes = {value: code for code, value in enumerate(levels)}
    return np.equal.outer([codes.get(value, -1) for value in values], np.arange(len(levels))).astype(float)


def _standardised(columns: Matrix) -> Matrix:
    """A column that is constant, but for rounding, becomes zeros."""
    means, spreads = columns.mean(axis=0), columns.std(axis=0)
    scaled: Matrix = (columns - means) / np.where(spreads > 1e-12 * np.abs(means), spreads, np.inf)
    return scaled
