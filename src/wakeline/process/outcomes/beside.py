"""A run's task and outcome, from the results that a benchmark's harness left beside its log."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from wakeline.formats.json_values import decode
from wakeline.formats.limits import UnreadableError
from wakeline.formats.locations import is_remote
from wakeline.process.outcomes.entries import NoVerdict, entries_of
from wakeline.process.outcomes.parse import of_record, of_reward
from wakeline.process.outcomes.sidecars import bare_name, reports_beside, trial_files
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import mapping, string
from wakeline.process.trajectory import Outcome, Trajectory

_MARKS = (
    {"trial_name"},
    {"verifier_result"},
    {"n_total_trials"},
    {"trials_dir"},
    {"jobs_dir"},
    {"resolved_ids"},
    {"ids_resolved"},
    {"resolved", "patch_exists"},
    {"instances", "passed"},
    {"results", "accuracy"},
)
_NAMES = re.compile(r"reward\.(?:txt|json)|exception\.txt|report\.json|(?:.*_)?scores\.json")


def outcome_files(path: Path) -> list[Path]:
    """Every file that `attach_outcome` may open for the log at `path`."""
    log = _absolute(path)
    return trial_files(log) or [path for paths in reports_beside(log) for path in paths]


def is_sidecar(source: Source) -> bool:
    """Whether a file that holds no run is a benchmark's result or configuration."""
    return bool(_NAMES.fullmatch(source.path.name)) or any(marks <= source.keys for marks in _MARKS)


def attach_outcome(run: Trajectory, path: Path) -> None:
    """Fill in the task and the outcome, where the log itself has none."""
    if run.task is not None and run.outcome is not None:
        return
    log = _absolute(path)
    if files := trial_files(log):
        _from_trial(run, files)
    elif run.outcome is None:
        _from_reports(run, log)


def _absolute(path: Path) -> Path:
    return path if is_remote(path) or (full := os.path.abspath(path)) == str(path) else Path(full)


def _from_trial(run: Trajectory, files: list[Path]) -> None:
    """The trial's result decides. A reward file can be left from a verifier that then timed out."""
    for path in files:
        content = _content(path, run)
        record = mapping(content)
        if path.parent.name == "verifier" and content is not None:
            run.task = run.task or path.parent.parent.name.rpartition("__")[0] or None
            run.outcome = run.outcome or of_reward(content)
            return
        if task := string(record.get("task_name"), record.get("task_id")):
            run.task = run.task or task
            run.outcome = run.outcome or of_record(record)
            return


def _from_reports(run: Trajectory, log: Path) -> None:
    task = run.task or bare_name(log)
    for paths in reports_beside(log):
        tables = [_report(path, run) for path in paths]
        stated = {table[task] for table in tables if task in table}
        run.task = task if stated else run.task
        if stated >= {"pass", "fail"}:
            run.notes.append(f"the reports beside it disagree on {task}; name one with --outcomes")
            return
        if outcome := next(filter(None, stated), None):
            run.outcome = outcome
            return


def _report(path: Path, run: Trajectory) -> dict[str, Outcome | None]:
    try:
        status = path.stat()
        return _outcomes_in(path, status.st_mtime, status.st_size)
    except (UnreadableError, OSError):
        run.notes.append(f"{path.name} beside it is unreadable, so it gave no outcome")
        return {}


@lru_cache(maxsize=32)
def _outcomes_in(path: Path, *_version: float) -> dict[str, Outcome | None]:
    found: dict[str, Outcome | None] = {}
    document = _whole_document(path)
    if string(mapping(document).get("schema")).startswith("wakeline."):
        return found  # our own result, saved beside the logs
    try:
        for entry in entries_of(document, path.parent.name):
            # Several attempts at one task that ended differently say nothing about this one.
            task = entry.task or entry.run
            found[task] = entry.outcome if found.get(task, entry.outcome) == entry.outcome else None
    except NoVerdict:
        return {}  # something else of the same name
    return found


def _content(path: Path, run: Trajectory) -> Any:
    try:
        return decode(Source(path).head, object) if path.suffix == ".txt" else _whole_document(path)
    except (UnreadableError, OSError):
        run.notes.append(f"{path.name} of its trial is unreadable, so it gave no outcome")
        return None


def _whole_document(path: Path) -> Any:
    """Half a report would make failures of the tasks that it no longer lists as resolved."""
    source = Source(path)
    document = source.document(object)
    if source.losses:
        raise UnreadableError(source.losses.notes()[0])
    return document
