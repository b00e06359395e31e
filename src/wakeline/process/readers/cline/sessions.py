"""The sessions of Cline's command line: one JSON document for each agent."""

import re
from collections.abc import Iterator
from pathlib import Path

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder, bill, usage_within
from wakeline.process.readers.base.chat import add_reply, said_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import closing_code, flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    amount,
    dig,
    mappings,
    string,
    text_of,
    texts_in,
    tokens,
)
from wakeline.process.trajectory import Status, Trajectory

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})\Z")
_WRAPPED = re.compile(r"<user_(?:input|command)\b[^>]*>|</user_(?:input|command)>")
FORMATS = (
    Format(
        "cline-cli",
        "cline",
        "`~/.cline/data/sessions` (`CLINE_DIR`, `CLINE_DATA_DIR`, `CLINE_SESSION_DATA_DIR`)",
        lacks="reasoning tokens",
    ),
)


def recognises(source: Source) -> bool:
    return source.keys >= {"sessionId", "updated_at", "messages"}


def companions(source: Source) -> list[Path]:
    folder = source.path.parent
    return [path for path in [folder / f"{folder.name}.json"] if path.is_file() and path != source.path]


def read(source: Source) -> Iterator[Trajectory]:
    session = source.document(Record)
    builder = RunBuilder(source, FORMATS[0], id=string(session.get("sessionId")))
    run, agent = builder.trajectory, builder.main
    run.subagent_of = string(dig(session, "origin", "parentThreadId")) or None
    run.cwd = string(*(source.aside(path).get("cwd") for path in companions(source))) or None
    agent.message("system", text_of(session.get("system_prompt")))
    for message in mappings(session.get("messages"), source.losses):
        time = epoch(message.get("ts"))
        if message.get("role") != "assistant":
            _input(agent, message.get("content"), time)
            continue
        turn, logged = add_reply(agent, said_in(message, source.losses), time), message.get("metrics")
        turn.model = run.model = string(dig(message, "modelInfo", "id")) or run.model
        bill(
            turn,
            usage_within(
                *tokens(logged, "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
            ),
        )
        turn.cost_usd = amount(dig(logged, "cost"))
    yield builder.finish()


def _input(agent: AgentBuilder, content: object, time: float | None) -> None:
    for block in mappings(content):
        if block.get("type") == "tool_result":
            _result(agent, block, time)
    for text in texts_in(content):
        agent.message("injected" if text.startswith("[SYSTEM]") else "user", _WRAPPED.sub("", text), time)


def _result(agent: AgentBuilder, block: Record, time: float | None) -> None:
    """A tool takes a list of files, searches or commands, and answers each."""
    answers = [answer for answer in mappings(block.get("content")) if "success" in answer]
    errors = [string(answer.get("error")) for answer in answers if not answer["success"]]
    text = text_of(
        [answer.get("result") or answer.get("error") or "" for answer in answers] or block.get("content")
    )
    code = next(filter(None, (closing_code(_EXIT_CODE, error) for error in errors)), None)
    result = flagged(text, bool(errors) or block.get("is_error") is True, code)
    if block.get("is_error") and "was rejected before execution" in text:
        result = result._replace(status=Status.MALFORMED)
    settle(agent, string(block.get("tool_use_id")), result, time)
