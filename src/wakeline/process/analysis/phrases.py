"""Naming a call in a finding."""

from wakeline.core.masking import excerpt
from wakeline.process.analysis.step import Step, is_inline, spelled
from wakeline.process.operation import Kind
from wakeline.process.operations.file_tools import first_text

_NOUNS = {Kind.READ: "the read of", Kind.WRITE: "the write to", Kind.LIST: "the listing of"}
_ASIDE = frozenset({Kind.READ, Kind.SEARCH, Kind.LIST, Kind.WRITE, Kind.PRINT, Kind.POLL})
_LISTED = 4


def file_name(path: str) -> str:
    return excerpt("/".join(path.rstrip("/").split("/")[-2:]) or path, 50)


def name_of(step: Step) -> str:
    """`the read of src/a.py`, `the search for `x``, or the command in backticks."""
    if len(step.kinds) == 1 and (path := step.operations[0].path):
        first = step.operations[0]
        if first.subject[:1] not in "-(!" and first.kind in (Kind.SEARCH, Kind.LIST):
            return f"the search for `{excerpt(first.subject, 40)}`"
        if first.kind in _NOUNS:
            return f"{_NOUNS[first.kind]} {file_name(path)}"
    if step.operations and is_inline(step.operations[0]):
        return "an inline script"
    return f"`{excerpt(_command(step), 50)}`"


def _command(step: Step) -> str:
    """What it ran, without a leading `cd` or the text of a script that it wrote on the way."""
    telling = [one.subject for one in step.operations if one.kind not in _ASIDE and one.subject]
    if telling and not telling[0].startswith("(") and step.operations[0].kind is not Kind.DELEGATE:
        return next((one for one in telling if not one.startswith("git add")), telling[0])
    command = first_text(step.call.arguments, ("command", "cmd", "keystrokes", "input", "code"))
    return command or spelled(step.call)


def calls_in_words(numbers: list[int]) -> str:
    """`call 4`, `calls 4 and 9`, `12 calls from 4 to 31`."""
    if len(numbers) > _LISTED:
        return f"{len(numbers):,} calls from {numbers[0]} to {numbers[-1]}"
    *head, last = map(str, numbers)
    return f"calls {', '.join(head)} and {last}" if head else f"call {last}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
