"""The chat files of Qwen Code."""

import re

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import RunBuilder, bill, usage_within
from wakeline.process.readers.base.chat import Request, add_reply, said_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import closing_code, flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    count,
    dig,
    mapping,
    mappings,
    string,
    text_of,
    texts_in,
    tokens,
)
from wakeline.process.readers.claude import has_parts
from wakeline.process.trajectory import Compaction, Status, Trajectory

_EXIT_CODE = re.compile(r"\nExit Code: (-?\d{1,9})(?:\nSignal: .*)?\s*\Z")
_VOLATILE = re.compile(r"\nProcess Group PGID: .*")
_FAILURES = {
    "invalid_tool_params": Status.MALFORMED,
    "tool_not_registered": Status.MALFORMED,
    "execution_denied": Status.DENIED,
}
_INJECTED = ("<qwen:", "<system-reminder>")
FORMATS = (Format("qwen", "qwen", lacks="the system prompt"),)


def recognises(source: Source) -> bool:
    return source.keys >= {"uuid", "sessionId"} and has_parts(source.head)


class _Chat(Parser[Record]):
    shape = Record

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._run = RunBuilder(source, FORMATS[0])
        self._main = self._run.main
        self._calls_after: dict[str, int] = {}
        self._open_reply: str | None = None  # the uuid of the line before, if the model wrote it

    def feed(self, line: Record) -> None:
        kind, time = string(line.get("type")), epoch(line.get("timestamp"))
        self._identify(line)
        if kind == "assistant":
            self._reply(line, time)
        elif kind == "system":
            self._system(line, time)
        elif kind in ("user", "tool_result"):
            self._open_reply = None
            self._input(line, time)
        else:
            self._run.unknown(kind)
        self._calls_after[string(line.get("uuid"))] = self._main.call_count

    def finish(self) -> Trajectory:
        return self._run.finish()

    def _identify(self, line: Record) -> None:
        run, session, agent = self._run.trajectory, string(line.get("sessionId")), string(line.get("agentId"))
        run.id, run.subagent_of = (agent, session or "unknown") if agent else (session or run.id, None)
        run.cwd = run.cwd or string(line.get("cwd")) or None
        run.in_repository = run.in_repository or bool(line.get("gitBranch")) or None

    def _reply(self, line: Record, time: float | None) -> None:
        run, uuid, logged = self._run.trajectory, string(line.get("uuid")), line.get("usageMetadata")
        said = said_in({**mapping(line, "message"), "role": "assistant"}, self.source.losses)
        said.requests = list(map(_unwrapped, said.requests))
        goes_on = self._open_reply is not None and (not logged or uuid == self._open_reply)
        turn, self._open_reply = add_reply(self._main, said, time, goes_on=goes_on), uuid
        turn.id = turn.id or uuid
        turn.model = run.model = string(line.get("model")) or run.model
        run.window = count(line.get("contextWindowSize")) or run.window
        names = ("prompt", "candidates", "thoughts", "total", "cachedContent")
        context, said_aloud, thought, total, cached = tokens(logged, *(f"{name}TokenCount" for name in names))
        # Some providers count thoughts among the candidates, and the total tells.
        output = said_aloud if total == context + said_aloud else said_aloud + thought
        bill(turn, usage_within(context, output, cached))

    def _system(self, line: Record, time: float | None) -> None:
        if line.get("subtype") == "chat_compression":
            sizes = mapping(line, "systemPayload", "info")
            before, after = count(sizes.get("originalTokenCount")), count(sizes.get("newTokenCount"))
            summary = text_of(dig(line, "systemPayload", "compressedHistory", 0, "parts"))
            self._main.add(Compaction(self._main.clip(summary), before, after, time=time))
        elif line.get("subtype") == "rewind":
            self._main.rewind(self._calls_after.get(string(line.get("parentUuid")), 0), time)

    def _input(self, line: Record, time: float | None) -> None:
        parts = dig(line, "message", "parts")
        for answer in filter(None, (mapping(part, "functionResponse") for part in mappings(parts))):
            self._result(answer, mapping(line, "toolCallResult"), time)
        is_typed = line.get("type") == "user" and line.get("subtype") in (None, "mid_turn_user_message")
        for text in texts_in(parts):
            self._main.message(
                "user" if is_typed and not text.startswith(_INJECTED) else "injected", text, time
            )

    def _result(self, answer: Record, outcome: Record, time: float | None) -> None:
        error, status = dig(answer, "response", "error"), outcome.get("status")
        text = _VOLATILE.sub("", text_of(error or dig(answer, "response", "output")))
        code = closing_code(_EXIT_CODE, text) if answer.get("name") == "run_shell_command" else None
        result = flagged(text, bool(error) or status == "error", code)
        if known := _FAILURES.get(string(outcome.get("errorType"))):
            result = result._replace(status=known)
        elif status == "cancelled":
            result = result._replace(status=Status.DENIED if "did not allow" in text else Status.CANCELLED)
        settle(self._main, string(answer.get("id")), result, time)


def _unwrapped(request: Request) -> Request:
    """A tool that is loaded on demand is called through `tool_call`."""
    inner = string(dig(request.arguments, "name")) if request.tool == "tool_call" else ""
    return Request(inner, dig(request.arguments, "arguments"), request.id) if inner else request


PARSER = _Chat
read = PARSER.read
