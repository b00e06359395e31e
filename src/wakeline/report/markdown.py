"""Writing GitHub's Markdown so that text from a log or a repository stays text."""

import re
from collections.abc import Collection, Iterable, Sequence

from wakeline.core.masking import printable
from wakeline.core.wording import abridged

COMMENT_SIZE = 60_000  # bytes; GitHub refuses a comment of more than 65,536 characters
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_SYNTAX = re.compile(r"[&<>\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
# GitHub finds mentions, references, addresses and emoji after it has undone escapes, so only an
# invisible break stops them.
_LINKED = re.compile(r"(?i)@(?=\w)|(?:#|\bgh-)(?=\d)|:(?=//|[\w+-]+:)|\bwww(?=\.)")
_BREAK = "&#8203;"


def text(value: object) -> str:
    """`value` on one line, with no markup, link or mention left active."""
    line = " ".join(printable(str(value)).split())
    escaped = _SYNTAX.sub(lambda found: _ENTITIES.get(found[0], "\\" + found[0]), line)
    return _LINKED.sub(rf"\g<0>{_BREAK}", _LIST_NUMBER.sub(r"\g<0>\\", escaped))


def code(value: object) -> str:
    """`value` as inline code, fit for a table's cell too."""
    line = " ".join(printable(str(value)).split())
    if re.search(r"[`|<\\]", line):
        return f"<code>{text(line)}</code>"
    return f"`{line}`" if line else ""


def prose(sentence: str) -> str:
    """Like `text`, but what stands between backticks is shown as code."""
    parts = re.split(r"(?<!\S)`([^`]+)`(?![^\s.,:;])([.,:;]?)", sentence)
    quoted = (
        f"{code(inner)}{stop} {text(after)}"
        for inner, stop, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    )
    return " ".join(part.strip() for part in [text(parts[0]), *quoted]).strip()


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()) -> str:
    """Cells are Markdown already: pass input through `text` or `code`. `right` holds column indexes."""
    rule = ["--:" if index in right else ":--" for index in range(len(headers))]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [headers, rule, *rows])


def details(summary: str, body: str) -> str:
    """A folded section. `summary` is plain text, `body` is Markdown."""
    label = re.sub("[&<>]", lambda found: _ENTITIES[found[0]], " ".join(printable(summary).split()))
    label = _LINKED.sub(rf"\g<0>{_BREAK}", label)
    return f"<details><summary>{label}</summary>\n\n{body}\n\n</details>"


def folded_list(title: str, lines: Sequence[str], *, most: int = 20) -> str:
    """The first plain-text `lines` in a folded section, or nothing if there are none."""
    items = [f"- {text(line)}" for line in abridged(lines, most)]
    return details(f"{title} ({len(lines):,})", "\n".join(items)) if lines else ""


def document(blocks: Iterable[str], *, limit: int = COMMENT_SIZE) -> str:
    """The blocks that fit a pull request comment, and a note if some did not. Put the best first."""
    note = "_Cut to fit a comment. The HTML and JSON reports hold everything._"
    kept: list[str] = []
    room, cut = limit - len(note) - 1, False
    for block in filter(None, blocks):
        size = len(block.encode(errors="replace")) + 2
        if size <= room:
            kept.append(block)
            room -= size
        else:
            cut = True
    return "\n\n".join([*kept, note] if cut else kept) + "\n"
