"""The shape of a failure, which is the same from run to run, and what the agent did next that worked."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.process.analysis import results
from wakeline.process.analysis.failures import reports_failure
from wakeline.process.analysis.phrases import shape_of, tool_shape
from wakeline.process.analysis.results import untagged
from wakeline.process.analysis.step import LOOKS, TALK, Step
from wakeline.process.habits.model import Remedy
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Status

_REFUSAL = 1000  # characters; a program that says more has done some of its work
_LOOK_AHEAD = 4  # calls
_FEWEST_WORDS = 3
_LONGEST_KEY = 200
_ERROR = re.compile(
    r"(?i)^\W*(?:error|fatal)\b|^\w+Error: |^[\w./()-]+(?::(?:\d+:| line \d+:)?| error| ERR!) .*\b"
    r"(?:not found|illegal|invalid|unknown|no such|no matches|unrecogni[sz]ed"
    r"|denied|cannot|could not read|no module|missing)"
)
_NO_SUCH_TASK = re.compile(
    r"(?i)no rule to make|(?:missing|unknown|unrecogni[sz]ed|no such) (?:script|task|recipe|(?:sub)?command)"
    r"|(?:script|task|recipe).{0,60} not found"
)
_REJECTION = re.compile(r"(?i)unknown|unrecogni[sz]ed|illegal|invalid|unexpected|no such|bad option")
_PREAMBLE = re.compile(
    r"^(?:Exit code \d+|/\S*(?:snapshot\S*|rc|profile): .*|Process running.*|\$ .*|> .*|Traceback.*|\s.*)?$"
)
_NOT_LOADED = re.compile(
    r"(?:ModuleNotFoundError: No module named|cannot load such file|Cannot find module) .*"
)
_KNOWN_MENDS = {"has no upstream branch": "upstream", "invalid command code": "bsd_sed"}
_SWITCH = re.compile(r"[A-Z][A-Z_]{0,30}=\w{1,5}")  # too short for a secret
_PLACE_IN_CODE = re.compile(r"\.\w{1,4}[:(]\d+[:,]\d+")
_VARYING = re.compile(r"\S*[/\\*]\S*|\b[0-9a-f]{7,}\b|\d+")
_SEPARATOR = re.compile(r"&&|\|\|?|[;\n]")
_REDIRECTION = re.compile(r"\d?>")
_NAME = re.compile(r"-{0,2}[A-Za-z.][\w./:@+-]{0,49}", re.ASCII)


class Failure(Struct):
    """A call that the machine or the tool refused."""

    subject: str  # the command without its arguments, or the tool
    key: str  # equal for failures of one cause
    error: str
    remedy: Remedy | None

    def __post_init__(self) -> None:
        self.key = excerpt(self.key, _LONGEST_KEY)


def failure_of(step: Step, later: Sequence[Step]) -> Failure | None:
    """None for a call that worked, and for a check that ran and found fault: that is the course of work."""
    if not (error := error_line(step)):
        return _wrong_launch(step, later) if step.failed else None
    shape = _VARYING.sub("#", error)[:120]
    if len(re.findall(r"[A-Za-z]{2,}", shape)) < _FEWEST_WORDS:
        return None
    if not (commands := _commands(step)):
        if results.demands_a_read(step.call):
            return None  # the tool says what to do, and the read is needed either way
        return _tool_failure(step, later, shape, error)
    words = _culprit(commands, error)
    if not (subject := shape_of(words)):
        return None
    if "no matches found" in error and not _told_by_error(words, error):
        return None  # to learn that no file matches is an answer
    about = _file_name(step) if step.kinds <= LOOKS and "such file" in error else ""
    return Failure(subject, f"{words[0]} {about} {shape}", error, _command_remedy(step, words, error, later))


def _wrong_launch(step: Step, later: Sequence[Step]) -> Failure | None:
    """A check that cannot load the code, and passes unchanged once it is started in another way."""
    error = _NOT_LOADED.search(step.call.result)
    if error is None or not (commands := _commands(step)):
        return None
    words = _culprit(commands, error[0])
    remedy, subject = _command_remedy(step, words, error[0], later), shape_of(words)
    is_mended = subject and remedy and remedy.how in ("prefix", "first")
    return Failure(subject, f"{words[0]} not loaded", error[0], remedy) if is_mended else None


def error_line(step: Step) -> str:
    """What a failed call said first. A pipe may hide the exit code, so there the words must tell."""
    call = step.call
    if call.result_size > _REFUSAL or call.status is Status.DENIED or not step.judgeable:
        return ""
    text = untagged(call.result)
    error = _stated_error(step, text) if step.failed else _hidden_error(step, text)
    return "" if not error or reports_failure(call) or _PLACE_IN_CODE.search(call.result) else error


def _stated_error(step: Step, text: str) -> str:
    text = text.replace(":\n", ": ", not step.is_suite and not _commands(step))
    lines = list(filterfalse(_PREAMBLE.match, text.splitlines()))
    return next(filter(_ERROR.search, lines), "" if step.is_suite else "".join(lines[:1]))


def _hidden_error(step: Step, text: str) -> str:
    first = next(filterfalse(_PREAMBLE.match, text.splitlines()), "")
    return first if _ERROR.search(first) and len(_commands(step)) > 1 else ""


def is_plain_name(word: str) -> bool:
    """Whether a word from a log is short and plain enough for a line that an agent will obey."""
    return _NAME.fullmatch(word) is not None


def _commands(step: Step) -> list[list[str]]:
    """The words of each command as they were typed, wrappers and quotes included."""
    typed = step.call.arguments.get("command") or step.call.arguments.get("cmd")
    if not typed or not any(one.via_shell for one in step.operations):
        return []
    line = str(typed[-1] if isinstance(typed, list) else typed)[:_REFUSAL]
    parts = (
        [word for word in part.split() if not _REDIRECTION.match(word)] for part in _SEPARATOR.split(line)
    )
    return [words for words in parts if words]


def _culprit(commands: list[list[str]], error: str) -> list[str]:
    """The command that the error names, or else the first."""
    named = set(re.findall(r"[\w./\[\]*-]+", error))
    real = [words for words in commands if words[0] != "cd"] or commands
    return max(real, key=lambda words: len(named.intersection(words)))


def _file_name(step: Step) -> str:
    return "".join(step.viewed[:1]).rpartition("/")[2]


def _successes(later: Sequence[Step]) -> list[Step]:
    return [
        step for step in later[:_LOOK_AHEAD] if not (step.failed or error_line(step) or step.kinds & TALK)
    ]


def _command_remedy(step: Step, words: list[str], error: str, later: Sequence[Step]) -> Remedy | None:
    if remedy := _told_by_error(words, error):
        return remedy
    worked = _successes(later)
    for other in worked:
        if other.changed:
            break
        for tried in _commands(other):
            if remedy := _difference(words, tried, error):
                return remedy
        if words in _commands(other):
            return _preparation(step, other)
    program = re.escape(words[0])
    if re.search(rf"not found: {program}$|(?:^|[ /]){program}: (?:command )?not found", error):
        return _substitute(step, shape_of(words), worked) or _named("install", words[0])
    if _NO_SUCH_TASK.search(error):
        return _substitute(step, shape_of(words), worked, of_the_program=True)
    # A program that started and then failed is given up only for a tool of the agent's that looks as well.
    tools = [other for other in worked if other.kinds <= LOOKS and not _commands(other)]
    return _substitute(step, shape_of(words), tools) if step.kinds <= LOOKS else None


def _told_by_error(words: list[str], error: str) -> Remedy | None:
    """The error names an option, or a word that the shell took for a pattern."""
    if known := next((how for told, how in _KNOWN_MENDS.items() if told in error), None):
        return Remedy(known)
    if any(word in error and re.search(r"\[\w+\]|\?\w+=", word) for word in words[1:]):
        return _named("quote", words[0])
    if folder := next((word for word in words[1:] if f"{word}: Is a directory" in error), None):
        return _named("is_folder", folder)
    return next((_dropping(shape_of(words), word) for word in words[1:] if _is_blamed(word, error)), None)


def _dropping(command: str, option: str) -> Remedy | None:
    """Another subcommand of the program may well take the option."""
    return Remedy("drop", (command, option)) if command and is_plain_name(option) else None


def _difference(failed: list[str], worked: list[str], error: str) -> Remedy | None:
    """How one command became the other, where that is one of the usual mends."""
    if failed != worked and [word.strip("'\"") for word in worked] == failed:
        return _named("quote", failed[0])
    is_wrapper = failed[1:3] == worked[:2] or (failed[0] in error and failed[2:] == worked)
    if is_wrapper and len(failed) > 1:
        return _named("unwrap", failed[0], worked[0])
    if failed[0].split("-") == worked[:2]:
        return Remedy("replace", (failed[0], " ".join(worked[:2]))) if is_plain_name(failed[0]) else None
    if worked[0] in ("bash", "sh") and worked[1:2] == [failed[0].removeprefix("./")]:
        return _named("prefix", failed[0], worked[0])
    if (
        failed[0] in worked[1:4]
        and (start := worked.index(failed[0], 1))
        and worked[start : start + 2] == failed[:2]
    ):
        return _named("prefix", failed[0], *worked[:start])
    is_same_job = failed[0] != worked[0] and failed[1:3] == worked[1:3] and failed[0] in error
    blames_an_operand = any(word in error for word in failed[1:])
    return _named("replace", failed[0], worked[0]) if is_same_job and not blames_an_operand else None


def _is_blamed(word: str, error: str) -> bool:
    """Some programs name an option without its dash, as in `illegal option -- A`."""
    return (
        re.fullmatch(r"--?\w[\w-]*", word) is not None
        and _REJECTION.search(error) is not None
        and re.search(rf"(?:[-'\"]|-- ){re.escape(word.lstrip('-'))}\b", error) is not None
    )


def _preparation(failed: Step, worked: Step) -> Remedy | None:
    """The same command worked, after another one or by itself."""
    added = [words for words in _commands(worked) if words not in _commands(failed)]
    if added and added[0][0] in ("cd", "source", ".") and len(added[0]) == 2:
        return _named("first", *added[0]) or Remedy("folder")
    return Remedy("retry") if worked.number == failed.number + 1 and not added else None


def _substitute(
    step: Step, subject: str, worked: list[Step], *, of_the_program: bool = False
) -> Remedy | None:
    """Another command or tool that did the same kind of job. `of_the_program` admits another of its tasks."""
    for other in worked:
        for operation in other.operations:
            does_the_job = operation.kind in step.kinds - {Kind.UNKNOWN} or (
                Kind.DELEGATE in step.kinds and subject in operation.words
            )
            if (
                does_the_job
                and (shape := tool_shape(other, operation))
                and (shape != subject if of_the_program else shape.split()[0] != subject.split()[0])
                and _was_typed_so(other, shape)
            ):
                return Remedy("instead", (shape,))
    return None


def _was_typed_so(step: Step, shape: str) -> bool:
    """`uv run pytest` and `.venv/bin/pytest` may work where a bare `pytest` does not."""
    commands = _commands(step)
    return not commands or any(words[0] == shape.split()[0] for words in commands)


def _tool_failure(step: Step, later: Sequence[Step], shape: str, error: str) -> Failure | None:
    call = step.call
    if not (tool := shape_of([call.tool])):
        return None
    retry = next((other for other in _successes(later) if other.call.tool == call.tool), None)
    if call.status is Status.MALFORMED:
        return Failure(tool, f"{tool} {shape}", error, _renamed_argument(step, retry) if retry else None)
    if step.viewed:
        name = _file_name(step)
        return Failure(tool, f"{tool} {name} {shape}", error, _look_remedy(step, name, _successes(later)))
    if step.kinds == {Kind.NETWORK} and "404" in error:
        return None  # each missing page is another wrong guess
    blamed = next(
        (value for value in map(str, call.arguments.values()) if is_plain_name(value) and value in error),
        None,
    )
    remedy = Remedy("avoid", (tool, blamed)) if blamed else None
    return Failure(tool, f"{tool} {shape}", error, remedy)


def _renamed_argument(failed: Step, worked: Step) -> Remedy | None:
    before, after = failed.call.arguments, worked.call.arguments
    pairs = ((old, new) for old in before if old not in after for new in after if before[old] == after[new])
    return next((_named("argument", failed.call.tool, old, new) for old, new in pairs), None)


def _look_remedy(failed: Step, name: str, worked: list[Step]) -> Remedy | None:
    for other in worked:
        if failed.kinds == {Kind.READ} and other.viewed == failed.viewed and other.operations[0].lines:
            return _named("ranges", name)
        if name and _file_name(other) == name and other.viewed != failed.viewed:
            return _named("place", name, "/".join(other.viewed[0].split("/")[-3:]))
    return None


def _named(how: str, *names: str) -> Remedy | None:
    return (
        Remedy(how, names) if all(is_plain_name(name) or _SWITCH.fullmatch(name) for name in names) else None
    )
