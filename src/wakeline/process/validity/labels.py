"""The label file: JSON Lines, one run to a line."""

import re
from collections.abc import Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from wakeline.core.errors import WakelineError, describe, suggest
from wakeline.formats.losses import Losses
from wakeline.formats.text import utf8_chunks
from wakeline.process.detectors import detectors

JUDGEMENTS = ("present", "absent", "exempt", "unobservable")
LABELS_SCHEMA = "wakeline.labels/1"
_ASIDE = re.compile(r"|\[|\]|(?:#|//|```).*")  # what people put around the lines


class Reason(Struct):
    """The calls and the words that back a judgement."""

    calls: list[int] = field(default_factory=list)
    why: str = ""


class Label(Struct, kw_only=True):
    """One line. It judges defects in `labels`, or single calls in `repeats_previous`."""

    schema: str = LABELS_SCHEMA
    log: str
    run: str | None = None  # the run's id, where the log holds several
    task: str | int | None = None
    split: str | None = None
    labelled_by: str | None = None
    labels: dict[str, str | bool | None] = field(default_factory=dict)
    evidence: dict[str, Reason] = field(default_factory=dict)
    repeats_previous: list[int] | None = None


class LabelledRun(Struct):
    """A label, with the log that it is about."""

    where: str  # the label's file and line
    log: Path
    label: Label
    present: dict[str, bool]  # of the defects that were judged and observable


def read_labels(
    path: Path, *, root: str | PathLike[str] | None = None, splits: Collection[str] = ()
) -> list[LabelledRun]:
    """The lines that judge something. A bad line is an error: a figure on fewer labels would mislead."""
    labels = list(_labels(path))
    _check_splits(path, splits, {label.split for _, label in labels if label.split})
    judged = [
        LabelledRun(where, _locate(label.log, where, path, root), label, present)
        for where, label in labels
        if (not splits or label.split in splits)
        and ((present := _judgements(label, where)) or label.repeats_previous is not None)
    ]
    if not judged:
        raise WakelineError(
            f"{path} holds no judgement. In `labels`, set a defect to one of: {', '.join(JUDGEMENTS)}."
        )
    return judged


def _check_splits(path: Path, splits: Collection[str], known: set[str]) -> None:
    for split in splits:
        if split not in known:
            mend = suggest(split, known) if known else "No line has a `split`."
            raise WakelineError(f"{path} has no split '{split}'. {mend}")


def _labels(path: Path) -> Iterator[tuple[str, Label]]:
    for number, record in _records(path):
        where = f"{path}, line {number}"
        try:
            label = msgspec.convert(record, Label)
        except msgspec.ValidationError as error:
            raise WakelineError(
                f"{where} is no label: {error}. `wakeline label` writes a template."
            ) from error
        if label.schema != LABELS_SCHEMA:
            raise WakelineError(f"{where} is {label.schema}, and this release reads {LABELS_SCHEMA}.")
        yield where, label


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    try:
        with path.open("rb") as stream:
            text = b"".join(utf8_chunks(stream, Losses())).decode(errors="replace")
    except OSError as error:
        raise WakelineError(f"Cannot read {path}: {describe(error)}.") from error
    for number, line in enumerate(text.split("\n"), 1):
        entry = line.strip().removesuffix(",")
        try:
            if not _ASIDE.fullmatch(entry):
                yield number, msgspec.json.decode(entry)
        except (msgspec.DecodeError, RecursionError) as error:
            raise WakelineError(
                f"{path}, line {number}: {error}. A label file has one whole JSON object on each line."
            ) from error


def _judgements(label: Label, where: str) -> dict[str, bool]:
    present = {}
    for defect, given in label.labels.items():
        if defect not in detectors():
            raise WakelineError(f"{where}: unknown defect '{defect}'. {suggest(defect, detectors())}")
        word = ("absent", "present")[given] if isinstance(given, bool) else (given or "").strip().lower()
        if word and word not in JUDGEMENTS:
            raise WakelineError(f"{where}: {defect} is {given!r}. {suggest(word, JUDGEMENTS)}")
        if word and word != "unobservable":
            present[defect] = word == "present"
    return present


def _locate(log: str, where: str, labels: Path, root: str | PathLike[str] | None) -> Path:
    folder = labels.absolute().parent
    roots = [Path(root)] if root else [folder, folder.parent, Path()]
    for candidate in (base / Path(log).expanduser() for base in roots):
        if log and candidate.exists():
            return candidate
    tried = str(root) if root else "the label file's folder, its parent or the current folder"
    raise WakelineError(f"{where}: there is no log '{log}' in {tried}. Mend the path, or give --root.")
