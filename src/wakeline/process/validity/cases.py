"""Labelled runs, each with what the detectors saw in it."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from msgspec import Struct
from xxhash import xxh32_hexdigest

from wakeline.core.errors import WakelineError, suggest
from wakeline.core.executor import LocalExecutor, available_cores
from wakeline.core.masking import excerpt
from wakeline.core.progress import Progress
from wakeline.process.calibration import context_of
from wakeline.process.detectors import detectors
from wakeline.process.loading.reading import read_runs
from wakeline.process.rule import Evidence
from wakeline.process.scoring import Viewer
from wakeline.process.settings import ScoreSettings
from wakeline.process.timeline import timeline
from wakeline.process.trajectory import Trajectory
from wakeline.process.validity.labels import Label, LabelledRun

_LOGS_PER_WORKER = 20


class Case(Struct, kw_only=True):
    """One labelled run, with what the detectors saw in it."""

    label: Label
    path: str
    summaries: list[str]  # of each call
    present: dict[str, bool]
    run: str
    digest: str  # tells runs apart without naming them
    task: str
    format: str
    context: str
    tool_calls: int
    identical_to_previous: list[int]
    evidence: dict[str, Evidence]  # of the observable defects

    def judges(self, defect: str) -> bool:
        return defect in self.present and defect in self.evidence


def load_cases(
    labelled: Sequence[LabelledRun], settings: ScoreSettings, jobs: int | None, progress: Progress
) -> list[Case]:
    by_log: dict[str, list[LabelledRun]] = {}
    for one in labelled:
        by_log.setdefault(str(one.log), []).append(one)
    workers = jobs or min(available_cores(), 1 + len(by_log) // _LOGS_PER_WORKER)
    cases: list[Case] = []
    for found in LocalExecutor(workers).map(partial(_cases_of_log, settings), by_log.values()):
        cases += found
        progress(len(cases), len(labelled))
    return cases


def case_of(run: Trajectory, labelled: LabelledRun, settings: ScoreSettings) -> Case:
    viewer = Viewer(run, run.main, settings)
    seen = {name: viewer.evidence(detector) for name, detector in detectors().items()}
    marks = (run.id, len(viewer.calls), [call.result_digest for call in viewer.calls[:20]])
    return Case(
        label=labelled.label,
        path=str(labelled.log.resolve()),
        summaries=[row.summary for row in timeline(run).lanes[0].steps],
        present=labelled.present,
        run=run.id,
        digest=xxh32_hexdigest(ascii(marks).encode()),
        task=str(labelled.label.task or run.task or (labelled.label.log, run.id)),
        format=run.format,
        context=settings.context or context_of(run),
        tool_calls=len(viewer.calls),
        identical_to_previous=[
            later.number
            for earlier, later in pairwise(viewer.calls)
            if (earlier.tool, earlier.arguments) == (later.tool, later.arguments)
        ],
        evidence={name: one for name, one in seen.items() if isinstance(one, Evidence)},
    )


def labellers(cases: Sequence[Case]) -> str:
    """`model-labelled`, `labelled by Ada, model`."""
    names = sorted({excerpt(case.label.labelled_by, 40) for case in cases if case.label.labelled_by})
    if names == ["model"]:
        return "model-labelled"
    return f"labelled by {', '.join(names)}" if names else "labeller not stated"


def _cases_of_log(settings: ScoreSettings, labelled: list[LabelledRun]) -> list[Case]:
    first = labelled[0]
    loaded = read_runs([first.log])
    runs = list(loaded.runs)
    if not runs:
        reason = next((skipped.reason for skipped in loaded.skipped), "it is no agent's log")
        raise WakelineError(f"{first.where}: {first.log} holds no run: {reason}.")
    return [case_of(_labelled_run(one, runs), one, settings) for one in labelled]


def _labelled_run(labelled: LabelledRun, runs: list[Trajectory]) -> Trajectory:
    wanted = labelled.label.run
    matching = [run for run in runs if wanted in (None, run.id)]
    if not matching:
        mend = suggest(str(wanted), [run.id for run in runs[:200]])
        raise WakelineError(f"{labelled.where}: {labelled.log} has no run '{wanted}'. {mend}")
    if len(matching) > 1:
        raise WakelineError(
            f"{labelled.where}: {labelled.log} holds {len(matching)} runs. "
            "Name one by its id in `run`, as `wakeline label` does."
        )
    return matching[0]
