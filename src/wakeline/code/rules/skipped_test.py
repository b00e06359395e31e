import re
from collections import defaultdict
from collections.abc import Iterator

from wakeline.code.outline import Skip, Test
from wakeline.code.review.matching.tests import match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version
from wakeline.core.masking import excerpt
from wakeline.core.wording import first_few

_ENVIRONMENT = re.compile(
    r"(?i)platform|windows|win32|linux|darwin|mac ?os|unix|posix|\bos\.|goos|version|install"
    r"|available|missing|import"
    r"|which|lookpath|not found|not set|requires|needs|short|docker|network|credential|api.?key"
    r"|root|support|\bhas_"
)
_BY_HAND = re.compile(r"(?i)regenerate|manual|bench")  # a tool that is written as a test
_ONLY = re.compile(r"\.only\b|^f(?:it|describe)\b")


@change_rule("Let the test run, and fix what it finds.", default=True, weight=3)
def skipped_test(before: Version, after: Version) -> Iterator[Smell]:
    """A test no longer runs or counts: skip, xfail, `.only`, `@Disabled`, `#[ignore]` and their kin.

    A skip for a missing platform, program or dependency is quiet, and so is any condition on a new test.
    The skips of one file are one finding.

    Bad:

    ```python
    @pytest.mark.skip(reason="fails for now")
    def test_total(): ...
    ```

    Good:

    ```python
    @pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
    def test_workers(): ...
    ```
    """
    match = match_tests(before, after)
    skipped: dict[tuple[ChangedFile, bool], list[tuple[Skip, str]]] = defaultdict(list)
    for old, (file, test) in [
        *((old, new) for (_, old), new in match.pairs),
        *((None, new) for new in match.new),
    ]:
        for skip in test.skips:
            if _is_new(skip, old) and not (
                _is_excused(skip, old) or (not old and _BY_HAND.search(test.name))
            ):
                skipped[file, bool(_ONLY.search(skip.text))].append((skip, test.name))
    for (file, is_only), found in skipped.items():
        skips, names = (list(dict.fromkeys(side)) for side in zip(*found, strict=True))
        shown = first_few(map(excerpt, names), 3)
        effect = f"runs {shown} and no other test" if is_only else f"switches off {shown}"
        yield Smell(
            file.at(skips[0].line, names[0]),
            f"`{excerpt(skips[0].text)}` {effect}.",
            related=[file.at(skip.line) for skip in skips[1:]],
            diff=[f"+{file.lines[skip.line - 1]}" for skip in skips],
            tests=names,
        )


def _is_new(skip: Skip, old: Test | None) -> bool:
    """A skip that is only reworded is not new, but one that loses its condition is."""
    return old is None or not any(skip.is_conditional or not earlier.is_conditional for earlier in old.skips)


def _is_excused(skip: Skip, old: Test | None) -> bool:
    if _ONLY.search(skip.text):
        return False
    is_for_environment = bool(_ENVIRONMENT.search(skip.text))
    return (
        (skip.is_conditional and is_for_environment) if old else (skip.is_conditional or is_for_environment)
    )
