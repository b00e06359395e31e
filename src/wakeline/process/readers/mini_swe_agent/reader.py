"""mini-swe-agent, whose only tool is bash: a fenced block in version 1, a tool call in version 2."""

import re
from collections.abc import Iterator
from typing import Any

from wakeline.formats.dates import epoch
from wakeline.process.outcomes.parse import of_record
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder
from wakeline.process.readers.base.chat import Request, Said, reply, reply_in, said_in, set_usage
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import first_unanswered, judged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    amount,
    dig,
    mapping,
    mappings,
    named_by_content,
    string,
    whole_number,
)
from wakeline.process.trajectory import Call, Trajectory

SUBMITS = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n|<mswea_bash_command>")
_FORMAT_ERROR = re.compile(r"Please always provide EXACTLY ONE|Format error|Tool call error")
FORMATS = (
    Format(
        "mini-swe-agent",
        "mini-swe-agent",
        "`<task>.traj.json`, or AndroidBench's `trajectories/<task>.json`",
        lacks="times, in version 1",
    ),
)


def recognises(source: Source) -> bool:
    if b"mini-swe-agent" in bytes(source.fields.get("trajectory_format", b"")):
        return True
    if "messages" in source.keys and b'"exit_status"' in bytes(source.fields.get("info", b"")):
        return True
    is_list = "messages" in source.keys or (source.is_array and "role" in source.keys)
    return (
        is_list and b"<returncode>" in source.head and (b"```bash" in source.head or b"mswea_" in source.head)
    )


def read(source: Source) -> Iterator[Trajectory]:
    bare = source.is_array and "role" in source.keys
    documents = ({"messages": found} for found in source.records(list[Any])) if bare else source.items(Record)
    for document in documents:
        yield _run(source, document)


def _run(source: Source, document: Record) -> Trajectory:
    builder = RunBuilder(source, FORMATS[0])
    run, config = builder.trajectory, mapping(document, "info", "config")
    run.model = string(dig(config, "model", "model_name")) or None
    run.cwd = string(dig(config, "environment", "cwd")) or None
    run.tools = ["bash"]
    run.cost_usd = amount(dig(document, "info", "model_stats", "instance_cost"))
    run.outcome = of_record(document) or of_record(mapping(document, "info"))
    messages = mappings(document.get("messages"), source.losses)
    said = [_said(message, source) for message in messages]
    waiting: list[Call] = []
    for message, this, following in zip(messages, said, [*said[1:], Said("")], strict=False):
        if this.role == "assistant":
            waiting = _add_reply(builder.main, message, this, following)
        else:
            _add_response(builder.main, message, this, waiting)
    run = builder.finish()
    # Benchmark runs are saved under their task's name, and a cut-off file has lost its `instance_id`.
    name = run.id.removesuffix(".traj")
    run.task = string(document.get("instance_id"), name if name == source.path.parent.name else "") or None
    return named_by_content(run, run.task or name)


def _said(message: Record, source: Source) -> Said:
    if isinstance(message.get("output"), list) and "role" not in message and "call_id" not in message:
        parts = [
            part for item in mappings(message["output"]) for part in mappings(item.get("content")) or [item]
        ]
        return said_in({"role": "assistant", "content": parts}, source.losses)  # a whole Responses reply
    said = said_in(message, source.losses)
    if dig(message, "extra", "interrupt_type") == "FormatError" or (
        said.role == "user" and _FORMAT_ERROR.match(said.text)
    ):
        said.role = "rejection"
    return said


def _add_reply(agent: AgentBuilder, message: Record, said: Said, following: Said) -> list[Call]:
    response = mapping(message, "extra", "response")
    time = epoch(dig(message, "extra", "timestamp") or message.get("timestamp"))
    prose, commands = _split(said.text)
    requests = said.requests or _written_requests(message, commands, following)
    if requests and not said.requests:
        said.text = prose
    said.reasoning = said.reasoning or reply_in(response).reasoning
    turn = reply(agent, said, time)
    set_usage(turn, message.get("usage") or response.get("usage"))
    turn.model = string(response.get("model")) or None
    turn.rejected = not requests and (following.role == "rejection" or len(commands) > 1)
    return [agent.call(*request, time) for request in requests]


def _split(text: str) -> tuple[str, list[str]]:
    """The prose of a reply, and the commands in its blocks."""
    prose, commands, position = [], [], 0
    while opening := _FENCE.search(text, position):
        closing = "\n```" if opening[0].startswith("`") else "</mswea_bash_command>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        prose.append(text[position : opening.start()])
        commands.append(text[opening.end() : end].strip())
        position = end + len(closing)
    return "".join([*prose, text[position:]]).strip(), commands


def _written_requests(message: Record, commands: list[str], following: Said) -> list[Request]:
    if actions := mappings(dig(message, "extra", "actions")):
        commands = [string(action.get("command")) for action in actions]
    elif following.role == "rejection" or (len(commands) > 1 and "<returncode>" not in following.text[:400]):
        commands = []
    else:
        commands = commands[:1]
    return [Request("bash", {"command": command}, "") for command in commands]


def _add_response(agent: AgentBuilder, message: Record, said: Said, waiting: list[Call]) -> None:
    time = epoch(dig(message, "extra", "timestamp") or message.get("timestamp"))
    id, text = said.answers[0][:2] if said.answers else ("", said.text)
    if said.role == "rejection":
        _reject(agent, text, time)
    elif said.role == "system":
        agent.message("system", text, time)
    elif call := first_unanswered(waiting, id):
        if SUBMITS.search(str(call.arguments)) and "<returncode>" not in text[:400]:
            agent.answer(call, text, time=time)
        elif said.role != "exit":
            settle(
                agent, call, judged(text, exit_code=whole_number(dig(message, "extra", "returncode"))), time
            )
    elif said.role == "user":
        agent.message("user", text, time)


def _reject(agent: AgentBuilder, text: str, time: float | None) -> None:
    if not agent.agent.events or agent.agent.events[-1] is not agent.last_turn:
        agent.turn(time=time).rejected = True  # version 2 drops the reply that it rejects
    agent.message("injected", text, time)
