"""The stored model that turns evidence into a risk."""

import math
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from wakeline.core import stored
from wakeline.core.errors import WakelineError, suggest
from wakeline.process.detectors import detectors
from wakeline.process.rule import Detector, Evidence, Weights
from wakeline.process.trajectory import Message, Trajectory, Turn

SCHEMA = "wakeline.calibration/1"
SHIPPED = Path(__file__).with_name("calibration.json")
FLAGGED = 0.5
_WITHOUT_FINDING = 0.49
_LEAST, _MOST = 0.005, 0.9999


class DefectModel(Struct, frozen=True, kw_only=True):
    """One defect's weights, and what they rest on."""

    basis: Literal["fitted", "prior"]
    weights: Weights
    positives: int = 0
    negatives: int = 0
    labelled_by: str | None = None


class Calibration(Struct, frozen=True, kw_only=True, tag_field="schema", tag=SCHEMA):
    """Turns evidence into risks. This is the stored calibration file."""

    defects: dict[str, DefectModel] = field(default_factory=dict)
    contexts: dict[str, dict[str, float]] = field(default_factory=dict)  # by context, then dimension
    fitted_on: list[str] = field(default_factory=list)  # digests of runs, so that `evaluate` can warn

    def model(self, detector: Detector) -> DefectModel:
        return self.defects.get(detector.name) or DefectModel(basis="prior", weights=detector.prior)

    def risk(self, detector: Detector, evidence: Evidence, context: str) -> float:
        """The chance that the defect is present. It is flagged only if there is a finding to show."""
        if is_cleared(evidence):
            return _LEAST
        risk = round(0.5 + 0.5 * math.tanh(self.logit(detector, evidence, context) / 2), 4)
        return min(max(risk, _LEAST), _MOST if evidence.sightings else _WITHOUT_FINDING)

    def logit(self, detector: Detector, evidence: Evidence, context: str) -> float:
        weights, features = self.model(detector).weights, features_of(evidence)
        level = weights.intercept + self.contexts.get(context, {}).get(detector.dimension, 0.0)
        return level + sum(slope * features.get(name, 0.0) for name, slope in weights.slopes.items())


def features_of(evidence: Evidence) -> dict[str, float]:
    return {"evidence": evidence.score, **evidence.features}


def is_cleared(evidence: Evidence) -> bool:
    """Whether all that was seen is exempt, or nothing was seen at all. No weight applies then."""
    nothing_else = evidence.exemptions or not any(evidence.features.values())
    return evidence.score == 0 and bool(nothing_else) and not evidence.sightings


def context_of(trajectory: Trajectory) -> str:
    """`interactive` if the user spoke again after the agent had begun."""
    begun = False
    for event in trajectory.main.events:
        begun = begun or type(event) is Turn
        if begun and type(event) is Message and event.role == "user":
            return "interactive"
    return "unattended"


def load_calibration(path: str | PathLike[str] | None = None) -> Calibration:
    """The calibration in `path`, or else the shipped one."""
    return _shipped() if path is None else _load(Path(path))


@cache
def _shipped() -> Calibration:
    """A test checks it, which spares each start the import of the detectors."""
    return stored.load(SHIPPED, Calibration, SCHEMA)


def _load(path: Path) -> Calibration:
    calibration = stored.load(path, Calibration, SCHEMA)
    for name, model in calibration.defects.items():
        if name not in detectors():
            raise WakelineError(f"{path}: unknown defect '{name}'. {suggest(name, detectors())}")
        if unknown := sorted(model.weights.slopes.keys() - {"evidence", *detectors()[name].prior.slopes}):
            raise WakelineError(
                f"{path} is from another release: {name} has no '{unknown[0]}'. Calibrate again."
            )
        if any(slope < 0 for slope in model.weights.slopes.values()):
            raise WakelineError(f"{path}: {name} has a negative slope. Run `wakeline calibrate` again.")
    return calibration
