import re
from collections.abc import Iterator

from wakeline.code.outline import Strength, Test
from wakeline.code.review.matching.tests import CHECKING, TestMatch, match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import Version
from wakeline.core.masking import excerpt

# What says that a test only has to run.
_SMOKE = re.compile(
    r"(?i)(?:\bno|_no|not|n't|never|without)[\w ]{0,12}?(?:raise|throw|panic|crash|error|exception"
    r"|fail|hang|block)"
    r"|smoke|compile|safe|no.?op|idempotent|context.?loads|race|concurren|bench|accept|allow|valid|tolerat|graceful|import"
    r"|helper.?process|^(?:set.?up|tear.?down|clean.?up)\b"
)
# It raises, hands a result or its test handle on, or has a marker that says what it expects.
_FAILS_BY_ITSELF = re.compile(r"(?i)\b(?:raise|throw|return)\b|\?[;.]|\(t[,)]|panic|expected")
_DISCARDS_RESULT = re.compile(r"\b_ =")


@change_rule("Assert what the code should give.", default=True, weight=1.5)
def test_without_check(before: Version, after: Version) -> Iterator[Smell]:
    """A new test checks nothing: it has no assertion, or only ones that always hold.

    A call that Wakeline does not know may be a check. So a test without an assertion is a finding only if it
    calls nothing but the product's own code, or drops every error. One whose name, comment or `_ =` says
    that it only has to run is quiet.

    Bad:

    ```python
    def test_save(tmp_path):
        save([1], tmp_path / "cart.txt")
        assert True
    ```

    Good:

    ```python
    def test_save(tmp_path):
        save([1], tmp_path / "cart.txt")
        assert (tmp_path / "cart.txt").read_text() == "1"
    ```
    """
    match = match_tests(before, after)
    for file, test in match.new:
        if _checks_nothing(test, match):
            why = (
                f"only checks `{excerpt(test.assertions[0].text)}`, which always holds"
                if test.assertions
                else "checks nothing"
            )
            yield Smell(
                file.at(test.line, test.name),
                f"The new test {excerpt(test.name)} {why}.",
                diff=[f"+{file.lines[test.line - 1]}"],
            )


def _checks_nothing(test: Test, match: TestMatch) -> bool:
    if test.skips or any(one.strength > Strength.NOTHING for one in test.assertions):
        return False
    if test.catches_all:
        return not any(map(CHECKING.search, test.calls))
    if test.assertions:
        return not any(match.may_check(name, test.calls) for name in test.calls)
    return not (
        _FAILS_BY_ITSELF.search(test.text)
        or _DISCARDS_RESULT.search(test.text)
        or _SMOKE.search(f"{test.name} {test.remarks} {_docstring(test)}")
        or any(map(match.may_check, test.calls))
    )


def _docstring(test: Test) -> str:
    return test.text.partition('"""')[2].partition('"""')[0]
