"""How a call ended, where the log says so only in the text of its result."""

import re
from typing import NamedTuple

from wakeline.formats.json_values import parse
from wakeline.process.readers.base.builder import AgentBuilder
from wakeline.process.readers.base.values import dig, string, whole_number
from wakeline.process.trajectory import Call, Status

_HEAD = 400
_TAGGED = re.compile(r"(<exception>.*?</exception>\s*)?<returncode>(-?\d{1,9})</returncode>\s*", re.DOTALL)
_CODE_ABOVE = re.compile(
    r"\(exit code (-?\d{1,9})\b(?:\) ?)?"
    r"|(?:Error: )?Exit code:? (-?\d{1,9})\b\n?(?:Wall time.*\n(?:.+\n)??Output:\n?)?"
    r"|(?:Command: .*\n)?Chunk ID.*\nWall time.*\nProcess exited with code (-?\d{1,9})\n(?:.+\n)??Output:\n?"
)
_CODE_BELOW = re.compile(
    r"[\[(]?(?:The c|C)ommand (?:completed|finished|exited) with (?:exit )?code (-?\d{1,9})\.?[\])]?\s*\Z"
)
_FAILURE = re.compile(
    r"\s*[(\[]?(?:(?:Error|ERROR)(?::| [a-z])|<tool_use_error>|<exception>|Ran into \[Errno"
    r"|Your proposed edit has introduced|No replacement was performed|The last command <command>"
    r"|Invalid `\w+` parameter|The path \S+ does not exist|File \S+ not found|File already exists at"
    r"|Your edit was not applied|Parameter `\w+` is required|Unrecognized command|Command timed out"
    r"|The command '.{0,300}' was cancelled because|Could not find (?:the exact text|oldString)"
    r"|Commands? not executed|Invalid args for|old_string not found"
    r"|undefined is not an object|regex parse error"
    r"|(?:.{0,60}\n )?Command \w+ returned: Error"
    r"|(?:/bin/)?(?:ba)?sh: .{0,200}(?:command not found|syntax error|No such file or directory)"
    r"|(?:cat|ls|cd|rm|sed|grep|python3?): .{0,200}No such file or directory)"
)
_TRACEBACK_END = re.compile(r"(?m)^[\w.]*(?:Error|Exception)\b.*\s*\Z")
_KINDS_OF_FAILURE = (
    (
        Status.MALFORMED,
        re.compile(
            r"InputValidationError|Invalid args for|No such tool available|Error validating (?:args|tool)"
            r"|[Uu]nknown (?:tool|action)"
            r"|Tool ['\"`]?[\w.-]+['\"`]? (?:not found|does not exist|is not registered)"
            r"|Missing required (?:parameter|argument)|Parameter [`']\w+[`'] is (?:required|expected)"
            r"|Unrecognized command|Error parsing tool call|called with invalid arguments"
            r"|Validation failed for"
        ),
    ),
    (
        Status.DENIED,
        re.compile(
            r"requested permissions to|Permission to use .{0,200} denied|user doesn't want to proceed"
            r"|(?:[Rr]ejected|[Dd]enied) by (?:the )?(?:user|policy)|[Uu]ser (?:rejected|denied)"
            r"|requires approval"
        ),
    ),
    (Status.CANCELLED, re.compile(r"\[Request interrupted by user|(?:aborted|cancelled) by (?:the )?user")),
)


class Result(NamedTuple):
    """What a call returned, and how it ended."""

    text: str
    status: Status
    exit_code: int | None


def judged(text: str, failed: bool | None = None, exit_code: int | None = None) -> Result:
    """The result without its envelope. `failed` and `exit_code` are the log's own fields, if any."""
    stated_failure = False
    # With an exit code in the log, text that looks like an envelope is the command's own output.
    if exit_code is None or _TAGGED.match(text):
        text, exit_code, stated_failure = _opened(text)
    if exit_code:
        return Result(text, Status.ERROR, exit_code)
    if failed is None:
        failed = stated_failure or (exit_code is None and _reads_as_failure(text))
    return Result(text, _kind_of_failure(text) if failed else Status.OK, exit_code)


def flagged(text: str, failed: bool, exit_code: int | None = None) -> Result:
    """The result of a call in a log that flags failures itself."""
    return Result(
        text, Status.ERROR if exit_code else _kind_of_failure(text) if failed else Status.OK, exit_code
    )


def closing_code(pattern: re.Pattern[str], text: str) -> int | None:
    """The exit code in the harness's last words, which is the pattern's first group."""
    found = pattern.search(text, max(len(text) - _HEAD, 0))
    return int(found[1]) if found else None


def _kind_of_failure(text: str) -> Status:
    return next(
        (status for status, pattern in _KINDS_OF_FAILURE if pattern.search(text, 0, _HEAD)), Status.ERROR
    )


def first_unanswered(calls: list[Call], id: str = "") -> Call | None:
    """Within one reply, results come in the order of the calls. An empty id, on either side, fits any."""
    fitting = (call for call in calls if not id or call.id in ("", id))
    return next((call for call in fitting if call.status is Status.UNANSWERED), None)


def settle(agent: AgentBuilder, call: Call | str, result: Result, time: float | None = None) -> Call | None:
    return agent.answer(call, result.text, result.status, exit_code=result.exit_code, time=time)


def _opened(text: str) -> tuple[str, int | None, bool]:
    """The output, the exit code, and whether the envelope reports a failure."""
    if text.startswith("{"):
        return _opened_json(text)
    if tagged := _TAGGED.match(text):
        output = text[tagged.end() :].removeprefix("<output>").removesuffix("</output>")
        return (tagged[1] or "") + output.removeprefix("\n"), int(tagged[2]), bool(tagged[1])
    if above := _CODE_ABOVE.match(text):
        return text[above.end() :], int(above[1] or above[2] or above[3]), False
    below = _CODE_BELOW.search(text[-80:])
    return text, int(below[1]) if below else None, False


def _opened_json(text: str) -> tuple[str, int | None, bool]:
    envelope = parse(text)
    if not isinstance(envelope, dict):
        return text, None, False
    code = whole_number(
        envelope.get("returncode"),
        envelope.get("exit_code"),
        envelope.get("exitCode"),
        dig(envelope, "metadata", "exit_code"),
    )
    fault = envelope.get("error") or envelope.get("exception_info") or envelope.get("isError")
    failed = bool(fault) or envelope.get("success") is False or envelope.get("status") == "error"
    output = envelope.get("output", envelope.get("output_head", envelope.get("stdout")))
    if code is None or not isinstance(output, str):
        return text, None, failed
    return output + string(envelope.get("output_tail"), envelope.get("stderr")) + string(fault), code, failed


def _reads_as_failure(text: str) -> bool:
    if _FAILURE.match(text, 0, _HEAD):
        return True
    return "Traceback (most recent call last):" in text and bool(_TRACEBACK_END.search(text[-_HEAD:]))
