"""What the person on call needs beside an alarm: what changed at its onset, and a bad and a good trace."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from wakeline.core.masking import excerpt
from wakeline.core.wording import abridged
from wakeline.production.model.payloads import RETRIEVAL, UNRECORDED, Call
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import uses_of
from wakeline.production.monitors.failures import LOOP_CALLS, repeats
from wakeline.production.monitors.tool_profile import Profile
from wakeline.production.results.monitor import Change, Example

_FIELDS: dict[str, Callable[[Trace], str | None]] = {
    "model": lambda trace: trace.facts.model if trace.facts else None,
    "prompt": lambda trace: trace.facts.prompt if trace.facts else None,
    # Without a release of its own, a span's version is its model.
    "release": lambda trace: (
        None if trace.facts and (trace.version or "") in (trace.facts.model or "") else trace.version
    ),
}
_FEWEST_TRACES = 5
_NEW_SHARE = 0.1
_GROWTH = 5
_LINES = 10
_LONGEST_LINE = 120
_POOR = 0.5  # quality
_ENDINGS = {"refused": "a refusal", "blank": "blank", "cut": "cut off at the token limit"}


def changes_between(before: Sequence[Trace], after: Sequence[Trace]) -> list[Change]:
    """The model, prompt and release that serve a tenth of the traffic now, and hardly any before."""
    found = []
    for what, read in _FIELDS.items():
        old, new = (Counter(filter(None, map(read, traces))) for traces in (before, after))
        risen = (
            name
            for name, count in new.most_common()
            if count >= max(_FEWEST_TRACES, _NEW_SHARE * new.total())
            and count * old.total() > _GROWTH * old[name] * new.total()
        )
        if name := next(risen, None):
            found.append(Change(what=what, before=old.most_common(1)[0][0], after=name))
    return found


def good_trace(traces: Sequence[Trace], subject: str, profiles: Mapping[str, Profile]) -> Trace | None:
    """The latest with nothing wrong; if any, one that calls the tool `subject`."""
    sound = [trace for trace in traces if _is_sound(trace, profiles)]
    use = uses_of(sound).get(subject)
    return next(reversed(use.traces if use else sound), None)


def example_of(trace: Trace, profiles: Mapping[str, Profile]) -> Example:
    calls = Counter(f"{call.tool}: {_flaw(call, profiles) or 'ok'}" for call in trace.calls or ())
    lines = [f"{line} ({count} times)" if count > 1 else line for line, count in calls.items()]
    return Example(trace=trace.label, lines=[*abridged(lines, _LINES), *_outcome(trace)])


def _is_sound(trace: Trace, profiles: Mapping[str, Profile]) -> bool:
    poor = trace.quality is not None and trace.quality < _POOR
    if poor or trace.failed or trace.fallback or trace.cascade or trace.ending in _ENDINGS:
        return False
    calls = trace.calls or []
    return not calls or (repeats(calls) < LOOP_CALLS and not any(_flaw(call, profiles) for call in calls))


def _flaw(call: Call, profiles: Mapping[str, Profile]) -> str:
    if call.status == "error":
        return f"error ({call.error})" if call.error else "error"
    if call.marks & RETRIEVAL:
        return "" if call.size else "no documents"
    profile = profiles.get(call.tool)
    if profile is None or (call.marks & UNRECORDED and not profile.small_below):
        return ""
    return excerpt(profile.describe(profile.flaws(call)), _LONGEST_LINE)


def _outcome(trace: Trace) -> Iterator[str]:
    facts, output = trace.facts, trace.output
    if facts and facts.failed_step:
        yield f"error in {facts.failed_step}"
    if trace.ending in _ENDINGS:
        yield f"answer: {_ENDINGS[trace.ending]}"
    elif output:
        yield f"answer: {output.label or f'{output.length:,} characters'}"
    scores = {"quality": trace.quality, **(trace.scores or {})}
    yield from (f"{excerpt(name)}: {score:.2f}" for name, score in scores.items() if score is not None)
    if trace.latency_ms is not None:
        yield f"latency: {trace.latency_ms:,.0f} ms"
    if facts and facts.input_tokens:
        yield f"tokens: {facts.input_tokens:,.0f} in, {facts.output_tokens:,.0f} out"
    yield from (f"{what}: {name}" for what, read in _FIELDS.items() if (name := read(trace)))
