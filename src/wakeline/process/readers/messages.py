"""OpenAI and Anthropic message lists: bare, or in a wrapper such as tau-bench's and NeMo Gym's."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from wakeline.formats.dates import epoch
from wakeline.formats.json_values import decode, parse
from wakeline.process.outcomes.parse import of_record
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.chat import MESSAGE_BODIES, Conversation, is_message, set_tools, usage_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    dig,
    mapping,
    mappings,
    named_by_content,
    string,
    text_of,
)
from wakeline.process.trajectory import Trajectory

_LISTS = ("messages", "traj", "trajectory", "conversation", "history", "input", "output")
_TELLING_FIELDS = frozenset(
    (*_LISTS, *MESSAGE_BODIES, "role", "type", "call_id", "responses_create_params", "response")
)
FORMATS = (
    Format(
        "messages",
        None,
        "OpenAI or Anthropic messages, bare or as tau-bench and NeMo Gym wrap them",
        lacks="times, subagents, interrupts",
    ),
)


def recognises(source: Source) -> bool:
    first = {name: decode(raw, object) for name, raw in source.fields.items() if name in _TELLING_FIELDS}
    return is_message(first) or bool(_messages_in(first))


def read(source: Source) -> Iterator[Trajectory]:
    if "role" not in source.keys and "call_id" not in source.keys:
        wrappers: Iterator[Record] = source.items(Record)
    elif source.is_array:
        wrappers = ({"messages": messages} for messages in _lists(source))
    else:
        wrappers = iter([{"messages": list(source.records(Record))}])
    for number, wrapper in enumerate(wrappers):
        if messages := _messages_in(wrapper):
            yield _run(source, wrapper, mappings(messages, source.losses), number)
        else:
            source.losses.add("a record with no messages was skipped")


def _lists(source: Source) -> Iterator[list[Any]]:
    for record in source.records(list[Any]):
        yield from record if all(isinstance(item, list) for item in record) else [record]


def _messages_in(wrapper: Record) -> list[Any]:
    if output := _as_messages(dig(wrapper, "response", "output") or wrapper.get("output")):
        request = mapping(wrapper, "responses_create_params") or wrapper
        asked = request.get("input") or dig(request, "metadata", "problem_statement")
        return [*(asked if isinstance(asked, list) else [{"role": "user", "content": asked}]), *output]
    return next(filter(None, (_as_messages(wrapper.get(name)) for name in _LISTS)), [])


def _as_messages(value: Any) -> list[Any]:
    """Data sets often hold the list as JSON text."""
    found = parse(value) if isinstance(value, str) and value.startswith("[{") else value
    return found if isinstance(found, list) and any(map(is_message, found)) else []


def _run(source: Source, wrapper: Record, messages: list[Record], number: int) -> Trajectory:
    request, response = mapping(wrapper, "responses_create_params") or wrapper, mapping(wrapper, "response")
    builder = RunBuilder(source, FORMATS[0], agent=string(dig(wrapper, "agent_ref", "name")) or None)
    run = builder.trajectory
    builder.main.message("system", text_of(request.get("system") or request.get("instructions")))
    conversation = Conversation(builder.main, source.losses)
    for message in chain(messages, mappings(dig(response, "choices", 0, "message"))):
        conversation.add(message)
    set_tools(run, request.get("tools"))
    usage = mapping(response, "usage") or mapping(wrapper, "usage")
    builder.main.total(usage_in(usage))
    run.model = string(response.get("model"), request.get("model")) or None
    run.started = epoch(response.get("created_at"))
    run.task = _task(wrapper, mapping(request, "metadata"))
    run.outcome = of_record(wrapper)
    run = builder.finish()
    trial = string(wrapper.get("trial"), wrapper.get("_ng_rollout_index"), number or None)
    return named_by_content(
        run, "-".join(filter(None, (run.task or string(wrapper.get("id"), run.id), trial)))
    )


def _task(wrapper: Record, metadata: Record) -> str | None:
    names = ("task_name", "instance_id", "task_id")
    return string(*(holder.get(name) for holder in (wrapper, metadata) for name in names)) or None
