"""Risks against labels, beside baselines that know less."""

from collections.abc import Sequence

import numpy as np

from wakeline.core.masking import excerpt
from wakeline.core.wording import counted
from wakeline.process.calibration import FLAGGED, Calibration
from wakeline.process.detectors import detectors
from wakeline.process.rule import Detector
from wakeline.process.validity.cases import Case, labellers
from wakeline.process.validity.fitting import ENOUGH_TO_LEAVE_A_PRIOR, logistic_mode, sigmoid
from wakeline.process.validity.metrics import Sample, figures, reliability
from wakeline.process.validity.repetition import evaluate_repeats
from wakeline.process.validity.results import DefectEvaluation, Evaluation, Figures, Miss, Pooled

_Scored = list[tuple[Case, float]]
_MOST_EXCERPTS = 6


def evaluate_cases(
    labels: str, cases: Sequence[Case], calibrations: Sequence[Calibration], *, cross_validated: bool
) -> Evaluation:
    """Each case is scored with the calibration at its own place."""
    pairs = list(zip(cases, calibrations, strict=True))
    scored = {name: runs for name, detector in detectors().items() if (runs := _score(detector, pairs))}
    defects = {
        name: _evaluate_defect(detectors()[name], runs, cases, calibrations[0])
        for name, runs in scored.items()
    }
    seen = sum(case.digest in calibration.fitted_on for case, calibration in pairs)
    return Evaluation(
        labels=labels,
        runs=len(cases),
        labelled_by=labellers(cases),
        cross_validated=cross_validated,
        defects=dict(sorted(defects.items(), key=lambda pair: pair[1].basis)),
        pooled=_pooled({name: runs for name, runs in scored.items() if defects[name].basis == "fitted"}),
        repetition=evaluate_repeats(pairs),
        notes=_notes(defects, seen, len(cases)),
    )


def _score(detector: Detector, pairs: Sequence[tuple[Case, Calibration]]) -> _Scored:
    return [
        (case, calibration.risk(detector, case.evidence[detector.name], case.context))
        for case, calibration in pairs
        if case.judges(detector.name)
    ]


def _sample(rows: Sequence[tuple[str, Case]], risks: Sequence[float]) -> Sample:
    present = [case.present[name] for name, case in rows]
    return Sample(risks, present, [case.task for _, case in rows], [case.format for _, case in rows])


def _evaluate_defect(
    detector: Detector, scored: _Scored, cases: Sequence[Case], calibration: Calibration
) -> DefectEvaluation:
    name = detector.name
    sample = _sample([(name, case) for case, _ in scored], [risk for _, risk in scored])
    wrong = [(case, risk) for case, risk in scored if (risk >= FLAGGED) != case.present[name]]
    return DefectEvaluation(
        basis=calibration.model(detector).basis,
        runs=len(scored),
        positives=int(sample.present.sum()),
        unobservable=sum(name in case.present for case in cases) - len(scored),
        figures=figures(sample),
        baselines=_baselines(detector, [case for case, _ in scored]),
        reliability=reliability(sample),
        misses=[_miss(name, *pair) for pair in sorted(wrong, key=lambda pair: -abs(pair[1] - FLAGGED))],
    )


def _baselines(detector: Detector, cases: list[Case]) -> dict[str, Figures]:
    """Length and format are fitted on the very labels that judge them, which flatters them."""
    present = np.array([case.present[detector.name] for case in cases], dtype=float)
    length = np.log1p([case.tool_calls for case in cases])
    columns = np.column_stack([np.ones(len(cases)), length - length.mean()])
    by_length = logistic_mode(
        columns, present, np.zeros(len(cases)), np.full(2, 5.0), np.array([-np.inf, 1e-3])
    )
    formats = np.unique([case.format for case in cases], return_inverse=True)[1]
    risks = {
        "always_positive": [1.0] * len(cases),
        "length_only": sigmoid(columns @ by_length).tolist(),
        "format_only": (np.bincount(formats, present) / np.bincount(formats))[formats].tolist(),
        "paper_threshold": [
            float(case.evidence[detector.name].score >= detector.paper_threshold) for case in cases
        ],
    }
    rows = [(detector.name, case) for case in cases]
    return {name: figures(_sample(rows, values), intervals=False) for name, values in risks.items()}


def _miss(name: str, case: Case, risk: float) -> Miss:
    if case.present[name]:
        reason = case.label.evidence.get(name)
        calls, why = (reason.calls, excerpt(reason.why, 300)) if reason else ([], "")
    else:
        first = max(case.evidence[name].sightings, key=lambda sighting: sum(sighting.waste.values()))
        calls, why = first.calls, first.message
    return Miss(
        kind="missed" if case.present[name] else "false_alarm",
        log=case.label.log,
        run=case.run,
        risk=round(risk, 4),
        calls=calls,
        why=why,
        path=case.path,
        excerpts={n: case.summaries[n - 1] for n in calls[:_MOST_EXCERPTS] if 0 < n <= len(case.summaries)},
    )


def _pooled(scored: dict[str, _Scored]) -> Pooled | None:
    if not scored:
        return None
    rows = [(name, case) for name, runs in scored.items() for case, _ in runs]
    sample = _sample(rows, [risk for runs in scored.values() for _, risk in runs])
    return Pooled(defects=list(scored), figures=figures(sample), reliability=reliability(sample))


def _notes(defects: dict[str, DefectEvaluation], seen: int, runs: int) -> list[str]:
    rarest = {name: min(one.positives, one.runs - one.positives) for name, one in defects.items()}
    groups = {
        "The labels hold one class only, so AUROC is undefined": [
            name for name in rarest if not rarest[name]
        ],
        f"Fewer than {ENOUGH_TO_LEAVE_A_PRIOR} runs of one class, so the figures say little": [
            name for name in rarest if 0 < rarest[name] < ENOUGH_TO_LEAVE_A_PRIOR
        ],
        "Left out where the detector could not tell": [
            f"{name} ({counted(one.unobservable, 'run')})"
            for name, one in defects.items()
            if one.unobservable
        ],
    }
    fitted = f"The calibration was fitted on {seen} of these {runs} runs, so the figures are optimistic."
    return [fitted] * bool(seen) + [f"{what}: {', '.join(names)}." for what, names in groups.items() if names]
