"""Codex's rollout files, with or without the envelope that the first versions lacked."""

import re
from collections.abc import Iterator

from msgspec import Raw

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import bracket, decode
from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.builder import RunBuilder, is_real_id
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.blocks import text_of
from wakeline.process.readers.codex.records import Header, Item, Line, TokenCount, Tokens
from wakeline.process.readers.codex.replay import Replay
from wakeline.process.readers.codex.thread import Thread
from wakeline.process.trajectory import Compaction, Interrupt, Trajectory

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_BOOKKEEPING = frozenset(
    {"", "world_state", "inter_agent_communication", "inter_agent_communication_metadata", "other"}
    | {"compaction", "compaction_summary", "context_compaction"}
)
_LEGACY_STATE = re.compile(rb'"record_type":\s*"state"')
_LINKS = ("sub_agent_activity", "collab_agent_spawn_end", "collab_agent_interaction_end")


def recognises(source: Source) -> bool:
    if source.keys >= {"id", "timestamp", "instructions"} or _LEGACY_STATE.search(source.head):
        return True
    return b'"payload"' in source.head and any(
        line.type in _ENVELOPES and _has_payload(line) for line in source.peek(Line, 5)
    )


def _has_payload(line: Line) -> bool:
    return bracket(line.payload) == b"{"


def read(source: Source) -> Iterator[Trajectory]:
    rollout = _Rollout(source)
    for raw in source.items(Raw):
        try:
            line, payload = _decoded(raw, source)
        except UnreadableError as error:
            source.losses.add(f"a line was skipped: {error}")
        else:
            rollout.add(line, payload)
    yield rollout.finish()


def _decoded(raw: Raw, source: Source) -> tuple[Line, Header | Item]:
    line = decode(raw, Line, source.losses)
    payload = line.payload if _has_payload(line) else raw
    if line.type == "session_meta" or (not line.type and line.timestamp):
        return line, decode(payload, Header, source.losses)
    if payload is raw and line.type:
        line.type = "response_item"
    return line, decode(payload, Item, source.losses)


class _Rollout:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._header = Header()
        self._replay = Replay(self._header, None)
        self._total = Tokens()
        self._last_count: tuple[str, Tokens] | None = None
        self._responses: set[str | None] = set()
        self._begin()

    def _begin(self) -> None:
        self._run = RunBuilder(self._source, "codex-rollout", agent="codex")
        self._thread = Thread(self._run.main, self._header.cwd)
        self._calls_before_task: list[int] = []
        self._run.main.message("system", text_of(self._header.base_instructions or self._header.instructions))

    def add(self, line: Line, item: Header | Item) -> None:
        if isinstance(item, Header):
            self._open(item, line)
            return
        if self._replay.ends_copy(line, item):
            self._begin()
        if item.info is not None:
            self._token_count(item.info, epoch(line.timestamp))
        elif not self._replay.active:
            self._dispatch(line.type, item, epoch(line.timestamp))

    def finish(self) -> Trajectory:
        run, header = self._run.trajectory, self._header
        run.id, run.subagent_of = header.id, header.parent
        run.cwd = header.cwd or self._thread.cwd
        run.started = epoch(header.timestamp)
        run.in_repository = True if header.git else None
        run.main.inherits_context = self._replay.found
        if self._replay.found:
            run.notes.append("a fork: the history that it copied from its parent is left out")
        return self._run.finish()

    def _open(self, header: Header, line: Line) -> None:
        """Only the first header is the file's own. Resuming repeats it, and a fork copies its parent's."""
        if not self._header.id and self._run.main.last_turn is None:
            self._header = header
            self._replay = Replay(header, epoch(line.timestamp))
            self._begin()

    def _dispatch(self, envelope: str, item: Item, time: float | None) -> None:
        if envelope == "response_item":
            self._response_item(item, time)
        elif envelope == "event_msg":
            self._event(item, time)
        elif envelope == "turn_context":
            self._thread.cwd = item.cwd or self._thread.cwd
            self._run.trajectory.model = self._thread.model = item.model or self._thread.model
        elif envelope == "compacted":
            self._run.main.add(Compaction(summary=self._run.main.clip(text_of(item.message)), time=time))
        elif envelope == "token_usage_record":
            self._usage_record(item, time)
        elif envelope not in _BOOKKEEPING:
            self._run.unknown(envelope)

    def _response_item(self, item: Item, time: float | None) -> None:
        if handler := Thread.HANDLERS.get(item.type):
            handler(self._thread, item, time)
        elif item.type not in _BOOKKEEPING:
            self._run.unknown(item.type)

    def _event(self, event: Item, time: float | None) -> None:
        """Most events only repeat a response item for the display."""
        main, tasks = self._run.main, self._calls_before_task
        if event.type in ("task_started", "turn_started"):
            self._run.trajectory.window = event.model_context_window or self._run.trajectory.window
            tasks.append(main.call_count)
        elif event.type == "turn_aborted" and event.reason in ("interrupted", None):
            main.add(Interrupt(time=time))
        elif event.type == "thread_rolled_back" and 0 < event.num_turns <= len(tasks):
            main.rewind(tasks[-event.num_turns], time)
            del tasks[-event.num_turns :]
        elif event.type == "exec_command_end":
            self._thread.command_ended(event)
        elif event.type in _LINKS:
            self._thread.link(event)

    def _token_count(self, info: TokenCount, time: float | None) -> None:
        """Totals are cumulative, are emitted again unchanged, and can start again from zero."""
        before, total = self._total, info.total_token_usage
        self._total = total or before
        self._run.trajectory.window = info.model_context_window or self._run.trajectory.window
        if self._replay.active:
            return
        if total is None and info.last_token_usage is not None:
            self._count("total", info.last_token_usage, time)
        elif total is not None and total != before:
            self._count("total", info.last_token_usage or total.since(before), time)

    def _usage_record(self, item: Item, time: float | None) -> None:
        if item.usage is not None and not (
            item.response_id in self._responses and is_real_id(item.response_id)
        ):
            self._responses.add(item.response_id)
            self._count("record", item.usage, time)

    def _count(self, kind: str, usage: Tokens, time: float | None) -> None:
        """Newer versions report each request in both kinds of line."""
        last, self._last_count = self._last_count, (kind, usage)
        if last is not None and last[0] != kind and last[1] == usage:
            self._last_count = None
        else:
            self._thread.count(usage, time)
