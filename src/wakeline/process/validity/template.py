"""A label file to fill in. It shows no risk, so that the labeller is not led by the detectors."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from wakeline.process.detectors import detectors
from wakeline.process.trajectory import Trajectory
from wakeline.process.validity.labels import LABELS_SCHEMA


def template(runs: Iterable[Trajectory], folder: Path) -> bytes:
    """One line for each run, with `log` relative to `folder`."""
    lines = (
        {
            "schema": LABELS_SCHEMA,
            "log": _relative(run.path, folder),
            "run": run.id,
            "title": run.title or "",
            "tool_calls": len(run.main.calls),
            "task": run.task,
            "labelled_by": None,
            "labels": dict.fromkeys(detectors()),
        }
        for run in runs
    )
    return b"".join(msgspec.json.format(msgspec.json.encode(line), indent=0) + b"\n" for line in lines)


def _relative(path: str, folder: Path) -> str:
    """A log near the label file can move with it. A distant one keeps its whole path."""
    log = Path(path).resolve()
    if log.is_relative_to(folder.resolve().parent):
        return Path(os.path.relpath(log, folder.resolve())).as_posix()
    return str(log)
