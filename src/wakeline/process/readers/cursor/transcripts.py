"""Cursor's transcripts, as JSON Lines or as text. They hold the calls, and not what came of them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from wakeline.formats.json_values import parse
from wakeline.process.readers.base.builder import RunBuilder
from wakeline.process.readers.base.chat import add_reply, said_in
from wakeline.process.readers.base.profile import Format
from wakeline.process.readers.base.reader import Parser
from wakeline.process.readers.base.results import flagged, settle
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.base.values import Record, between, dig, mapping, string
from wakeline.process.readers.cursor import parent_of
from wakeline.process.trajectory import Gap, Status, Trajectory

_TEXT_OPENING = re.compile(rb"\s*user:\r?\n(?:<\w+>|.*\nassistant:\r?\n)", re.DOTALL)
_MARKER = re.compile(r"\[(Thinking|Tool call|Tool result)\] ?(.*)")
_SETTING = re.compile(r"\s*(\w+)(?:=|: ?)(.*)")
FORMATS = (
    Format(
        "cursor",
        "cursor",
        gaps=(Gap.RESULTS, Gap.COMPACTION, Gap.REFUSALS),
        lacks="tokens, cost, the model, times",
    ),
)


def recognises(source: Source) -> bool:
    if source.keys >= {"role", "message"} and source.keys.isdisjoint(("type", "content")):
        return any(dig(line, "message", "content") for line in source.peek(Record, 1))
    return _is_text(source)


def _is_text(source: Source) -> bool:
    return _TEXT_OPENING.match(source.head) is not None


def read(source: Source) -> Iterator[Trajectory]:
    transcript = _Transcript(source)
    for line in _from_text(source.lines()) if _is_text(source) else source.items(Record):
        transcript.feed(line)
    yield transcript.finish()


class _Transcript(Parser[Record]):
    shape = Record

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._run = RunBuilder(
            source, FORMATS[0], id=source.path.stem if source.path.suffix == ".txt" else ""
        )
        self._run.trajectory.subagent_of = parent_of(source.path)

    def feed(self, line: Record) -> None:
        agent, message = self._run.main, mapping(line, "message")
        if "role" not in line:
            if line.get("type") != "turn_ended":
                self._run.unknown(string(line.get("type")))
            return
        said = said_in({**message, "role": line["role"]}, self.source.losses)
        if said.role == "assistant":
            said.text = said.text.replace("[REDACTED]", "").strip()
            add_reply(agent, said)
            self._run.trajectory.model = string(message.get("model")) or self._run.trajectory.model
            return
        for answer in said.answers:
            settle(agent, answer.id, flagged(answer.text, bool(answer.failed)))
        query = between(said.text, "<user_query>", "</user_query>")
        agent.message("system" if said.role == "system" else "user", (query or said.text).strip())

    def finish(self) -> Trajectory:
        run = self._run.finish()
        if any(call.status is not Status.UNANSWERED for call in run.main.calls):
            run.gaps = [gap for gap in run.gaps if gap is not Gap.RESULTS]
        return run


def _from_text(lines: Iterable[str]) -> Iterator[Record]:
    role = "user"
    for is_heading, group in groupby(lines, lambda line: line in ("user:", "assistant:")):
        block = list(group)
        if is_heading:
            role = block[-1].removesuffix(":")
        else:
            yield {
                "role": role,
                "message": {"content": _parts(block) if role == "assistant" else "\n".join(block)},
            }


def _parts(lines: list[str]) -> list[Record]:
    """A marker's body is indented below it."""
    sections: list[tuple[str, str, list[str]]] = [("", "", [])]
    for line in lines:
        if marker := _MARKER.match(line):
            sections.append((marker[1], marker[2], []))
        elif sections[-1][0] and line[:1].strip():
            sections.append(("", "", [line]))
        else:
            sections[-1][2].append(line)
    return [_part(*section) for section in sections if section[0] != "Tool result"]


def _part(kind: str, heading: str, lines: list[str]) -> Record:
    text = "\n".join(lines)
    if kind != "Tool call":
        return {"type": "thinking" if kind else "text", "text": f"{heading}\n{text}".strip()}
    settings = {found[1]: found[2] for found in map(_SETTING.match, reversed(lines)) if found}
    patch = "\n".join(line.removeprefix("  ") for line in lines) if "*** Begin Patch" in text else None
    return {"type": "tool_use", "name": heading.strip(), "input": patch or parse(text) or settings}


PARSER = _Transcript
