from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import ClassVar, Self

from msgspec import field
from msgspec.structs import replace

from wakeline.core.masking import excerpt
from wakeline.production.model import limits
from wakeline.production.model.payloads import HOLLOW, RETRIEVAL, UNRECORDED, UNWRAPPED, Call
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor, Use, uses_of
from wakeline.production.monitors.tool_profile import Echoes, Profile, learn_shape, sort_flaws
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.reference import FEWEST_VALUES
from wakeline.production.sequential.signal import Check, Signal

RULE = "silent_degradation"
PARTIAL = Check(
    rule=RULE,
    name="partial",
    measure="partial results",
    message="{current} of the results of {subject} are partial, up from {baseline}.",
    advice="Look for stale or missing data behind the tool, and make an incomplete result fail loudly.",
    weight=12,
)
# One check for each of a tool's common flaws.
COMMON = tuple(
    replace(
        PARTIAL,
        name=f"flaw{position + 1}",
        measure="results with a flaw that is common for this tool",
        message="{current} of the results of {subject} have a flaw that {baseline} had in the baseline.",
        weight=1,
    )
    for position in range(6)
)
_LARGEST_SAMPLE = 5000
_LATECOMER_SAMPLE = 100
_NEW_SHAPE = 0.75
_CHUNK = 25
Sample = tuple[Trace, list[Call]]


class SilentDegradation(ModeMonitor, tag=RULE):
    """One tool returns more partial results, even though its status says ok.

    What is partial is learned from each tool's baseline. A result can be flagged `partial`, be empty, lack a
    usual field (missing, null or empty), be shrunken, or be frozen: the same as one of the last 16 for
    another request, unless the tool gives all requests the same until that changes, as a rota does.
    Flaws that together mark at most 8% of the tool's baseline make a result partial. A more
    common flaw is the tool's right, as empty results are for a search, and raises an alarm only if its own
    rate grows. Calls with the status `error` are not silent, and are left out.

    A trace counts once per tool, with the share of its calls that are flawed.

    **Needs** events of the kind `tool`, with `name`, and `result` or `status`.

    **Minimum effect:** 15% of the baseline's rate, at least 0.6 and at most 3.5 points.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "tool_reliability"
    checks: ClassVar = (PARTIAL, *COMMON)

    profiles: dict[str, Profile] = field(default_factory=dict)
    samples: dict[str, list[Sample]] = field(default_factory=dict)  # of the tools without a profile
    echoes: dict[str, Echoes] = field(default_factory=dict)
    former: dict[str, Profile] = field(default_factory=dict)  # before a change was accepted
    has_results: bool = False
    too_many: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        answered = _answered(batch.uses)
        unanswered = () if answered else (calls[0] for use in batch.uses.values() for calls in use.calls)
        hidden = sum(_is_hidden(call) and call.status != "error" for call in unanswered)
        self.note_sight(hidden, seen=bool(answered))
        for tool, uses in answered.items():
            self.has_results = self.has_results or any(
                _shows_result(call) for _, calls in uses for call in calls
            )
            if (
                tool in self.profiles
                and uses[0][1][0].marks & UNWRAPPED
                and not self.profiles[tool].unwrapped
            ):
                self._relearn(tool, panel)
            if tool in self.profiles:
                self._feed(tool, uses, self._flaws(tool, uses), panel)
            elif tool in self.samples or len(self.samples) + len(self.profiles) < limits.TOOLS:
                self._sample(tool, uses, panel)
            else:
                self.too_many = True

    def missing(self) -> str | None:
        if self.has_results:
            return None
        return "no result or status field of a tool: log events of `kind` tool, with `name` and `result`"

    def settle(self, traces: Sequence[Trace], panel: Panel) -> None:
        for tool in [tool for tool, uses in self.samples.items() if len(uses) >= FEWEST_VALUES]:
            self._learn(tool, panel)

    def learned(self) -> Self:
        return type(self)(profiles=self.profiles)

    def remark(self, signal: Signal, since_onset: Sequence[Trace]) -> str:
        profile = self.profiles.get(signal.subject, Profile())
        watched = _mask_of(signal, profile)
        if signal.check == PARTIAL.id:
            echoes, counts = Echoes(), Counter[int]()
            for trace, calls in _answered(uses_of(since_onset)).get(signal.subject, ()):
                counts.update(flaws & watched for flaws in echoes.flaws(profile, calls, trace.asked))
            del counts[0]
            watched = counts.most_common(1)[0][0] if counts else 0
        opening = "Most often" if signal.check == PARTIAL.id else "The flaw"
        return f"{opening}: {excerpt(profile.describe(watched), 120)}." if watched else ""

    def notes(self, panel: Panel) -> list[str]:
        return [
            *(
                f"Every result of {tool} so far is empty. That is being learned as normal."
                for tool, uses in self.samples.items()
                if len(uses) >= FEWEST_VALUES and all(calls[0].marks & HOLLOW for _, calls in uses)
            ),
            *[f"Only the first {limits.TOOLS} tools are watched."] * self.too_many,
        ]

    def accept(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        """Where most results have the flaw, the tool's shape has changed, and is learned anew."""
        if signal.cohort or signal.run.mean < _NEW_SHAPE or signal.subject not in self.profiles:
            return False
        self.former[signal.subject] = self.profiles.pop(signal.subject)
        return True

    def undo(self, signal: Signal) -> None:
        if signal.subject in self.former and signal.cohort is None:
            self.profiles[signal.subject] = self.former.pop(signal.subject)
            self.samples.pop(signal.subject, None)

    def _relearn(self, tool: str, panel: Panel) -> None:
        """A baseline of version 1 holds the shape of a library's envelope, not of the result in it."""
        del self.profiles[tool]
        for signal in list(panel.state.signals.values()):
            if (panel.checks[signal.check].rule, signal.subject, signal.alarm) == (RULE, tool, None):
                panel.rebase(signal, from_run=False)

    def _sample(self, tool: str, uses: list[Sample], panel: Panel) -> None:
        sample = self.samples.setdefault(tool, [])
        sample += [(trace.outline(tool), calls) for trace, calls in uses]
        if len(sample) >= (_LARGEST_SAMPLE if panel.state.learning else _LATECOMER_SAMPLE):
            self._learn(tool, panel)

    def _learn(self, tool: str, panel: Panel) -> None:
        uses = self.samples.pop(tool)
        profile = self.profiles[tool] = learn_shape([call for _, calls in uses for call in calls])
        flaws = self._flaws(tool, uses)
        sort_flaws(profile, [found for own in flaws for found in own])
        for start in range(0, len(uses), _CHUNK):
            self._feed(tool, uses[start : start + _CHUNK], flaws[start : start + _CHUNK], panel)

    def _flaws(self, tool: str, uses: list[Sample]) -> list[list[int]]:
        profile, echoes = self.profiles[tool], self.echoes.get(tool) or self.echoes.setdefault(tool, Echoes())
        return [echoes.flaws(profile, calls, trace.asked) for trace, calls in uses]

    def _feed(self, tool: str, uses: list[Sample], flaws: list[list[int]], panel: Panel) -> None:
        traces = [trace for trace, _ in uses]
        any_of = [own[0] if len(own) == 1 else reduce(or_, own) for own in flaws]
        for check, mask in _masks(self.profiles[tool]):
            values = [_share(flaws[at], mask) if found & mask else 0.0 for at, found in enumerate(any_of)]
            panel.feed(check, tool, traces, values)


def _masks(profile: Profile) -> list[tuple[Check, int]]:
    return [(PARTIAL, profile.partial), *zip(COMMON, profile.common, strict=False)]


def _mask_of(signal: Signal, profile: Profile) -> int:
    return next((mask for check, mask in _masks(profile) if check.id == signal.check), 0)


def _share(flaws: list[int], mask: int) -> float:
    """Of calls, at least one of which has a flaw of the mask."""
    return 1.0 if len(flaws) == 1 else len([found for found in flaws if found & mask]) / len(flaws)


def _shows_result(call: Call) -> bool:
    return bool(call.size or call.status == "partial" or (call.status and not call.marks & UNRECORDED))


def _is_hidden(call: Call) -> bool:
    """With its arguments gone too, the library records no content, and the result may be whole."""
    return bool(call.marks & UNRECORDED) and not call.arguments and call.status != "partial"


def _results(calls: list[Call]) -> list[Call]:
    return [call for call in calls if call.status != "error" and not _is_hidden(call)]


def _answered(uses: dict[str, Use]) -> dict[str, list[Sample]]:
    """For each tool, the traces in which it answered, with those calls."""
    found = {}
    for tool, (traces, calls) in uses.items():
        answered = [
            (trace, kept)
            for trace, own in zip(traces, calls, strict=True)
            if (kept := _results(own) if trace.failed or own[0].marks & UNRECORDED else own)
        ]
        if answered and not calls[0][0].marks & RETRIEVAL:
            found[tool] = answered
    return found
