"""Where the guard spoke in a run, and whether the agent then changed course."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from wakeline.core.masking import excerpt
from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.speech import claim_of_success
from wakeline.process.analysis.step import Step
from wakeline.process.guard_messages import OPENING, messages_in
from wakeline.process.operation import Kind
from wakeline.process.scorecard import Intervention
from wakeline.process.trajectory import Agent, Call, Event, Message, Status, Turn

_SOON = 3  # calls
_SHOWN = 400  # characters


def interventions(agent: Agent, steps: Sequence[Step]) -> Iterator[Intervention]:
    """`steps` are the agent's. A stop that the user waved through leaves no trace in a log."""
    for at, event in enumerate(agent.events):
        if OPENING in (told := _told(event)):
            for text, rule in messages_in(told):
                yield _intervention(agent, at, text, rule, steps)


def _intervention(agent: Agent, at: int, text: str, rule: str, steps: Sequence[Step]) -> Intervention:
    acts = [one for one in agent.events[: at + 1] if isinstance(one, Call | Turn)]
    has_handed_back = bool(acts) and isinstance(acts[-1], Turn) and bool(acts[-1].text)
    said = Intervention(
        rule=rule,
        agent=agent.id,
        call=sum(type(one) is Call for one in acts),
        action="stop" if isinstance(agent.events[at], Call) else "block" if has_handed_back else "nudge",
        text=excerpt(text.removeprefix(OPENING).removesuffix(f" [{rule}]"), _SHOWN),
    )
    later = list(takewhile(_is_not_the_user, agent.events[at + 1 :]))
    if any(type(one) is Turn for one in later):
        said.changed_course = _changed_course(said, later, steps)
    return said


def _told(event: Event) -> str:
    if type(event) is Call:
        return event.result if event.status is Status.DENIED else ""
    return event.text if type(event) is Message and event.role != "user" else ""


def _is_not_the_user(event: Event) -> bool:
    return not (type(event) is Message and event.role == "user")


def _changed_course(said: Intervention, later: list[Event], steps: Sequence[Step]) -> bool:
    after = [steps[event.number - 1] for event in later if type(event) is Call]
    if said.action == "block":
        return _made_amends(said.rule, later, after)
    spoken_of = steps[said.call - 1 : said.call]
    if said.action == "stop":
        return not any(step.key == one.key for one in spoken_of for step in after)
    # A nudge about a call that fired no hook comes with a later one.
    failed = [step for step in steps[max(0, said.call - 1 - _SOON) : said.call] if step.failed]
    spoken_of = failed[-1:] if failed and said.rule != "busy_polling" else spoken_of
    return not any(_is_more_of(one, step) for one in spoken_of for step in after[:_SOON])


def _is_more_of(earlier: Step, step: Step) -> bool:
    if earlier.failed:
        return step.failed and step.error == earlier.error
    return step.key == earlier.key or (earlier.empty and step.empty and step.kinds == earlier.kinds)


def _made_amends(rule: str, later: list[Event], after: list[Step]) -> bool:
    if rule != "unverified_success":
        return any(step.changed or step.may_change_files for step in after)
    closing = [event.text for event in later if type(event) is Turn][-1]
    return any(step.kinds & {*CHECKS, Kind.RUN} for step in after) or not claim_of_success(closing)
