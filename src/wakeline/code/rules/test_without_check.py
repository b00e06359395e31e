import re
from collections.abc import Iterator

from wakeline.code.outline import Strength, Test
from wakeline.code.review.matching.tests import CHECKING, match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import Version
from wakeline.core.masking import excerpt

_SMOKE = re.compile(
    r"(?i)(?:\bno|_no|not|n't|never|without)[\w ]{0,12}?(?:raise|throw|panic|crash|error|exception"
    r"|fail|hang|block)"
    r"|smoke|compile|safe|no.?op|idempotent|context.?loads|race|concurren|bench|accept|allow|valid|tolerat|graceful|import"
    r"|helper.?process|^(?:set.?up|tear.?down|clean.?up)\b"
)
_FAILS_BY_ITSELF = re.compile(
    r"\b(?:raise|throw|panic)\b|\breturn \w+$|\.unwrap\w*\(|\?[;.]|should_panic|expected ?="
    r"|Expected(?:Exception|Result)|\(t[,)]"
)


@change_rule("Assert what the code should give.", default=True, weight=1.5)
def test_without_check(before: Version, after: Version) -> Iterator[Smell]:
    """A new test checks nothing: it has no assertion, or only ones that always hold.

    A test that calls a checking helper is quiet, and so is one whose name or comment says that it only has to
    run without an error, unless it catches that error.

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
    suspects = [(file, test) for file, test in match_tests(before, after).new if _checks_nothing(test)]
    modules = [module for module in after.project.modules if module.is_test] if suspects else []
    for file, test in suspects:
        helpers = {
            one.short_name
            for module in modules
            if module is not file.module
            for one in module.facts.functions
        }
        if not helpers.union(file.outline.checkers).intersection(test.calls) or test.catches_all:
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


def _checks_nothing(test: Test) -> bool:
    if test.skips or any(one.strength > Strength.NOTHING for one in test.assertions):
        return False
    if test.catches_all:
        return True
    if test.assertions:
        return sum(bool(CHECKING.search(name)) for name in test.calls) <= 1
    return not (
        any(map(CHECKING.search, test.calls))
        or _FAILS_BY_ITSELF.search(test.text)
        or _SMOKE.search(f"{test.name} {test.remarks} {_docstring(test)}")
    )


def _docstring(test: Test) -> str:
    return test.text.partition('"""')[2].partition('"""')[0]
