from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct, field

from wakeline.production.model import limits
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.sequential.bounds import rate_ceiling
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

RULE = "surface_inconsistency"
_ADVICE = "Compare the input and the version on each surface. `wakeline probe` replays requests on both."
_MEASURE = "requests that get different decisions"
RISE = Check(
    rule=RULE,
    name="rise",
    measure=_MEASURE,
    message="One request gets different decisions on {subject} in {current} of pairs, up from {baseline}.",
    advice=_ADVICE,
    weight=3,
)
EXCESS = Check(
    rule=RULE,
    name="excess",
    measure=f"{_MEASURE}, against repeats on one surface",
    message="One request gets different decisions on {subject} in {current} of pairs. "
    "Repeats on one surface explain at most {limit}.",
    advice=_ADVICE,
    min_effect=0.04,
    standing=True,
    cohorts=False,
)
_ALL = ""
_FIRST_LOOK = 25
_LOOKS = 12
_RECENT_REPEATS = 300
_FEWEST_REPEATS = 15
_ENOUGH_PAIRS = 200
_ASSUMED_NOISE = 0.16  # where no request is ever repeated on one surface
Pairs = dict[tuple[int, int], list[tuple[Trace, float]]]  # by the positions of two surfaces


class Answer(Struct, array_like=True, gc=False):
    """The latest decision on one request and surface."""

    output: int
    version: str | None
    used: int = 0  # a bit for each surface with which it has been paired


class Repeats(Struct):
    """How often a request that comes again on one surface gets another decision."""

    all: Moments = field(default_factory=Moments)
    recent: list[tuple[int, float]] = field(default_factory=list)
    ceiling: float = 1.0
    looks: int = 0

    def add(self, trace: int, differs: float, error: float) -> None:
        self.all.add(Moments(1, differs, differs))
        self.recent.append((trace, differs))
        del self.recent[:-_RECENT_REPEATS]
        if self.looks < _LOOKS and self.all.count >= _FIRST_LOOK << self.looks:
            self.looks += 1
            self.ceiling = rate_ceiling(round(self.all.total), self.all.count, error / _LOOKS)


class SurfaceInconsistency(ModeMonitor, tag=RULE):
    """The same request gets different decisions on different surfaces, such as the API and the UI.

    Traces with equal `request_key` are paired, each at most once per pair of surfaces, and their decisions
    are compared exactly, apart from case and spacing. Repeats on one surface show how much the system
    varies by itself. The alarm names both surfaces, and is raised when they disagree more than in the
    baseline, or from the first trace on when they disagree more than repeats do. Either way the repeats on
    the steadier surface must not explain it. If no request is ever repeated on one surface, up to 20% of
    disagreement is taken for chance.

    **Needs** `request_key`, `surface` and `output`.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "cross_surface_consistency"
    checks: ClassVar = (RISE, EXCESS)

    surfaces: list[str] = field(default_factory=list)
    answers: dict[int, dict[int, Answer]] = field(default_factory=dict)  # by request, then surface
    repeats: dict[str, Repeats] = field(default_factory=dict)  # by surface
    subjects: dict[str, tuple[str, str]] = field(default_factory=dict)
    pairs: int = 0
    has_text: bool = False
    too_many: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        found: Pairs = defaultdict(list)
        for trace in batch.traces:
            if trace.request is not None and trace.surface and trace.output:
                self._pair(trace, trace.request, Answer(trace.output.key, trace.version), found)
        # Pairs across surfaces come first, so that their limit rests on earlier repeats only.
        for (first, second), pairs in found.items():
            if first != second:
                self._feed(self.surfaces[first], self.surfaces[second], pairs, panel)
        for (first, second), pairs in found.items():
            if first == second:
                self._note_repeats(self.surfaces[first], pairs, panel.state.budget.spare_error)
        self.answers = limits.trimmed(self.answers, limits.REQUEST_KEYS)

    def missing(self) -> str | None:
        if not self.surfaces:
            return "no request_key and surface fields: log `request_key`, `surface` and `output`"
        return None if self.pairs else "no `request_key` was seen on more than one `surface`"

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        recent = (
            self.repeats[name].recent
            for name in (_ALL, *self.subjects[signal.subject])
            if name in self.repeats
        )
        noises = [Moments.of([differs for trace, differs in own if trace >= signal.onset]) for own in recent]
        ceilings = [noise.interval(2.5)[1] for noise in noises if noise.count >= _FEWEST_REPEATS]
        if ceilings:
            return signal.run.interval(1)[0] > min(ceilings)
        return not self._has_repeats() or signal.run.count >= _ENOUGH_PAIRS

    def notes(self, panel: Panel) -> list[str]:
        return [f"Only the first {limits.SURFACES} surfaces are compared."] * self.too_many

    def _pair(self, trace: Trace, request: int, answer: Answer, found: Pairs) -> None:
        if (own := self._position(trace.surface or "")) is None:
            return
        earlier = self.answers[request] = self.answers.pop(request, {})
        trace.pairs = trace.agreeing_pairs = 0
        for other, before in earlier.items():
            # On one surface, another version explains another decision. Across two it is the fault itself.
            if before.used >> own & 1 or (other == own and before.version != answer.version):
                continue
            before.used |= 1 << own
            answer.used |= 1 << other
            found[min(own, other), max(own, other)].append((trace, float(before.output != answer.output)))
            if other != own:
                trace.pairs += 1
                trace.agreeing_pairs += before.output == answer.output
        earlier[own] = answer

    def _position(self, surface: str) -> int | None:
        if surface not in self.surfaces:
            if len(self.surfaces) == limits.SURFACES:
                self.too_many = True
                return None
            self.surfaces.append(surface)
        return self.surfaces.index(surface)

    def _note_repeats(self, surface: str, pairs: list[tuple[Trace, float]], error: float) -> None:
        for name, part in ((_ALL, 0.5), (surface, 0.5 / limits.SURFACES)):
            repeats = self.repeats.get(name) or self.repeats.setdefault(name, Repeats())
            for trace, differs in pairs:
                repeats.add(trace.number, differs, error * part)

    def _has_repeats(self) -> bool:
        return _ALL in self.repeats and self.repeats[_ALL].looks > 0

    def _feed(self, first: str, second: str, pairs: list[tuple[Trace, float]], panel: Panel) -> None:
        subject = " and ".join(sorted((first, second)))
        self.subjects[subject] = (first, second)
        self.pairs += len(pairs)
        traces, values = [trace for trace, _ in pairs], [differs for _, differs in pairs]
        self.has_text = self.has_text or any(trace.output and trace.output.gist for trace in traces)
        panel.feed(RISE, subject, traces, values)
        if self._has_repeats():
            known = (self.repeats[name] for name in (_ALL, first, second) if name in self.repeats)
            steadiest = min(known, key=lambda repeats: repeats.ceiling)
            panel.hold_to(EXCESS, subject, steadiest.all.mean, steadiest.ceiling)
        elif self.pairs >= _ENOUGH_PAIRS and not self.has_text:
            panel.hold_to(EXCESS, subject, None, _ASSUMED_NOISE)
        panel.feed(EXCESS, subject, traces, values)
