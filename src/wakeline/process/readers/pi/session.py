"""Session files of pi: a header, then entries that form a tree."""

import re

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import RunBuilder, bill
from wakeline.process.readers.base.chat import add_reply, said_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import closing_code, flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import Record, amount, count, dig, mapping, string, text_of, tokens
from wakeline.process.trajectory import Compaction, Gap, Interrupt, Status, Trajectory, Turn, Usage

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})\s*\Z")
_BOOKKEEPING = ("model_change", "thinking_level_change", "custom", "label", "session_info", "context_edit")
FORMATS = (Format("pi", "pi", gaps=(Gap.REFUSALS,), lacks="the window size"),)


def recognises(source: Source) -> bool:
    return source.keys >= {"id", "cwd"} and bytes(source.fields.get("type", b"")) == b'"session"'


def _bill(turn: Turn, logged: object) -> None:
    fresh, read, written, output = tokens(logged, "input", "cacheRead", "cacheWrite", "output")
    bill(turn, Usage(fresh, read, written, output=output))
    turn.cost_usd = amount(dig(logged, "cost", "total"))


class _Session(Parser[Record]):
    shape = Record

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._run = RunBuilder(source, FORMATS[0])
        self._main = self._run.main
        self._calls_after: dict[str, int] = {}
        self._last_id = ""

    def is_of_another_run(self, entry: Record) -> bool:
        return entry.get("type") == "session" and self._run.trajectory.id not in ("", entry.get("id"))

    def feed(self, entry: Record) -> None:
        id, parent, time = (
            string(entry.get("id")),
            string(entry.get("parentId")),
            epoch(entry.get("timestamp")),
        )
        if parent != self._last_id and parent in self._calls_after:
            self._main.rewind(self._calls_after[parent], time)
        self._entry(string(entry.get("type")), entry, time)
        if id:
            self._last_id, self._calls_after[id] = id, self._main.call_count

    def finish(self) -> Trajectory:
        return self._run.finish()

    def _entry(self, kind: str, entry: Record, time: float | None) -> None:
        if kind == "message":
            self._message(mapping(entry, "message"), time)
        elif kind == "session":
            self._run.trajectory.id = string(entry.get("id"))
            self._run.trajectory.cwd = string(entry.get("cwd")) or None
        elif kind == "compaction":
            summary = self._main.clip(text_of(entry.get("summary")))
            self._main.add(Compaction(summary, count(entry.get("tokensBefore")), time=time))
        elif kind in ("custom_message", "branch_summary"):
            self._main.message("injected", text_of(entry.get("content") or entry.get("summary")), time)
        elif kind != "usage" and kind not in _BOOKKEEPING:
            self._run.unknown(kind)
        if entry.get("usage"):  # a summary, or a request that keeps the cache warm
            _bill(self._main.side_turn(Usage(), string(entry.get("model")) or None, time), entry["usage"])

    def _message(self, message: Record, time: float | None) -> None:
        role = message.get("role")
        if role == "assistant":
            self._reply(message, time)
        elif role == "toolResult":
            self._result(message, time)
        elif role == "system":
            self._main.message(
                "system",
                text_of([message.get("content") or "", *mapping(message, "sections").values()]),
                time,
            )
        elif not message.get("excludeFromContext"):
            text = text_of(message.get("content") or message.get("output") or message.get("summary"))
            self._main.message("user" if role == "user" else "injected", text, time)

    def _reply(self, message: Record, time: float | None) -> None:
        said, ending = said_in(message, self.source.losses), message.get("stopReason")
        if ending in ("aborted", "error"):
            said.requests = []  # they never ran
        turn = add_reply(self._main, said, time)
        turn.id, turn.model = string(message.get("responseId")), string(message.get("model")) or None
        self._run.trajectory.model = turn.model or self._run.trajectory.model
        _bill(turn, message.get("usage"))
        if ending == "aborted":
            self._main.add(Interrupt(time=time))

    def _result(self, message: Record, time: float | None) -> None:
        text, failed = text_of(message.get("content")), message.get("isError") is True
        result = flagged(text, failed, closing_code(_EXIT_CODE, text) if failed else None)
        if failed and text.endswith(("Command aborted", "Operation aborted")):
            result = result._replace(status=Status.CANCELLED)
        settle(self._main, string(message.get("toolCallId")), result, time)


PARSER = _Session
read = PARSER.read
