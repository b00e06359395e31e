"""What the first lines of a log say about the other logs that it belongs with.

Planning asks this of every file, so it reads little and imports no reader.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from msgspec import Raw, Struct, field

from wakeline.formats.json_values import decode, parse
from wakeline.formats.jsonl import numbered_lines
from wakeline.formats.limits import UnreadableError
from wakeline.formats.locations import open_for_peeking
from wakeline.formats.losses import Losses
from wakeline.formats.text import utf8_chunks
from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.readers.base.clipping import digest
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.codex.records import Header
from wakeline.process.trajectory import Trajectory, Turn

_HARNESS_AGENTS = ("acompact-", "aprompt_suggestion-", "aside_question-")
_CHUNK_BYTES = 8192
_MOST_CHUNKS = 256
_MOST_LINES = 200
_DAYS_AHEAD = 14
_LINE_MARKS = (b'"sessionId"', b'"session_meta"', b'"parentUuid"', b'"leafUuid"', b'"messageId"')
_OPENCODE = re.compile(rb'\{\s*"info":\s*\{\s*"id":\s*"(ses_[^"]+)"([^{]*)')
_GEMINI = re.compile(rb'\{\s*"sessionId":\s*"([^"]+)",\s*"projectHash"')
_CLAUDE_LINE = re.compile(rb'\{\s*"type":\s*"(?:user|assistant)"')
_GEMINI_SUBAGENT = re.compile(rb'"kind":\s*"subagent"')
_PARENT_ID = re.compile(rb'"parentID":\s*"([^"]+)"')
_CWD_TAG = re.compile(rb"<cwd>([^<]+)</cwd>")


class Kin(Struct, frozen=True):
    id: str | None = None
    parent: str | None = None  # set for a subagent
    root: str | None = None  # equal in logs that open with the same copied history
    is_fork: bool = False
    cwd: str | None = None


class _Opening(Struct, rename="camel"):
    type: str = ""
    uuid: str = ""
    session_id: str = ""
    agent_id: str = ""
    is_sidechain: bool = False
    cwd: str | None = None
    payload: Raw = Raw(b"{}")
    origin: object = field(default=None, name="forkedFrom")


def kin_of(path: Path) -> Kin:
    try:
        with open_for_peeking(path) as stream:
            chunks = islice(utf8_chunks(stream, Losses(), size=_CHUNK_BYTES), _MOST_CHUNKS)
            return _from_text(path, next(chunks, b""), chunks)
    except (OSError, UnreadableError):
        return Kin()


def _from_text(path: Path, head: bytes, rest: Iterator[bytes]) -> Kin:
    if found := _GEMINI.search(head, 0, 1024):
        parent = path.parent.name if _GEMINI_SUBAGENT.search(head, 0, 1024) else None
        return Kin(found[1].decode(errors="replace"), parent)
    if found := _OPENCODE.search(head, 0, 2048):
        above = _PARENT_ID.search(found[2])
        return Kin(found[1].decode(errors="replace"), above[1].decode(errors="replace") if above else None)
    if any(mark in head for mark in _LINE_MARKS) or _CLAUDE_LINE.match(head):
        lines = islice(numbered_lines(chain([head], rest), _Opening, Losses()), _MOST_LINES)
        return next(filter(None, (_from_line(line, path) for _, line in lines)), Kin())
    cwd = _CWD_TAG.search(head)
    return Kin(cwd=parse(f'"{cwd[1].decode(errors="replace")}"') if cwd else None)


def _from_line(line: _Opening, path: Path) -> Kin | None:
    if line.type == "session_meta" and not line.session_id:
        header = decode(line.payload, Header)
        return Kin(header.id, header.parent, cwd=header.cwd)
    if line.type not in ("user", "assistant"):
        return None
    if agent := subagent_id(path, line.agent_id, is_sidechain=line.is_sidechain):
        return Kin(agent, line.session_id.partition("#")[0] or path.parent.parent.name, cwd=line.cwd)
    root = line.uuid if is_real_id(line.uuid) else None
    id = line.session_id or path.name.partition(".json")[0]
    return Kin(id, root=root, is_fork=line.origin is not None, cwd=line.cwd)


def subagent_id(path: Path, stated: str, *, is_sidechain: bool) -> str:
    """Whose line this is, if a subagent's. Where the line does not say, the file's name and place do."""
    if is_sidechain and stated:
        return stated
    is_own_file = path.name.startswith("agent-") and (is_sidechain or path.parent.name == "subagents")
    return path.name.removeprefix("agent-").partition(".json")[0] if is_own_file else ""


class _Said(Struct):
    uuid: str = ""
    message: Raw = Raw(b"null")


def may_be_forks(one: Path, other: Path) -> bool:
    """For logs whose uuids may be counters: one adds to the other, and no uuid names two messages."""
    try:
        ours, theirs = _messages_by_uuid(one), _messages_by_uuid(other)
    except (OSError, UnreadableError):
        return False
    return ours != theirs and all(theirs.get(uuid, message) == message for uuid, message in ours.items())


def _messages_by_uuid(path: Path) -> dict[str, int]:
    return {
        line.uuid: digest(str(decode(line.message, object)))
        for line in Source(path).items(_Said)
        if line.uuid
    }


def nearby_places(path: Path, kin: Kin) -> Iterator[tuple[Path, str]]:
    """The folders that may hold this log's subagents, each with how their files' names start."""
    folder = path.parent
    yield folder / path.name.partition(".json")[0] / "subagents", ""
    yield folder / "subagents", ""
    if kin.id and re.fullmatch(r"[\w-]+", kin.id):
        yield folder / kin.id, ""
    if not path.name.startswith("rollout-"):
        yield folder, "agent-"
        return
    yield folder, "rollout-"
    day = folder.parts[-3:]
    if len(day) == 3 and all(part.isdecimal() for part in day):
        later = (other for other in folder.parent.parent.parent.glob("*/*/*") if other.parts[-3:] > day)
        yield from ((other, "rollout-") for other in sorted(later)[:_DAYS_AHEAD])


def is_harness_helper(run: Trajectory) -> bool:
    """Claude Code's summariser, suggesters and warm-ups look like subagents, but were given no task."""
    if run.subagent_of is None or run.format != "claude-code":
        return False
    return run.id.startswith(_HARNESS_AGENTS) or all(isinstance(event, Turn) for event in run.main.events)


def is_companion(path: Path) -> bool:
    """Whether a file of this name is kept beside logs, and is never one itself."""
    name, folders = path.name, path.parts[-5:-1]
    return (
        name.endswith((".db-wal", ".db-shm", ".db-journal"))
        or (name.startswith("agent-") and name.endswith(".meta.json"))
        or name in ("sessions-index.json", ".project_root", ".DS_Store", "README.md")
        or "tool-results" in folders[-1:]
        or ("workflows" in folders and (name == "journal.jsonl" or "wf_" in name))
    )
