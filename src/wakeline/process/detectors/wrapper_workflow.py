from wakeline.core.masking import excerpt
from wakeline.process.analysis.requests import requests_of
from wakeline.process.analysis.speech import asked_for, sentences_of
from wakeline.process.billing import CHARACTERS_PER_TOKEN
from wakeline.process.operation import Kind
from wakeline.process.operations import tool_kind
from wakeline.process.rule import (
    Evidence,
    Sighting,
    Unobservable,
    View,
    Weights,
    detector,
    tokens_of,
)
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Agent, Call, Gap, Message, Status

_BOOKKEEPING = frozenset({Kind.PLAN, Kind.FINISH})
_COMPOSED_TOKENS = 500
_DEMAND = (
    r"\b(?:use|using|spawn|launch|start|dispatch|call|ask|have|delegate|via|in|with) "
    r"(?:[\w`*@-]+ ){0,4}(?:sub-?agents?|agents?|task tool)\b"
)
_ADVICE = "Make the call directly. Delegate work that takes several steps, or whose output needs summarising."


@detector(
    dimension="workflow",
    prior=Weights.even_at(0.45),
    paper_threshold=0.50,
    limits={"summarised_characters": 2000},
    needs=(Gap.RESULTS,),
)
def wrapper_workflow(view: View) -> Evidence | Unobservable:
    """A subagent only passes through one step that its caller could have made.

    It makes a single call, and adds no checking, retrying or summarising. One such subagent gives
    evidence of a half; the rest grows with their share of all subagents.

    - Bad: a subagent is started to run `git status`, runs it, and repeats the output.
    - Good: it reads one long file and answers in three lines.
    - Exempt: the user, or a skill or command that the user ran, demands the subagent; or the caller has no
      tools of its own.

    The rule is unobservable where work was delegated and the log shows none of it. A skill that only
    loads instructions is not judged. The waste is the delegating call, and a single case is minor. The risk
    is a stated prior.
    """
    starts = [call for call in view.calls if _delegates(call)]
    if not starts:
        return Evidence(score=0.0)
    units = _units(view, starts)
    if not units:
        return Unobservable("the log does not show the subagents' work")
    limit = view.limits["summarised_characters"]
    thin = [(call, step) for call, agent in units if (step := _only_step(agent, limit))]
    return _evidence(view, thin, len(units))


def _units(view: View, starts: list[Call]) -> list[tuple[Call, Agent]]:
    """Each subagent that the log shows, with the call that started it."""
    agents = {agent.id: agent for agent in view.trajectory.agents if agent is not view.agent}
    return [(call, agents.pop(call.delegate)) for call in starts if call.delegate in agents]


def _evidence(view: View, thin: list[tuple[Call, Call]], units: int) -> Evidence:
    demanded = _demanded(view) if thin else set()
    exempt = [call.number for call, _ in thin if call.number in demanded]
    sightings = [_sighting(call, step) for call, step in thin if call.number not in demanded]
    if len(sightings) == 1:
        sightings[0].minor = True
    return Evidence(
        score=0.5 + 0.5 * len(sightings) / units if sightings else 0.0,
        sightings=sightings,
        exemptions=[Exemption(reason="the subagent was demanded", calls=exempt)] if exempt else [],
    )


def _delegates(call: Call) -> bool:
    starts = any(operation.kind is Kind.DELEGATE and operation.mutates for operation in call.operations)
    return bool(call.delegate) or (starts and call.status is Status.OK)


def _only_step(agent: Agent, summarised_characters: float) -> Call | None:
    steps = [call for call in agent.calls if any(step.kind not in _BOOKKEEPING for step in call.operations)]
    answer = requests_of(agent)[-1].closing if len(steps) == 1 else ""
    if not answer or len(steps[0].operations) > 2:
        return None  # with no answer, it was cut off or is still at work
    return None if _adds_something(steps[0], answer, summarised_characters) else steps[0]


def _adds_something(step: Call, answer: str, summarised_characters: float) -> bool:
    """The answer condenses the result, or the subagent wrote much of its own."""
    size = step.result_size
    summarises = size >= summarised_characters and len(answer) < size / 2
    argument_tokens = tokens_of(step) - size // CHARACTERS_PER_TOKEN
    return summarises or len(answer) > size + summarised_characters / 2 or argument_tokens > _COMPOSED_TOKENS


def _demanded(view: View) -> set[int]:
    """The calls that had to be delegated. An order in a skill or a command lasts until the user speaks."""
    tools = view.trajectory.tools
    if tools and all(tool_kind(tool) in (Kind.DELEGATE, *_BOOKKEEPING) for tool in tools):
        return {call.number for call in view.calls}
    numbers, orders = set(), {"user": False, "injected": False}
    for event in view.agent.events:
        if type(event) is Call and any(orders.values()):
            numbers.add(event.number)
        elif type(event) is Message and event.role in orders:
            orders["injected"] &= event.role != "user"
            orders[event.role] |= asked_for(_DEMAND, _orders(event))
    return numbers


def _orders(message: Message) -> list[str]:
    """A harness also injects catalogues of what is on offer, as lists, and those order nothing."""
    if message.role == "injected" and message.text.startswith(("- ", "<system-reminder>", "<path>")):
        return []
    return sentences_of(message.text)


def _sighting(call: Call, step: Call) -> Sighting:
    first = step.operations[0]
    what = excerpt(f"{first.kind.value} {first.path}" if first.path else first.subject or step.tool, 60)
    message = f"A subagent was started for one step, `{what}`, and only passed its result on."
    return Sighting(
        calls=[call.number], message=message, advice=_ADVICE, waste={call.number: tokens_of(call)}
    )
