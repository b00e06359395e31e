"""A list of chat messages as the events of one agent."""

import re

from wakeline.formats.dates import epoch
from wakeline.formats.losses import Losses
from wakeline.process.readers.base.builder import AgentBuilder
from wakeline.process.readers.chat import Answer, Request, Said, reply, said_in, set_usage
from wakeline.process.readers.loose import Record, dig, string
from wakeline.process.readers.results import first_unanswered, judged, settle
from wakeline.process.trajectory import Call

# Models without function calling write their call into the text, and get its result as a user message.
_WRITTEN_CALL = re.compile(r"<function=([\w.-]+)>(.*)", re.DOTALL)
_WRITTEN_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?(?:</parameter>|\Z)", re.DOTALL)
_WRITTEN_RESULT = re.compile(r"(?:OBSERVATION|EXECUTION RESULT of \[[\w.-]+\]):\s?")

MESSAGE_BODIES = ("content", "parts", "tool_calls", "function_call")


class Conversation:
    def __init__(self, agent: AgentBuilder, losses: Losses) -> None:
        self._agent = agent
        self._losses = losses
        self._calls: list[Call] = []  # of the latest reply
        self._reply: Said | None = None  # the latest message, if the model wrote it

    def add(self, message: Record) -> None:
        said, time = said_in(message, self._losses), epoch(message.get("timestamp"))
        for answer in said.answers if said.role != "assistant" else ():
            self._answer(answer, time)
        if said.role == "assistant":
            self._add_reply(said, message, time)
            return
        if said.role == "system":
            self._agent.message("system", said.text, time)
        elif not self._add_written_call(said.text, time):
            self._agent.message(
                "user" if said.role == "user" and not said.answers else "injected", said.text, time
            )
        self._reply = None

    def _add_reply(self, said: Said, message: Record, time: float | None) -> None:
        turn = self._agent.last_turn
        # The Responses API gives one reply as several items: reasoning, then text, then calls.
        is_item = "role" not in message or (message.get("type") == "message" and not self._calls)
        if turn is not None and self._reply is not None and is_item:
            self._agent.extend(turn, said.text, said.reasoning)
        else:
            turn, self._calls = reply(self._agent, said, time), []
        if message.get("usage"):
            set_usage(turn, message["usage"])
        self._calls += [self._agent.call(*request, time) for request in said.requests]
        for answer in said.answers:
            self._answer(answer, time)
        self._reply = said

    def _answer(self, answer: Answer, time: float | None) -> None:
        call = first_unanswered(self._calls, answer.id) or self._agent.waiting(answer.id)
        if call is None:
            self._losses.add("a result that answers no call was skipped")
        else:
            text = (
                answer.text[label.end() :] if (label := _WRITTEN_RESULT.match(answer.text)) else answer.text
            )
            settle(self._agent, call, judged(text, answer.failed), time)

    def _add_written_call(self, text: str, time: float | None) -> bool:
        request = written_call(self._reply.text) if self._reply and not self._calls else None
        if request is None or not _WRITTEN_RESULT.match(text):
            return False
        self._calls = [self._agent.call(*request)]
        self._answer(Answer("", text, None), time)
        return True


def written_call(text: str) -> Request | None:
    found = _WRITTEN_CALL.search(text)
    return Request(found[1], dict(_WRITTEN_PARAMETER.findall(found[2])), "") if found else None


def is_message(record: object) -> bool:
    if string(dig(record, "type")) in ("function_call", "function_call_output"):
        return bool(dig(record, "call_id"))
    roles = ("system", "developer", "user", "assistant", "tool")
    has_body = isinstance(record, dict) and not record.keys().isdisjoint(MESSAGE_BODIES)
    return has_body and dig(record, "role") in roles
