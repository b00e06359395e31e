"""Fitting the calibration: a logistic model per defect, pulled towards where it started.

The fit is the mode of the posterior. Every change from the starting model has a normal prior
around zero, and no slope may fall below zero.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from wakeline.process.calibration import Calibration, DefectModel, features_of, is_cleared
from wakeline.process.detectors import detectors
from wakeline.process.rule import Detector, Weights
from wakeline.process.validity.cases import Case, labellers
from wakeline.process.validity.metrics import Floats

FOLDS = 10
ENOUGH_TO_LEAVE_A_PRIOR = 10
# Prior standard deviations, in logits. A fitted model has earned more trust than a guess.
_SPREAD = {"prior": 0.7, "fitted": 0.3}
_CONTEXT_SPREAD = 0.15
_SWEEPS = 2000


def why_not_fitted(cases: Sequence[Case], detector: Detector, start: Calibration) -> str | None:
    judged = [case.present[detector.name] for case in cases if case.judges(detector.name)]
    positives, negatives = sum(judged), len(judged) - sum(judged)
    if not judged:
        return "no run is labelled for it"
    if not positives or not negatives:
        return f"its labels hold one class only (all {len(judged)} {'present' if positives else 'absent'})"
    if start.model(detector).basis == "prior" and min(positives, negatives) < ENOUGH_TO_LEAVE_A_PRIOR:
        return f"{positives} present, {negatives} absent; a first fit needs {ENOUGH_TO_LEAVE_A_PRIOR} of each"
    return None


def fit(cases: Sequence[Case], start: Calibration, names: Sequence[str]) -> Calibration:
    """`start`, with the defects `names` fitted to `cases`."""
    defects = {name: start.model(detector) for name, detector in detectors().items()}
    contexts = {context: dict(terms) for context, terms in start.contexts.items()}
    for dimension in dict.fromkeys(detectors()[name].dimension for name in names):
        members = [detectors()[name] for name in names if detectors()[name].dimension == dimension]
        models, shifts = _fit_dimension([_Block.of(cases, member, start) for member in members], start)
        defects |= models
        for context, shift in shifts.items():
            terms = contexts.setdefault(context, {})
            terms[dimension] = round(terms.get(dimension, 0.0) + shift, 4)
    fitted_on = sorted({*start.fitted_on, *(case.digest for case in cases)})
    return Calibration(defects=defects, contexts=contexts, fitted_on=fitted_on)


def cross_validate(cases: Sequence[Case], start: Calibration, names: Sequence[str]) -> list[Calibration]:
    """For each case, a calibration that was fitted without its task."""
    tasks = sorted(
        {case.task for case in cases}, key=lambda task: (zlib.crc32(task.encode(errors="replace")), task)
    )
    fold = {task: index % FOLDS for index, task in enumerate(tasks)}
    fits = [
        fit([case for case in cases if fold[case.task] != left_out], start, names)
        for left_out in range(min(FOLDS, len(tasks)))
    ]
    return [fits[fold[case.task]] for case in cases]


def logistic_mode(columns: Floats, present: Floats, offset: Floats, spread: Floats, floor: Floats) -> Floats:
    """Coordinate descent on a quadratic bound of the loss, so that every step lowers it."""
    change, logit = np.zeros(len(spread)), offset.copy()
    curvature = (columns**2).sum(axis=0) / 4 + spread**-2
    for _ in range(_SWEEPS):
        before = change.copy()
        for index, column in enumerate(columns.T):
            slope = column @ (sigmoid(logit) - present) + change[index] / spread[index] ** 2
            step = max(floor[index], change[index] - slope / curvature[index]) - change[index]
            change[index] += step
            logit += step * column
        if np.abs(change - before).max() < 1e-7:
            break
    return change


def sigmoid(logit: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logit / 2)


class _Block(Struct):
    """One defect's part of the design. Features are centred, so that slopes leave the level alone."""

    detector: Detector
    start: DefectModel
    judged: list[Case]
    rows: list[Case]  # a cleared run's risk does not depend on the weights
    slopes: dict[str, float]
    means: Floats
    columns: Floats

    @classmethod
    def of(cls, cases: Sequence[Case], detector: Detector, start: Calibration) -> "_Block":
        judged = [case for case in cases if case.judges(detector.name)]
        rows = [case for case in judged if not is_cleared(case.evidence[detector.name])]
        model = start.model(detector)
        slopes = {name: model.weights.slopes.get(name, 0.0) for name in detector.prior.slopes}
        seen = [features_of(case.evidence[detector.name]) for case in rows]
        values = np.array([[row.get(name, 0.0) for name in slopes] for row in seen]).reshape(-1, len(slopes))
        means = values.sum(axis=0) / max(1, len(rows))
        return cls(
            detector,
            model,
            judged,
            rows,
            slopes,
            means,
            np.column_stack([np.ones(len(rows)), values - means]),
        )

    def model(self, change: Floats) -> DefectModel:
        positives = sum(case.present[self.detector.name] for case in self.judged)
        slopes = np.fromiter(self.slopes.values(), float) + change[1:]
        beneath = (
            f", on top of {self.start.positives} {self.start.labelled_by}" if self.start.positives else ""
        )
        return DefectModel(
            basis="fitted",
            weights=Weights(
                round(self.start.weights.intercept + float(change[0] - change[1:] @ self.means), 4),
                {name: abs(round(float(slope), 4)) for name, slope in zip(self.slopes, slopes, strict=True)},
            ),
            positives=positives,
            negatives=len(self.judged) - positives,
            labelled_by=labellers(self.judged) + beneath,
        )


def _fit_dimension(
    blocks: list[_Block], start: Calibration
) -> tuple[dict[str, DefectModel], dict[str, float]]:
    """A dimension's defects share its context terms, so they are fitted together."""
    rows = [(block.detector, case) for block in blocks for case in block.rows]
    contexts = sorted({case.context for _, case in rows})
    edges = np.cumsum([0, *(block.columns.shape[1] for block in blocks)])
    own = np.vstack(
        [
            np.pad(block.columns, ((0, 0), (edges[at], edges[-1] - edges[at + 1])))
            for at, block in enumerate(blocks)
        ]
    )
    shared = [[case.context == context for _, case in rows] for context in contexts]
    spread = [_SPREAD[block.start.basis] for block in blocks for _ in range(block.columns.shape[1])]
    floor = [-slope for block in blocks for slope in (np.inf, *block.slopes.values())]
    change = logistic_mode(
        np.column_stack([own, *shared]),
        np.array([case.present[detector.name] for detector, case in rows], dtype=float),
        np.array(
            [start.logit(detector, case.evidence[detector.name], case.context) for detector, case in rows]
        ),
        np.array([*spread, *[_CONTEXT_SPREAD] * len(contexts)]),
        np.array([*floor, *[-np.inf] * len(contexts)]),
    )
    *parts, shifts = np.split(change, edges[1:])
    models = {block.detector.name: block.model(part) for block, part in zip(blocks, parts, strict=True)}
    return models, dict(zip(contexts, shifts.tolist(), strict=True))
