"""A code rule is a function in `rules/`, named like its file, whose docstring is its manual."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypedDict, Unpack

from msgspec import Struct
from msgspec.structs import replace

from wakeline.code.finding import Level, Location
from wakeline.code.module import Module
from wakeline.code.settings import RuleSettings, Severity
from wakeline.core.rules import Manual

if TYPE_CHECKING:
    from wakeline.code.project import Project
    from wakeline.code.version import Version


class Smell(Struct, frozen=True):
    """What a rule saw. The engine makes a Finding of it."""

    at: Location
    message: str
    value: int | None = None
    related: list[Location] = []
    limit: int | None = None  # where it is not the rule's own
    metrics: dict[str, int] = {}  # where `value` alone does not say whether it got worse
    severity: Severity | None = None  # where it is not the rule's own
    detail: str = ""  # tells the smells of one symbol apart in their keys
    identity: str = ""  # for the key, where the symbol of `at` may change while the smell stays
    is_shared: bool = False  # whether it belongs to the related places as much as to `at`
    diff: list[str] = []  # of a change rule: the code that went (`-`) and came (`+`)
    tests: list[str] = []  # of a change rule: the names of the tests that it is about

    @property
    def measures(self) -> dict[str, int]:
        return self.metrics or ({} if self.value is None else {"value": self.value})


class Options(Struct, frozen=True):
    """The limit in force, and the rest of a rule's settings."""

    limit: int
    settings: RuleSettings


ModuleCheck = Callable[[Module, Options], Iterable[Smell]]
ProjectCheck = Callable[["Project", Options], Iterable[Smell]]
ChangeCheck = Callable[["Version", "Version"], Iterable[Smell]]


class Traits(TypedDict, total=False):
    """The optional arguments of the decorators that declare rules."""

    limit: int  # the highest value that is no finding
    default: bool  # whether it runs unasked
    severity: Severity
    weight: float  # how much a finding at the limit is worth mending; 1 is a long method


class Rule(Struct, frozen=True, kw_only=True):
    """A check, with its name, manual and defaults."""

    name: str
    level: Level
    advice: str
    docstring: str
    check_module: ModuleCheck | None = None
    check_project: ProjectCheck | None = None
    check_change: ChangeCheck | None = None
    limit: int | None = None
    default: bool = False
    severity: Severity = "warning"
    weight: float = 1.0

    def run(self, project: "Project", modules: Iterable[Module], options: Options) -> Iterator[Smell]:
        if self.check_project:
            yield from self.check_project(project, options)
        if self.check_module:
            for module in modules:
                yield from self.check_module(module, options)

    @property
    def manual(self) -> Manual:
        limit = "" if self.limit is None else f" Default limit: {self.limit}."
        state = "On by default." if self.default else f"Off by default: `--select {self.name}` runs it."
        written = Manual.from_docstring(
            self.name, f"Code: {'change' if self.check_change else self.level}", self.docstring
        )
        return Manual(written.rule, written.group, f"{written.text}\n\n{self.advice}\n\n{state}{limit}")


def module_rule(level: Level, advice: str, **traits: Unpack[Traits]) -> Callable[[ModuleCheck], Rule]:
    """For a rule that needs one module's facts alone, and so need not run where nothing changed."""
    return lambda check: replace(_declared(check, level, advice, traits), check_module=check)


def project_rule(level: Level, advice: str, **traits: Unpack[Traits]) -> Callable[[ProjectCheck], Rule]:
    """For a rule whose findings in one module can depend on others."""
    return lambda check: replace(_declared(check, level, advice, traits), check_project=check)


def change_rule(advice: str, **traits: Unpack[Traits]) -> Callable[[ChangeCheck], Rule]:
    """For a rule of `review` that takes both versions, `before` and `after`, tests and comments included."""
    return lambda check: replace(_declared(check, "code", advice, traits), check_change=check)


def _declared(check: Callable[..., object], level: Level, advice: str, traits: Traits) -> Rule:
    return Rule(name=check.__name__, level=level, advice=advice, docstring=check.__doc__ or "", **traits)
