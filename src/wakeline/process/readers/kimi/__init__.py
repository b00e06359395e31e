"""Kimi Code, and the Kimi CLI that came before it."""

from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile, Role
from wakeline.process.readers.base.values import Record, dig, string

_LOG = "wire.jsonl"
_BESIDE_A_LOG = ("meta.json", "output", "prompt.txt")
_HEADER_BYTES = 100


def names_of(log: Path) -> tuple[str, str | None]:
    """The id of the agent whose log this is, and for a subagent its session's. Only the folders say."""
    folder = log.parent
    if not log.name.startswith(_LOG):
        return "", None
    if folder.parent.name not in ("agents", "subagents"):
        return folder.name, None
    session = folder.parent.parent.name
    return (session, None) if folder.name == "main" else (folder.name, session)


def _kin(opening: Opening) -> Kin | None:
    if b'"protocol_version"' not in opening.head[:_HEADER_BYTES]:
        return None
    (id, parent), folder = names_of(opening.path), opening.path.parent
    if parent or not id:
        return Kin(id=id or None, parent=parent)
    lines = opening.lines(Record)
    started = epoch(next(lines, {}).get("created_at"))
    replies = (
        string(dig(line, "event", "stepUuid"), dig(line, "message", "payload", "message_id"))
        for line in lines
    )
    place = folder.parent if folder.name == "main" else folder / "subagents"
    return Kin(
        id=id, first_reply=next(filter(None, replies), None), started=started, nearby=lambda: [(place, "")]
    )


def _is_sidecar(path: Path) -> bool:
    """The context is a second copy of the conversation."""
    if (path.name.startswith("context") and path.name.endswith(".jsonl")) or path.name in _BESIDE_A_LOG:
        return (path.parent / _LOG).exists()
    return path.parent.name == "file-history" or path.name in ("kimi-code.log", "session_index.jsonl")


PROFILES = (
    Profile(
        name="kimi",
        title="Kimi",
        own_formats=("kimi",),
        homes=(
            Home("~/.kimi-code", "sessions", ("KIMI_CODE_HOME",), _LOG),
            Home("~/.kimi", "sessions", ("KIMI_SHARE_DIR",), _LOG),
        ),
        kin=_kin,
        is_sidecar=_is_sidecar,
        tools={
            Role.VIEWER: "read_media_file",
            Kind.WRITE: "str_replace_file",
            Kind.POLL: "wait_for",
            Kind.DELEGATE: "agent_swarm",
            Kind.PLAN: "set_todo_list create_goal set_goal_budget",
        },
        built_in=FILE_TOOLS,
        fresh_shell=True,
    ),
)
