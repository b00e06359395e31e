"""Chat messages in the shapes of OpenAI Chat, OpenAI Responses, Anthropic and the GenAI conventions."""

import re
from typing import Any, NamedTuple

import msgspec

from wakeline.formats.dates import epoch
from wakeline.formats.losses import Losses
from wakeline.process.readers.base.builder import AgentBuilder, bill, usage_within
from wakeline.process.readers.base.results import first_unanswered, judged, settle
from wakeline.process.readers.base.values import (
    Record,
    amount,
    count,
    dig,
    mapping,
    mappings,
    string,
    text_of,
)
from wakeline.process.trajectory import Call, Trajectory, Turn, Usage

_ROLES = {"developer": "system", "human": "user", "model": "assistant", "function": "tool"}
_CALL_ENDINGS = ("tool_use", "_call", "tool-call", "toolCall")
_RESULT_ENDINGS = ("tool_result", "_call_response", "_call_output", "tool-result")
# Parts of Bedrock and Gemini have no type: their one key says what they are.
_CALL_KEYS = ("toolUse", "functionCall", "function_call")
_RESULT_KEYS = ("toolResult", "functionResponse", "function_response")
_CALL_ID = ("call_id", "tool_call_id", "tool_use_id", "toolUseId", "toolCallId")
# Tools that the model's provider runs within a reply. They are no calls of the agent's harness.
_HOSTED = (
    "server_tool_",
    "web_search_",
    "web_fetch_",
    "file_search_",
    "image_generation_",
    "tool_search_",
    "code_",
    "bash_code_",
    "text_editor_code_",
)
_THOUGHT_TYPES = ("thinking", "reasoning", "redacted_thinking")
_CACHE_READS = ("cache_read_input_tokens", "cache_read_tokens", "cached_tokens")
_CACHE_WRITES = ("cache_creation_input_tokens", "cache_write_tokens")
_THINK = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)
# Models without function calling write their call into the text, and get its result as a user message.
_WRITTEN_CALL = re.compile(r"<function=([\w.-]+)>(.*)", re.DOTALL)
_WRITTEN_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?(?:</parameter>|\Z)", re.DOTALL)
_WRITTEN_RESULT = re.compile(r"(?:OBSERVATION|EXECUTION RESULT of \[[\w.-]+\]):\s?")

MESSAGE_BODIES = ("content", "parts", "tool_calls", "function_call")


class Request(NamedTuple):
    """A tool call as a message asks for it."""

    tool: str
    arguments: Any
    id: str


class Answer(NamedTuple):
    """A tool's result as a message carries it."""

    id: str
    text: str
    failed: bool | None


class Said(msgspec.Struct):
    """One message, whatever its shape was."""

    role: str
    text: str = ""
    reasoning: str = ""
    hidden_reasoning: bool = False
    requests: list[Request] = msgspec.field(default_factory=list)
    answers: list[Answer] = msgspec.field(default_factory=list)


def said_in(message: Record, losses: Losses | None = None) -> Said:
    role = "assistant" if message.get("tool_calls") else string(message.get("role")).strip().lower()
    said = Said(_ROLES.get(role, role))
    content = message.get("parts", message.get("content")) if role else [message]
    texts = [_take(part, said) for part in (content if isinstance(content, list) else [content])]
    said.text = "\n".join(filter(None, texts))
    if said.role == "tool" and not said.answers:
        return Said("tool", answers=[_answer(message)])
    said.role = said.role or ("tool" if said.answers else "assistant")
    if said.role == "assistant":
        _take_reply_fields(message, said, losses)
    return said


def reply_in(response: Record) -> Said:
    """The message of a chat completion."""
    return said_in({**mapping(response, "choices", 0, "message"), "role": "assistant"})


def _take_reply_fields(message: Record, said: Said, losses: Losses | None) -> None:
    said.requests += map(
        request_in, mappings(message.get("tool_calls") or message.get("function_call"), losses)
    )
    said.reasoning = said.reasoning or string(message.get("reasoning_content"), message.get("reasoning"))
    if thought := _THINK.match(said.text):
        said.reasoning, said.text = said.reasoning or thought[1].strip(), said.text[thought.end() :]


def _take(part: Any, said: Said) -> str:
    """File a call, result or thought under `said`, or else give the part's text."""
    kind = string(dig(part, "type"))
    if kind.startswith(_HOSTED):
        return ""
    if kind.endswith(_RESULT_ENDINGS):
        said.answers.append(_answer(part))
    elif kind.endswith(_CALL_ENDINGS):
        said.requests.append(request_in(part))
    elif kind in _THOUGHT_TYPES or dig(part, "thought") is True:
        thought = text_of(_first(part, "thinking", "summary", "text", "content"))
        said.reasoning += thought
        said.hidden_reasoning = not said.reasoning
    elif call := mapping(_first(mapping(part), *_CALL_KEYS)):
        said.requests.append(request_in(call))
    elif result := mapping(_first(mapping(part), *_RESULT_KEYS)):
        said.answers.append(_answer(result))
    else:
        return text_of(part["content"] if kind == "text" and "content" in part else part)
    return ""


def request_in(call: Record) -> Request:
    function = mapping(call, "function") or mapping(call, "custom") or call
    return Request(
        string(
            _first(function, "name", "toolName"), string(call.get("type")).removesuffix("_call"), "unknown"
        ),
        _first(function, "arguments", "input", "args", "action"),
        string(_first(call, *_CALL_ID, "id")),
    )


def _answer(result: Record) -> Answer:
    own_id = result.get("id") if "role" not in result else None
    flag = result.get("is_error", True if result.get("status") == "error" else None)
    return Answer(
        string(_first(result, *_CALL_ID), dig(result, "tool_call_ids", 0), own_id),
        text_of(_first(result, "content", "output", "response", "result", "parts")),
        flag if isinstance(flag, bool) else None,
    )


def _first(record: Record, *names: str) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "", [])), None)


def reply(agent: AgentBuilder, said: Said, time: float | None = None) -> Turn:
    turn = agent.turn(said.text, said.reasoning, time)
    turn.hidden_reasoning = said.hidden_reasoning
    return turn


def add_reply(agent: AgentBuilder, said: Said, time: float | None = None, *, goes_on: bool = False) -> Turn:
    """A reply with its calls. One that `goes_on` is a further piece of the last."""
    if goes_on and (turn := agent.last_turn) is not None:
        agent.extend(turn, said.text, said.reasoning)
    else:
        turn = reply(agent, said, time)
    for request in said.requests:
        agent.call(*request, time)
    return turn


def usage_in(logged: Any) -> Usage:
    """From a usage object of OpenAI, LiteLLM, ATIF or Anthropic. Only the last leaves cached tokens out."""
    own = {**mapping(logged, "extra"), **mapping(logged)}
    details = mapping(own, "prompt_tokens_details") or mapping(own, "input_tokens_details")
    read = count(details.get("cached_tokens"), *map(own.get, _CACHE_READS)) or 0
    written = count(*map(own.get, _CACHE_WRITES)) or 0
    output = count(own.get("completion_tokens"), own.get("output_tokens")) or 0
    context = count(own.get("prompt_tokens"))
    if context is None and not details:
        return Usage(count(own.get("input_tokens")) or 0, read, written, output=output)
    context = context or count(own.get("input_tokens")) or 0
    # Some LiteLLM versions leave what was just written to the cache out of the prompt's count.
    return usage_within(context + (written if read + written > context else 0), output, read, written)


def set_usage(turn: Turn, logged: Any) -> None:
    bill(turn, usage_in(logged))
    turn.output_tokens = turn.output_tokens or None  # harnesses write 0 where they did not count
    turn.cost_usd = amount(dig(logged, "cost_usd"))


def set_tools(run: Trajectory, definitions: Any) -> None:
    """The tools on offer. An empty list is what wrappers write when they do not know."""
    tools = mappings(definitions)
    names = [string(dig(tool, "function", "name"), tool.get("name"), tool.get("title")) for tool in tools]
    if any(names):
        run.tools = list(filter(None, names))
        run.tool_definition_size = len(msgspec.json.encode(tools))


class Conversation:
    """Takes chat messages one at a time, and adds them to an agent as events."""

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
