"""Gemini CLI's chats: one JSON document, or JSON Lines that add to and revise the history."""

import re
from typing import Any

from msgspec import Struct, field

from wakeline.formats.dates import epoch
from wakeline.process.guard_messages import OPENING, without_nudge
from wakeline.process.readers.base.builder import RunBuilder, bill, is_real_id, usage_within
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import Result, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import text_of
from wakeline.process.readers.gemini import noted_root
from wakeline.process.trajectory import Call, Compaction, Interrupt, Status, Trajectory, Turn

_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
_VOLATILE = re.compile(r"\nProcess Group PGID: \S+")
_WORK_FOLDER = re.compile(r"(?:Workspace Directories:\W*\n\s*- |working in the directory: )([^\n]+)")
_FAILURES = re.compile(
    r"(?P<denied>User (?:denied|did not allow)|(?:denied|blocked) by policy"
    r"|Tool execution (?:denied|blocked))"
    r'|(?P<malformed>Tool "[^"]*" not found|^params(?:/\S+)? must |Invalid parameters)'
)
_KILLED = re.compile(
    r"(?m)^(?:(?P<error>Command was automatically cancelled|Signal: (?:[1-9]\d*|SIG[A-Z]+)$)"
    r"|(?P<cancelled>Command was cancelled by user))"
)
_INTERRUPTS = ("Request cancelled", "User cancelled the request")
_INJECTED = ("<session_context>", "<state_snapshot>", "<hook_context>", "System: Please continue", OPENING)
FORMATS = (Format("gemini-cli", "gemini-cli"),)


class _Tokens(Struct):
    input: int = 0
    output: int = 0
    thoughts: int = 0
    cached: int = 0


class _Thought(Struct):
    subject: str = ""
    description: str = ""


class _ToolCall(Struct, rename="camel"):
    id: str = ""
    name: str = ""
    args: Any = None
    result: Any = None
    status: str = ""
    timestamp: str | None = None
    agent_id: str | None = None


class _Record(Struct, rename="camel"):
    """A header, a message or a revision; a whole document is a header with its messages."""

    session_id: str = ""
    kind: str = ""
    messages: "list[_Record] | None" = None
    revision: "_Record | None" = field(default=None, name="$set")
    rewind_to: str | None = field(default=None, name="$rewindTo")
    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: Any = None
    parts: Any = None
    model: str | None = None
    thoughts: list[_Thought] = []
    tokens: _Tokens | None = None
    tool_calls: list[_ToolCall] = []


def recognises(source: Source) -> bool:
    if "sessionId" in source.keys and not source.keys.isdisjoint(("projectHash", "startTime", "lastUpdated")):
        return True
    if not source.keys.isdisjoint(("$set", "sessionId")) or source.keys >= {"type", "content"}:
        records = (message for record in source.peek(_Record) for message in record.messages or [record])
        return any(record.type == "gemini" for record in records)
    return False


class _Chat(Parser[_Record]):
    shape = _Record

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.run = RunBuilder(source, FORMATS[0])
        self.run.trajectory.cwd = noted_root(source.path)
        self._folder = source.path.parent.name
        self._main = self.run.main
        self._calls_before: dict[str, int] = {}
        self._turns: dict[str, Turn] = {}
        self._calls: dict[tuple[str, str | int], Call] = {}

    def finish(self) -> Trajectory:
        return self.run.finish()

    def feed(self, record: _Record) -> None:
        if record.rewind_to is not None:
            self._main.rewind(self._calls_before.get(record.rewind_to, self._main.call_count))
        elif record.revision is not None:
            self._replace_history(record.revision.messages or [])
        elif record.session_id or record.messages is not None:
            self._header(record)
        else:
            self._message(record)

    def _header(self, record: _Record) -> None:
        self.run.trajectory.id = self.run.trajectory.id or record.session_id
        if record.kind == "subagent":
            self.run.trajectory.subagent_of = self._folder if self._folder != "chats" else "unknown"
        for message in record.messages or []:
            self._message(message)

    def _replace_history(self, messages: list[_Record]) -> None:
        """What was replaced still happened. A compaction's new messages retell it, and are no new work."""
        if self._main.last_turn is None:
            self._header(_Record(messages=messages))
            return
        new = [message for message in messages if message.id not in self._calls_before]
        if summary := next((text for text in map(_text, new) if "<state_snapshot>" in text), None):
            self._main.add(Compaction(summary=self._main.clip(summary), time=epoch(new[0].timestamp)))
            self._calls_before.update((message.id, self._main.call_count) for message in new)

    def _message(self, message: _Record) -> None:
        is_repeat = message.id in self._calls_before and is_real_id(message.id)
        self._calls_before.setdefault(message.id, self._main.call_count)
        text, time = _text(message), epoch(message.timestamp)
        if message.type in ("gemini", "model"):
            self._reply(message, text, time)
        elif message.type not in ("user", "info", "error", "warning"):
            self.run.unknown(message.type)
        elif message.type == "user" and not is_repeat:
            self._prompt(text, time)
        elif text.startswith("[API Error") and self._main.last_turn is None:
            self._main.turn(time=time)  # a request that failed is still an attempt
        elif text.startswith(_INTERRUPTS) and not is_repeat:
            self._main.add(Interrupt(time=time))

    def _prompt(self, text: str, time: float | None) -> None:
        self._main.message("injected" if is_injected(text) else "user", text, time)
        if is_injected(text) and (folder := _WORK_FOLDER.search(text)):
            self.run.trajectory.cwd = folder[1].strip()

    def _reply(self, message: _Record, text: str, time: float | None) -> None:
        """A message is written again, under the same id, each time that it grows. The last one wins."""
        id = message.id if is_real_id(message.id) else f"#{len(self._turns)}"
        if id not in self._turns:
            self._turns[id] = self._main.turn(time=time)
        turn = self._turns[id]
        thoughts = (f"{thought.subject}: {thought.description}".lstrip(": ") for thought in message.thoughts)
        turn.text, turn.reasoning = self._main.clip(text), self._main.clip("\n".join(thoughts))
        turn.model = self.run.trajectory.model = message.model or self.run.trajectory.model
        if tokens := message.tokens:
            bill(turn, usage_within(tokens.input, tokens.output + tokens.thoughts, tokens.cached))
        for position, made in enumerate(message.tool_calls):
            key = (id, made.id if is_real_id(made.id) else position)
            if key not in self._calls:
                self._calls[key] = self._main.call(made.name, made.args, made.id, time)
            self._answer(self._calls[key], made)

    def _answer(self, call: Call, made: _ToolCall) -> None:
        call.delegate = made.agent_id
        if made.result is None and made.status not in ("success", "error", "cancelled"):
            return
        results = [
            _response(part) for part in (made.result if isinstance(made.result, list) else [made.result])
        ]
        text, nudge = without_nudge("\n".join(text for text, _ in results))
        if call.status is Status.UNANSWERED:
            self._main.message("injected", nudge, epoch(made.timestamp))
        logged = "error" if made.status != "cancelled" and any(bad for _, bad in results) else made.status
        settle(self._main, call, result_of(made.name, text, logged), epoch(made.timestamp))


def is_injected(text: str) -> bool:
    return text.lstrip().startswith(_INJECTED)


def result_of(tool: str, text: str, logged: str) -> Result:
    """How a call ended. `logged` is Gemini's word for it, which is `success` for a command that failed."""
    text = _VOLATILE.sub("", text)
    status = _status(logged, text)
    if tool != "run_shell_command":
        return Result(text, status, None)
    if status is Status.OK and (killed := _KILLED.search(text)):
        status = Status(killed.lastgroup or "error")
    codes = _EXIT_CODE.findall(text)
    return Result(text, status, int(codes[-1]) if codes else None)


def _text(message: _Record) -> str:
    """Calls and results appear again among a message's parts, and are left out."""
    parts = message.content or message.parts
    if not isinstance(parts, list):
        parts = [parts]
    return text_of([part for part in parts if isinstance(part, str) or _is_text(part)])


def _is_text(part: object) -> bool:
    return isinstance(part, dict) and "text" in part and not part.get("thought")


def _response(part: object) -> tuple[str, bool]:
    match part:
        case {"functionResponse": {"response": {"error": error}}} if error:
            return text_of(error), True
        case {"functionResponse": {"response": {"output": output}}} | {
            "functionResponse": {"response": output}
        }:
            return text_of(output), False
    return text_of(part), False


def _status(logged: str, text: str) -> Status:
    if logged not in ("error", "cancelled"):
        return Status.OK
    if known := _FAILURES.search(text, 0, 300):
        return Status(known.lastgroup or "error")
    return Status.CANCELLED if logged == "cancelled" else Status.ERROR


PARSER = _Chat
read = PARSER.read
