"""What change rules know of one file beyond its facts: tests, assertions, and what hides a failure."""

from enum import IntEnum

from msgspec import Struct


class Strength(IntEnum):
    """How much of a value an assertion pins down."""

    NOTHING = 0  # it cannot fail
    PRESENCE = 1
    TRUTH = 2
    PART = 3
    ROUGHLY = 4  # its size, or its value within a tolerance
    EXACT = 5


class Assertion(Struct, frozen=True):
    """One check in a test."""

    line: int
    text: str  # on one line, without comments
    strength: Strength
    subjects: list[str]  # the operands that are no literals, without spaces
    slack: float | None = None  # its bound or tolerance, signed so that more lets more values pass


class Skip(Struct, frozen=True):
    """A marker or call that keeps a test from running or from counting."""

    line: int
    text: str  # with its reason and its condition
    is_conditional: bool


class Test(Struct, frozen=True):
    """A test function, or a call such as `it(...)`."""

    name: str
    group: str  # the names of the classes or suites around it
    line: int
    text: str  # with its decorators, on one line, without comments
    remarks: str  # its comments
    assertions: list[Assertion]  # without those whose failure it catches
    skips: list[Skip]
    calls: list[str]  # the last names of what it calls
    catches_all: bool  # whether it drops whatever error its code raises


class SilentHandler(Struct, frozen=True):
    """A place where an error is dropped, and no comment says why."""

    line: int
    text: str
    guarded: str  # the code whose errors are dropped, on one line
    is_blanket: bool  # it takes every error, and does nothing at all


class Suppression(Struct, frozen=True):
    """A comment, attribute or cast that silences a checker."""

    line: int
    text: str
    is_explained: bool
    is_cast: bool = False


class Stub(Struct, frozen=True):
    """A function that says that it is not written yet."""

    line: int
    name: str
    text: str  # what says so


class Outline(Struct, frozen=True):
    """It depends on the file's content alone, so it can be cached."""

    tests: list[Test] = []
    checkers: list[str] = []  # the other functions that hold assertions
    handlers: list[SilentHandler] = []
    suppressions: list[Suppression] = []
    stubs: list[Stub] = []
    comments: list[tuple[int, str]] = []  # each with its line
