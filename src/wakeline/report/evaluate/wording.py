"""What the text and the page say alike."""

import shlex

from wakeline.core.wording import counted
from wakeline.process.validity.results import Evaluation, Figures, Miss
from wakeline.report.numbers import decimal

COLUMNS = {
    "precision": "Prec.",
    "recall": "Recall",
    "f1": "F1",
    "auroc": "AUROC",
    "auroc_within_formats": "Within",
    "brier": "Brier",
    "ece": "ECE",
}
LEGEND = (
    "Flagged means a risk of 0.5 or more. Within is the AUROC over pairs of runs that share a format. "
    "Intervals are 95%, from resampling tasks. The length and format baselines are fitted on these labels."
)
_CALLS_SHOWN = 10


def headline(evaluation: Evaluation) -> str:
    method = ", cross-validated by task" if evaluation.cross_validated else ""
    return f"{counted(evaluation.runs, 'run')} in {evaluation.labels}, {evaluation.labelled_by}{method}"


def short(value: float | None) -> str:
    """`.85`: every figure here lies between 0 and 1."""
    return decimal(value).removeprefix("0")


def interval(figures: Figures, name: str) -> str:
    return "–".join(short(end).replace("1.00", "1") for end in figures.intervals.get(name, ()))


def call_list(calls: list[int]) -> str:
    return ", ".join(map(str, calls[:_CALLS_SHOWN])) + (", …" if len(calls) > _CALLS_SHOWN else "")


def show_command(miss: Miss) -> str:
    calls = ["--calls", f"{min(miss.calls)}-{max(miss.calls)}"] if miss.calls else []
    return shlex.join(["wakeline", "show", miss.run, miss.path, *calls])
