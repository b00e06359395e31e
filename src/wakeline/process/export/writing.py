"""Converted runs as the bytes of one file, or as one file each. Only one run is in memory at a time."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import msgspec

from wakeline.process.export.atif import to_atif
from wakeline.process.stored_run import stored
from wakeline.process.trajectory import Trajectory

WRITERS: dict[str, Callable[[Trajectory], object]] = {"wakeline": stored, "atif": to_atif}
_LONGEST_NAME = 120


def _document(run: Trajectory, format: str) -> bytes:
    return msgspec.json.format(msgspec.json.encode(WRITERS[format](run)))


def write_document(run: Trajectory, format: str, stream: BinaryIO) -> None:
    stream.writelines((_document(run, format), b"\n"))


def write_list(runs: Iterable[Trajectory], format: str, stream: BinaryIO) -> None:
    stream.write(b"[")
    for position, run in enumerate(runs):
        stream.writelines((b",\n" if position else b"\n", _document(run, format)))
    stream.write(b"\n]\n")


def write_lines(runs: Iterable[Trajectory], format: str, stream: BinaryIO) -> None:
    for run in runs:
        stream.writelines((msgspec.json.encode(WRITERS[format](run)), b"\n"))


def file_names(ids: Iterable[str]) -> Iterator[str]:
    """A name for each run, safe on any file system, whatever the log gave as its id."""
    taken: set[str] = set()
    for id in ids:
        stem = re.sub(r"[^A-Za-z0-9._-]+", "-", id).strip(".-")[:_LONGEST_NAME] or "run"
        name, number = stem, 1
        while name.lower() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.lower())
        yield f"{name}.json"
