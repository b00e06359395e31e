"""Carrying out a job: reading a log, and joining to it what belongs with it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from wakeline.core.skipped import Skipped
from wakeline.process.loading import history
from wakeline.process.loading.identity import counted_in, duplicates, graded_captures, identify
from wakeline.process.loading.job import Job
from wakeline.process.loading.one_log import read_log, reason_for
from wakeline.process.loading.planning import Input, plan
from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.readers.base.delegation import adopt
from wakeline.process.titles import first_request
from wakeline.process.trajectory import Trajectory, Turn


class Loaded:
    """Runs, and what was left out. From `load`, `skipped` is complete once `runs` has been gone through."""

    def __init__(self, runs: Iterable[Trajectory], skipped: list[Skipped]) -> None:
        self.runs = runs
        self.skipped = skipped


def load(job: Job, *, whole_text: bool = False) -> Loaded:
    """The job's runs, one at a time, with operations and outcomes. Bad input is skipped, never raised."""
    loader = _Loader(job, whole_text)
    return Loaded(loader.runs(), loader.skipped)


def read_runs(paths: Iterable[Input], *, whole_text: bool = False) -> Loaded:
    """All the runs in `paths` as a list, each counted once."""
    runs, identities, skipped = [], [], []
    for job in plan(paths):
        if isinstance(job, Skipped):
            skipped.append(job)
            continue
        loaded = load(job, whole_text=whole_text)
        for run in loaded.runs:
            runs.append(run)
            identities.append(identify(run, named=job.named))
        skipped.extend(loaded.skipped)
    for position, graded in graded_captures(identities).items():
        runs[position].task, runs[position].outcome = runs[position].task or graded.task, graded.outcome
    dropped = duplicates(identities)
    skipped.extend(Skipped(runs[position].path, reason) for position, reason in dropped.items())
    return Loaded([run for position, run in enumerate(runs) if position not in dropped], skipped)


class _Loader:
    def __init__(self, job: Job, whole_text: bool) -> None:
        self.skipped: list[Skipped] = []
        self._job = job
        self._whole_text = whole_text

    def runs(self) -> Iterator[Trajectory]:
        from wakeline.process.operations import annotate  # slow to import, and planning does without

        for run in self._joined():
            try:
                annotate(run)
                run.title = run.title or first_request(run.main)
            except Exception as error:
                self.skipped.append(Skipped(run.path, reason_for(error)))
            else:
                yield run

    def _joined(self) -> Iterator[Trajectory]:
        helpers: list[Turn] = []
        children = list(self._read(self._job.subagents, self.skipped, helpers))
        for run in read_log(self._job, self.skipped, [], whole_text=self._whole_text):
            started = _delegates(run)
            if self._keeps_own_work(run):
                self._join(run, children, counted_elsewhere=started - _delegates(run))
                _add_side_turns(run, helpers)
                yield run
            children, helpers = [], []
        if not self._job.named:
            yield from children  # their parent holds no run

    def _join(self, run: Trajectory, children: list[Trajectory], counted_elsewhere: set[str]) -> None:
        """A subagent goes with the call that started it, also where a fork has copied that call."""
        started = _delegates(run)
        missing = started - {child.id for child in children}
        inherited = [child for child in self._read(self._job.inherited, [], []) if child.id in missing]
        children = [child for child in children + inherited if child.id not in counted_elsewhere]
        run.agents[1:] = [agent for agent in run.agents[1:] if agent.id not in counted_elsewhere]
        if children:
            _leave_out_parents_history(run, children)
            adopt(run, children)

    def _keeps_own_work(self, run: Trajectory) -> bool:
        """Leave out the history that an earlier log counts. False where nothing else is left."""
        known: set[int] = set()
        length, holder, only_captures = 0, "", True
        for other in self._read(self._job.earlier, [], []):
            is_capture = other.id == run.id and history.is_capture_of(run.main, other.main)
            if is_capture or history.may_share_history(run.main, other.main):
                only_captures &= is_capture
                known.update(history.marks(other.main))
                if (shared := history.copied_length(run.main, known)) > length:
                    length, holder = shared, other.path
        if only_captures or not length:  # captures of one session are compared later, whole
            return True
        if history.has_work(run.main.events[length:]):
            history.leave_out(run.main, length)
            run.notes.append(f"the history that it shares with {holder} is counted there")
        elif not self._job.named:
            self.skipped.append(Skipped(run.path, counted_in(holder)))
            return False
        return True

    def _read(
        self, paths: tuple[Path, ...], skipped: list[Skipped], billed: list[Turn]
    ) -> Iterator[Trajectory]:
        for path in paths:
            yield from read_log(Job(path), skipped, billed, whole_text=self._whole_text)


def _add_side_turns(run: Trajectory, turns: list[Turn]) -> None:
    """What the harness asked for itself was billed too. Such a log may open with a copy of the run."""
    if turns:
        known = {turn.id for agent in run.agents for turn in agent.billed_turns}
        new = {
            turn.id or number: turn
            for number, turn in enumerate(turns)
            if not turn.id or turn.id not in known
        }
        run.main.side_turns += [replace(turn, text="", reasoning="") for turn in new.values()]


def _delegates(run: Trajectory) -> set[str]:
    return {call.delegate for call in run.main.calls if call.delegate}


def _leave_out_parents_history(run: Trajectory, children: list[Trajectory]) -> None:
    """A forked subagent opens with a copy of its parent's steps."""
    ids = {call.id for call in run.main.calls if is_real_id(call.id)}
    for child in children:
        is_fork = any(call.id in ids for call in child.main.calls[:1])
        if is_fork and (length := history.copied_length(child.main, set(history.marks(run.main)))):
            history.leave_out(child.main, length)
