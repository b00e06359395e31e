"""Claude Code's sessions and stream, and Qoder's, which have the same shape."""

import re
from functools import partial
from pathlib import Path

from msgspec import Struct, field

from wakeline.formats.dates import epoch
from wakeline.process.operation import Kind
from wakeline.process.readers.base.builder import is_real_id
from wakeline.process.readers.base.profile import Home, Kin, Opening, Profile, Role, stem

_MARKS = (b'"parentUuid"', b'"leafUuid"', b'"isSidechain"', b'"isSnapshotUpdate"')
_TYPED_LINE = (
    rb'\{\s*"type":\s*"(?:user|assistant)"|(?=.*"sessionId").*"type":\s*"(?:user|assistant|queue-op)'
)
_PARTS = rb'"message":\s*\{(?:\s*"role":\s*"\w+",)?\s*"parts"'


class _Reply(Struct, gc=False):
    id: str = ""
    model: str = ""


class _Line(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    agent_id: str = ""
    is_sidechain: bool = False
    is_compact_summary: bool = False
    timestamp: str | float | None = None
    cwd: str | None = None
    message: _Reply | str | None = None
    origin: object = field(default=None, name="forkedFrom")


def _kin(opening: Opening) -> Kin | None:
    if not (any(mark in opening.head for mark in _MARKS) or re.match(_TYPED_LINE, opening.head)):
        return None
    return None if has_parts(opening.head) else linked_kin(opening)


def has_parts(head: bytes) -> bool:
    """Whether the first line is of a relative of this format, whose messages have parts and no content."""
    line = head[: head.find(b"\n", head.find(b'{"')) % (len(head) + 1)]
    return b'"systemPayload":' in line or (b'"parts":' in line and re.search(_PARTS, line) is not None)


def linked_kin(opening: Opening) -> Kin:
    """From lines that name their session, their agent and the line before."""
    first, before = None, {None, ""}
    for line in opening.lines(_Line):
        if first is None and line.type in ("user", "assistant"):
            first = line
        if first is None:
            before.add(line.uuid)
        elif first.is_sidechain or (line.type == "assistant" and _reply_id(line)):
            return _kin_from(opening.path, first, _reply_id(line), follows_on=first.parent_uuid not in before)
    return _kin_from(opening.path, first, None, follows_on=False) if first else Kin()


def _reply_id(line: _Line) -> str | None:
    reply = line.message if isinstance(line.message, _Reply) else _Reply()
    return None if reply.model == "<synthetic>" else next(filter(is_real_id, (reply.id, line.uuid)), None)


def _kin_from(path: Path, line: _Line, first_reply: str | None, *, follows_on: bool) -> Kin:
    started, nearby = epoch(line.timestamp), partial(_subagent_places, path)
    if agent := subagent_id(path, line.agent_id, is_sidechain=line.is_sidechain):
        parent = line.session_id.partition("#")[0] or path.parent.parent.name
        return Kin(id=agent, parent=parent, cwd=line.cwd, started=started, nearby=nearby)
    return Kin(
        id=line.session_id or stem(path),
        first_reply=first_reply,
        starts_midway=follows_on or line.is_compact_summary,
        is_fork=line.origin is not None,
        cwd=line.cwd,
        started=started,
        nearby=nearby,
    )


def subagent_id(path: Path, stated: str, *, is_sidechain: bool) -> str:
    """Whose line this is, if a subagent's. Where the line does not say, the file's name and place do."""
    if is_sidechain and stated:
        return stated
    is_own_file = path.name.startswith("agent-") and (is_sidechain or path.parent.name == "subagents")
    return stem(path).removeprefix("agent-") if is_own_file else ""


def _subagent_places(log: Path) -> list[tuple[Path, str]]:
    folder = log.parent
    return [(folder / stem(log) / "subagents", ""), (folder / "subagents", ""), (folder, "agent-")]


def _is_sidecar(path: Path) -> bool:
    name, folders = path.name, path.parts[-5:-1]
    return (
        (name.startswith("agent-") and name.endswith(".meta.json"))
        or name == "sessions-index.json"
        or "tool-results" in folders[-1:]
        or ("workflows" in folders and (name == "journal.jsonl" or "wf_" in name))
    )


CLAUDE_CODE = Profile(
    name="claude-code",
    title="Claude Code",
    own_formats=("claude-code",),
    homes=tuple(
        Home(root, "projects", ("CLAUDE_CONFIG_DIR",), ".jsonl") for root in ("~/.claude", "<config>/claude")
    ),
    kin=_kin,
    instructions="CLAUDE.md",
    is_sidecar=_is_sidecar,
    tools={
        Role.BACKGROUND_SHELL: "monitor",
        Role.STOP: "kill_shell kill_bash task_stop",
        Role.VIEWER: "notebook_read read_mcp_resource_tool",
        Kind.WRITE: "notebook_edit",
        Kind.POLL: "bash_output task_output agent_output_tool schedule_wakeup",
        Kind.DELEGATE: "slash_command workflow send_message",
        Kind.PLAN: "task_create task_update task_get task_list enter_plan_mode team_create team_delete",
        Kind.ASK: "ask_user_question exit_plan_mode",
        Kind.FINISH: "structured_output",
        Kind.INSPECT: "tool_search",
    },
    built_in=frozenset({Kind.READ, Kind.WRITE}),  # some builds have no search tool
)
QODER = Profile(
    name="qoder",
    title="Qoder",
    own_formats=("qoder",),
    homes=tuple(
        Home(root, "projects", ("QODER_CONFIG_DIR",), ".jsonl") for root in ("~/.qoder", "~/.qoderwork")
    ),
    tools={
        Kind.SEARCH: "grep_code search_codebase",
        Kind.NETWORK: "fetch_content",
        Kind.INSPECT: "get_problems",
    },
)
PROFILES = (CLAUDE_CODE, QODER)
