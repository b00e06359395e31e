"""Codex's rollout files, with or without the envelope that the first versions lacked."""

import re
from collections.abc import Iterator

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import decode
from wakeline.process.readers.base.builder import RunBuilder, is_real_id
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import count, dig, repository_name, text_of
from wakeline.process.readers.codex.records import Completed, Item, Line, TokenCount, Tokens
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
_MCP_FAILURE = re.compile(rb'\A\{\s*"Err"|"isError":\s*true')
_TELLING_ITEM = re.compile(rb'\{[^{]{0,300}?"type":\s*"(?:SubAgentActivity|McpToolCall|CommandExecution)"')
FORMATS = (Format("codex-rollout", "codex", lacks="times, in the first versions"),)


def recognises(source: Source) -> bool:
    if source.keys >= {"id", "timestamp", "instructions"} or _LEGACY_STATE.search(source.head):
        return True
    return b'"payload"' in source.head and any(
        line.type in _ENVELOPES and line.payload is not None for line in source.peek(Line, 5)
    )


def read(source: Source) -> Iterator[Trajectory]:
    rollout = _Rollout(source)
    for part in (source, *map(source.open, source.sequels)):
        rollout.is_rewound = part is not source
        for line in part.items(Line):
            rollout.feed(line)
    yield rollout.finish()


class _Rollout(Parser[Line]):
    shape = Line

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.is_rewound = False  # the next header opens a later file of this thread
        self._header = Item()
        self._replay = Replay(self._header, None)
        self._prompt: Line | None = None  # the last line of a copy, if it is the user's
        self._total = Tokens()
        self._last_count: tuple[str, Tokens] | None = None
        self._responses: set[str | None] = set()
        self._begin()

    def _begin(self) -> None:
        self._run = RunBuilder(self.source, FORMATS[0])
        self._thread = Thread(self._run.main, self._header.cwd)
        self._tasks: list[tuple[int, int]] = []  # the ordinal of the start of each, and the calls before it
        self._run.main.message("system", text_of(self._header.base_instructions or self._header.instructions))

    def feed(self, line: Line) -> None:
        item = line.payload or line
        if line.type == "session_meta" or (not line.type and line.timestamp):
            self._open(item, line)
            return
        if self._replay.ends_copy(line, item):
            self._begin()
        if item.info is not None:
            self._token_count(item.info, epoch(line.timestamp))
        elif not self._replay.active:
            if self._prompt is not None:
                self._release_prompt(line, item)
            self._dispatch(line, item, epoch(line.timestamp))
        elif line.type == "turn_context" or item.thread_settings:
            self._dispatch(line, item, None)
        elif self._replay.in_burst and line.type == "response_item":
            self._prompt = line if item.role == "user" else None

    def _release_prompt(self, line: Line, item: Item) -> None:
        """A fork's first prompt can be written straight after the copy, and is its own if a reply follows."""
        if line.type == "response_item" and (prompt := self._prompt) is not None:
            self._prompt = None
            if item.role not in ("user", "developer"):
                self._dispatch(prompt, prompt.payload or prompt, epoch(prompt.timestamp))

    def finish(self) -> Trajectory:
        run, header = self._run.trajectory, self._header
        run.id, run.subagent_of = header.id or "", header.parent
        run.cwd = header.cwd or self._thread.cwd
        run.started = epoch(header.timestamp)
        run.in_repository = True if header.git else None
        run.repository = repository_name(dig(header.git, "repository_url"))
        run.main.inherits_context = self._replay.found
        run.notes = ["a fork: the history that it copied from its parent is left out"] * self._replay.found
        return self._run.finish()

    def _open(self, header: Item, line: Line) -> None:
        """Only the first header is the file's own. Resuming repeats it, and a fork copies its parent's."""
        if not self._header.id and self._run.main.last_turn is None:
            self._header = header
            self._replay = Replay(header, epoch(line.timestamp))
            self._begin()
        elif self.is_rewound:
            self.is_rewound, cut = False, count(dig(header.history_base, "end_ordinal_exclusive")) or 0
            self._roll_back(sum(ordinal >= cut for ordinal, _ in self._tasks), epoch(line.timestamp))
        elif header.id != self._header.id and self._run.main.last_turn is None:
            self._replay.other_header(epoch(line.timestamp))

    def _roll_back(self, tasks: int, time: float | None) -> None:
        if 0 < tasks <= len(self._tasks):
            self._run.main.rewind(self._tasks[-tasks][1], time)
            del self._tasks[-tasks:]

    def _dispatch(self, line: Line, item: Item, time: float | None) -> None:
        envelope = "response_item" if item is line and line.type else line.type
        if envelope == "response_item":
            self._response_item(item, time)
        elif envelope == "event_msg":
            self._event(item, line.ordinal or 0, time)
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

    def _event(self, event: Item, ordinal: int, time: float | None) -> None:
        """Most events only repeat a response item for the display."""
        main = self._run.main
        if event.type in ("task_started", "turn_started"):
            self._run.trajectory.window = event.model_context_window or self._run.trajectory.window
            self._tasks.append((ordinal, main.call_count))
        elif event.type == "turn_aborted" and event.reason in ("interrupted", None):
            main.add(Interrupt(time=time))
        elif event.type == "thread_rolled_back":
            self._roll_back(event.num_turns, time)
        elif event.type == "thread_settings_applied":
            self._thread.is_fast = dig(event.thread_settings, "service_tier") in ("priority", "fast")
        elif event.type == "exec_command_end":
            self._thread.command_ended(event)
        elif event.type == "mcp_tool_call_end" and _MCP_FAILURE.search(event.result):
            self._thread.failed(event.call_id)
        elif event.type in _LINKS:
            self._thread.link(event)
        elif event.type == "item_completed" and _TELLING_ITEM.match(event.item):
            self._completed(decode(event.item, Completed, self.source.losses))

    def _completed(self, item: Completed) -> None:
        """Paginated files have these in place of the events."""
        if item.agent_thread_id:
            self._thread.link(Item(call_id=item.id, agent_thread_id=item.agent_thread_id))
        elif item.exit_code is not None:
            self._thread.command_ended(Item(call_id=item.id, exit_code=item.exit_code))
        elif item.status == "failed":
            self._thread.failed(item.id)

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


PARSER = _Rollout
