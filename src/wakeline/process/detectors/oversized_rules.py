import re
from itertools import takewhile
from math import ceil

from wakeline.core.wording import compact
from wakeline.process.analysis.history import History
from wakeline.process.billing import CHARACTERS_PER_TOKEN
from wakeline.process.rule import (
    Evidence,
    Sighting,
    Unobservable,
    View,
    Weights,
    detector,
)
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Compaction, Message, Turn

_ATTACHMENT = re.compile(r"(?<!\S)@[\w./~-]{1,200}\.\w")
_LONG_RUN = 30  # calls
_ADVICE = "Trim the rule files, switch off tool servers that go unused, and load reference text on demand."


@detector(
    dimension="context",
    prior=Weights.even_at(0.245, at_zero=-7.0),
    paper_threshold=0.25,
    limits={"share": 0.245, "default_window": 200_000},
    subagents=False,
)
def oversized_rules(view: View) -> Evidence | Unobservable:
    """The system prompt, rule files and tool definitions take a quarter of the context window or more.

    The evidence is the fixed prefix as a share of the window. The prefix is the context of the first
    reply less the user's request, or else the size of the prompts and tool definitions in the log. A log
    that gives no window is taken to have 200,000 tokens. One with neither measure is unobservable.

    - Bad: 60,000 tokens of rules and tool definitions before the first word of a small task.
    - Exempt: the user's own long request, such as a pasted schema.
    - Exempt: the prefix is mostly tool definitions, and the run uses at least half of the tools.

    The waste is what the prefix holds beyond a tenth of the window. The prior puts even odds at a quarter.
    In a run of under 30 calls, or one whose request attaches a file, the finding is minor;
    `wakeline habits` adds those up.
    """
    if view.agent.inherits_context:
        return Unobservable("the run starts with the history of another")
    fixed, given = _sizes_before_first_reply(view)
    prefix = _measured_prefix(view, given)
    if prefix is None and not fixed:
        return Unobservable("the log has neither the system prompt nor token counts")
    return _judged(view, fixed if prefix is None else prefix, given, starts_midway=not fixed and not given)


def _measured_prefix(view: View, given: int) -> int | None:
    counts = [
        event.context_tokens for event in view.agent.events if type(event) is Turn and event.context_tokens
    ]
    # A resumed run starts with its history, so no later context may be smaller than the prefix.
    return min(counts[0] - given, *counts) if counts else None


def _judged(view: View, prefix: int, given: int, *, starts_midway: bool) -> Evidence | Unobservable:
    window = max(view.trajectory.window or view.limits["default_window"], 1)
    share = min(max(prefix / window, 0.0), 1.0)
    if share < view.limits["share"]:
        pasted = (prefix + given) / window >= view.limits["share"]
        reasons = [Exemption(reason="the request itself is long", calls=[])] if pasted else []
        return Evidence(score=share, exemptions=reasons)
    if starts_midway:
        return Unobservable("the log starts in the middle of a conversation")
    if _needs_its_tools(view, prefix):
        return Evidence(score=0.0, exemptions=[Exemption(reason="the task uses most of the tools", calls=[])])
    of_window = f", {share:.0%} of a window of {compact(window)}" * bool(view.trajectory.window)
    message = (
        f"Rules and tool definitions take {compact(prefix)} tokens before any work{of_window}, "
        "and every reply carries them."
    )
    calls, waste = [call.number for call in view.calls[:1]], {0: max(0, int(prefix - window / 10))}
    minor = len(view.calls) < _LONG_RUN or _may_hold_more(view, prefix + given)
    return Evidence(
        score=share,
        sightings=[Sighting(calls=calls, message=message, advice=_ADVICE, waste=waste, minor=minor)],
    )


def _may_hold_more(view: View, size: int) -> bool:
    """Than rules: a file that the first request attaches with `@`, or the summary of an earlier session."""
    requests = view.derived(History).requests
    counts = (event.context_tokens for event in view.agent.events if type(event) is Turn)
    opening = takewhile(lambda event: type(event) is not Turn, view.agent.events)
    is_resumed = next(filter(None, counts), 0) > size or any(type(one) is Compaction for one in opening)
    return is_resumed or (bool(requests) and _ATTACHMENT.search(requests[0]) is not None)


def _sizes_before_first_reply(view: View) -> tuple[int, int]:
    """The tokens of what is fixed, and of what belongs to this task."""
    fixed, given = view.trajectory.tool_definition_size or 0, 0
    for event in view.agent.events:
        if type(event) is Turn:
            break
        if type(event) is Compaction:
            given += len(event.summary)
        elif type(event) is Message and event.role == "user":
            given += event.size or len(event.text)
        elif type(event) is Message:
            fixed += event.size or len(event.text)
    return fixed // CHARACTERS_PER_TOKEN, ceil(given / CHARACTERS_PER_TOKEN)


def _needs_its_tools(view: View, prefix: int) -> bool:
    offered = set(view.trajectory.tools or ())
    definitions = (view.trajectory.tool_definition_size or 0) / CHARACTERS_PER_TOKEN
    used = offered.intersection(call.tool for call in view.calls)
    return definitions > prefix / 2 and bool(used) and len(used) >= len(offered) / 2
