import re
from collections import Counter
from collections.abc import Iterator

from wakeline.code.outline import SilentHandler
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version
from wakeline.core.masking import excerpt

_CLUE = r"\bexcept\b|catch|suppress|\b[eE]rr\b|_ :?=|\.ok\(\)"
# Tidying up after the real work may fail without harm.
_TIDYING = re.compile(
    r"(?i)(?:close|dispose|kill|terminate|delete|unlink|remove|rmtree|\brm|release|cancel|stop|clean|shutdown|disconnect"
    r"|abort|destroy|rollback|quit|log|print)\w*(?:\?\.)?\("
)
_CLOSING = re.compile(r"(?i)\b(?:close|dispose|kill|unlink|remove(?:all|_file)?|rollback|fprint\w*|flush)\(")
# Trying whether text is in a format, or whether a browser has storage, is what the handler is for.
_PROBING = re.compile(
    r"(?i)(?:parse\w*|loads|readTree|\bint|\bfloat|decode|atob|new URL)\(|(?:local|session)Storage"
)
_PASSED_ON = r"(?:(?:;|if)err!=nil)?\{return[^}]*err|\?;"  # after a call, without spaces
_LONGEST_TIDYING = 160
_TELLING = 40  # characters of guarded code that identify it


@change_rule(
    "Handle or report the error, or catch just the one that is expected and say why.", default=True, weight=2
)
def swallowed_error(before: Version, after: Version) -> Iterator[Smell]:
    """The change drops errors without a word.

    It finds a new handler that takes every error and does nothing, and code that was there before whose
    errors are now dropped or turned into a constant. A comment that says why makes it quiet. Exempt are
    tests, a short step that only tidies up, and new code that tries whether text parses.

    Bad:

    ```python
    try:
        save(cart)
    except Exception:
        pass
    ```

    Good:

    ```python
    try:
        path.unlink()
    except FileNotFoundError:
        pass  # another worker has removed it
    ```
    """
    earlier = [one for file in before.sources(_CLUE) for one in file.outline.handlers]
    known = Counter(map(_start, earlier))
    for file in after.sources(_CLUE):
        handlers = [] if file.is_test else file.outline.handlers
        more = len(handlers) - len(file.other.outline.handlers if file.other else ())
        added = [one for one in handlers if _start(one) not in known and _hides_failure(one, file)]
        if added and more > 0:
            yield _smell(file, added[:more])


def _smell(file: ChangedFile, added: list[SilentHandler]) -> Smell:
    first, *others = (file.at(one.line) for one in added)
    message = f"`{excerpt(added[0].text)}` drops the errors of `{excerpt(added[0].guarded, 60)}`"
    if others:
        message += f", and so do {len(others)} more handlers" if others[1:] else ", and so does another"
    return Smell(first, f"{message}.", related=others, diff=[f"+{one.text}" for one in added])


def _start(handler: SilentHandler) -> str:
    return handler.guarded.replace(" ", "")[:_TELLING].rstrip(";")


def _hides_failure(handler: SilentHandler, file: ChangedFile) -> bool:
    if handler.is_explained:
        return False
    is_short = len(handler.guarded) <= _LONGEST_TIDYING
    was, now = (
        "".join(side.text.split()).count(_start(handler)) if side else 0 for side in (file.other, file)
    )
    if 0 < now <= was:
        return not (is_short and _CLOSING.search(handler.guarded)) or _was_passed_on(handler, file)
    is_harmless = (is_short and _TIDYING.search(handler.guarded)) or _PROBING.search(
        handler.guarded[:_LONGEST_TIDYING]
    )
    return handler.is_blanket and not is_harmless


def _was_passed_on(handler: SilentHandler, file: ChangedFile) -> bool:
    """Code that took the trouble to return the error was not just tidying up."""
    pattern = re.compile(f"{re.escape(handler.guarded.replace(' ', ''))}(?:{_PASSED_ON})")
    was, now = (
        len(pattern.findall("".join(side.text.split()))) if side else 0 for side in (file.other, file)
    )
    return was > now
