"""The JSON of `wakeline evaluate` and `wakeline calibrate`."""

from typing import Literal

from msgspec import Struct

from wakeline.process.calibration import DefectModel


class Figures(Struct, kw_only=True):
    """A figure is None where the labels do not define it. Flagged means a risk of .5 or more."""

    precision: float | None
    recall: float | None
    f1: float | None
    false_alarm_rate: float | None  # the flagged share of the runs that do not have the defect
    auroc: float | None
    auroc_within_formats: float | None
    brier: float | None
    ece: float | None
    intervals: dict[str, tuple[float, float]]  # 95%, by figure


class Bin(Struct, kw_only=True):
    """Runs of about one risk, and the share of them that had the defect."""

    runs: int
    risk: float
    observed: float


class Miss(Struct, kw_only=True):
    """A run whose risk and label disagree."""

    kind: Literal["missed", "false_alarm"]
    log: str
    run: str
    risk: float
    calls: list[int]  # the label's for a miss, the first finding's for a false alarm
    why: str
    path: str  # of the log, absolute
    excerpts: dict[int, str]  # of the first calls


class DefectEvaluation(Struct, kw_only=True):
    """How well one defect's risks match its labels."""

    basis: Literal["fitted", "prior"]
    runs: int
    positives: int
    unobservable: int  # labelled, but left out because the detector could not tell
    figures: Figures
    baselines: dict[str, Figures]
    reliability: list[Bin]
    misses: list[Miss]  # the most confident first


class Pooled(Struct, kw_only=True):
    """The defects with a fitted risk, taken together."""

    defects: list[str]
    figures: Figures
    reliability: list[Bin]


class RepeatMiss(Struct, kw_only=True):
    """The calls of one run that were judged otherwise than their labels."""

    log: str
    missed: list[int]
    false_alarms: list[int]


class Repetition(Struct, kw_only=True):
    """Call by call: does a duplicate's finding cite this call together with the one before?"""

    runs: int
    calls: int
    positives: int
    figures: Figures
    baselines: dict[str, Figures]
    misses: list[RepeatMiss]


class Evaluation(Struct, kw_only=True, tag_field="schema", tag="wakeline.evaluate/1"):
    """The result of `evaluate`."""

    labels: str
    runs: int
    labelled_by: str
    cross_validated: bool
    defects: dict[str, DefectEvaluation]
    pooled: Pooled | None
    repetition: Repetition | None
    notes: list[str]


class Calibrated(Struct, kw_only=True, tag_field="schema", tag="wakeline.calibrate/1"):
    """The result of `calibrate`."""

    file: str
    defects: dict[str, DefectModel]
    kept: dict[str, str]  # the defects that these labels did not change, and why
    evaluation: Evaluation  # of each run by a fit that had not seen its task
