"""What `codex exec --json` prints. It has no times, prompt, model, patch text or polls."""

from typing import Any

from msgspec import Struct

from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import text_of
from wakeline.process.readers.codex.records import Tokens
from wakeline.process.trajectory import Call, Status, Trajectory, Turn

_TYPES = (
    "thread.started",
    "turn.started",
    "item.started",
    "item.updated",
    "item.completed",
    "turn.completed",
)
_STATUSES = {"failed": Status.ERROR, "declined": Status.DENIED}
# The fields of each kind of call that are its arguments.
_ARGUMENTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "collab_tool_call": ("prompt", "receiver_thread_ids"),
    "mcp_tool_call": (),
}
FORMATS = (
    Format(
        "codex-exec-json",
        "codex",
        "output of `codex exec --json`",
        lacks="times, the prompt, the model, patches, subagents",
    ),
)


class _Line(Struct):
    type: str = ""
    thread_id: str = ""
    item: dict[str, Any] = {}
    usage: Tokens | None = None


def recognises(source: Source) -> bool:
    return "type" in source.keys and any(line.type in _TYPES for line in source.peek(_Line, 5))


class _Stream(Parser[_Line]):
    shape = _Line

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.run = RunBuilder(source, FORMATS[0])
        self._open_turn: Turn | None = None
        self._calls: dict[str, Call] = {}

    def is_of_another_run(self, line: _Line) -> bool:
        return bool(line.thread_id) and self.run.trajectory.id not in ("", line.thread_id)

    def finish(self) -> Trajectory:
        return self.run.finish()

    def feed(self, line: _Line) -> None:
        agent = self.run.main.agent
        if line.type.startswith("item."):
            self._item(line.item, finished=line.type == "item.completed")
        elif line.type == "thread.started":
            self.run.trajectory.id = line.thread_id
            self._calls.clear()  # a resumed thread numbers its items from zero again
        elif line.usage is not None:
            # The thread's total so far, not this turn's share.
            if line.usage.output_tokens >= (agent.output_tokens or 0):
                agent.usage, agent.output_tokens = line.usage.usage(), line.usage.output_tokens
            self._open_turn = None
        elif line.type not in ("turn.started", "turn.completed", "turn.failed", "error"):
            self.run.unknown(line.type)

    def _turn(self) -> Turn:
        if self._open_turn is None:
            self._open_turn = self.run.main.turn()
        return self._open_turn

    def _item(self, item: dict[str, Any], *, finished: bool) -> None:
        kind = str(item.get("type") or item.get("item_type"))
        if kind in _ARGUMENTS:
            self._call(kind, item, finished=finished)
        elif kind in ("web_search", "todo_list", "error"):
            return  # run by the provider, or only a state to display
        elif kind not in ("agent_message", "assistant_message", "reasoning"):
            self.run.unknown(kind)
        elif finished:
            text = text_of(item.get("text"))
            self.run.main.extend(self._turn(), *(("", text) if kind == "reasoning" else (text, "")))

    def _call(self, kind: str, item: dict[str, Any], *, finished: bool) -> None:
        id = str(item.get("id"))
        if id not in self._calls:
            self._turn()
            self._calls[id] = self.run.main.call(*_tool_and_arguments(kind, item), id)
        call = self._calls[id]
        if finished:
            self._open_turn = None
            self._answer(call, item)

    def _answer(self, call: Call, item: dict[str, Any]) -> None:
        code = item.get("exit_code")
        status = _STATUSES.get(str(item.get("status")), Status.OK)
        self.run.main.answer(
            call, _result_text(item), status, exit_code=code if isinstance(code, int) else None
        )
        call.cut_by_log = call.tool == "file_change"
        match item:
            case {"tool": "spawn_agent" | "send_input", "receiver_thread_ids": [str(receiver), *_]}:
                call.delegate = receiver


def _tool_and_arguments(kind: str, item: dict[str, Any]) -> tuple[str, Any]:
    if kind == "mcp_tool_call":
        return f"mcp__{item.get('server')}__{item.get('tool')}", item.get("arguments")
    return str(item.get("tool") or kind), {name: item[name] for name in _ARGUMENTS[kind] if name in item}


def _result_text(item: dict[str, Any]) -> str:
    match item:
        case {"error": {"message": text}} | {"result": {"content": text}}:
            return text_of(text)
    return text_of(item.get("aggregated_output") or item.get("agents_states"))


PARSER = _Stream
read = PARSER.read
