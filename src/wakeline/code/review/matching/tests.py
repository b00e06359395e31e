"""Following tests from the base of a change to its head."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable
from functools import cached_property, lru_cache

from wakeline.code.outline import Test
from wakeline.code.version import ChangedFile, Version, find_words

PlacedTest = tuple[ChangedFile, Test]
_KEYS: tuple[Callable[[ChangedFile, Test], Hashable], ...] = (
    lambda file, test: test.text,
    lambda file, test: (file.path, test.group, test.name),
    lambda file, test: (file.path, test.name),
    lambda file, test: test.text.replace(test.name, "", 1),
    lambda file, test: (test.group, test.name),
)
# The names of functions that check by raising an error.
CHECKING = re.compile(
    r"(?i)assert|expect|verify|check|must|require|ensure|should|wait|validate|(?:get|find)(?:all)?by"
)
# Calls that cannot fail a test.
_IDLE = re.compile(r"e?print(?:ln|f)?|pprint|Print(?:ln|f)?|log|Logf?|WriteLine|dbg|debug|info|warn|suppress")
_RENAMED = 0.7  # the share of their words that a test and its renamed version have in common
_REWRITTEN = 0.5  # likewise, where the product code changes too
_MOST_COMPARISONS = 40_000


class TestMatch:
    """The tests of the changed files: those on both sides, those that are gone, and the new ones."""

    def __init__(self, before: Version, after: Version) -> None:
        self._head = after
        self.gone, self.new = list(before.tests()), list(after.tests())
        self.pairs: list[tuple[PlacedTest, PlacedTest]] = []
        for key in _KEYS:
            self._pair_by(key)
        has_tests = bool(self.pairs or self.gone)
        self.alters_product = has_tests and before.product_words != after.product_words
        if len(self.gone) * len(self.new) <= _MOST_COMPARISONS:
            self._pair_renamed(_REWRITTEN if self.alters_product else _RENAMED)
        # The words that the product code has lost, or has fewer of.
        self.retired = set(before.product_words - after.product_words) if has_tests else set()

    def _pair_by(self, key: Callable[[ChangedFile, Test], Hashable]) -> None:
        waiting, left = defaultdict(list), []
        for placed in self.new:
            waiting[key(*placed)].append(placed)
        for placed in self.gone:
            if partners := waiting.get(key(*placed)):
                self.pairs.append((placed, partners.pop(0)))
            else:
                left.append(placed)
        self.gone, self.new = left, [placed for group in waiting.values() for placed in group]

    def _pair_renamed(self, least_share: float) -> None:
        words = {
            id(test): set(find_words(test.text.replace(test.name, "", 1)))
            for _, test in (*self.gone, *self.new)
        }
        for old in list(self.gone):
            own = words[id(old[1])]
            shares = [len(own & words[id(test)]) / max(1, len(own | words[id(test)])) for _, test in self.new]
            if shares and max(shares) >= least_share:
                self.pairs.append((old, self.new.pop(shares.index(max(shares)))))
                self.gone.remove(old)

    @cached_property
    def helpers(self) -> set[str]:
        """The names of the functions that tests define for themselves."""
        inline = (name for file in self._head.files if file.tests for name in file.outline.checkers)
        return {*inline, *self._defined(in_tests=True)}

    @cached_property
    def _product(self) -> set[str]:
        return self._defined(in_tests=False)

    def _defined(self, *, in_tests: bool) -> set[str]:
        modules = (module for module in self._head.project.modules if module.is_test == in_tests)
        return {one.short_name for module in modules for one in module.definitions.values()}

    def may_check(self, called: str, steps: Container[str] = ()) -> bool:
        """Any call may be a check, unless it is known to be the product's own or one of the `steps`."""
        is_known = called in self._product or called in steps or _IDLE.fullmatch(called)
        return not is_known or called in self.helpers or bool(CHECKING.search(called))

    @property
    def edited(self) -> list[tuple[PlacedTest, PlacedTest]]:
        return [(old, new) for old, new in self.pairs if old[1].text != new[1].text]


@lru_cache(maxsize=1)
def match_tests(before: Version, after: Version) -> TestMatch:
    """Several rules ask in turn."""
    return TestMatch(before, after)
