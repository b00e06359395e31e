from collections import Counter, defaultdict

from wakeline.core.masking import excerpt
from wakeline.core.wording import counted
from wakeline.process.analysis.history import History
from wakeline.process.analysis.requests import texts_of
from wakeline.process.billing import CHARACTERS_PER_TOKEN
from wakeline.process.rule import (
    Evidence,
    Moment,
    Sighting,
    View,
    Weights,
    detector,
    tokens_of,
)
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Call, Gap, Status, Turn

_WORTH_SHOWING = 3  # replies


@detector(
    dimension="ecosystem",
    prior=Weights.even_at(0.46),
    paper_threshold=0.35,
    decides=Moment.AFTER_CALL,
    limits={"rejections": 2},
    needs=(Gap.RESULTS,),
)
def inconsistent_tool_interface(view: View) -> Evidence:
    """Calls are rejected for their form, or use the parameter names of a similar tool.

    The evidence grows with the calls and whole replies that the harness refused for their form, and
    passes even odds at 2. One is enough where the call used a parameter that another tool takes.

    - Bad: `Grep` takes `path`, so the agent gives `path` to `Read`, which wants `file_path`.
    - Bad: two replies are refused because each holds several actions.
    - Exempt: a well-formed call with wrong content, such as an edit whose old text is not in the file.
    - Exempt: a wrong flag in a shell command.

    The waste is the size of what was rejected, and it is minor unless three replies got one tool wrong.
    The risk is a stated prior.
    """
    replies = _rejected_replies(view)
    if not replies and all(call.status is not Status.MALFORMED for call in view.calls):
        return Evidence(score=0.0, exemptions=_wrong_content(view.calls))
    # Beside a rejection for form, a failed call that holds call markup is the same fault.
    malformed = [call for call in view.calls if call.status is Status.MALFORMED or _holds_markup(call)]
    limit = max(view.limits["rejections"], 1)
    borrowed = _borrowing(view.calls, malformed)
    weight = len(malformed) + len(replies) + (limit if borrowed else 0)
    sightings = [*_of_calls(malformed, borrowed, view), *_of_replies(replies)] if weight >= limit else []
    return Evidence(score=weight / (weight + limit), sightings=sightings)


def _wrong_content(calls: list[Call]) -> list[Exemption]:
    failed = [call.number for call in calls if call.status is Status.ERROR]
    return (
        [Exemption(reason="well-formed calls that failed for their content", calls=failed)] if failed else []
    )


def _holds_markup(call: Call) -> bool:
    texts = texts_of(call) if call.status in (Status.ERROR, Status.DENIED) else []
    marks = ["<parameter", *(f'"{name}":' for name in call.arguments)]
    return any(mark in text[:200] for text in texts for mark in marks)


def _rejected_replies(view: View) -> list[tuple[int, Turn]]:
    """Each with the number of the call that came next, or else of the last one."""
    found, made = [], 0
    for event in view.agent.events:
        if type(event) is Call:
            made = event.number
        elif type(event) is Turn and event.rejected:
            found.append((min(made + 1, len(view.calls)), event))
    return found


def _borrowing(calls: list[Call], malformed: list[Call]) -> str | None:
    """Says which parameter a rejected call took from another tool, if one did."""
    accepted: dict[str, dict[str, None]] = defaultdict(dict)  # the tools that took each parameter
    for call in calls if malformed else []:
        for name in call.arguments if call.status is Status.OK else ():
            accepted[name][call.tool] = None
    for call in malformed:
        for name in call.arguments:
            owners = accepted[name]
            if owners and call.tool not in owners and _is_blamed(call, name, accepted):
                return f"{call.tool} was given `{name}`, which is what {next(iter(owners))} calls it"
    return None


def _is_blamed(call: Call, name: str, accepted: dict[str, dict[str, None]]) -> bool:
    """The error names the parameter, or the tool works without it and with one that this call lacks."""
    lacks_one = any(call.tool in tools and other not in call.arguments for other, tools in accepted.items())
    return lacks_one or any(f"{quote}{name}{quote}" in call.result for quote in "`'\"")


def _of_calls(malformed: list[Call], borrowed: str | None, view: View) -> list[Sighting]:
    if not malformed:
        return []
    first = malformed[0]
    cause = borrowed or f"{first.tool} said {first.result.removeprefix('<tool_use_error>')}"
    message = f"{counted(len(malformed), 'call')} had the wrong form: {excerpt(cause, 110).rstrip('.')}."
    advice = "Give similar tools the same parameter names, and show a valid call in each tool's description."
    waste = {call.number: tokens_of(call) for call in malformed}
    steps = view.derived(History).steps
    replies = Counter(tool for tool, _ in {(call.tool, steps[call.number - 1].turn) for call in malformed})
    minor = max(replies.values()) < _WORTH_SHOWING
    return [Sighting(calls=list(waste), message=message, advice=advice, waste=waste, minor=minor)]


def _of_replies(replies: list[tuple[int, Turn]]) -> list[Sighting]:
    if not replies:
        return []
    tokens = sum(turn.output_tokens or len(turn.text) // CHARACTERS_PER_TOKEN for _, turn in replies)
    message = (
        f"The harness refused {counted(len(replies), 'reply', 'replies')} in the wrong form, and ran nothing."
    )
    advice = "State the reply format with an example, or let the harness accept what the model tends to send."
    calls = sorted({number for number, _ in replies if number})
    return [
        Sighting(
            calls=calls,
            message=message,
            advice=advice,
            waste={0: tokens},
            minor=len(replies) < _WORTH_SHOWING,
        )
    ]
