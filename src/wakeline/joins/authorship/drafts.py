"""A run's writes, replayed on paper: each file as far as the log shows it, with the call behind each line."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec import Struct

from wakeline.code.sources.kinds import ending_of
from wakeline.joins.authorship.words import words
from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import Call, Event, Message, Status, Trajectory, Turn

_NEVER_RAN = (Status.MALFORMED, Status.DENIED, Status.CANCELLED)
# Words from longer ago were about something else.
_MOST_SILENT_TURNS = 3


class Author(Struct, eq=False):
    """A call that wrote something, with the agent's last words before it."""

    agent: str
    call: Call
    said: str


class Line(NamedTuple):
    """A line of a rebuilt file."""

    text: str
    author: Author | None  # None for a line that an edit only quoted


Draft = list[Line]


def drafts_of(authors: list[Author]) -> dict[str, Draft]:
    """By the path in the log. What was deleted stays, since it may have been carried off first."""
    drafts: dict[str, Draft] = {}
    for author in authors:
        script = ""
        for operation in author.call.operations:
            if operation.kind is Kind.RUN:
                script = operation.subject
            elif operation.kind is Kind.WRITE and operation.path and operation.mutates:
                _apply(drafts, operation.path, operation, author, script)
    return {path: draft for path, draft in drafts.items() if draft and ending_of(path)}


def authors_of(run: Trajectory) -> list[Author]:
    """The calls that ran, in order."""
    authors = [author for agent in run.agents for author in _of_agent(agent.id, agent.events)]
    if run.agents[1:] and all(author.call.time is not None for author in authors):
        authors.sort(key=lambda author: author.call.time or 0)
    return authors


def _of_agent(agent: str, events: list[Event]) -> Iterator[Author]:
    said, age = "", 0
    for event in events:
        if isinstance(event, Turn):
            spoken = event.text.strip() or event.reasoning.strip()
            said, age = (spoken, 0) if spoken else (said, age + 1)
        elif isinstance(event, Message) and event.role == "user":
            said = ""
        elif isinstance(event, Call) and event.status not in _NEVER_RAN:
            yield Author(agent, event, said if age <= _MOST_SILENT_TURNS else "")


def _apply(drafts: dict[str, Draft], path: str, operation: Operation, author: Author, script: str) -> None:
    if operation.source in drafts:
        drafts[path] = list(drafts[operation.source])
    draft = drafts.get(path, [])
    if operation.written is not None:
        drafts[path] = _written(draft, operation.written, operation.replaced, author)
    elif script and operation.source is None and not operation.keeps_files:
        # What a script writes is somewhere in its text, often beside the lines that it replaces.
        known = {line.text.strip() for line in draft}
        drafts[path] = draft + [
            Line(text, None if text.strip() in known else author) for text in _lines(script)
        ]


def _written(draft: Draft, written: str, replaced: str | None, author: Author) -> Draft:
    if replaced is None:
        return _blamed(draft, _lines(written), author)
    written, replaced = "\n".join(_lines(written)), "\n".join(_lines(replaced))
    text = "\n".join(line.text for line in draft)
    if replaced.strip() and replaced in text:
        # Where it stands several times, an edit that succeeded has replaced it everywhere.
        return _blamed(draft, _lines(text.replace(replaced, written)), author)
    # The log does not show the place: a patch in pieces, or a file that was there before.
    taken, kept = _take(draft, _lines(replaced))
    return kept + _blamed(taken, _lines(written), author)


def _take(draft: Draft, texts: list[str]) -> tuple[Draft, Draft]:
    """The lines `texts`, with their authors where the draft has just one such line, and the rest of it."""
    places: dict[str, list[int]] = {}
    for at, line in enumerate(draft):
        places.setdefault(line.text.strip(), []).append(at)
    found = {text: places[text.strip()][0] for text in texts if len(places.get(text.strip(), ())) == 1}
    taken = [draft[found[text]] if text in found else Line(text, None) for text in texts]
    gone = set(found.values())
    return taken, [line for at, line in enumerate(draft) if at not in gone]


def _blamed(before: Draft, texts: list[str], author: Author) -> Draft:
    """`texts` as lines of `author`, but for those that stand as they did."""
    start = _shared_length([line.text for line in before], texts)
    end = _shared_length([line.text for line in before[start:]][::-1], texts[start:][::-1])
    old, new = before[start : len(before) - end], texts[start : len(texts) - end]
    authors: list[Author | None] = [author] * len(new)
    if old and new:
        matcher = SequenceMatcher(
            None, [tuple(words(line.text)) for line in old], [tuple(words(one)) for one in new]
        )
        for there, here, size in matcher.get_matching_blocks():
            authors[here : here + size] = [line.author for line in old[there : there + size]]
    return [*before[:start], *map(Line, new, authors), *before[len(before) - end :]]


def _shared_length(one: list[str], other: list[str]) -> int:
    differing = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")
