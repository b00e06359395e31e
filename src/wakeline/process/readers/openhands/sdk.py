"""The OpenHands SDK: its events as a list, a page of its API, a line of `output.jsonl` or a folder."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.formats.limits import UnreadableError
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.chat import reply, request_in, said_in, set_tools, set_usage, usage_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import judged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    amount,
    count,
    dig,
    mapping,
    mappings,
    named_by_content,
    string,
    text_of,
    whole_number,
)
from wakeline.process.readers.openhands.legacy import evaluated, runs_in
from wakeline.process.trajectory import Call, Compaction, Interrupt, Status, Trajectory, Turn, Usage

_HOLDERS = ("history", "items", "events")
_BOOKKEEPING = ("Conversation", "Condensation", "SystemPrompt", "Token", "LLMCompletionLog", "Hook")
_ANSWERS = ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation")
_STATE = "base_state.json"
_EVENT_NAME = re.compile(r"event-(\d{1,12})-.*\.json")
FORMATS = (Format("openhands-sdk", "openhands", "a conversation's folder, or its events as a list"),)


def recognises(source: Source) -> bool:
    is_event = bytes(source.fields.get("kind", b"")).endswith(b'Event"')
    if is_event and not source.keys.isdisjoint(("source", "tool_name", "llm_message", "system_prompt")):
        return True
    held = (bytes(source.fields[name]) for name in _HOLDERS if name in source.keys)
    return any(b'"MessageEvent"' in events or b'"ActionEvent"' in events for events in held)


def read(source: Source) -> Iterator[Trajectory]:
    if source.path.is_dir():
        yield _stored(source)
        return
    for record in runs_in(source):
        builder = RunBuilder(source, FORMATS[0])
        entries = mappings(record.get("history"), source.losses)
        pages = (
            mappings(entry.get("items") or entry.get("events") or entry, source.losses) for entry in entries
        )
        add_events(builder, (event for page in pages for event in page), [mapping(record, "metrics")])
        yield evaluated(builder, record)


def add_events(builder: RunBuilder, events: Iterable[Record], metrics: list[Record]) -> None:
    """`metrics` are those of the agent's own model, without the condenser's."""
    usages = [usage for entry in metrics for usage in mappings(entry.get("token_usages"))]
    conversation = _Conversation(builder, {string(usage.get("response_id")): usage for usage in usages})
    for event in events:
        conversation.add(event)
    run = builder.trajectory
    builder.main.total(sum(map(usage_in, usages), Usage()))
    run.cost_usd = sum(amount(entry.get("accumulated_cost")) or 0 for entry in metrics) or None
    run.window = count(*(usage.get("context_window") for usage in usages))


class _Conversation:
    def __init__(self, builder: RunBuilder, usages: dict[str, Record]) -> None:
        self._builder = builder
        self._agent = builder.main
        self._usages = usages
        self._calls: dict[str, Call] = {}  # by the id of their action, and of their observation
        self._response_id = ""

    def add(self, event: Record) -> None:
        kind, time = string(event.get("kind")), epoch(event.get("timestamp"))
        if kind == "SystemPromptEvent":
            prompt = [text_of(event.get("system_prompt")), text_of(event.get("dynamic_context"))]
            self._agent.message("system", text_of(prompt), time)
            set_tools(self._builder.trajectory, event.get("tools"))
        elif kind == "MessageEvent":
            self._say(event, time)
        elif kind == "ActionEvent":
            self._act(event, time)
        elif kind in _ANSWERS:
            self._observe(event, time)
        elif kind == "Condensation":
            self._condense(event, time)
        elif kind in ("PauseEvent", "InterruptEvent"):
            self._agent.add(Interrupt(time=time))
        elif event and not kind.startswith(_BOOKKEEPING):
            self._builder.unknown(kind)

    def _say(self, event: Record, time: float | None) -> None:
        by_agent = event.get("source") == "agent"
        said = said_in({**mapping(event, "llm_message"), "role": "assistant" if by_agent else "user"})
        if by_agent:
            self._count(reply(self._agent, said, time), event)
        else:
            self._agent.message("user" if event.get("source") == "user" else "injected", said.text, time)
            self._agent.message("injected", text_of(event.get("extended_content")), time)

    def _count(self, turn: Turn, event: Record) -> None:
        self._response_id = string(event.get("llm_response_id"))
        if self._response_id:
            usage = self._usages.get(self._response_id, {})
            set_usage(turn, usage)
            turn.model = string(usage.get("model")) or None

    def _act(self, event: Record, time: float | None) -> None:
        if not self._response_id or event.get("llm_response_id") != self._response_id:
            thought, reasoning = text_of(event.get("thought")), text_of(event.get("reasoning_content"))
            said = said_in({"role": "assistant", "content": thought, "reasoning_content": reasoning})
            self._count(reply(self._agent, said, time), event)
        tool, arguments, id = request_in(mapping(event, "tool_call"))
        action = {name: value for name, value in mapping(event, "action").items() if name != "kind"}
        self._calls[string(event.get("id"))] = self._agent.call(
            string(event.get("tool_name"), tool),
            arguments or action,
            string(event.get("tool_call_id"), id),
            time,
        )

    def _observe(self, event: Record, time: float | None) -> None:
        cause = string(event.get("action_id"))
        call = self._calls.get(cause) if cause else self._agent.waiting(string(event.get("tool_call_id")))
        if call is None:
            return
        self._calls[string(event.get("id"))] = call
        seen = mapping(event, "observation")
        if event["kind"] == "UserRejectObservation":
            self._agent.answer(call, text_of(event.get("rejection_reason")), Status.DENIED, time=time)
            return
        fault = event.get("error") or seen.get("error") or seen.get("is_error")
        text = text_of(seen.get("content") or seen.get("output") or seen.get("message")) or string(fault)
        code = whole_number(dig(seen, "metadata", "exit_code"), seen.get("exit_code"))
        # -1 is a command that is still running.
        settle(self._agent, call, judged(text, bool(fault), None if code == -1 else code), time)

    def _condense(self, event: Record, time: float | None) -> None:
        listed = event.get("forgotten_event_ids")
        ids = map(string, listed if isinstance(listed, list) else ())
        evicted = sorted({self._calls[id].number for id in ids if id in self._calls})
        self._agent.add(
            Compaction(self._agent.clip(text_of(event.get("summary"))), evicted=evicted, time=time)
        )


def _stored(source: Source) -> Trajectory:
    folder = _conversation(source)
    state = _record(source, folder / _STATE) if (folder / _STATE).is_file() else {}
    builder = RunBuilder(source, FORMATS[0], id=string(state.get("id")))
    run = builder.trajectory
    run.model = string(dig(state, "agent", "llm", "model")) or None
    run.cwd = string(dig(state, "workspace", "working_dir")) or None
    add_events(builder, (_record(source, path) for path in _event_files(folder)), _own_metrics(state))
    return builder.finish() if run.id else named_by_content(builder.finish(), folder.name)


def _conversation(source: Source) -> Path:
    return source.path.parent if source.path.name == "events" else source.path


def _event_files(folder: Path) -> list[Path]:
    paths = (folder / "events").iterdir() if (folder / "events").is_dir() else ()
    numbered = [(int(found[1]), path) for path in paths if (found := _EVENT_NAME.match(path.name))]
    return [path for _, path in sorted(numbered)]


def _record(source: Source, path: Path) -> Record:
    try:
        return source.open(path).document(Record)
    except (UnreadableError, OSError):
        source.losses.add(f"{path.name} is unreadable, skipped")
        return {}


def _own_metrics(state: Record) -> list[Record]:
    by_use = mapping(state, "stats", "usage_to_metrics") or mapping(state, "stats", "service_to_metrics")
    own = dig(state, "agent", "llm", "usage_id") or dig(state, "agent", "llm", "service_id")
    names = [string(own)] if string(own) in by_use else [name for name in by_use if "condenser" not in name]
    return [mapping(by_use, name) for name in names]
