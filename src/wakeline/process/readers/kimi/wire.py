"""The `wire.jsonl` of one agent of Kimi Code, or of a session of Kimi CLI."""

import re
from collections.abc import Callable
from typing import ClassVar

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import RunBuilder, bill
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import closing_code, flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    count,
    dig,
    mapping,
    named_by_content,
    string,
    text_of,
    tokens,
)
from wakeline.process.readers.kimi import names_of
from wakeline.process.trajectory import Compaction, Interrupt, Snapshot, Status, Trajectory, Turn, Usage

_EXIT_CODE = re.compile(r"Command failed with exit code: (-?\d{1,9})\.?\s*\Z")
_STARTED_AGENT = re.compile(r"agent_id: (\S+)")
# Records that repeat others, or only keep the program's own state.
_BOOKKEEPING = (
    *(
        "metadata",
        "forked",
        "agent.",
        "turn.",
        "step.",
        "prompt.",
        "llm.",
        "tools.",
        "permission.",
        "plugin.",
    ),
    *("plan_mode.", "swarm_mode.", "full_compaction.", "micro_compaction.", "runtime.", "token_counting."),
    *("file_history.", "subagent.", "task.", "goal.", "interaction.", "mcp.", "Turn", "Step", "Compaction"),
    *("Approval", "Question", "Hook", "MCP", "Subagent", "Notification", "Plan", "ToolCallRequest"),
)
FORMATS = (Format("kimi", "kimi", lacks="in Kimi CLI, the model and so the cost"),)


def recognises(source: Source) -> bool:
    if source.keys >= {"type", "protocol_version"}:
        return bytes(source.fields["type"]) == b'"metadata"'
    return source.keys == {"timestamp", "message"} and b'"TurnBegin"' in source.head


def _usage(logged: object) -> Usage:
    names = ("inputOther", "inputCacheRead", "inputCacheCreation")
    if dig(logged, "input_other") is not None:
        names = ("input_other", "input_cache_read", "input_cache_creation")
    fresh, read, written, output = tokens(logged, *names, "output")
    return Usage(fresh, read, written, output=output)


class _Wire(Parser[Record]):
    shape = Record

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        id, parent = names_of(source.path)
        self._run = RunBuilder(source, FORMATS[0], id=id)
        self._run.trajectory.subagent_of = parent
        self._main = self._run.main
        self._open_turn: Turn | None = None
        self._denied: set[str] = set()
        self._unfinished: tuple[str, str, list[str], float | None] | None = (
            None  # a call that comes in pieces
        )

    def feed(self, line: Record) -> None:
        if "type" in line:
            record = mapping(line, "event") if line["type"] == "context.append_loop_event" else line
            kind, time = string(record.get("type")), epoch(line.get("time"))
        else:
            record = mapping(line, "message", "payload")
            kind, time = string(dig(line, "message", "type")), epoch(line.get("timestamp"))
        if kind != "ToolCallPart":
            self._finish_call()
        if handler := self._HANDLERS.get(kind):
            handler(self, record, time)
        elif not kind.startswith(_BOOKKEEPING):
            self._run.unknown(kind)

    def finish(self) -> Trajectory:
        run = self._run.finish()
        return run if self._run.trajectory.id else named_by_content(run)

    def _turn(self, record: Record, time: float | None) -> Turn:
        """A step that is only retried has no reply, so the turn waits for its first part."""
        if self._open_turn is None:
            self._open_turn = self._main.turn(time=time)
            self._open_turn.id, self._open_turn.model = (
                string(record.get("stepUuid")),
                self._run.trajectory.model,
            )
        return self._open_turn

    def _configure(self, record: Record, time: float | None) -> None:
        run = self._run.trajectory
        run.cwd = string(record.get("cwd"), dig(record, "environmentDisclosure", "cwd")) or run.cwd
        if self._main.last_turn is None:
            self._main.message("system", text_of(record.get("systemPrompt")), time)

    def _request(self, record: Record, _: float | None) -> None:
        self._run.trajectory.model = string(record.get("model")) or self._run.trajectory.model

    def _message(self, record: Record, time: float | None) -> None:
        message = mapping(record, "message")
        is_task = self._main.last_turn is None and dig(message, "origin", "name") == "subagent"
        is_typed = is_task or dig(message, "origin", "kind") in ("user", None)
        text = text_of(message.get("content") or record.get("user_input"))
        self._main.message("user" if is_typed else "injected", text, time)

    def _begin_step(self, _: Record, __: float | None) -> None:
        self._open_turn = None

    def _part(self, record: Record, time: float | None) -> None:
        part = mapping(record, "part") or record
        self._main.extend(self._turn(record, time), text_of(part.get("text")), text_of(part.get("think")))

    def _call(self, record: Record, time: float | None) -> None:
        self._turn(record, time)
        call = self._main.call(
            string(record.get("name")), record.get("args"), string(record.get("toolCallId")), time
        )
        call.cwd = string(dig(record, "display", "cwd")) or None
        self._run.trajectory.cwd = self._run.trajectory.cwd or call.cwd

    def _begin_call(self, record: Record, time: float | None) -> None:
        self._turn(record, time)
        name, start = (string(dig(record, "function", key)) for key in ("name", "arguments"))
        self._unfinished = (name, string(record.get("id")), [start], time)

    def _continue_call(self, record: Record, _: float | None) -> None:
        if self._unfinished is not None:
            self._unfinished[2].append(string(record.get("arguments_part")))

    def _finish_call(self) -> None:
        if self._unfinished is not None:
            (name, id, pieces, time), self._unfinished = self._unfinished, None
            self._main.call(name, "".join(pieces), id, time)

    def _approval(self, record: Record, _: float | None) -> None:
        if dig(record, "result", "decision") == "rejected":
            self._denied.add(string(record.get("toolCallId")))

    def _result(self, record: Record, time: float | None) -> None:
        id = string(record.get("toolCallId"), record.get("tool_call_id"))
        logged = mapping(record, "result") or mapping(record, "return_value")
        failed, output = bool(logged.get("isError") or logged.get("is_error")), text_of(logged.get("output"))
        text = text_of([output, string(logged.get("message")) if failed or not output else ""])
        result = flagged(text, failed, closing_code(_EXIT_CODE, text) if failed else None)
        call = settle(
            self._main, id, result._replace(status=Status.DENIED) if id in self._denied else result, time
        )
        if call is not None and call.tool == "Agent" and (started := _STARTED_AGENT.match(text)):
            call.delegate = started[1]

    def _end_step(self, record: Record, time: float | None) -> None:
        if logged := record.get("usage") or record.get("token_usage"):
            turn = self._turn(record, time)
            turn.id = turn.id or string(record.get("message_id"))
            bill(turn, _usage(logged))

    def _usage_record(self, record: Record, time: float | None) -> None:
        """The summariser's tokens are billed, and are no output of the agent."""
        if record.get("usageScope") == "session":
            self._main.side_turn(
                _usage(record.get("usage")), self._run.trajectory.model, time
            ).output_tokens = None

    def _compaction(self, record: Record, time: float | None) -> None:
        sizes = count(record.get("tokensBefore")), count(record.get("tokensAfter"))
        self._main.add(Compaction(self._main.clip(text_of(record.get("summary"))), *sizes, time=time))

    def _interrupt(self, _: Record, time: float | None) -> None:
        self._main.add(Interrupt(time=time))

    def _snapshot(self, record: Record, time: float | None) -> None:
        self._main.add(Snapshot([string(record.get("path"))], time=time))

    # Names with dots are Kimi Code's, and the others Kimi CLI's.
    _HANDLERS: ClassVar[dict[str, Callable[["_Wire", Record, float | None], None]]] = {
        **dict.fromkeys(("config.update", "profile.bind"), _configure),
        **dict.fromkeys(("context.append_message", "TurnBegin", "SteerInput"), _message),
        **dict.fromkeys(("step.begin", "StepBegin"), _begin_step),
        **dict.fromkeys(("content.part", "ContentPart"), _part),
        **dict.fromkeys(("tool.result", "ToolResult"), _result),
        **dict.fromkeys(("step.end", "StatusUpdate"), _end_step),
        **dict.fromkeys(("context.apply_compaction", "context.clear", "CompactionEnd"), _compaction),
        **dict.fromkeys(("turn.cancel", "StepInterrupted"), _interrupt),
        "llm.request": _request,
        "tool.call": _call,
        "ToolCall": _begin_call,
        "ToolCallPart": _continue_call,
        "permission.record_approval_result": _approval,
        "usage.record": _usage_record,
        "file_history.tracked": _snapshot,
    }


PARSER = _Wire
read = PARSER.read
