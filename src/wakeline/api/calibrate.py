"""Fitting the risks to labelled runs."""

from collections.abc import Collection
from pathlib import Path

from wakeline.api.inputs import protect_inputs
from wakeline.core import stored
from wakeline.core.errors import WakelineError
from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.core.settings import load_settings
from wakeline.process.calibration import Calibration, load_calibration
from wakeline.process.detectors import detectors
from wakeline.process.settings import ScoreSettings
from wakeline.process.validity.cases import Case, load_cases
from wakeline.process.validity.evaluation import evaluate_cases
from wakeline.process.validity.fitting import cross_validate, fit, why_not_fitted
from wakeline.process.validity.labels import read_labels
from wakeline.process.validity.results import Calibrated


def calibrate(
    labels: PathLike,
    *,
    output: PathLike,
    from_priors: bool = False,
    splits: Collection[str] = (),
    root: PathLike | None = None,
    config: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Calibrated:
    """Fit a calibration to the label file `labels`, and write it to `output`."""
    protect_inputs(Path(output), [labels, config], replaces="wakeline.calibration")
    settings = load_settings("score", ScoreSettings, config)
    start = Calibration() if from_priors else load_calibration()
    cases = load_cases(read_labels(Path(labels), root=root, splits=splits), settings, jobs, progress)
    kept = _unfittable(labels, cases, start)
    names = [name for name in detectors() if name not in kept]
    calibration = fit(cases, start, names)
    evaluation = evaluate_cases(str(labels), cases, cross_validate(cases, start, names), cross_validated=True)
    stored.save(Path(output), calibration)
    return Calibrated(file=str(output), defects=calibration.defects, kept=kept, evaluation=evaluation)


def _unfittable(labels: PathLike, cases: list[Case], start: Calibration) -> dict[str, str]:
    reasons = {name: why for name, rule in detectors().items() if (why := why_not_fitted(cases, rule, start))}
    if len(reasons) < len(detectors()):
        return reasons
    labelled = [
        f"{name}: {why}" for name, why in reasons.items() if any(name in case.present for case in cases)
    ]
    raise WakelineError(
        f"Nothing can be fitted to {labels}. {'; '.join(labelled) or 'It judges no defect'}. "
        "Label runs with a defect and runs without it."
    )
