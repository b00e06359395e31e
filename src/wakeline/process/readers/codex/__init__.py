"""Codex's rollouts, and what `codex exec --json` prints."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import parse
from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import Home, Kin, Opening, Profile, Role

_DAYS_AHEAD = 14
# A rewind goes on in a new file, whose name has a second id after the thread's.
_SEQUEL_NAME = r"-[0-9a-f]{12}_[0-9a-f]{8}-"


class Header(Struct, gc=False):
    """The payload of a rollout's first line."""

    id: str | None = None
    timestamp: str | float | None = None
    cwd: str | None = None
    source: Any = None
    forked_from_id: str | None = None
    parent_thread_id: str | None = None
    history_base: dict[str, Any] | None = None

    @property
    def parent(self) -> str | None:
        """The thread that started this one, if it is a subagent."""
        spawn = self.source
        if not (isinstance(spawn, dict) and "subagent" in spawn):
            return self.parent_thread_id
        for key in ("subagent", "thread_spawn", "parent_thread_id"):
            spawn = spawn.get(key) if isinstance(spawn, dict) else None
        return spawn if isinstance(spawn, str) else self.parent_thread_id or "unknown"


class _Line(Struct):
    type: str = ""
    payload: Header | None = None


def _kin(opening: Opening) -> Kin | None:
    if b'"session_meta"' not in opening.head:
        cwd = re.search(rb"<cwd>([^<]+)</cwd>", opening.head) if b'"record_type"' in opening.head else None
        return cwd and Kin(cwd=parse(f'"{cwd[1].decode(errors="replace")}"'))
    headers = (line.payload for line in opening.lines(_Line) if line.type == "session_meta")
    header = next(headers, None) or Header()
    follows_on = header.history_base is not None and not (header.forked_from_id or header.parent)
    return Kin(
        id=header.id,
        parent=header.parent,
        is_sequel=follows_on or re.search(_SEQUEL_NAME, opening.path.name) is not None,
        cwd=header.cwd,
        started=epoch(header.timestamp),
        nearby=partial(_later_rollouts, opening.path),
    )


def _later_rollouts(log: Path) -> Iterator[tuple[Path, str]]:
    """Rollouts are filed by year, month and day."""
    folder, day = log.parent, log.parent.parts[-3:]
    if not log.name.startswith("rollout-"):
        yield folder / "subagents", ""
        return
    yield folder, "rollout-"
    if len(day) == 3 and all(part.isdecimal() for part in day):
        later = (other for other in folder.parent.parent.parent.glob("*/*/*") if other.parts[-3:] > day)
        yield from ((other, "rollout-") for other in sorted(later)[:_DAYS_AHEAD])


PROFILES = (
    Profile(
        name="codex",
        title="Codex",
        own_formats=("codex-rollout",),
        homes=tuple(
            Home("~/.codex", inside, ("CODEX_HOME",), ".jsonl")
            for inside in ("sessions", "archived_sessions")
        ),
        kin=_kin,
        tools={
            Role.SHELL: """exec_command local_shell local_shell_call container_exec command_execution
                unified_exec""",
            Role.SCRIPT: "exec",
            Role.INPUT: "write_stdin",
            Role.VIEWER: "view_image read_mcp_resource",
            Kind.SEARCH: "grep_files",
            Kind.WRITE: "file_change",
            Kind.RUN: "js_repl",
            Kind.POLL: "wait_agent list_agents",
            Kind.NETWORK: "web_search_call",
            Kind.DELEGATE: "spawn_agent send_input followup_task resume_agent collab_tool_call",
            Kind.PLAN: "update_plan close_agent",
            Kind.ASK: "request_user_input request_permissions tool_suggest",
        },
        fresh_shell=True,
    ),
)
