import re
from collections.abc import Iterator

from wakeline.code.outline import Assertion, Strength, Test
from wakeline.code.review.matching.tests import CHECKING, TestMatch, match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version, find_words
from wakeline.core.masking import excerpt
from wakeline.core.wording import counted

_EQUALS_NOTHING = re.compile(r"(?:[=!]=|[eE]quals?\(|toBe\(|_eq!\().*(?:\[\]|\{\}|\b0)\W*$")
_POLARITY = re.compile(r"[=!](?==)|_(?:eq|ne)(?=!)|\.not\b|\bnot |Not(?=[A-Z])")
_IS_ABSENT = re.compile(r"\)\.toBe(?:Undefined|Null)\(|is None$|[aA]ssert\.?(?:Is)?N(?:ull|one|il)\(")
_IS_THERE = re.compile(r"\)\.to(?:BeDefined|HaveLength|Contain)\(|is not None$|NotN(?:ull|one|il)\(")
_OTHER_CHECK = re.compile(r"\b(?:throw|raise) |\b(?:assert|expect|verify|check)_\w+\(")
_TEXT = re.compile(r"""["'][^"'\n]{4,}["']""")
_SEVERAL = re.compile(r"\|\||&&| and ")
_IS_ZERO = re.compile(r"(?:[eE]quals?(?:To)?|Length|Size|Be)\(0[,)]|== 0\b")
_IS_EMPTY = re.compile(r"(?:Is\.|is|Be|Assert\.|assert)Empty\b")
# That a step of the set-up went well. It goes with the step.
_WENT_WELL = re.compile(r"NoError\(|(?:^if|;) (?:!?ok|err != nil)$")


@change_rule(
    "Put the assertion back and fix the code, or say in the review why it was wrong.", default=True, weight=3
)
def weakened_test(before: Version, after: Version) -> Iterator[Smell]:
    """A test checks less than it did: an assertion was removed or loosened.

    An assertion is loosened if the one that takes its place pins down less of the same value, or has a wider
    bound or tolerance. These are quiet: an expected value that changes, an assertion that moves to another
    test or into a helper, one that goes together with the code that it names, and a test that is rewritten
    for new behaviour.

    Bad:

    ```python
    assert total([2, 3]) is not None  # it was: == 5
    ```

    Good:

    ```python
    assert total([2, 3]) == 6  # it was 5, and the change adds a fee
    ```
    """
    match = match_tests(before, after)
    elsewhere = {_key(one) for _, test in match.new for one in test.assertions}
    elsewhere |= {_key(one) for (_, old), (_, new) in match.edited for one in _only_in(new, old)}
    for (_, old), (file, new) in match.edited:
        gone, come = _only_in(old, new), _only_in(new, old)
        gone = [one for one in gone if _key(one) not in elsewhere and one.strength > Strength.NOTHING]
        if _gains_a_helper(old, new, file) or (match.alters_product and _is_as_exact(come, gone)):
            continue
        unmatched = [one for one in gone if not _has_heir(one, come)]
        if loosened := [(one, weaker) for one in unmatched if (weaker := _loosened(one, come))]:
            one, weaker = loosened[0]
            message = (
                f"{excerpt(new.name)} now checks `{excerpt(weaker.text)}`, where it checked "
                f"`{excerpt(one.text)}`."
            )
            diff = [line for pair in loosened for line in (f"-{pair[0].text}", f"+{pair[1].text}")]
            yield Smell(file.at(weaker.line, new.name), message, diff=diff, tests=[new.name])
        elif not _is_rewritten(old, new, file, match) and (lost := _removed(unmatched, come, match)):
            message = (
                f"{excerpt(new.name)} lost {counted(len(lost), 'assertion')}: `{excerpt(lost[0].text)}`."
            )
            yield Smell(
                file.at(new.line, new.name), message, diff=[f"-{one.text}" for one in lost], tests=[new.name]
            )


def _is_rewritten(old: Test, new: Test, file: ChangedFile, match: TestMatch) -> bool:
    """It now fails by hand or through a helper, or its new name goes with new behaviour or with a split."""
    if len(_OTHER_CHECK.findall(new.text)) > len(_OTHER_CHECK.findall(old.text)):
        return True
    return old.name != new.name and (match.alters_product or any(file is other for other, _ in match.new))


def _key(assertion: Assertion) -> str:
    return assertion.text.replace(" ", "").replace("'", '"').rstrip(";")


def _only_in(test: Test, other: Test) -> list[Assertion]:
    known = set(map(_key, other.assertions))
    return [one for one in test.assertions if _key(one) not in known]


def _loosened(old: Assertion, come: list[Assertion]) -> Assertion | None:
    """The weaker assertion that stands in its place, unless an equally strong one does too."""
    if come[1:] and _SEVERAL.search(old.text):
        return None  # its conditions may now stand apart
    heirs = [new for new in come if _is_about_same(old, new)]
    return heirs[0] if heirs and all(_is_weaker(new, old) for new in heirs) else None


def _is_about_same(old: Assertion, new: Assertion) -> bool:
    if not new.subjects:
        return new.strength is Strength.NOTHING
    return any(_holds(one, other) or _holds(other, one) for one in old.subjects for other in new.subjects)


def _holds(whole: str, part: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(part)}(?!\w)", whole))


def _is_weaker(new: Assertion, old: Assertion) -> bool:
    if new.subjects[:1] == old.subjects[:1] and new.strength and _EQUALS_NOTHING.search(new.text):
        return False  # the expected value has become an empty one
    if _IS_ZERO.search(old.text) and _IS_EMPTY.search(new.text):
        return False
    is_there_now = _IS_ABSENT.search(old.text) and _IS_THERE.search(new.text)
    if is_there_now or _POLARITY.sub("", new.text) == _POLARITY.sub("", old.text):
        return False  # the opposite is expected now
    if new.strength != old.strength:
        return new.strength < old.strength
    return new.slack is not None and old.slack is not None and new.slack > old.slack


def _gains_a_helper(old: Test, new: Test, file: ChangedFile) -> bool:
    """Whether it now calls a function that checks for it, other than in an assertion."""
    asserted = set(find_words(" ".join(one.text for one in new.assertions)))
    added = set(new.calls) - set(old.calls) - asserted
    return any(name in file.outline.checkers or CHECKING.search(name) for name in added)


def _is_as_exact(come: list[Assertion], gone: list[Assertion]) -> bool:
    """Whether it pins down as many values as before, though perhaps others."""
    gained, lost = (sum(one.strength is Strength.EXACT for one in side) for side in (come, gone))
    return gained >= lost > 0


def _has_heir(old: Assertion, come: list[Assertion]) -> bool:
    """Whether one as strong expects the same text, as after a variable was renamed."""
    texts = set(_TEXT.findall(old.text))
    return bool(texts) and any(
        new.strength >= old.strength and new.slack == old.slack and texts <= set(_TEXT.findall(new.text))
        for new in come
    )


def _removed(gone: list[Assertion], come: list[Assertion], match: TestMatch) -> list[Assertion]:
    """Those that nothing took the place of, although the code that they name is still there."""
    if any(one.strength > Strength.NOTHING for one in come):
        return []
    # A case that the change asserts anew, in whichever test, has a new expected value.
    asserted = " ".join(one.text for _, test in match.new for one in test.assertions)
    restated = set(_TEXT.findall(asserted)) if match.alters_product else set()
    raises_less = not match.retired.isdisjoint(("raise", "throw"))
    return [
        one
        for one in gone
        if match.retired.isdisjoint(find_words(one.text)) and not _WENT_WELL.search(one.text)
        if not (raises_less and one.subjects == ["<error>"]) and restated.isdisjoint(_TEXT.findall(one.text))
    ]
