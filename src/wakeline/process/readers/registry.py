"""Choosing the reader for a file, by its content."""

from collections.abc import Iterator
from importlib import import_module
from typing import cast

from wakeline.core.plugins import plugins
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.known import FILE_READERS, FOLDER_READERS, PLUG_INS
from wakeline.process.readers.reader import Reader


def built_in(name: str) -> Reader:
    return cast("Reader", import_module(f"wakeline.process.readers.{name}"))


def readers() -> Iterator[Reader]:
    """In the order in which they are asked. Each is imported only when its turn comes."""
    for name in FILE_READERS:
        if name == PLUG_INS:
            yield from plugins("wakeline.readers")
        else:
            yield built_in(name)


def reader_for(source: Source) -> Reader | None:
    if not source.head:
        return None  # empty files are common, and not worth importing every reader for
    return next((reader for reader in readers() if reader.recognises(source)), None)


def folder_reader(name: str, entries: list[str]) -> str | None:
    """The reader that takes a folder with this name and these entries as one input."""
    return next((reader for reader, claims in FOLDER_READERS.items() if claims(name, entries)), None)
