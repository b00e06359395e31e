"""Copilot's chats in VS Code: one JSON document, or JSON Lines of changes to one."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import Result, judged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    count,
    dig,
    file_path,
    mapping,
    mappings,
    string,
    text_of,
    whole_number,
)
from wakeline.process.trajectory import Call, Compaction, Gap, Interrupt, Status, Trajectory

_WHOLE, _SET, _APPEND, _DELETE = range(4)
_CANCELLED = 2
_REFUSED = (0, 5)  # denied, skipped
_FAILURES = re.compile(
    r"(?P<malformed>ERROR: Your input to the tool was invalid)"
    r"|(?P<denied>The user (?:chose to skip|cancelled|denied))"
    r"|(?P<error>ERROR while calling tool|String replacement failed|Applying patch failed)"
)
# The names under which the display shows the tools.
_SHOWN_AS = {
    "copilot_findTextInFiles": "grep_search",
    "copilot_findFiles": "file_search",
    "copilot_replaceString": "replace_string_in_file",
    "copilot_multiReplaceString": "multi_replace_string_in_file",
    "copilot_insertEdit": "insert_edit_into_file",
}
FORMATS = (
    Format("copilot-vscode", "copilot-vscode", lacks="tokens, cost, the times of calls, subagents' work"),
)


def recognises(source: Source) -> bool:
    is_chat = source.keys >= {"kind", "v"} or source.keys >= {"requests", "version"}
    return is_chat and (b'"responderUsername"' in source.head or b'"initialLocation"' in source.head)


def companions(source: Source) -> list[Path]:
    return [path for path in [source.path.parent.parent / "workspace.json"] if path.is_file()]


def read(source: Source) -> Iterator[Trajectory]:
    chat = _replayed(source) if "kind" in source.keys else source.document(Record)
    requests = mappings(chat.get("requests"), source.losses)
    builder = RunBuilder(source, FORMATS[0], id=string(chat.get("sessionId"), dig(requests, 0, "requestId")))
    run = builder.trajectory
    places = [source.aside(path).get("folder") for path in companions(source)]
    run.cwd = file_path(string(*places, dig(requests, 0, "result", "metadata", "cacheKey")))
    for request in requests:
        model = string(dig(request, "result", "metadata", "resolvedModel"), request.get("modelId"))
        run.model = model.removeprefix("copilot/") or run.model
        _add_request(builder.main, request, run.model)
    if run.main.calls and all(call.cut_by_log for call in run.main.calls):
        run.gaps.append(Gap.RESULTS)
    yield builder.finish()


def _replayed(source: Source) -> Record:
    chat: Record = {}
    for change in source.records(Record):
        if change.get("kind") == _WHOLE:
            chat = mapping(change, "v")
            continue
        try:
            _apply(change, chat)
        except (LookupError, TypeError, ValueError, AttributeError):
            source.losses.add("a change that does not fit the chat was skipped")
    return chat


def _apply(change: Record, holder: Any) -> None:
    *parents, key = change["k"]
    for step in parents:
        holder = holder[step]
    if change["kind"] == _SET:
        holder[key] = change.get("v")
    elif change["kind"] == _APPEND:
        items = holder[key] if isinstance(holder, list) else holder.setdefault(key, [])
        items[change.get("i", len(items)) :] = change.get("v") or []
    elif change["kind"] == _DELETE:
        with suppress(KeyError):
            del holder[key]
    else:
        raise ValueError(change["kind"])


def _add_request(agent: AgentBuilder, request: Record, model: str | None) -> None:
    agent.message("user", string(dig(request, "message", "text")), epoch(request.get("timestamp")))
    metadata, shown = mapping(request, "result", "metadata"), mappings(request.get("response"))
    rounds = mappings(metadata.get("toolCallRounds"))
    commands: dict[str, list[Record]] = {}
    for part in shown:
        commands.setdefault(_command(part), []).append(part)
    for round in rounds:
        if summary := string(round.get("summary")):
            agent.add(Compaction(agent.clip(summary)))
        turn = agent.turn(text_of(round.get("response")), text_of(dig(round, "thinking", "text")))
        turn.id, turn.model, turn.time = string(round.get("id")), model, epoch(round.get("timestamp"))
        for made in mappings(round.get("toolCalls")):
            call = agent.call(string(made.get("name")), made.get("arguments"), string(made.get("id")))
            displays = commands.get(string(call.arguments.get("command"), "-"))
            _answer(
                agent, call, dig(metadata, "toolCallResults", call.id), displays.pop(0) if displays else {}
            )
    if rounds and agent.last_turn is not None:
        # The counts are of the last round alone, so they give a context size and no total.
        sizes = metadata.get("promptTokens"), dig(request, "result", "usage", "promptTokens")
        agent.last_turn.context_tokens = count(*sizes)
    elif not rounds:
        _add_shown(agent, shown)
    if request.get("isCanceled") is True or dig(request, "modelState", "value") == _CANCELLED:
        agent.add(Interrupt())


def _add_shown(agent: AgentBuilder, parts: list[Record]) -> None:
    """What the display kept, for a request without rounds. It has no results, and few arguments."""
    turn = None
    for part in parts:
        if part.get("kind") == "toolInvocationSerialized" and part.get("presentation") != "hidden":
            tool, files = string(part.get("toolId")), mapping(part, "invocationMessage", "uris")
            arguments = {"command": _command(part), "filePath": file_path(next(iter(files), ""))}
            name = _SHOWN_AS.get(tool, tool.removeprefix("copilot_"))
            call = agent.call(name, {key: value for key, value in arguments.items() if value})
            _answer(agent, call, None, part)
            turn = None
        elif "kind" not in part and (text := string(part.get("value"))):
            turn = turn or agent.turn()
            agent.extend(turn, text)


def _command(part: Record) -> str:
    terminal = mapping(part, "toolSpecificData")
    return string(dig(terminal, "commandLine", "original"), terminal.get("command"))


def _answer(agent: AgentBuilder, call: Call, logged: object, shown: Record) -> None:
    text, code = (
        _leaves(logged),
        whole_number(dig(shown, "toolSpecificData", "terminalCommandState", "exitCode")),
    )
    if dig(shown, "isConfirmed", "type") in _REFUSED or shown.get("isConfirmed") is False:
        result = Result(text, Status.DENIED, None)
    elif failure := _FAILURES.match(text):
        result = Result(text, Status(failure.lastgroup or "error"), None)
    else:
        result = judged(text, None if "command" in call.arguments else False, code)
    settle(agent, call, result)
    call.cut_by_log = logged is None


def _leaves(tree: object) -> str:
    """A result is the tree of the prompt that it was rendered to."""
    pieces: list[str] = []
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += reversed(node)
        elif isinstance(node, str):
            pieces.append(node)
        elif isinstance(node, dict):
            if node.get("lineBreakBefore") and pieces and not pieces[-1].endswith("\n"):
                pieces.append("\n")
            pending += (node.get(key) for key in ("text", "children", "node", "value", "content"))
    return "".join(pieces)
