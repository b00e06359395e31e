"""The common ground: the tasks that systems share, and what the logs of all of them can show."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from wakeline.process.comparison.result import FEWEST_TASKS
from wakeline.process.control import discount
from wakeline.process.scorecard import Defect, Scorecard
from wakeline.process.totals import with_totals

Tasks = dict[str, list[Scorecard]]
# Unpaired runs cannot be levelled task by task, so a term must show about equally often in each system.
_COVERAGE_TOLERANCE = 0.25


class Ground(Struct, kw_only=True):
    """The systems' runs, cut down to what can be compared fairly."""

    tasks: dict[str, Tasks]  # by system
    core: list[str]  # the systems that set the ground. Where paired, they hold the same tasks in one order
    paired: bool
    shared_tasks: int
    left_out: dict[str, str]


def common_ground(systems: Mapping[str, Sequence[Scorecard]]) -> Ground:
    """The runs to compare, summed up anew so that a poorer log cannot win."""
    tasks = {name: _by_task(runs) for name, runs in systems.items()}
    core = {name: tasks[name] for name in core_systems(systems)}
    shared = set.intersection(*({run.task for run in systems[name] if run.task} for name in core))
    # A stray task in common is no reason to throw away the rest.
    paired = len(shared) >= min(FEWEST_TASKS, min(map(len, core.values())) // 2 + 1)
    if paired:
        core = {name: {task: own[task] for task in sorted(shared)} for name, own in core.items()}
    left_out = _not_common(core, tolerance=1 if paired else _COVERAGE_TOLERANCE)
    hidden = {task: _hidden_in(task, core) for task in shared if paired}
    levelled = {name: _levelled_tasks(own, left_out, hidden) for name, own in (tasks | core).items()}
    return Ground(tasks=levelled, core=list(core), paired=paired, shared_tasks=len(shared), left_out=left_out)


def core_systems(systems: Mapping[str, Sequence[Scorecard]]) -> list[str]:
    """Those with enough tasks for a verdict, if two have. A stray run must not narrow their ground."""
    large = [name for name, runs in systems.items() if len(_by_task(runs)) >= FEWEST_TASKS]
    return large if len(large) >= 2 else list(systems)


def runs_of(tasks: Tasks) -> list[Scorecard]:
    return [run for runs in tasks.values() for run in runs]


def _by_task(runs: Sequence[Scorecard]) -> Tasks:
    """A run without a task id is a task of its own."""
    grouped = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run.id, run.path)):
        grouped[run.task or f"{run.id}\0{run.path}"].append(run)
    return dict(sorted(grouped.items()))


def _terms(run: Scorecard) -> dict[str, float | None]:
    return {**run.dimensions, **{name: defect.risk for name, defect in run.defects.items()}, **run.control}


def _not_common(tasks: Mapping[str, Tasks], *, tolerance: float) -> dict[str, str]:
    """The terms that a system never shows, or under half as often as another, or `tolerance` less often."""
    scored = {name: [run for run in runs_of(own) if run.tool_calls] for name, own in tasks.items()}
    scored = {name: runs for name, runs in scored.items() if runs}
    seen = {
        name: Counter(term for run in runs for term, value in _terms(run).items() if value is not None)
        for name, runs in scored.items()
    }
    left_out = {}
    for term in _terms(runs_of(next(iter(tasks.values())))[0]):
        shares = {name: seen[name][term] / len(runs) for name, runs in scored.items()}
        most = max(shares.values(), default=0)
        enough = max(most / 2, most - tolerance)
        if poor := {name: scored[name] for name, share in shares.items() if share < enough or not share}:
            left_out[term] = _why(term, poor, everywhere=len(poor) == len(tasks))
    return left_out


def _why(term: str, poor: Mapping[str, list[Scorecard]], *, everywhere: bool) -> str:
    defects = (run.defects.get(term) for runs in poor.values() for run in runs)
    causes = Counter(defect.why for defect in defects if defect and defect.why)
    cause = causes.most_common(1)[0][0] if causes else "too seldom observable"
    return f"{cause} ({'every system' if everywhere else ', '.join(poor)})"


def _hidden_in(task: str, tasks: Mapping[str, Tasks]) -> set[str]:
    """The terms that some system's runs of this task do not show."""
    hidden: set[str] = set()
    for own in tasks.values():
        if runs := [_terms(run) for run in own[task] if run.tool_calls]:
            hidden.update(term for term in runs[0] if all(terms[term] is None for terms in runs))
    return hidden


def _levelled_tasks(tasks: Tasks, left_out: Collection[str], hidden: Mapping[str, set[str]]) -> Tasks:
    return {
        task: [_levelled(run, {*left_out, *hidden.get(task, ())}) for run in runs]
        for task, runs in tasks.items()
    }


def _levelled(run: Scorecard, without: Collection[str]) -> Scorecard:
    defects = {
        name: replace(defect, risk=None, band="unobservable", wasted_tokens=0) if name in without else defect
        for name, defect in run.defects.items()
    }
    wasted = min(run.wasted_tokens, sum(defect.wasted_tokens for defect in defects.values()))
    control = _rediscounted(run, defects)
    return with_totals(replace(run, defects=defects, control=control, wasted_tokens=wasted), without=without)


def _rediscounted(run: Scorecard, defects: Mapping[str, Defect]) -> dict[str, float | None]:
    """The control terms without the discounts for defects that were left out."""
    before, after = ({name: defect.risk for name, defect in held.items()} for held in (run.defects, defects))
    return {
        name: term and min(1.0, term * discount(name, after) / discount(name, before))
        for name, term in run.control.items()
    }
