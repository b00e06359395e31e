"""What comparing says. These types are the JSON of `wakeline compare`."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType, field

from wakeline.core.skipped import Skipped
from wakeline.process.habits.grouping import HabitChange
from wakeline.process.scorecard import Scorecard
from wakeline.process.trajectory import Outcome

Group = Literal["summary", "dimension", "defect", "conduct", "control", "size"]
Verdict = Literal["better", "worse", "higher", "lower", "no clear difference", "cannot tell"]
FEWEST_TASKS = 8  # below this, nothing is tested or ranked


class Measure(Struct, frozen=True):
    """Something that is measured of each run."""

    name: str
    group: Group
    better: Literal["higher", "lower"] | None  # None where neither is better
    share: bool = False  # of runs, rather than a mean


class Estimate(Struct, kw_only=True):
    """A mean over tasks. A task with several runs counts once."""

    value: float | None
    interval: tuple[float, float] | None  # 95%
    tasks: int


class System(Struct, kw_only=True):
    """One system's figures, on what all the systems show."""

    name: str
    runs: int  # all that were read
    compared_runs: int  # those on the shared tasks
    pb: float | None  # on what is observable for every system
    pass_rate: float | None
    fragile_successes: int
    process_rank: int | None = None
    outcome_rank: int | None = None
    measures: dict[str, Estimate]
    waste: dict[str, int]  # by defect, the mean tokens wasted in a run


class RunValue(Struct, kw_only=True):
    """A run, with its value of the measure in question."""

    system: str
    id: str
    path: str
    name: str  # the task, or else the start of the request
    outcome: Outcome | None
    value: float


class Difference(Struct, kw_only=True):
    """The candidate less the baseline, on one measure."""

    measure: str
    baseline: float | None
    candidate: float | None
    change: float | None
    interval: tuple[float, float] | None  # 95%, for this measure by itself
    p: float | None  # corrected for the measures that were tested with it
    tasks: int
    verdict: Verdict
    runs: list[list[RunValue]] = field(default_factory=list)  # behind a clear one; where paired, two a task


class Contrast(Struct, kw_only=True):
    """One system against another, on the tasks and terms that these two share."""

    baseline: str
    candidate: str
    verdict: Literal["better", "worse", "mixed", "no clear difference", "cannot tell"]  # of the process
    worse_on: list[str]  # of PB and the defects
    better_on: list[str]
    differences: dict[str, Difference]
    measures: list[Measure] = field(default_factory=list)  # those that both systems' logs show

    @property
    def is_regression(self) -> bool:
        """Worse on something. Only a clear gain in both PB and passes makes up for that."""
        made_up_for = "pb" in self.better_on and self.differences["pass_rate"].verdict == "better"
        return bool(self.worse_on) and not made_up_for


class Reversal(Struct, kw_only=True):
    """Two systems that outcome and process put in opposite orders."""

    ahead_on_outcome: str
    ahead_on_process: str
    clear: bool  # both gaps are beyond chance
    runs: list[list[RunValue]]  # passes of the first with a poor PB, beside the second's run of the task


class Comparison(Struct, kw_only=True, tag_field="schema", tag="wakeline.compare/1"):
    """The result of `compare`."""

    systems: list[System]
    paired: bool
    shared_tasks: int
    regression: bool  # of the first contrast: what `--fail-on regression` goes by
    measures: list[Measure]
    contrasts: list[Contrast]  # the first is the last system against the first
    reversals: list[Reversal]
    left_out: dict[str, str]  # what is not observable for every system, and why
    notes: list[str]
    habits: list[HabitChange] = field(default_factory=list)  # only where the runs were split at a date
    skipped: list[Skipped] = field(default_factory=list)
    unmatched_outcomes: list[str] = field(default_factory=list)
    scorecards: dict[str, list[Scorecard]] | UnsetType = UNSET  # of the runs named above, with timelines
