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
_DISCARD = re.compile(r"\b_ :?=")
_UNEQUAL = re.compile(r"!=|\.not\.|Not_?[eE]qual|NotBe\(")
_IS_POSITIVE = re.compile(r"Positive\(|GreaterThan\(0\)|> ?0\b")
# What accepts many values in the place of one, and many numbers of calls.
_WILDCARD = re.compile(
    r"expect\.(?:any\w*|\w+Containing|stringMatching)\(|[(,] ?(?:\w+\.)?any(?:[A-Z]\w*)?\((?:\w+\.class)?\)"
    r"|(?<![\w\"'])ANY\b|mock\.Anything|It\.IsAny<|Arg\.Any<"
)
_ANY_COUNT = re.compile(r"\b[aA]t(?:Least|Most)(?:Once)?\b")
_EXPECTS_FAILURE = re.compile(r"#\[should_panic|@Test\(expected\w*|\[ExpectedException")
_NAME = re.compile(r"(?<![\w.\"'])(?!(?:await|not|is|in|None|null|len|self|this)\b)[^\W\d]\w*")


@change_rule(
    "Put the assertion back and fix the code, or say in the review why it was wrong.", default=True, weight=3
)
def weakened_test(before: Version, after: Version) -> Iterator[Smell]:
    """A test checks less than it did: an assertion was removed or loosened.

    An assertion is loosened if the one that takes its place pins down less of the same value, or has a wider
    bound or tolerance, or a wildcard for a value. It counts as removed if it now runs only under an `if` on
    its own value, or if the test is marked as expected to fail. So does a row that a table test loses.

    The rule speaks only if the test gains nothing in return: an unknown call or a check of another value may
    do the work of the old one. These are quiet too: an expected value that changes, an assertion or row that
    moves to another test, and one that goes together with the code that it names.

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
        elif (
            not come
            and not _follows_a_dropped_step(old, new, match)
            and (lost := _removed(gone, old, new, match))
        ):
            message = (
                f"{excerpt(new.name)} lost {counted(len(lost), 'assertion')}: `{excerpt(lost[0].text)}`."
            )
            yield Smell(
                file.at(new.line, new.name), message, diff=[f"-{one.text}" for one in lost], tests=[new.name]
            )
        elif not come and (found := _lost_rows(old, new, match) or _disarmed(old, new)):
            message = f"{excerpt(new.name)} {found[0]}."
            yield Smell(file.at(new.line, new.name), message, diff=found[1], tests=[new.name])


def _lost_rows(old: Test, new: Test, match: TestMatch) -> tuple[str, list[str]] | None:
    """A table that also gains or edits a row has new expected values."""
    if not new.rows or not set(map(_spelling, new.rows)) < set(map(_spelling, old.rows)):
        return None
    tests = [*match.new, *(placed for _, placed in match.edited)]
    kept = {_spelling(row) for _, test in tests for row in test.rows}
    anew = [set(find_words(test.text)) for _, test in match.new]
    lost = [
        row
        for row in old.rows
        if _spelling(row) not in kept and match.retired.isdisjoint(find_words(row))
        if not any(
            2 * len(words.intersection(find_words(row))) >= len(set(find_words(row))) for words in anew
        )
    ]
    what = f"lost {counted(len(lost), 'row')} of its table: `{excerpt(''.join(lost[:1]))}`"
    return (what, [f"-{row}" for row in lost]) if lost else None


def _disarmed(old: Test, new: Test) -> tuple[str, list[str]] | None:
    """Its assertions are still written down, and no longer have to hold."""
    marker = _EXPECTS_FAILURE.search(new.text)
    if marker and new.assertions and not _EXPECTS_FAILURE.search(old.text):
        return "keeps its assertions, and is now expected to fail", [f"+{marker[0]}"]
    certain = {_key(one) for one in old.assertions if not one.guard}
    certain -= {_key(one) for one in new.assertions if not one.guard}
    # An `if` on a value that is asserted anyway only narrows its type.
    asserted = {
        name for one in new.assertions if not one.guard for name in _NAME.findall(" ".join(one.subjects))
    }
    for one in (one for one in new.assertions if _key(one) in certain):
        names = set(_NAME.findall(one.guard))
        if names.isdisjoint(asserted) and not names.isdisjoint(_NAME.findall(one.text)):
            return f"now checks `{excerpt(one.text)}` only if `{excerpt(one.guard)}`", [f"+if {one.guard}"]
    return None


def _spelling(code: str) -> str:
    return code.replace(" ", "").replace("'", '"').rstrip(";")


def _key(assertion: Assertion) -> str:
    return _spelling(assertion.text)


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
    if (wildcard := _WILDCARD.search(new.text)) and old.text.startswith(new.text[: wildcard.start()]):
        return True
    if not new.subjects:
        return new.strength is Strength.NOTHING
    return any(_holds(one, other) or _holds(other, one) for one in old.subjects for other in new.subjects)


def _holds(whole: str, part: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(part)}(?!\w)", whole))


def _is_weaker(new: Assertion, old: Assertion, head: Version) -> bool:
    if _expects_otherwise(new, old):
        return False
    if new.strength <= old.strength and _has_new_wildcard(new.text, old.text):
        return True
    if old.strength is Strength.UNKNOWN:
        return new.strength <= Strength.PRESENCE
    if new.strength != old.strength:
        return new.strength < old.strength
    is_wider = new.slack is not None and old.slack is not None and new.slack > old.slack
    return is_wider and not _follows_product(new, old, head)


def _has_new_wildcard(new: str, old: str) -> bool:
    """One for an argument or field that is new takes nothing away."""
    has_more = len(_WILDCARD.findall(new)) > len(_WILDCARD.findall(old))
    commas = [len(re.findall(r",(?! ?[)\]}])", text)) for text in (new, old)]
    return (has_more and commas[0] <= commas[1]) or bool(
        _ANY_COUNT.search(new) and not _ANY_COUNT.search(old)
    )


def _expects_otherwise(new: Assertion, old: Assertion) -> bool:
    """The expected value has become an empty one, success, or the opposite."""
    is_equality = bool(_UNEQUAL.search(new.text)) == new.text.startswith("if ")
    is_empty = is_equality and new.strength and _EQUALS_NOTHING.search(new.text)
    return bool(
        (is_empty and new.subjects[:1] == old.subjects[:1])
        or (_IS_ZERO.search(old.text) and (_IS_EMPTY.search(new.text) or _IS_POSITIVE.search(new.text)))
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


def _removed(gone: list[Assertion], old: Test, new: Test, match: TestMatch) -> list[Assertion]:
    """Those whose code is still there."""
    # A case that the change asserts anew, in whichever test, has a new expected value.
    asserted = " ".join(one.text for _, test in match.new for one in test.assertions)
    restated = set(_TEXT.findall(asserted)) if match.alters_product else set()
    raises_less = not match.retired.isdisjoint(("raise", "throw"))
    discards_more = len(_DISCARD.findall(new.text)) > len(_DISCARD.findall(old.text))
    return [
        one
        for one in gone
        if match.retired.isdisjoint(find_words(one.text))
        and (discards_more or not _WENT_WELL.search(one.text))
        if not (raises_less and one.subjects == ["<error>"]) and restated.isdisjoint(_TEXT.findall(one.text))
    ]
