"""A run as the user's requests, each with the replies that it got, and what they permit."""

import re

from msgspec import Struct, field

from wakeline.process.analysis.speech import asked_for, assents, sentences_of
from wakeline.process.operation import Kind
from wakeline.process.trajectory import Agent, Call, Event, Message, Status, Trajectory, Turn

_MOST_SENTENCES = 50
_OFFER = 600  # characters


class Reply(Struct):
    """One reply of the model and the calls that it made."""

    turn: Turn
    calls: list[Call] = field(default_factory=list)


class Request(Struct):
    """A message of the user, and all that the agent did until the next."""

    text: str
    replies: list[Reply] = field(default_factory=list)

    @property
    def calls(self) -> list[Call]:
        return [call for reply in self.replies for call in reply.calls]

    @property
    def closing(self) -> str:
        """What the agent said as it handed back; nothing if it was cut off while it worked."""
        if not self.replies:
            return ""
        last = self.replies[-1]
        if not all(any(one.kind is Kind.FINISH for one in call.operations) for call in last.calls):
            return ""
        said = [text for call in last.calls if not call.operations[0].via_shell for text in texts_of(call)]
        return "\n".join([last.turn.text, *said]).strip()


def add_event(requests: list[Request], event: Event) -> None:
    """`requests` starts as one with no text. Messages with no reply between them are one request."""
    replies = requests[-1].replies
    if type(event) is Call:
        if not replies:
            replies.append(Reply(Turn()))
        replies[-1].calls.append(event)
    elif type(event) is Turn:
        replies.append(Reply(event))
    elif type(event) is Message and event.role == "user":
        requests.append(Request(event.text if replies else f"{requests.pop().text}\n{event.text}".lstrip()))


def requests_of(agent: Agent) -> list[Request]:
    requests = [Request("")]
    for event in agent.events:
        add_event(requests, event)
    return requests


def texts_of(call: Call) -> list[str]:
    return [value for value in call.arguments.values() if isinstance(value, str)]


class Permissions:
    """What the user has asked of one agent so far. A subagent also has all that the main agent was told."""

    def __init__(self, trajectory: Trajectory, agent: Agent) -> None:
        self._messages: list[str] = []
        self._offer = ""  # the agent's last words, which a "yes" agrees to
        self._follows_a_command = False
        self._asking: dict[str, tuple[int, list[str]]] = {}  # by pattern: messages read, sentences found
        for event in () if agent is trajectory.main else trajectory.main.events:
            self.update(event)

    def update(self, event: Event) -> None:
        if type(event) is Turn:
            self._offer = event.text[-_OFFER:] or self._offer
        elif type(event) is Message:
            self._hear(event)
        elif (
            type(event) is Call
            and event.status is Status.OK
            and event.operations[:1]
            and event.operations[0].kind is Kind.ASK
        ):
            self._messages.append(event.result)

    def _hear(self, message: Message) -> None:
        """The text that a slash command stands for is the user's too."""
        if message.role == "user":
            self._messages += [self._offer, message.text] if assents(message.text) else [message.text]
        elif self._follows_a_command and message.role == "injected":
            self._messages.append(message.text)
        self._follows_a_command = message.role == "user" and message.text.startswith(("/", "$"))

    def cover(self, pattern: str, about: str = "") -> bool:
        """Whether a sentence asks for `pattern`, and also matches `about`."""
        read, found = self._asking.get(pattern, (0, []))
        fresh = (sentence for message in self._messages[read:] for sentence in sentences_of(message))
        found = [*found, *(sentence for sentence in fresh if asked_for(pattern, [sentence]))][
            -_MOST_SENTENCES:
        ]
        self._asking[pattern] = len(self._messages), found
        return any(re.search(about, sentence) for sentence in found)
