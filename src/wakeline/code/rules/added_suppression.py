import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from wakeline.code.outline import Suppression
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version
from wakeline.core.masking import excerpt
from wakeline.core.wording import counted, first_few

_CLUE = (
    r"(?i)ignore|noqa|nocheck|expect|disable|nolint|nosec|nosonar|nosemgrep|pragma|allow|suppress"
    r"|skip-file|\bany\b|as unknown"
)
# Idioms: the imports by which a package offers names or sets up paths, an effect that is to run once,
# and a long signature.
_HARMLESS = re.compile(
    r"noqa:(?: *(?:F401|E402),?)+$|\[import[\w-]*\]|-line react-hooks/exhaustive-deps$"
    r"|#\[allow\(clippy::too_many_arguments\)"
)
# Common in new code. They count where they are put into a line that did without.
_VAGUE_TYPE = re.compile(r"(?::|->) ?[aA]ny\b")
_DOUBLE_CAST = "as unknown as"
_BLANKET = re.compile(r"(?i)noqa$|ignore$|nocheck|disable[a-z-]*$|nolint$|wakeline")
_ONE_CHECK_IN_ONE_PLACE = re.compile(
    r"[\w-]+-line \S|(?:type|pyright|ty): *ignore\[|noqa:|nolint:|#\[allow\(clippy::"
)


@change_rule(
    "Fix what the checker reports, or say beside the marker why it is wrong.", default=True, weight=1.5
)
def added_suppression(before: Version, after: Version) -> Iterator[Smell]:
    """The change silences a checker: `@ts-ignore`, `as any`, `# noqa`, `#[allow]` and their kin.

    A marker with a written reason is quiet, except Wakeline's own. So are markers that move, and in tests,
    casts and markers that name one check, and a few idioms such as `noqa: F401` and one line's waiver of
    `react-hooks/exhaustive-deps`. Any other marker that names its check and covers one line is only `info`.
    `as unknown as` and the type `any` count only in an old line that did without them.

    Bad:

    ```python
    return prices.sum()  # type: ignore
    ```

    Good:

    ```python
    return prices.sum()  # type: ignore[attr-defined]  # the library's stubs lack it
    ```
    """
    known = Counter(one.text for file in before.sources(_CLUE) for one in file.outline.suppressions)
    found = [(file, one) for file in after.sources(_CLUE) for one in file.outline.suppressions]
    added: dict[ChangedFile, list[Suppression]] = defaultdict(list)
    # Those on lines that stand as they did take the old ones' places first.
    for file, one in sorted(found, key=lambda pair: pair[0].lines[pair[1].line - 1] in pair[0].surplus):
        known[one.text] -= 1
        if known[one.text] < 0 and _is_notable(one, file):
            added[file].append(one)
    for file, markers in added.items():
        first, *others = (file.at(one.line) for one in markers)
        shown = first_few(dict.fromkeys(f"`{excerpt(one.text)}`" for one in markers), 3)
        message = f"The change silences a checker in {counted(len(markers), 'place')}: {shown}."
        diff = [f"+{file.lines[one.line - 1]}" for one in markers]
        is_narrow = all(_ONE_CHECK_IN_ONE_PLACE.match(one.text) for one in markers)
        yield Smell(first, message, related=others, diff=diff, severity="info" if is_narrow else None)


def _is_notable(marker: Suppression, file: ChangedFile) -> bool:
    if marker.is_explained or _HARMLESS.search(marker.text):
        return False
    if (marker.text == _DOUBLE_CAST or _VAGUE_TYPE.match(marker.text)) and not _is_put_in(marker, file):
        return False
    return not file.is_test or (not marker.is_cast and bool(_BLANKET.search(marker.text)))


def _is_put_in(marker: Suppression, file: ChangedFile) -> bool:
    """Whether the base has the same line with a real type, or without the cast."""
    start, _, end = map(re.escape, file.lines[marker.line - 1].partition(marker.text))
    if marker.text == _DOUBLE_CAST:
        pattern = rf"(?=.*\w.* as |\w){start}?(?:as (?!unknown|any).*|[;,)]*)"
    else:
        pattern = rf"{start}(?::|->) ?(?!.*\b(?:[aA]ny|unknown|object)\b)[^:=]+{end}"
    return bool(start and file.other and any(re.fullmatch(pattern, line) for line in file.other.surplus))
