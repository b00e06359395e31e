"""What change rules know of one file beyond its facts: tests, assertions, and what hides a failure."""

from enum import IntEnum

from msgspec import Struct

_NEVER = "(?!)"


class Strength(IntEnum):
    """How much of a value an assertion pins down."""

    NOTHING = 0  # it cannot fail
    PRESENCE = 1
    TRUTH = 2
    PART = 3
    ROUGHLY = 4  # its size, or its value within a tolerance
    EXACT = 5
    UNKNOWN = 6  # a check of some other kind, which may be as strong as any


class Assertion(Struct, frozen=True):
    """One check in a test."""

    line: int
    text: str  # on one line, without comments
    strength: Strength
    subjects: list[str]  # the operands that are no literals, without spaces
    slack: float | None = None  # its bound or tolerance, signed so that more lets more values pass
    guard: str = ""  # the condition of an `if` around it that has no `else`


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
    calls: list[str]  # the last names of what it calls outside its assertions, once for each call
    asserted_calls: list[str]  # likewise, within them
    catches_all: bool  # whether it drops whatever error its code raises
    rows: list[str]  # the cases of its table


class SilentHandler(Struct, frozen=True):
    """A place where an error is dropped."""

    line: int
    text: str
    guarded: str  # the code whose errors are dropped, on one line
    is_blanket: bool  # it takes every error, and does nothing at all
    is_explained: bool  # a comment says why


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


class OutlineSyntax(Struct, frozen=True, kw_only=True):
    """Kinds of nodes, and regular expressions over code that is on one line and has no comments."""

    functions: tuple[str, ...]
    strings: tuple[str, ...]
    calls: tuple[str, ...]  # also statements and macros that assert
    groups: tuple[str, ...] = ()  # classes and modules, whose markers hold for the tests in them
    catches: tuple[str, ...] = ("catch_clause",)
    test: str = _NEVER  # in the header of a test function
    test_call: str = _NEVER  # at the start of a call that takes a title and a test
    suite_call: str = _NEVER
    assertion: str  # at the start of a call
    failure: str = _NEVER  # at the start of a call that fails the test, under an `if`
    skip: str  # in a header, or at the start of a call
    conditional_skip: str = _NEVER  # in a skip that has a condition of its own
    skip_option: str = _NEVER  # in the object of options that a test or suite is called with
    file_skip: str = _NEVER  # a line that skips the whole file
    any_error: str = ""  # the header of a handler that takes every error
    muffler: str = _NEVER  # at the start of a `with` statement that drops a failed assertion
    empty_handlers: str = _NEVER  # other ways to take every error and do nothing
    discards: str = _NEVER  # ways to drop the error of the code in the group `guarded`
    silencing_comment: str
    silencing_code: str = _NEVER
    unsafe_cast: str = _NEVER
    unwritten: str  # the body of a function that is not written yet
