"""Following a shell line command by command: folders, variables, pipes and redirections."""

import re

from msgspec.structs import replace

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.paths import has_drive
from wakeline.process.operations.shell import changing
from wakeline.process.operations.shell.command import Command
from wakeline.process.operations.shell.editor import block_edit
from wakeline.process.operations.shell.looking import Lines, line_ranges, search
from wakeline.process.operations.shell.plain import plain_commands
from wakeline.process.operations.shell.programs import program_operations
from wakeline.process.operations.shell.syntax import CLOSE, OPEN, parsed_commands
from wakeline.process.operations.shell.windows import (
    as_posix,
    powershell_script,
    with_posix_writes,
    with_slashes,
)
from wakeline.process.operations.shell.wrappers import is_assignment, unwrapped
from wakeline.process.readers.base.clipping import shared
from wakeline.process.vocabulary import vocabulary

_SHELLS = frozenset({"bash", "sh", "zsh", "dash", "su", "eval"})
_FOLDER_CHANGES = frozenset({"cd", "pushd", "popd", OPEN, CLOSE})
_SET_UP = vocabulary("export set unset source . local declare readonly trap alias shopt ulimit umask")
_RECURSIVE_SEARCHERS = frozenset({"rg", "ag", "ack"})
_SUBMISSIONS = ("COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", "MINI_SWE_AGENT_FINAL_OUTPUT")
_WINDOW_TOOLS = frozenset({"open", "create", "goto", "scroll_up", "scroll_down", "edit", "insert"})
_DEEPEST = 4
_MOST_COMMANDS = 500
_MOST_OPERATIONS = 200
_PASSING = frozenset({"cat", "nl", "tee", "less", "more"})
_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "rg"})


class Shell:
    """What lasts from call to call: the working folder, and the file that is open in the editor."""

    def __init__(self, folder: str | None) -> None:
        self.folder = folder
        self.open_file: str | None = None

    def run(self, line: str) -> list[Operation]:
        """The operations of `line`, at least one. Nothing is executed."""
        if edit := block_edit(line):
            return self.in_editor("edit", [edit])
        reading = _Line(self.folder, 0)
        found = reading.operations(line)
        self.folder = reading.folder
        if not found:
            return [Operation(Kind.PRINT, subject=line.strip(), via_shell=True)]
        return self.in_editor(line.lstrip()[:12].partition(" ")[0].strip(), found)

    def in_editor(self, tool: str, operations: list[Operation]) -> list[Operation]:
        """Give the open file to an operation of a windowed editor that names none."""
        if tool not in _WINDOW_TOOLS:
            return operations
        self.open_file = operations[0].path or self.open_file
        return [replace(operations[0], path=self.open_file), *operations[1:]]


class _Line:
    def __init__(self, folder: str | None, depth: int) -> None:
        self.folder, self.depth = folder, depth
        self.earlier_folders: list[str | None] = []
        self.variables: dict[str, str] = {}
        self.upstream: list[Operation] | None = None  # what feeds the next command, in a pipeline
        self.piped_text: str | None = None

    def operations(self, line: str) -> list[Operation]:
        line = with_posix_writes(line)
        if ":\\" in line or self._is_on_windows():
            line = with_slashes(line)
        commands = plain_commands(line)
        if commands is None:
            commands = parsed_commands(line)
        found: list[Operation] = []
        for command in commands[:_MOST_COMMANDS]:
            found += self._advance(command)
        found += self.upstream or []
        if len(commands) > _MOST_COMMANDS:
            found.append(Operation(Kind.UNKNOWN, mutates=True, via_shell=True))
        # A banner between two commands is not a step.
        return [step for step in found if step.kind is not Kind.PRINT] or found

    def _is_on_windows(self) -> bool:
        return self.folder is not None and has_drive(self.folder)

    def _advance(self, command: Command) -> list[Operation]:
        """The operations that are complete after `command`: none while a pipeline goes on."""
        environment = self._prepare(command)
        name = command.words[0]
        if name in _FOLDER_CHANGES:
            self._change_folder(command)
            return []
        shown = self._joined(command, self._own(command, environment))
        text = changing.printed_text(command) if command.output_file or command.then == "|" else None
        if command.output_file is not None:
            shown = _redirected(command, shown, text)
        if command.then == "|":
            self.upstream, self.piped_text = shown, text
            return []
        self.upstream = self.piped_text = None
        return _finished(command, shown)

    def _prepare(self, command: Command) -> tuple[str, ...]:
        if self.variables:
            command.words = [self._expanded(word) for word in command.words]
            command.output_file = command.output_file and self._expanded(command.output_file)
        words, environment = unwrapped(command.words)
        if not words or words[0] == "export":
            assigned = environment + tuple(filter(is_assignment, words))
            self.variables.update(setting.partition("=")[::2] for setting in assigned)
        command.words = as_posix(words, on_windows=self._is_on_windows()) if words else ["set"]
        command.folder = self.folder
        if command.stdin is None:
            command.stdin = self.piped_text
        return environment

    def _expanded(self, word: str) -> str:
        def value(match: re.Match[str]) -> str:
            known = self.variables.get(match[1] or match[2], "$")
            return match[0] if "$" in known or len(known) > 300 else known

        return re.sub(r"\$(?:(\w+)|\{(\w+)\})", value, word) if "$" in word else word

    def _change_folder(self, command: Command) -> None:
        name, operands = command.words[0], command.split()[1]
        if name in ("popd", CLOSE) or operands == ["-"]:
            self.folder = self.earlier_folders.pop() if self.earlier_folders else None
            return
        if name != "cd" or not self.earlier_folders:
            self.earlier_folders.append(self.folder)
        if name != OPEN:
            self.folder = command.place(operands[0] if operands else "~")

    def _own(self, command: Command, environment: tuple[str, ...]) -> list[Operation]:
        name = command.words[0]
        if name in _SET_UP:
            return []
        if name == "echo" and command.words[-1] in _SUBMISSIONS:
            return [command.operation(Kind.FINISH)]
        if (nested := self._nested(command)) is not None:
            return nested
        found = program_operations(command) or self._without_files(command)
        words = tuple(map(shared, command.words))
        for operation in found:
            operation.words, operation.subject = words, shared(operation.subject)
            operation.environment += environment
        return found

    def _without_files(self, command: Command) -> list[Operation]:
        if self.upstream is not None:
            return []
        if command.words[0] in _RECURSIVE_SEARCHERS:
            return program_operations(Command([*command.words, "."], folder=self.folder))
        return [Operation(Kind.PRINT, subject=command.stdin or " ".join(command.words), via_shell=True)]

    def _nested(self, command: Command) -> list[Operation] | None:
        """The operations of the line inside `bash -c`, `bash <<EOF` or `find -exec`."""
        words = command.words
        if self.depth >= _DEEPEST:
            return None
        if words[0] == "find" and "-exec" in words:
            start = words.index("-exec")
            listing = program_operations(Command(words[:start], folder=self.folder))
            inner = Command([word for word in words[start + 1 :] if word not in (";", "+")])
            return listing + _Line(self.folder, self.depth + 1)._advance(inner)
        script = _inner_script(command) if words[0] in _SHELLS else powershell_script(words)
        return None if script is None else _Line(self.folder, self.depth + 1).operations(script)

    def _joined(self, command: Command, own: list[Operation]) -> list[Operation]:
        if not self.upstream:
            return own
        if len(self.upstream) > _MOST_OPERATIONS:
            self.upstream += own
            return self.upstream
        if not own or command.words[0] == "tee":
            return _filtered(self.upstream, command) + own
        _note_filter(self.upstream, " ".join(command.words)[:200])
        return self.upstream if command.words[0] == "wc" else self.upstream + own


def _inner_script(command: Command) -> str | None:
    if command.words[0] == "eval":
        return " ".join(command.words[1:])
    for flag, script in zip(command.words[1:], command.words[2:], strict=False):
        if flag[:1] == "-" != flag[1:2] and flag.endswith("c"):
            return script
    return None if command.split()[1] else command.stdin


def _redirected(command: Command, shown: list[Operation], text: str | None) -> list[Operation]:
    target = command.output_file or ""
    _note_filter(shown, f"> {target}")
    writes = changing.write(command, target, text, appends=command.appends)
    return [step for step in shown if step.kind is not Kind.PRINT] + writes


def _finished(command: Command, operations: list[Operation]) -> list[Operation]:
    if command.captured:
        _note_filter(operations, "$(...)")
        return [step for step in operations if step.kind not in (Kind.PRINT, Kind.INSPECT)]
    if command.then == "&":
        for operation in operations:
            operation.background = True
    return operations


def _filtered(upstream: list[Operation], stage: Command) -> list[Operation]:
    """`cat a | head -5` reads five lines, and `cat a | grep x` searches. Other filters are noted."""
    name = stage.words[0]
    if name in _PASSING and "-A" not in stage.words:
        return upstream
    if _is_one_read(upstream):
        only = upstream[0]
        if ranges := line_ranges(stage):
            return [_narrowed(only, lines) for lines in ranges]
        if name in _SEARCHERS and only.lines is None and "-v" not in stage.words:
            return [_searched(only, stage)]
    _note_filter(upstream, " ".join(stage.words))
    return upstream


def _is_one_read(operations: list[Operation]) -> bool:
    return len(operations) == 1 and operations[0].kind is Kind.READ and not operations[0].filters


def _note_filter(operations: list[Operation], text: str) -> None:
    for operation in operations:
        if len(operation.filters) < 1000:
            operation.filters = f"{operation.filters} | {text}" if operation.filters else text


def _narrowed(read: Operation, lines: Lines) -> Operation:
    start, end = read.lines or (1, None)
    last = None if lines[1] is None else start + lines[1] - 1
    if end is not None:
        last = min(last or end, end)
    return Operation(Kind.READ, read.path, (start + lines[0] - 1, last), read.subject, via_shell=True)


def _searched(read: Operation, stage: Command) -> Operation:
    pattern = search(Command([*stage.words, "-r"]))[0].subject
    return Operation(Kind.SEARCH, read.path, subject=pattern, via_shell=True, words=tuple(stage.words))
