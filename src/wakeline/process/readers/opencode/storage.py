"""OpenCode's storage folders, from before its database: one file to each session, message and part."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from wakeline.core.errors import describe
from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.profile import Format, Kin
from wakeline.process.readers.base.reader import NoRunError
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.opencode.records import Entry, Part, Session
from wakeline.process.readers.opencode.session import kin_of_each, read_store
from wakeline.process.trajectory import Trajectory

Record = TypeVar("Record", Session, Entry, Part)
FORMATS = (Format("opencode-storage", "opencode", "`<data>/opencode/storage`, before 1.2"),)


def recognises(source: Source) -> bool:
    """One file of such a folder."""
    return "id" in source.keys and _root(source.path) is not None


def companions(source: Source) -> list[Path]:
    root = _root(source.path)
    return [] if root is None else sorted(root.rglob("*.json"), key=str)


def read(source: Source) -> Iterator[Trajectory]:
    root = source.path
    if not root.is_dir():
        root = _root(source.path) or root
        if source.path.relative_to(root).parts[0] != "session":
            raise NoRunError(f"one piece of OpenCode's storage; give the whole folder, {root}")
        source.sessions = (source.document(Session).id,)
    storage = _Storage(root, source)
    return read_store(source, FORMATS[0], storage.sessions(), storage.messages)


def sessions(source: Source) -> list[Kin]:
    return kin_of_each(_Storage(source.path, source).sessions()) if source.path.is_dir() else []


def _root(path: Path) -> Path | None:
    for folder in list(path.parents)[:2]:
        if folder.name in ("session", "message", "part", "project") and (folder.parent / "message").is_dir():
            return folder.parent
    return None


class _Storage:
    def __init__(self, root: Path, source: Source) -> None:
        self._root = root
        self._source = source

    def sessions(self) -> list[Session]:
        found = {name: Session(name) for name in self._message_folders}
        for project in _entries(self._root / "session"):
            found.update((session.id, session) for session in self._records(project, Session))
        return sorted(found.values(), key=lambda session: (session.time.created or 0, session.id))

    def messages(self, session: str) -> Iterator[Entry]:
        folder = self._message_folders.get(session)
        found = list(self._records(folder, Entry)) if folder else []
        for message in sorted(found, key=lambda message: message.time.created or 0):
            parts = self._part_folders.get(message.id)
            loose = self._loose_parts.get(message.id, [])
            message.content = message.content or (list(self._records(parts, Part)) if parts else loose)
            yield message

    @cached_property
    def _message_folders(self) -> dict[str, Path]:
        return {path.name: path for path in _entries(self._root / "message") if path.is_dir()}

    @cached_property
    def _part_folders(self) -> dict[str, Path]:
        return {path.name: path for path in _entries(self._root / "part")}

    @cached_property
    def _loose_parts(self) -> dict[str, list[Part]]:
        """The earliest versions kept all parts in one folder."""
        parts: dict[str, list[Part]] = {}
        for part in self._records(self._root / "part", Part):
            parts.setdefault(part.message_id, []).append(part)
        return parts

    def _records(self, folder: Path, shape: type[Record]) -> Iterator[Record]:
        for path in _entries(folder):
            if ".json" not in path.name:
                continue
            try:
                yield self._source.open(path).document(shape)
            except (UnreadableError, OSError) as error:
                why = describe(error) if isinstance(error, OSError) else error
                self._source.losses.add(f"{folder.name}/{path.name} was skipped: {why}")


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.iterdir(), key=lambda path: path.name) if folder.is_dir() else []
