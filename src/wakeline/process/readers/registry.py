"""The one list of readers, and the questions that are put to all of them."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import cast

from wakeline.core.plugins import plugins
from wakeline.formats.limits import UnreadableError
from wakeline.formats.locations import open_for_peeking
from wakeline.formats.losses import Losses
from wakeline.formats.text import utf8_chunks
from wakeline.process.readers.base.profile import Kin, Opening, Profile
from wakeline.process.readers.base.reader import Reader
from wakeline.process.readers.base.source import Source
from wakeline.process.trajectory import Trajectory

# Modules of this package, asked in this order: formats with unmistakable marks first, loose ones last.
# Plug-ins are asked between the two groups.
_AGENTS = (
    "claude.session",
    "codex.rollout",
    "claude.stream",
    "codex.exec_json",
    "gemini.chats",
    "opencode.stream",
    "opencode.export",
    "opencode.database",
    "opencode.storage",
    "copilot.events",
    "copilot.chat",
    "cursor.transcripts",
    "cline.tasks",
    "cline.sessions",
    "aider.history",
    "pi.session",
    "amp.thread",
    "droid.session",
    "kimi.wire",
    "qwen.chats",
)
_HARNESSES = (
    "converted",
    "atif.document",
    "atif.wrapped",
    "swe_agent",
    "mini_swe_agent.reader",
    "openhands.sdk",
    "openhands.legacy",
    "otel.traces",
    "messages",
)
_PACKAGES = tuple(dict.fromkeys(name.partition(".")[0] for name in _AGENTS + _HARNESSES if "." in name))
_OPENING_CHUNK_BYTES = 8192
_MOST_OPENING_CHUNKS = 256
_NEVER_LOGS = (".db-wal", ".db-shm", ".db-journal", ".DS_Store", "README.md")


def readers() -> Iterator[Reader]:
    """In the order in which they are asked. Each is imported only when its turn comes."""
    yield from (reader_named(f"{__package__}.{name}") for name in _AGENTS)
    yield from plugins("wakeline.readers")
    yield from (reader_named(f"{__package__}.{name}") for name in _HARNESSES)


def reader_named(module: str) -> Reader:
    return cast("Reader", import_module(module))


def reader_for(source: Source) -> Reader | None:
    if not source.head:
        return None  # empty files are common, and not worth importing every reader for
    return next((reader for reader in readers() if reader.recognises(source)), None)


@cache
def profiles() -> tuple[Profile, ...]:
    holders = [*(import_module(f"{__package__}.{name}") for name in _PACKAGES), *plugins("wakeline.readers")]
    return tuple(profile for holder in holders for profile in getattr(holder, "PROFILES", ()))


def profile_of(*names: str | None) -> Profile:
    """The profile for the first of these names of an agent or a format that has one, or a blank one."""
    fitting = (own for name in names for own in profiles() if f"{name}-".startswith(f"{own.name}-"))
    return next(fitting, None) or Profile(name="", title="")


def instruction_file(run: Trajectory) -> str:
    """The file in a project that the run's agent takes standing instructions from."""
    return profile_of(run.agent, run.format).instructions


def folder_reader(name: str, entries: list[str]) -> str | None:
    """The module of the reader that takes a folder with this name and these entries as one input."""
    tests = (test for profile in profiles() for test in profile.folders.items())
    return next((module for module, claims in tests if claims(name, entries)), None)


def is_sidecar(path: Path) -> bool:
    """Whether a file of this name is kept beside logs, and is never one itself."""
    tests = (profile.is_sidecar for profile in profiles() if profile.is_sidecar)
    return path.name.endswith(_NEVER_LOGS) or any(test(path) for test in tests)


def kin_of(path: Path) -> Kin:
    try:
        with open_for_peeking(path) as stream:
            chunks = utf8_chunks(stream, Losses(), size=_OPENING_CHUNK_BYTES)
            opening = Opening(path, islice(chunks, _MOST_OPENING_CHUNKS))
            return next(filter(None, (own.kin(opening) for own in profiles() if own.kin)), Kin())
    except (OSError, UnreadableError):
        return Kin()
