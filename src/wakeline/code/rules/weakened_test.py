import re
from collections import Counter
from collections.abc import Iterator

from wakeline.code.outline import Assertion, Strength, Test
from wakeline.code.review.matching.tests import TestMatch, match_tests
from wakeline.code.rule import Smell, change_rule
from wakeline.code.version import ChangedFile, Version, find_words
from wakeline.core.masking import excerpt
from wakeline.core.wording import counted

_EQUALS_NOTHING = re.compile(r"(?:[=!]=|[eE]quals?\(|toBe\(|_eq!\().*(?:\[\]|\{\}|\b0)\W*$")
_POLARITY = re.compile(r"[=!](?==)|_(?:eq|ne)(?=!)|\.not\b|\bnot |Not(?=[A-Z])")
_NEGATION = re.compile(r"!=|_ne!|\.not\b|\bnot |Not[A-Z]")
_LITERAL = re.compile(r""""[^"]*"|'[^']*'|\b\d+\b""")
_IS_ABSENT = re.compile(r"\)\.toBe(?:Undefined|Null)\(|is None$|[aA]ssert\.?(?:Is)?N(?:ull|one|il)\(")
_IS_THERE = re.compile(r"\)\.to(?:BeDefined|HaveLength|Contain)\(|is not None$|NotN(?:ull|one|il)\(")
_FAILS_BY_HAND = re.compile(r"\b(?:throw|raise) ")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_EVERYWHERE = frozenset(["0", "1", "0.0", "1.0"])  # numbers that any code has
_TEXT = re.compile(r"""["'][^"'\n]{4,}["']""")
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
    bound or tolerance. The rule speaks only if the test gains nothing in return: an unknown call or a check
    of another value may do the work of the old one. These are quiet too: an expected value that changes, an
    assertion that moves to another test, and one that goes together with the code that it names.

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
    for (old_file, old), (file, new) in match.edited:
        gone, come = _only_in(old, new), _only_in(new, old)
        heirs = _heirs(gone, come)
        has_new_purpose = old.name != new.name and (
            match.alters_product or any(file is other for other, _ in match.new)
        )
        if heirs is None or has_new_purpose or _may_gain_a_check(old, new, old_file, match):
            continue
        gone = [one for one in gone if _key(one) not in elsewhere and one.strength > Strength.NOTHING]
        if loosened := [(one, heir) for heir, one in heirs if one in gone and _is_weaker(heir, one, after)]:
            one, weaker = loosened[0]
            message = (
                f"{excerpt(new.name)} now checks `{excerpt(weaker.text)}`, where it checked "
                f"`{excerpt(one.text)}`."
            )
            diff = [line for pair in loosened for line in (f"-{pair[0].text}", f"+{pair[1].text}")]
            yield Smell(file.at(weaker.line, new.name), message, diff=diff, tests=[new.name])
        elif not come and not _follows_a_dropped_step(old, new, match) and (lost := _removed(gone, match)):
            message = (
                f"{excerpt(new.name)} lost {counted(len(lost), 'assertion')}: `{excerpt(lost[0].text)}`."
            )
            yield Smell(
                file.at(new.line, new.name), message, diff=[f"-{one.text}" for one in lost], tests=[new.name]
            )


def _key(assertion: Assertion) -> str:
    return assertion.text.replace(" ", "").replace("'", '"').rstrip(";")


def _only_in(test: Test, other: Test) -> list[Assertion]:
    known = set(map(_key, other.assertions))
    return [one for one in test.assertions if _key(one) not in known]


def _may_gain_a_check(old: Test, new: Test, file: ChangedFile, match: TestMatch) -> bool:
    """It has a new way to fail by hand, or a new call that is no known step of this file's tests."""
    if len(new.skips) > len(old.skips):
        return False
    steps = {name for test in file.tests for name in test.calls}
    calls = Counter(new.calls) - Counter([*old.calls, *old.asserted_calls])
    failures = len(_FAILS_BY_HAND.findall(new.text)) - len(_FAILS_BY_HAND.findall(old.text))
    return failures > 0 or any(match.may_check(name, steps) for name in calls)


def _follows_a_dropped_step(old: Test, new: Test, match: TestMatch) -> bool:
    """The product changes, and the test no longer does what its assertions were about."""
    return match.alters_product and len(new.calls) < len(old.calls) and len(new.skips) <= len(old.skips)


def _heirs(gone: list[Assertion], come: list[Assertion]) -> list[tuple[Assertion, Assertion]] | None:
    """Each new assertion with the old one whose place it takes. None if one of them checks something more."""
    left, pairs = list(gone), []
    for new in sorted(come, key=lambda one: -one.strength):
        about_same = [old for old in left if _is_about_same(old, new)]
        if not about_same:
            return None
        old = max(about_same, key=lambda old: _likeness(old, new))
        left.remove(old)
        pairs.append((new, old))
    return pairs


def _likeness(old: Assertion, new: Assertion) -> tuple[bool, int]:
    return old.strength == new.strength, len(set(find_words(old.text)) & set(find_words(new.text)))


def _is_about_same(old: Assertion, new: Assertion) -> bool:
    if not new.subjects:
        return new.strength is Strength.NOTHING
    return any(_holds(one, other) or _holds(other, one) for one in old.subjects for other in new.subjects)


def _holds(whole: str, part: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(part)}(?!\w)", whole))


def _is_weaker(new: Assertion, old: Assertion, head: Version) -> bool:
    if _expects_otherwise(new, old):
        return False
    if old.strength is Strength.UNKNOWN:
        return new.strength <= Strength.PRESENCE
    if new.strength != old.strength:
        return new.strength < old.strength
    is_wider = new.slack is not None and old.slack is not None and new.slack > old.slack
    return is_wider and not _follows_product(new, old, head)


def _expects_otherwise(new: Assertion, old: Assertion) -> bool:
    """The expected value has become an empty one, success, or the opposite."""
    return bool(
        (new.subjects[:1] == old.subjects[:1] and new.strength and _EQUALS_NOTHING.search(new.text))
        or (_IS_ZERO.search(old.text) and _IS_EMPTY.search(new.text))
        or _WENT_WELL.search(new.text)
        or (_IS_ABSENT.search(old.text) and _IS_THERE.search(new.text))
        or _denies(new, old)
    )


def _denies(new: Assertion, old: Assertion) -> bool:
    """One says "not" of the same value, whatever their messages."""
    if _POLARITY.sub("", new.text) == _POLARITY.sub("", old.text):
        return True
    is_opposite = bool(_NEGATION.search(new.text)) != bool(_NEGATION.search(old.text))
    return is_opposite and new.subjects == old.subjects and _expected(new) == _expected(old) != []


def _expected(assertion: Assertion) -> list[str]:
    """Its first literal outside the subject, if it has one."""
    text = assertion.text.replace(" ", "")
    return _LITERAL.findall(text.replace("".join(assertion.subjects[:1]), ""))[:1]


def _follows_product(new: Assertion, old: Assertion, head: Version) -> bool:
    """Whether the new bound is a number that the change writes into the product code."""
    bounds = set(_NUMBER.findall(new.text)) - set(_NUMBER.findall(old.text)) - _EVERYWHERE
    written = (line for file in head.files if not file.is_test for line in file.surplus if line in file.code)
    return any(not bounds.isdisjoint(_NUMBER.findall(line)) for line in written)


def _removed(gone: list[Assertion], match: TestMatch) -> list[Assertion]:
    """Those whose code is still there."""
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
