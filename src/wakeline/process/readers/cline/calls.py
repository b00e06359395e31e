"""Calls and results as Cline and Roo Code write them into the text of messages."""

import re
from collections.abc import Iterator

from wakeline.formats.json_values import parse
from wakeline.process.readers.base.chat import Request
from wakeline.process.readers.base.results import Result
from wakeline.process.readers.base.values import Record, dig, string
from wakeline.process.trajectory import Status

_TOOLS = """execute_command read_file write_to_file replace_in_file apply_diff insert_content
    search_and_replace use_skill condense
    search_files list_files list_code_definition_names codebase_search browser_action web_fetch web_search
    use_mcp_tool access_mcp_resource ask_followup_question attempt_completion new_task new_rule switch_mode
    plan_mode_respond plan_mode_response update_todo_list fetch_instructions summarize_task"""
_OPENING = re.compile(f"<({'|'.join(_TOOLS.split())})>")
_PARAMETER = re.compile(r"<([a-z_]{1,40})>")
_MOST_PARAMETERS = 100
_PATH = re.compile(r"<path>([^<]*)</path>")
_LINE_RANGE = re.compile(r"<line_range>(\d+)-(\d+)</line_range>")
_HEAD = 400
_EXIT_CODE = re.compile(r"Command (?:executed|failed)[^\n]*?(?:\n[^\n]*?)?[Ee]xit code:? (-?\d{1,9})")
_FAILURES = re.compile(
    r"(?P<denied>The user denied this operation|Skipping tool )"
    r"|(?P<cancelled>Task was interrupted before|Tool was interrupted)"
    r"|(?P<malformed>(?:The tool execution failed[^<]*<error>\s*)?Missing value for required parameter)"
    r"|(?P<error>The tool execution failed|The command was terminated|Unable to apply (?:all )?diff"
    r"|<error_details>|Error[: ]|<files>\s*<file><path>[^<]*</path><error>)"
)


def written_calls(text: str) -> tuple[str, Iterator[Request]]:
    """What a reply says before its first call, and its calls."""
    first = _OPENING.search(text)
    return (text[: first.start()] if first else text).strip(), _calls(text)


def _calls(text: str) -> Iterator[Request]:
    end = 0
    while (opening := _OPENING.search(text, end)) and (
        end := text.find(f"</{opening[1]}>", opening.end())
    ) > 0:
        yield Request(opening[1], _parameters(text[opening.end() : end]), "")


def _parameters(body: str) -> Record:
    found: Record = {}
    position = 0
    for _ in range(_MOST_PARAMETERS):
        if (opening := _PARAMETER.search(body, position)) is None:
            break
        # A file's text may hold its own closing tag.
        seek = body.rfind if opening[1] in ("content", "diff") else body.find
        end = seek(f"</{opening[1]}>", opening.end())
        if end >= 0:
            found[opening[1]] = body[opening.end() : end].strip("\n")
        position = max(end, opening.end())
    return _of_many_files(found["args"]) if "args" in found else found


def _of_many_files(arguments: str) -> Record:
    files = [_of_one_file(part) for part in arguments.split("<file>")[1:]]
    return {"edits" if "<diff>" in arguments else "files": files}


def _of_one_file(part: str) -> Record:
    path, lines = _PATH.search(part), _LINE_RANGE.search(part)
    extent = {"start_line": lines[1], "end_line": lines[2]} if lines else {}
    return {"path": path[1].strip() if path else "", **({"diff": part} if "<diff>" in part else extent)}


def unwrapped(request: Request) -> Request:
    """An MCP tool under its own name, and any tool without the to-do list that each may carry."""
    if request.tool == "use_mcp_tool":
        server, tool = (string(dig(request.arguments, key)) for key in ("server_name", "tool_name"))
        return Request(f"mcp__{server}__{tool}", dig(request.arguments, "arguments"), request.id)
    if isinstance(request.arguments, dict):
        request.arguments.pop("task_progress", None)
    return request


def result_of(text: str, *, failed: bool) -> Result:
    if code := _EXIT_CODE.match(text, 0, _HEAD):
        return Result(text, Status.OK, int(code[1]))
    stated = dig(parse(text), "status") if text.startswith('{"status"') else None
    if stated in ("denied", "error"):
        return Result(text, Status(stated), None)
    known = _FAILURES.match(text, 0, _HEAD)
    return Result(
        text, Status(known.lastgroup or "error") if known else Status.ERROR if failed else Status.OK, None
    )
