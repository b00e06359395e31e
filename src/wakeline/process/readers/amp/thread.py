"""A thread of Amp: one JSON document."""

from collections.abc import Iterator

from wakeline.formats.dates import epoch
from wakeline.process.readers.base.builder import AgentBuilder, RunBuilder, bill
from wakeline.process.readers.base.chat import add_reply, said_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.results import flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import (
    Record,
    count,
    dig,
    file_path,
    mapping,
    mappings,
    string,
    text_of,
    tokens,
    whole_number,
)
from wakeline.process.trajectory import Compaction, Interrupt, Status, Trajectory, Usage

_ENDINGS = {"cancelled": Status.CANCELLED, "rejected-by-user": Status.DENIED}
FORMATS = (Format("amp", "amp", lacks="subagents' work and its cost, the times of calls"),)


def recognises(source: Source) -> bool:
    return source.keys >= {"id", "created", "messages"} and bytes(source.fields["id"]).startswith(b'"T-')


def read(source: Source) -> Iterator[Trajectory]:
    thread = source.document(Record)
    builder = RunBuilder(source, FORMATS[0], id=string(thread.get("id")))
    run, tree = builder.trajectory, mapping(thread, "env", "initial", "trees", 0)
    run.started, run.cwd = epoch(thread.get("created")), file_path(string(tree.get("uri")))
    run.in_repository = bool(tree.get("repository")) or None
    ledger = {
        string(event.get("toMessageId")): event for event in mappings(dig(thread, "usageLedger", "events"))
    }
    for message in mappings(thread.get("messages"), source.losses):
        if message.get("role") == "assistant":
            _reply(builder, message, ledger.get(string(message.get("messageId")), {}))
        else:
            _other(builder.main, message)
    yield builder.finish()


def _reply(builder: RunBuilder, message: Record, ledger: Record) -> None:
    run, logged = builder.trajectory, mapping(message, "usage")
    blocks = [block for block in mappings(message.get("content")) if block.get("complete") is not False]
    turn = add_reply(builder.main, said_in({"role": "assistant", "content": blocks}))
    turn.time = epoch(logged.get("timestamp") or ledger.get("timestamp"))
    turn.model = run.model = string(logged.get("model"), ledger.get("model")) or run.model
    run.window = count(logged.get("maxInputTokens")) or run.window
    cached = tokens(logged, "cacheReadInputTokens", "cacheCreationInputTokens")
    fresh, output = (
        tokens(logged, "inputTokens", "outputTokens")
        if logged
        else tokens(ledger.get("tokens"), "input", "output")
    )
    bill(turn, Usage(fresh, cached[0], cached[1], output=output))
    if dig(message, "state", "type") == "cancelled":
        builder.main.add(Interrupt())


def _other(agent: AgentBuilder, message: Record) -> None:
    for block in mappings(message.get("content")):
        if block.get("type") == "tool_result":
            _result(agent, string(block.get("toolUseID")), mapping(block, "run"))
        elif block.get("type") == "summary":
            agent.add(
                Compaction(agent.clip(text_of(dig(block, "summary", "summary") or block.get("summary"))))
            )
        else:
            is_user = message.get("role") == "user"
            agent.message(
                "user" if is_user else "injected", text_of(block), epoch(dig(message, "meta", "sentAt"))
            )


def _result(agent: AgentBuilder, id: str, run: Record) -> None:
    status, value = string(run.get("status")), run.get("result")
    if status not in ("done", "error", *_ENDINGS):
        return
    held = (dig(value, key) for key in ("output", "content", "diff"))
    text = text_of(next((text for text in held if text is not None), value) or dig(run, "error", "message"))
    result = flagged(text, status == "error", whole_number(dig(value, "exitCode")))
    settle(agent, id, result._replace(status=_ENDINGS.get(status, result.status)))
