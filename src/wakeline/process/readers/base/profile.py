"""How an agent describes itself: where its logs are, which belong together, and what its tools do.

A reader's package holds this in `PROFILES`, apart from the code that parses, which is imported late.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from wakeline.formats.jsonl import read_lines
from wakeline.formats.losses import Losses
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Gap

Shape = TypeVar("Shape")
FILE_TOOLS = frozenset({Kind.READ, Kind.SEARCH, Kind.LIST, Kind.WRITE})
_OPENING_LINES = 200
_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_XDG = {"<config>": ("XDG_CONFIG_HOME", "~/.config"), "<data>": ("XDG_DATA_HOME", "~/.local/share")}


class Format(Struct, frozen=True):
    """One kind of log, as the table in docs/formats.md shows it."""

    name: str
    agent: str | None = None  # the name of the profile, where one agent writes it
    found: str = ""  # how to get such a log; empty where it lies in the agent's homes
    gaps: tuple[Gap, ...] = ()
    lacks: str = ""  # what else it cannot show


class Home(Struct, frozen=True):
    """A place where an agent keeps logs."""

    root: str  # starts with ~, <config> or <data> (the XDG folders), or <editor> (the user folder of VS Code)
    inside: str = ""  # a glob below the root; folders that match are searched to any depth
    variables: tuple[str, ...] = ()  # the first that is set replaces the root
    named: str = ".json"  # what the name of a log in such a folder contains

    def roots(self) -> list[str]:
        if moved := next(filter(None, map(os.environ.get, self.variables)), ""):
            # Some tools take a list with commas, but a folder's own name may hold one too.
            places = [moved] if os.path.exists(os.path.expanduser(moved)) else moved.split(",")
            return [os.path.expanduser(place.strip()) for place in places if place.strip()]
        start, _, rest = self.root.partition("/")
        return [os.path.join(os.path.expanduser(folder), rest) for folder in _folders_for(start)]


def _folders_for(start: str) -> list[str]:
    if start in _XDG:
        return [os.environ.get(_XDG[start][0]) or _XDG[start][1]]
    if start != "<editor>":
        return [start or "/"]
    settings = {
        "darwin": "~/Library/Application Support",
        "win32": os.environ.get("APPDATA") or "~/AppData/Roaming",
    }.get(sys.platform) or _folders_for("<config>")[0]
    return [*(os.path.join(settings, editor, "User") for editor in _EDITORS), "~/.vscode-server/data/User"]


class Kin(Struct, frozen=True, kw_only=True):
    """What the start of a log says about it, and about the other logs that it belongs with."""

    id: str | None = None
    parent: str | None = None  # set for a subagent
    first_reply: str | None = None  # its id, which is equal in logs that open with the same copied history
    starts_midway: bool = False  # its first reply may be a copy from the middle of another log
    is_fork: bool = False
    is_sequel: bool = False  # it continues an earlier file with the same id
    cwd: str | None = None
    started: float | None = None
    ended: float | None = None
    nearby: Callable[[], Iterable[tuple[Path, str]]] = (
        tuple  # folders of relatives, and how their names start
    )


class Opening:
    """The start of a file. Every file is asked for its kin, so little of it is read."""

    def __init__(self, path: Path, chunks: Iterator[bytes]) -> None:
        self.path = path
        self.head = next(chunks, b"")
        self._rest = chunks

    def lines(self, shape: type[Shape]) -> Iterator[Shape]:
        """The first records. Only the agent that `head` shows the log to be from may call it."""
        return islice(read_lines(chain([self.head], self._rest), shape, Losses()), _OPENING_LINES)


class Role(StrEnum):
    """What a tool is for, where no `Kind` says it."""

    SHELL = "shell"
    BACKGROUND_SHELL = "background_shell"
    SCRIPT = "script"  # runs JavaScript that calls the other tools
    INPUT = "input"  # types into a running process, or with no text polls it
    STOP = "stop"  # ends a running process
    VIEWER = "viewer"  # reads images or other things, and is no tool for source files


class Profile(Struct, frozen=True, kw_only=True):
    """What is known about an agent without parsing a log."""

    name: str  # as in `Trajectory.agent`
    title: str
    own_formats: tuple[str, ...] = ()  # its own record of a session, which shows more than a stream or a copy
    homes: tuple[Home, ...] = ()
    project_files: tuple[str, ...] = ()  # logs that it keeps in each project's folder
    kin: Callable[[Opening], Kin | None] | None = None  # None from it means another agent's log
    is_sidecar: Callable[[Path], bool] | None = None  # whether a file beside its logs is none itself
    # For the module of each reader that takes a whole folder, a test of that folder's name and entries.
    folders: Mapping[str, Callable[[str, list[str]], bool]] = {}
    tools: Mapping[Kind | Role, str] = {}  # names in snake case, beyond those that many agents share
    built_in: frozenset[Kind] = frozenset()  # the file tools that it always offers
    instructions: str = "AGENTS.md"  # the file in a project that it takes standing instructions from
    fresh_shell: bool = False  # each command gets a new shell, so a `cd` does not last


def stem(path: Path) -> str:
    """The name of a log without its endings."""
    return path.name.partition(".json")[0] or path.name
