"""GitHub Copilot: its command line, and its chat in VS Code."""

from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile, Role
from wakeline.process.readers.base.values import Record, dig, string

_INSTRUCTIONS = ".github/copilot-instructions.md"
_BESIDE_EVENTS = ("checkpoints", "files", "research", "rewind-file-snapshots", "rewind-snapshots")


def _kin(opening: Opening) -> Kin | None:
    if b'"session.start"' not in opening.head:
        return None
    events = opening.lines(Record)
    start = next(events, {})
    reply = next((event for event in events if event.get("type") == "assistant.message"), {})
    return Kin(
        id=string(dig(start, "data", "sessionId")) or None,
        first_reply=string(dig(reply, "data", "messageId")) or None,
        cwd=string(dig(start, "data", "context", "cwd")) or None,
        started=epoch(start.get("timestamp")),
    )


def _is_sidecar(path: Path) -> bool:
    """A session's folder also holds plans, notes, locks and copies of files."""
    parts = path.parts
    if "session-state" not in parts[:-2]:
        return False
    inside = parts[parts.index("session-state") + 2 :]
    return inside[0] in _BESIDE_EVENTS or ".jsonl" not in path.name


PROFILES = (
    Profile(
        name="copilot-cli",
        title="Copilot CLI",
        own_formats=("copilot-cli",),
        homes=(Home("~/.copilot", "session-state", ("COPILOT_HOME",), ".jsonl"),),
        kin=_kin,
        is_sidecar=_is_sidecar,
        instructions=_INSTRUCTIONS,
        tools={
            Role.INPUT: "write_bash write_powershell",
            Role.STOP: "stop_bash stop_powershell",
            Kind.POLL: "read_bash read_powershell read_agent",
            Kind.INSPECT: "list_bash list_powershell session_store_sql",
            Kind.DELEGATE: "write_agent",
            Kind.PLAN: "report_intent update_todo store_memory",
        },
        built_in=FILE_TOOLS,
    ),
    Profile(
        name="copilot-vscode",
        title="Copilot in VS Code",
        own_formats=("copilot-vscode",),
        homes=(
            Home("<editor>/workspaceStorage", "*/chatSessions"),
            Home("<editor>/globalStorage/emptyWindowChatSessions"),
        ),
        instructions=_INSTRUCTIONS,
        tools={
            Role.STOP: "kill_terminal",
            Kind.SEARCH: "semantic_search list_code_usages",
            Kind.WRITE: """replace_string_in_file multi_replace_string_in_file insert_edit_into_file
                edit_notebook_file""",
            Kind.POLL: "await_terminal",
            Kind.INSPECT: "get_errors get_changed_files terminal_last_command",
            Kind.NETWORK: "fetch_webpage github_repo",
            Kind.DELEGATE: "run_subagent",
            Kind.PLAN: "manage_todo_list",
            Kind.ASK: "ask_questions vscode_ask_questions",
        },
        built_in=FILE_TOOLS,
    ),
)
