"""Measuring the risks against labelled runs."""

from collections.abc import Collection
from pathlib import Path

from wakeline.core.files import PathLike
from wakeline.core.progress import Progress, no_progress
from wakeline.process.calibration import load_calibration
from wakeline.process.settings import score_settings
from wakeline.process.validity.cases import load_cases
from wakeline.process.validity.evaluation import evaluate_cases
from wakeline.process.validity.labels import read_labels
from wakeline.process.validity.results import Evaluation


def evaluate(
    labels: PathLike,
    *,
    calibration: PathLike | None = None,
    splits: Collection[str] = (),
    root: PathLike | None = None,
    config: PathLike | None = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> Evaluation:
    """How well the risks that `score` would give match the label file `labels`."""
    settings = score_settings(config, calibration)
    model = load_calibration(settings.calibration)
    cases = load_cases(read_labels(Path(labels), root=root, splits=splits), settings, jobs, progress)
    return evaluate_cases(str(labels), cases, [model] * len(cases), cross_validated=False)
