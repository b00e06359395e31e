"""Naming a run or a subagent by what it was asked."""

import re

from wakeline.core.masking import excerpt
from wakeline.process.trajectory import Agent, Message

_LONGEST, _SOUGHT_IN = 120, 20_000  # characters
_FROM_TEAMMATE = "<teammate-message"
# What harnesses wrap a request in, and the part of it that says what is wanted.
_WRAPPERS = (
    (r"\A<teammate-message[^>]*>(.*?)(?:</teammate-message>.*)?\Z", r"\1"),
    (r'\A\s*\{"type":"task_assignment",[^{}]*?"subject":"((?:[^"\\]|\\.)*+).*', r"\1"),
    (r'\A<(skill|scheduled-task) name="([^"]*)".*?(?:</\1>|\Z)', r"\2"),
    (
        r"\A#+ (?:Files mentioned by the user|Context from my IDE).*?\n#+ My request[^\n]*\n(?=\s*\S)",
        "",
    ),
    (r"\A#+ Files mentioned by the user:\s+#+ ([^\n]*?): (?:/|\w:\\).*", r"\1"),
)
_NOT_A_REQUEST = re.compile(
    r"\A(?:\s*(?:\[(?:[Ii]mage|media)[^\]\n]*\]|<(\w+[_-][\w-]+)[^>]*>.*?</\1>(?=\s*\S)|</?[\w-]+>"
    r"|The user has attached these files[^\n]*\n- [^\n]*[/\\]|[\w ]{,40} plan:\s+#+(?: Plan:)?))+"
    r"|</\w+[_-][\w-]+>\Z",
    re.DOTALL,
)


def first_request(agent: Agent) -> str | None:
    """What is all markup or a picture was put there by an editor or a harness."""
    said = (
        event.text
        for event in agent.events
        if type(event) is Message and (event.role == "user" or event.text.startswith(_FROM_TEAMMATE))
    )
    return next((excerpt(text, _LONGEST) for text in map(_unwrapped, said) if text), None)


def _unwrapped(text: str) -> str:
    text = text[:_SOUGHT_IN].strip()
    for wrapper, request in _WRAPPERS if text.startswith(("<", "#")) else ():
        text = re.sub(wrapper, request, text, flags=re.DOTALL)
    return _NOT_A_REQUEST.sub("", text).strip()
