"""SWE-agent's `.traj` files. The steps say what ran; the history says what the model was told."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from msgspec import Raw, Struct

from wakeline.core.wording import counted
from wakeline.formats.json_values import decode, parse
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.chat import Conversation, Request, said_in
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
)
from wakeline.process.trajectory import Trajectory, Usage

_ON_THE_OPEN_FILE = ("edit", "insert", "goto", "scroll_up", "scroll_down")
_ELIDED = "Old environment output"
_GAVE_UP = "Exit due to"
FORMATS = (
    Format(
        "swe-agent",
        "swe-agent",
        "`<task>.traj` in SWE-agent's output folder",
        lacks="clock times, tokens per reply",
    ),
)


class _Step(Struct):
    action: str | None = None
    observation: str | None = None
    thought: str | None = None
    response: str | None = None
    execution_time: float | None = None
    state: Any = None
    # Each step holds a copy of the whole conversation, so only the last is decoded.
    query: Raw = Raw()
    messages: Raw = Raw()


class _Attempt(Struct):
    trajectory: list[_Step] = []
    history: Any = None
    info: Any = None
    replay_config: Any = None
    environment: Any = None


class _File(_Attempt):
    attempts: list[_Attempt] = []


def recognises(source: Source) -> bool:
    if "history" in source.keys and b'"message_type"' in bytes(source.fields["history"]):
        return True
    steps = b"".join(source.fields[name] for name in ("trajectory", "attempts") if name in source.keys)
    is_openhands = b'"cause"' in steps and b'"thought"' not in steps
    return (
        steps[:1] == b"["
        and all(key in steps for key in (b'"action"', b'"observation"'))
        and not is_openhands
    )


def read(source: Source) -> Iterator[Trajectory]:
    for file in source.items(_File):
        # The retry agent repeats at the top level the attempt that it submits. Only that one has an outcome.
        if others := len(file.attempts[1:]):
            source.losses.add(f"left out {counted(others, 'attempt')} that the retry agent did not submit")
        yield _run(source, file.attempts[-1] if file.attempts and not file.trajectory else file)


def _run(source: Source, attempt: _Attempt) -> Trajectory:
    builder = RunBuilder(source, FORMATS[0])
    run, history = builder.trajectory, mappings(attempt.history)
    _add_prompts(builder, history)
    own = [message for message in history if not message.get("is_demo")]
    replies = [message for message in own if message.get("role") == "assistant"]
    if attempt.trajectory:
        _add_steps(builder, attempt.trajectory, replies)
        _mark_pruned(run, attempt.trajectory[-1])
    elif replies:
        conversation = Conversation(builder.main, source.losses)
        for message in own[own.index(replies[0]) :]:
            conversation.add(message)
    config = _as_mapping(attempt.replay_config)
    run.model = string(dig(config, "agent", "model", "name")) or None
    spent = mapping(attempt.info, "model_stats")
    builder.main.total(
        Usage(count(spent.get("tokens_sent")) or 0, output=count(spent.get("tokens_received")) or 0)
    )
    run.cost_usd = amount(spent.get("instance_cost"))
    run = builder.finish()
    run.started = None  # the steps' times count from the start of the run
    run.task = string(dig(config, "problem_statement", "id"), run.id.partition(".traj")[0])
    return named_by_content(run, run.task)


def _add_prompts(builder: RunBuilder, history: list[Record]) -> None:
    for message in history:
        text = text_of(message.get("content"))
        if message.get("is_demo") or message.get("role") == "system":
            builder.main.message("system", text)
        elif message.get("role") == "assistant":
            return
        else:
            builder.main.message("user", text)


def _add_steps(builder: RunBuilder, steps: list[_Step], replies: list[Record]) -> None:
    agent, clock, state = builder.main, 0.0, _as_mapping(steps[0].state)
    builder.trajectory.cwd = _folder(state)
    requests = {string(reply.get("action")): said_in(reply).requests for reply in replies}
    for step in steps:
        action, text = string(step.action), string(step.thought, step.response)
        if action.strip():
            agent.turn(text)
            call = agent.call(*_request(action, requests.get(action), state))
            settle(agent, call, judged(string(step.observation)))
            call.cwd = _folder(state)
            if step.execution_time is not None and step.execution_time >= 0:
                call.time, clock = clock, clock + step.execution_time
                call.ended = clock
        elif not text.startswith(_GAVE_UP):
            agent.turn(text).rejected = True
        state = _as_mapping(step.state) or state


def _folder(state: Record) -> str | None:
    return string(state.get("working_dir")) or None


def _request(action: str, logged: list[Request] | None, state: Record) -> Request:
    if not logged:
        return Request("bash", {"command": action.strip()}, "")
    tool, arguments, _ = logged[0]
    if tool in _ON_THE_OPEN_FILE and state.get("open_file") not in (None, "", "n/a"):
        arguments = {"path": state["open_file"], **_as_mapping(arguments)}
    return Request(tool, arguments, "")


def _mark_pruned(run: Trajectory, last: _Step) -> None:
    """A history processor replaces old results, in what the model is sent, by a count of their lines."""
    raw = bytes(last.query or last.messages)
    if _ELIDED.encode() not in raw:
        return
    sent = [message for message in mappings(decode(raw, object)) if not message.get("is_demo")]
    results = (result for reply, result in pairwise(sent) if reply.get("role") == "assistant")
    for call, result in zip(run.main.calls, results, strict=False):
        call.pruned = text_of(result.get("content")).startswith(_ELIDED)


def _as_mapping(value: Any) -> Record:
    return mapping(parse(value) if isinstance(value, str) else value)
