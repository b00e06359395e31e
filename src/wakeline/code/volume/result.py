"""The result of `wakeline volume`."""

from typing import Literal

from msgspec import Struct

from wakeline.core.skipped import Skipped

TOTAL = "all"
ENOUGH_SAMPLES = 10
Verdict = Literal["denser", "sparser", "proportional", "inconclusive", "too few points", "unobservable"]


class Sample(Struct, frozen=True):
    """A project, or one commit of it."""

    name: str
    code_lines: int
    files: int
    counts: dict[str, int]  # per level, and `all`
    density: dict[str, float]  # likewise, per 1,000 code lines
    by_rule: dict[str, int]
    groups: dict[str, str] = {}  # factor -> group
    commit: str | None = None


class Correlation(Struct, frozen=True):
    """Spearman's ρ, with its p and 95% interval."""

    rho: float
    p: float
    interval: tuple[float, float]


class Growth(Struct, frozen=True):
    """The fit of smells = scale × lines ^ exponent. `p` tests an exponent of 1, which is constant density."""

    exponent: float
    p: float
    interval: tuple[float, float]
    scale: float


class Trend(Struct, frozen=True):
    """How one level's smells go with lines. A figure is None where the data do not vary."""

    count: Correlation | None
    density: Correlation | None
    growth: Growth | None
    null_rho: float | None  # the median ρ of counts if density were constant
    verdict: Verdict


class Group(Struct, frozen=True):
    """The projects that share one value of a factor."""

    name: str
    projects: int
    code_lines: int
    counts: dict[str, int]
    density: dict[str, float]  # the median over its projects
    by_rule: dict[str, int]


class Factor(Struct, frozen=True):
    """A way to group projects, such as by model."""

    name: str
    groups: list[Group]
    test: str
    p: dict[str, float | None]  # per level: whether density differs between the groups


class Volume(Struct, tag="wakeline.volume/1", tag_field="schema"):
    """The result of `wakeline volume`."""

    mode: Literal["projects", "history"]
    levels: dict[str, Trend]
    factors: list[Factor]
    samples: list[Sample]
    skipped: list[Skipped]
    notes: list[str]
