"""Naming a call in a finding."""

import re
from collections.abc import Sequence
from itertools import takewhile

from wakeline.core.masking import excerpt
from wakeline.process.analysis.step import Step, is_inline, spelled
from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.file_tools import first_text

_NOUNS = {Kind.READ: "the read of", Kind.WRITE: "the write to", Kind.LIST: "the listing of"}
_ASIDE = frozenset({Kind.READ, Kind.SEARCH, Kind.LIST, Kind.WRITE, Kind.PRINT, Kind.POLL})
_LISTED = 4
_LOUDEST = (
    Kind.TEST,
    Kind.BUILD,
    Kind.INSTALL,
    Kind.SEARCH,
    Kind.LIST,
    Kind.RUN,
    Kind.UNKNOWN,
    Kind.NETWORK,
    Kind.VERSION_CONTROL,
    Kind.READ,
)
_QUIET = frozenset(
    ("git", name) for name in ("add", "fetch", "checkout", "switch", "status", "stash", "pull")
)
_PLAIN_NAME = re.compile(r"[A-Za-z][\w.-]{0,59}", re.ASCII)
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]{1,19}")
_TAKE_OPERANDS = frozenset(
    {
        "rg",
        "grep",
        "find",
        "fd",
        "ls",
        "cat",
        "sed",
        "head",
        "tail",
        "tree",
        "rm",
        "cd",
        "cp",
        "mv",
        "echo",
        "mkdir",
    }
)


def file_name(path: str) -> str:
    return excerpt("/".join(path.rstrip("/").split("/")[-2:]) or path, 50)


def name_of(step: Step) -> str:
    """`the read of src/a.py`, `the search for `x``, or the command in backticks."""
    if len(step.kinds) == 1 and (path := step.operations[0].path):
        first = step.operations[0]
        if first.subject[:1] not in "-(!" and first.kind in (Kind.SEARCH, Kind.LIST):
            return f"the search for `{excerpt(first.subject, 40)}`"
        if first.kind in _NOUNS:
            return f"{_NOUNS[first.kind]} {file_name(path)}"
    if step.operations and is_inline(step.operations[0]):
        return "an inline script"
    return f"`{excerpt(_command(step), 50)}`"


def _command(step: Step) -> str:
    """What it ran, without a leading `cd` or the text of a script that it wrote on the way."""
    telling = [one.subject for one in step.operations if one.kind not in _ASIDE and one.subject]
    if telling and not telling[0].startswith("(") and step.operations[0].kind is not Kind.DELEGATE:
        return next((one for one in telling if not one.startswith("git add")), telling[0])
    command = first_text(step.call.arguments, ("command", "cmd", "keystrokes", "input", "code"))
    return command or spelled(step.call)


def calls_in_words(numbers: list[int]) -> str:
    """`call 4`, `calls 4 and 9`, `12 calls from 4 to 31`."""
    if len(numbers) > _LISTED:
        return f"{len(numbers):,} calls from {numbers[0]} to {numbers[-1]}"
    *head, last = map(str, numbers)
    return f"calls {', '.join(head)} and {last}" if head else f"call {last}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def producer(step: Step) -> Operation | None:
    """Of a line's commands, the one that most likely printed a long result."""
    return min(
        producers(step),
        key=lambda one: _LOUDEST.index(one.kind) if one.kind in _LOUDEST else len(_LOUDEST),
        default=None,
    )


def producers(step: Step) -> list[Operation]:
    """One of each program in the line that may have printed much."""
    loud = [one for one in step.operations if one.words[:2] not in _QUIET]
    if "diff --git " in step.call.result and (diffs := [one for one in loud if _prints_a_diff(one)]):
        return diffs[-1:]
    by_program = {(one.kind, one.words[:2] if one.kind not in _ASIDE else ()): one for one in loud[::-1]}
    return [one for one in by_program.values() if one.kind in _LOUDEST][::-1] or loud[:1]


def _prints_a_diff(operation: Operation) -> bool:
    is_summary = any(word.startswith(("--stat", "--name-", "--check")) for word in operation.words)
    return operation.words[:2] in (("git", "diff"), ("git", "show")) and not is_summary


def shape_of(words: Sequence[str]) -> str:
    """A command without its arguments, such as `bun run test` or `git diff`. It is safe to quote."""
    program = words[0].rpartition("/")[2] if words else ""
    if not _PLAIN_NAME.fullmatch(program):
        return ""
    names = [] if program in _TAKE_OPERANDS else list(takewhile(_SUBCOMMAND.fullmatch, words[1:3]))
    if words[1:2] == ("-m",) and _SUBCOMMAND.fullmatch("".join(words[2:3])):
        names = list(words[1:3])
    return " ".join([program, *names[: 1 if program == "git" else 2]])


def tool_shape(step: Step, operation: Operation | None) -> str:
    """The shape of a shell command, or else the tool's name."""
    return shape_of(operation.words if operation and operation.via_shell else [step.call.tool])
