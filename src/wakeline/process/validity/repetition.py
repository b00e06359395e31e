"""Duplicate findings against labels of single calls: does this call repeat the one before?"""

from collections.abc import Sequence
from itertools import pairwise

from wakeline.process.calibration import FLAGGED, Calibration
from wakeline.process.detectors import detectors
from wakeline.process.validity.cases import Case
from wakeline.process.validity.metrics import Sample, figures
from wakeline.process.validity.results import RepeatMiss, Repetition

_RULE = "duplicate_step"


def evaluate_repeats(pairs: Sequence[tuple[Case, Calibration]]) -> Repetition | None:
    """A repeat of a more distant call was not judged, so it is neither a hit nor a false alarm."""
    judged = [pair for pair in pairs if pair[0].label.repeats_previous is not None and pair[0].tool_calls > 1]
    if not judged:
        return None
    cases, cited = [case for case, _ in judged], [_cited(*pair) for pair in judged]
    sample = _sample(cases, cited)
    identical = _sample(cases, [set(case.identical_to_previous) for case in cases])
    return Repetition(
        runs=len(cases),
        calls=sum(case.tool_calls for case in cases),
        positives=int(sample.present.sum()),
        figures=figures(sample),
        baselines={"identical_to_previous": figures(identical)},
        misses=[
            RepeatMiss(
                log=case.label.log,
                missed=sorted(_true(case) - found),
                false_alarms=sorted(found - _true(case)),
            )
            for case, found in zip(cases, cited, strict=True)
            if found != _true(case)
        ],
    )


def _true(case: Case) -> set[int]:
    return set(case.label.repeats_previous or ())


def _cited(case: Case, calibration: Calibration) -> set[int]:
    evidence = case.evidence.get(_RULE)
    if evidence is None or calibration.risk(detectors()[_RULE], evidence, case.context) < FLAGGED:
        return set()
    neighbours = (pair for sighting in evidence.sightings for pair in pairwise(sighting.calls))
    return {later for earlier, later in neighbours if later == earlier + 1}


def _sample(cases: list[Case], found: list[set[int]]) -> Sample:
    rows = [
        (float(number in flagged), number in true, case.task, case.format)
        for case, true, flagged in zip(cases, map(_true, cases), found, strict=True)
        for number in range(2, case.tool_calls + 1)
    ]
    return Sample(*zip(*rows, strict=True))
