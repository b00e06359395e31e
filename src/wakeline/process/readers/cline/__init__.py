"""Cline in VS Code and on the command line, and Roo Code, which grew out of it."""

import re
from pathlib import Path

from wakeline.process.operation import Kind
from wakeline.process.readers.base.profile import FILE_TOOLS, Home, Kin, Opening, Profile, Role
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import string

HISTORIES = ("api_conversation_history.json", "claude_messages.json")
MESSAGES = ".messages.json"
ROO_EXTENSION = "rooveterinaryinc.roo-cline"
_BESIDE_A_TASK = ("ui_messages.json", "task_metadata.json", "context_history.json", "history_item.json")
_HEADER_BYTES = 1024


def task_prefix(log: Path) -> str | None:
    """What stands before the name of a task's history, where its files were published in one folder."""
    return next((log.name.partition(name)[0] for name in HISTORIES if name in log.name), None)


def task_id(log: Path) -> str:
    prefix = task_prefix(log)
    return "" if prefix is None else prefix.strip("_-.").rpartition("__")[2] or log.absolute().parent.name


def beside(log: Path, name: str) -> Path:
    return log.parent / f"{task_prefix(log) or ''}{name}"


def _kin(opening: Opening) -> Kin | None:
    log = opening.path
    if log.name.endswith(HISTORIES):
        parent = Source(log).aside(beside(log, "history_item.json")).get("parentTaskId")
        return Kin(id=task_id(log), parent=string(parent) or None)
    if not log.name.endswith(MESSAGES):
        return None
    header = opening.head[:_HEADER_BYTES].decode(errors="replace")
    names = dict(re.findall(r'"(sessionId|parentThreadId)":\s*"([^"]+)"', header))
    return Kin(
        id=names.get("sessionId"), parent=names.get("parentThreadId"), nearby=lambda: [(log.parent, "")]
    )


def _is_sidecar(path: Path) -> bool:
    name = path.name
    if name.endswith(HISTORIES[1]):  # the first versions kept the display's messages under this name
        return beside(path, HISTORIES[0]).exists()
    if name.endswith(".json") and path.stem == path.parent.name:
        return (path.parent / f"{path.stem}{MESSAGES}").exists()
    is_index = name.endswith("_index.json") and "tasks" in "/".join(path.parts[-3:])
    return is_index or name.endswith((*_BESIDE_A_TASK, "taskHistory.json"))


def _tasks_of(extension: str) -> Home:
    return Home(f"<editor>/globalStorage/{extension}/tasks", named=HISTORIES[0])


PROFILES = (
    Profile(
        name="cline",
        title="Cline",
        own_formats=("cline", "cline-cli"),
        homes=(
            _tasks_of("saoudrizwan.claude-dev"),
            Home("~/.cline", "data/tasks", ("CLINE_DIR",), HISTORIES[0]),
            Home("~/.cline", "data/sessions", ("CLINE_DIR",), MESSAGES),
            Home("~/.cline/data", "sessions", ("CLINE_DATA_DIR",), MESSAGES),
            Home("~/.cline/data/sessions", "", ("CLINE_SESSION_DATA_DIR",), MESSAGES),
        ),
        kin=_kin,
        is_sidecar=_is_sidecar,
        tools={
            Role.SHELL: "run_commands",
            Kind.READ: "read_files",
            Kind.LIST: "list_code_definition_names",
            Kind.WRITE: "editor new_rule",
            Kind.NETWORK: "browser_action fetch_web_content",
            Kind.DELEGATE: "use_subagents",
            Kind.PLAN: "focus_chain act_mode_respond summarize_task condense",
            Kind.ASK: "plan_mode_respond plan_mode_response",
            Kind.FINISH: "submit_and_exit",
        },
        built_in=FILE_TOOLS,
    ),
    Profile(
        name="roo",
        title="Roo Code",
        own_formats=("roo",),
        homes=(_tasks_of(ROO_EXTENSION),),
        tools={
            Kind.WRITE: "insert_content search_and_replace",
            Kind.POLL: "read_command_output",
            Kind.PLAN: "update_todo_list fetch_instructions",
        },
        built_in=FILE_TOOLS,
    ),
)
