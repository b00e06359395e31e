import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from wakeline.code.outline import Test
from wakeline.code.review.matching.tests import TestMatch, match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version, find_words
from wakeline.core.masking import excerpt
from wakeline.core.wording import first_few

_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}")
_ABSORBED = 0.8  # the share of a test's words that other tests must gain for it to count as merged


@change_rule("Keep the test while the code that it tests is there.", default=True, weight=2.5)
def deleted_test(before: Version, after: Version) -> Iterator[Smell]:
    """A test is gone, and the code that it tested is still there.

    These are quiet: a test that is empty, moved, renamed, merged into a parametrised one or replaced by new
    tests of the same functions, and one that goes together with anything that it names.

    Bad:

    ```text
    test_empty is deleted, and total() is as it was
    ```

    Good:

    ```text
    test_coupon is deleted together with coupon()
    ```
    """
    match = match_tests(before, after)
    if not match.gone:
        return
    names = _defined(after)
    went = (
        set(_defined(before) - names)
        | {word for word in match.retired if after.product_words[word] <= 0}
        | _reworked(after)
    )
    heirs = [test for _, test in match.new] + [
        new for (_, old), (_, new) in match.edited if len(new.text) > len(old.text) or new.name != old.name
    ]
    lost: dict[ChangedFile, list[tuple[Test, set[str]]]] = defaultdict(list)
    for file, test in (placed for placed in match.gone if placed[1].calls or placed[1].assertions):
        words = set(find_words(test.text))
        tested = (names.keys() & {*test.calls, *test.asserted_calls}) - _foreign_methods(file, before)
        is_still_there = not match.alters_product or (tested and words.isdisjoint(went))
        if (
            is_still_there
            and all(skip.is_conditional for skip in test.skips)
            and not _is_replaced(test, tested, heirs)
            and not _has_successor(test, file, match)
        ):
            lost[file].append((test, tested))
    for file, tests in lost.items():
        first, titles = tests[0][0], [test.name for test, _ in tests]
        code = first_few(sorted(set().union(*(tested for _, tested in tests))), 3)
        verb = "is" if len(tests) == 1 else "are"
        at = (
            file.other.at(min(first.line, len(file.other.lines)), first.name)
            if file.other
            else file.at(first.line, first.name)
        )
        message = (
            f"{first_few(map(excerpt, titles), 3)} {verb} deleted, and the code under test is still "
            f"there{code and ': '}{code}."
        )
        yield Smell(at, message, diff=[f"-{file.lines[test.line - 1]}" for test, _ in tests], tests=titles)


def _defined(version: Version) -> Counter[str]:
    """How often each name is, since a namesake of the tested function may stay behind."""
    modules = (module for module in version.project.modules if not module.is_test)
    return Counter(
        found.short_name for module in modules for found in module.definitions.values() if not found.parent
    )


@lru_cache(maxsize=1)  # the tests of a file come in turn
def _foreign_methods(file: ChangedFile, version: Version) -> set[str]:
    """Names such as `get`, which only classes have that the file does not import."""
    project, own = version.project, file.module
    near = {own, *project.imports.edges[own]} if own else set()
    near |= {
        target for module in near if module and module.is_facade for target in project.imports.edges[module]
    }
    found = [(module, one) for module in project.modules for one in module.definitions.values()]
    return {one.short_name for _, one in found} - {
        one.short_name for module, one in found if module in near or not one.owner
    }


def _reworked(after: Version) -> set[str]:
    """The functions that lost statements, and perhaps with them what a test was for."""
    return {
        function.short_name
        for file in after.files
        if file.module and file.other and file.other.module and not file.is_test
        for name, (function, *_) in file.module.overloads.items()
        if any(old.statements > function.statements for old in file.other.module.overloads.get(name, ())[:1])
    }


def _has_successor(test: Test, file: ChangedFile, match: TestMatch) -> bool:
    """Whether its file gains a test that is named for mostly the same thing."""
    own = _name_parts(test)
    return any(2 * len(own & _name_parts(new)) > len(own) for other, new in match.new if other is file.other)


def _name_parts(test: Test) -> set[str]:
    return set(map(str.lower, _NAME_PART.findall(test.name))) - {"test", "should"}


def _is_replaced(test: Test, tested: set[str], heirs: list[Test]) -> bool:
    words = set(find_words(test.text.replace(test.name, "", 1)))
    gained = {word for heir in heirs for word in find_words(heir.text)}
    return bool(heirs) and (
        2 * len(tested & gained) > len(tested) or len(words & gained) >= _ABSORBED * len(words)
    )
