"""The operations of one tool call."""

import re
import shlex

import msgspec

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations import file_tools
from wakeline.process.operations.file_tools import Arguments, first_text, settings
from wakeline.process.operations.names import known_tools, plain_name, tool_kind
from wakeline.process.operations.paths import resolve
from wakeline.process.operations.scripts import script_operations
from wakeline.process.operations.shell.line import Shell
from wakeline.process.readers.base.profile import Role

_COMMAND = ("command", "cmd", "keystrokes", "commands", "script", "input", "raw")
_WORK_FOLDER = ("workdir", "cwd", "dir_path", "directory", "working_directory")
_BACKGROUND = frozenset({"run_in_background", "is_background", "background", "isBackground"})
_SUBJECT = (
    *("url", "query", "skill", "description", "task_name", "name", "target", "to", "recipient", "subject"),
    *("task", "prompt", "message"),
)
_PROCESS = ("session_id", "cell_id", "bash_id", "shell_id", "task_id", "shellId", "agent_id", "id", "targets")
_CONTROL_KEY = r"C-[a-z]|\^[A-Z]|[\x00-\x1f]+"


def tool_operations(tool: str, arguments: Arguments, shell: Shell) -> list[Operation]:
    """What the call would do if it succeeded. `shell` keeps the working folder between calls."""
    name, kind = plain_name(tool), tool_kind(tool)
    if "keystrokes" in arguments:
        arguments = _bracketed_arguments(tool, arguments)
    if kind is None or (kind is Kind.UNKNOWN and isinstance(arguments.get("cmd"), str)):
        return _shell_operations(name, arguments, shell)
    if known_tools().get(name) is Role.INPUT and (
        keys := first_text(arguments, ("chars", "data", "input")) or ""
    ).strip("\n"):
        return [_typed(keys)]
    if kind is Kind.UNKNOWN:
        return _unknown_operations(name, arguments, shell)
    return _file_operations(kind, name, arguments, shell) or [_other_operation(kind, name, arguments)]


def _file_operations(kind: Kind, name: str, arguments: Arguments, shell: Shell) -> list[Operation]:
    if kind is Kind.READ:
        return shell.in_editor(name, file_tools.read_operations(name, arguments, shell.folder))
    if kind is Kind.WRITE:
        return shell.in_editor(name, file_tools.edit_operations(name, arguments, shell.folder))
    if kind in (Kind.SEARCH, Kind.LIST):
        return [file_tools.search_operation(kind, name, arguments, shell.folder)]
    if kind is Kind.DELETE:
        return [Operation(kind, file_tools.file_of(arguments, shell.folder), mutates=True)]
    if kind is Kind.RUN:
        return script_operations("python", first_text(arguments, ("code", "input")) or "", shell.folder)
    return []


def _other_operation(kind: Kind, name: str, arguments: Arguments) -> Operation:
    if kind is Kind.POLL:
        process = next((arguments[key] for key in _PROCESS if key in arguments), "")
        return Operation(kind, subject=str(process))
    if kind in (Kind.PLAN, Kind.FINISH, Kind.ASK):
        return Operation(kind, subject=name)
    subject = first_text(arguments, _SUBJECT) or " ".join((name, *settings(arguments)))
    if kind is not Kind.DELEGATE:
        return Operation(kind, subject=subject, mutates=name.startswith("browse"))
    # A skill only loads instructions, and the caller goes on to do the work.
    is_skill = "skill" in name or name == "slash_command"
    return Operation(kind, subject=subject, mutates=not is_skill, background=_in_background(arguments))


def _unknown_operations(name: str, arguments: Arguments, shell: Shell) -> list[Operation]:
    if file_tools.is_edit(arguments):
        return file_tools.edit_operations(name, arguments, shell.folder)
    if "keystrokes" in arguments or ("command" in arguments and not settings(arguments)[1:]):
        return _shell_operations(name, arguments, shell)
    subject = " ".join((name, *settings(arguments)))
    stops = known_tools().get(name) is Role.STOP
    return [Operation(Kind.UNKNOWN, subject=subject, mutates=True, keeps_files=stops)]


def _shell_operations(name: str, arguments: Arguments, shell: Shell) -> list[Operation]:
    line = _command_line(arguments)
    if line is None:
        return [Operation(Kind.UNKNOWN, subject=name, mutates=True, via_shell=True)]
    if not line.strip():
        return [Operation(Kind.POLL, via_shell=True)]
    if arguments.get("is_input") in (True, "true") or (len(line) < 5 and re.fullmatch(_CONTROL_KEY, line)):
        return [_typed(line)]
    if folder := first_text(arguments, _WORK_FOLDER):
        shell = Shell(resolve(folder, shell.folder))
    return _marked(shell.run(line), name, arguments)


def _marked(operations: list[Operation], name: str, arguments: Arguments) -> list[Operation]:
    background = known_tools().get(name) is Role.BACKGROUND_SHELL or _in_background(arguments)
    needs_approval = "justification" in arguments and bool(arguments["justification"])
    for operation in operations:
        operation.background |= background
        operation.needs_approval = needs_approval
    return operations


def _command_line(arguments: Arguments) -> str | None:
    for key in _COMMAND:
        command = arguments.get(key)
        if isinstance(command, list):
            return "\n".join(map(str, command)) if key == "commands" else shlex.join(map(str, command))
        if isinstance(command, str):
            words = arguments.get("args")
            return f"{command} {shlex.join(map(str, words))}" if isinstance(words, list) else command
    return None


def _in_background(arguments: Arguments) -> bool:
    return not _BACKGROUND.isdisjoint(arguments) and any(arguments.get(key) is True for key in _BACKGROUND)


def _typed(keys: str) -> Operation:
    """Input for a program that is running."""
    stops = re.fullmatch(_CONTROL_KEY, keys.strip(" \n")) is not None
    return Operation(Kind.UNKNOWN, subject=f"type {keys!r}", mutates=True, keeps_files=stops, via_shell=True)


def _bracketed_arguments(tool: str, arguments: Arguments) -> Arguments:
    """The JSON of `[tool] {...}`, or the members that are whole where the log has cut it."""
    text, prefix = str(arguments["keystrokes"]), f"[{tool}] "
    if not text.startswith(prefix):
        return arguments
    try:
        return msgspec.json.decode(text[len(prefix) :], type=dict)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return dict(re.findall(r'"(file_path|path|pattern)": ?"([^"]*)"', text))
