"""What a model was asked and answered, and what a tool returned, out of each library's envelope."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import Struct

from wakeline.formats.genai import LONGEST_PARSED, parsed, span_type, tool_result
from wakeline.formats.genai_messages import Message, input_messages, output_messages
from wakeline.formats.otlp import Span
from wakeline.formats.otlp_values import pick

HIDDEN = "__REDACTED__"  # OpenInference's stand-in for content that is switched off
_DEEPEST_ENVELOPE = 4
_CALL_PARTS = ("tool_call", "tool_use", "tool-call")
_RESULT_PARTS = ("tool_call_response", "tool_result", "tool-result")
_CALL_ID = ("id", "tool_call_id", "tool_use_id", "toolCallId")
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_MODEL_ROLES = ("assistant", "model", "ai")
_FINISH = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
_MCP_KEYS = frozenset(("content", "isError", "is_error", "structuredContent", "structured_content"))
_REFUSAL_FIELD = re.compile(r'"refusal": ?"((?:[^"\\]|\\.)+)"')
_RESPONSE_ID = re.compile(r'"id": ?"((?:chatcmpl|resp|msg)[-_][\w-]+)"')
_LAST_TEXT = re.compile(r'.*"(?:content|text)": ?"((?:[^"\\]|\\.)+)', re.DOTALL)
_ERROR_TEXT = re.compile(r"\s*(?:error:|an error occurred|traceback \(most recent)", re.IGNORECASE)
_MOST_ERROR_KEYS = 3


class Result(NamedTuple):
    """A tool's own value, without the library's envelope."""

    value: Any
    failed: bool = False
    unwrapped: bool = False


class Answered(NamedTuple):
    """A tool call that a later prompt holds together with its result."""

    tool: str
    arguments: Any
    result: Result


class Exchange(Struct):
    """One call of a model. A text is None where the library did not record it."""

    system: str | None = None
    question: str | None = None  # the user's latest message
    opening: str | None = None  # the user's first
    first_turn: bool = False  # the model had said nothing before that message
    first_call: str | None = None  # the id of the first tool call since that message
    answered: list[Answered] = []  # the results that are new in this prompt
    round: str = ""  # equal for the prompts that bring those same results, as a retry's does
    answer: str | None = None
    finish: str | None = None
    cut: bool = False  # a limit on the length of attributes cut the recorded answer


def exchange_of(span: Span) -> Exchange:
    found = Exchange()
    _read_prompt(_prompt_of(span), found)
    _read_reply(span, found)
    return found


def request_of(span: Span) -> dict[str, Any] | None:
    """What the user asked, and the conversation up to there, if this is a request's first model call."""
    messages = _prompt_of(span) if span_type(span) == "model" else []
    if not messages or messages[-1].get("role") != "user" or not (question := text_of(messages[-1])):
        return None
    said = [(message.get("role"), text_of(message)) for message in messages if message.get("role") != "tool"]
    return {"input": question, "messages": [{"role": role, "content": text} for role, text in said if text]}


def _prompt_of(span: Span) -> list[Message]:
    recorded = span.attributes.get("ai.prompt.messages")
    return (recorded and _mappings(bounded(recorded))) or input_messages(span)


def response_id(span: Span) -> str | None:
    if named := pick(span.attributes, "gen_ai.response.id", "ai.response.id"):
        return str(named)
    raw = span.attributes.get("output.value")
    return found[1] if isinstance(raw, str) and (found := _RESPONSE_ID.search(raw)) else None


def final_text(span: Span) -> str | None:
    """What an agent, a graph or a plain root span gave back. Of a graph's state, the last reply."""
    if text := "\n".join(filter(None, map(text_of, output_messages(span)))):
        return text
    raw = pick(span.attributes, "final_result", "ai.response.text", "output.value", "traceloop.entity.output")
    if raw is None or raw == HIDDEN:
        return None
    if isinstance(raw, str) and '"messages"' in raw:
        return _last_reply(bounded(raw))
    return str(raw)


def result_of(span: Span) -> Result:
    raw = tool_result(span)
    return Result(None) if raw == HIDDEN else unwrapped(raw)


def documents_of(span: Span) -> list[Any] | None:
    """What a retrieval found. OpenInference records nothing at all for an empty list."""
    own = span.attributes
    flattened = [value for key, value in own.items() if key.startswith("retrieval.documents.")]
    whole = bounded(pick(own, "gen_ai.retrieval.documents", "retrieval.documents", "output.value"))
    if isinstance(whole, dict):
        whole = whole.get("documents", [whole])
    return flattened or (whole if isinstance(whole, list) else None)


def unwrapped(raw: Any) -> Result:
    value, failed, layers = bounded(raw), False, 0
    while layers < _DEEPEST_ENVELOPE and (inner := _opened(value)) is not None:
        value, failed, layers = bounded(inner.value), failed or inner.failed, layers + 1
    return Result(value, failed or _is_error(value), layers > 0)


def text_of(message: Message) -> str:
    content = pick(message, "parts", "content")
    if isinstance(content, str):
        return "" if content == HIDDEN else content
    texts = []
    for part in content if isinstance(content, list) else ():
        if isinstance(part, dict) and part.get("type", "text") in _TEXT_PARTS:
            text = pick(part, "content", "text", "refusal")
            if isinstance(text, str) and text != HIDDEN:
                texts.append(text)
    return "\n".join(texts)


def bounded(value: Any) -> Any:
    """As `parsed`, for a text of any length."""
    return value if isinstance(value, str) and len(value) > LONGEST_PARSED else parsed(value)


def _mappings(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _opened(value: Any) -> Result | None:
    """What one envelope holds, or None if `value` is no envelope."""
    if isinstance(value, list):
        blocks = value and all(isinstance(item, dict) and _is_text_block(item) for item in value)
        return Result("\n".join(item["text"] for item in value)) if blocks else None
    if not isinstance(value, dict):
        return None
    if "content" in value:
        return _opened_message(value)
    kind = value.get("type")
    if kind == "tool" or (kind == "constructor" and "lc" in value):  # LangChain's two serialisations
        return Result(inner) if (inner := pick(value, "data", "kwargs")) else None
    if kind in ("json", "text", "error-json", "error-text") and value.keys() == {"type", "value"}:
        return Result(value["value"], kind.startswith("error"))  # the Vercel AI SDK
    if value.keys() == {"output", "kwargs"}:  # OpenLLMetry around LangChain
        return Result(value["output"])
    return Result(value["text"]) if _is_text_block(value) else None


def _opened_message(value: dict[str, Any]) -> Result | None:
    if "tool_call_id" in value:
        return Result(value["content"], value.get("status") == "error")
    content = value["content"]
    is_mcp = isinstance(content, list) and (len(_MCP_KEYS & value.keys()) > 1 or _opened(content) is not None)
    if not is_mcp:
        return None
    structured = pick(value, "structuredContent", "structured_content")
    return Result(content if structured is None else structured, bool(pick(value, "isError", "is_error")))


def _is_text_block(item: dict[str, Any]) -> bool:
    return item.get("type") == "text" and isinstance(item.get("text"), str)


def _is_error(value: Any) -> bool:
    """A program that catches a tool's exception hands the model its text, or `{"error": …}`."""
    if isinstance(value, str):
        return _ERROR_TEXT.match(value) is not None
    return isinstance(value, dict) and len(value) <= _MOST_ERROR_KEYS and bool(value.get("error"))


def _last_reply(state: Any) -> str | None:
    if isinstance(state, dict):
        state = state.get("outputs", state)
    messages = _mappings(state.get("messages")) if isinstance(state, dict) else []
    if not messages:
        return None
    last = pick(messages[-1], "data", "kwargs") or messages[-1]
    is_reply = isinstance(last, dict) and pick(last, "role", "type") in _MODEL_ROLES
    return (text_of(last) or None) if is_reply else None


def _parts(message: Message, types: tuple[str, ...]) -> list[dict[str, Any]]:
    if not isinstance(parts := pick(message, "parts", "content"), list):
        return []
    return [part for part in parts if isinstance(part, dict) and part.get("type") in types]


def _calls(message: Message) -> list[dict[str, Any]]:
    return _mappings(message.get("tool_calls")) or _parts(message, _CALL_PARTS)


def _results(message: Message) -> Iterator[tuple[str, Result]]:
    parts = _parts(message, _RESULT_PARTS) or [message] * (message.get("role") == "tool")
    for part in parts:
        if (raw := pick(part, "response", "result", "output", "content")) != HIDDEN and raw is not None:
            result = unwrapped(raw)
            yield (
                str(pick(part, *_CALL_ID)),
                result._replace(failed=result.failed or bool(part.get("is_error"))),
            )


def _read_prompt(messages: list[Message], found: Exchange) -> None:
    if messages and messages[0].get("role") in ("system", "developer"):
        found.system = text_of(messages[0]) or None
    replies: list[int] = []  # since the user's latest message, the latest first
    for position in reversed(range(len(messages))):
        message = messages[position]
        if message.get("role") in _MODEL_ROLES:
            replies.append(position)
        elif message.get("role") == "user" and not _parts(message, _RESULT_PARTS):
            roles = [other.get("role") for other in messages[:position]]
            found.question = found.opening = text_of(message) or None
            found.first_turn = not any(map(_MODEL_ROLES.__contains__, roles))
            if "user" in roles:
                found.opening = text_of(messages[roles.index("user")]) or None
            break
    if replies:
        found.first_call = _first_id(messages[replies[-1]])
        found.answered = list(_answered(messages[replies[0]], messages[replies[0] + 1 :]))
        found.round = f"{len(replies)} {_first_id(messages[replies[0]]) or found.question}"


def _first_id(message: Message) -> str | None:
    return next((str(name) for call in _calls(message) if (name := pick(call, *_CALL_ID))), None)


def _answered(reply: Message, later: list[Message]) -> Iterator[Answered]:
    calls = {str(pick(call, *_CALL_ID)): call for call in _calls(reply)}
    for name, result in (pair for message in later for pair in _results(message)):
        call = calls.get(name, {})
        call = call["function"] if isinstance(call.get("function"), dict) else call
        if tool := pick(call, "name", "toolName"):
            yield Answered(str(tool), bounded(pick(call, "arguments", "input", "args")), result)


def _read_reply(span: Span, found: Exchange) -> None:
    own, replies = span.attributes, output_messages(span) or _whole_response(span)
    finish = pick(own, *_FINISH)
    if replies:
        finish = _finish_of(reply := replies[0], finish)
        found.first_call = found.first_call or _first_id(reply)
        hidden = own.get("output.value") == HIDDEN or HIDDEN in str(pick(reply, "parts", "content"))
        found.answer = None if hidden else text_of(reply)
    else:
        _read_loose_reply(own, found)
    found.finish = str(finish[0] if isinstance(finish, list) else finish) if finish else None
    raw = own.get("output.value")
    if not found.answer and isinstance(raw, str) and (refusal := _REFUSAL_FIELD.search(raw)):
        found.answer, found.finish = refusal[1], "refusal"


def _whole_response(span: Span) -> list[Message]:
    """Of a streamed run, OpenAI Agents records only the Responses API's object, with its ids and times."""
    raw = span.attributes.get("output.value")
    whole = bounded(raw) if isinstance(raw, str) and '"object"' in raw else None
    response = whole[0] if isinstance(whole, list) and whole else whole
    if not isinstance(response, dict) or response.get("object") != "response":
        return []
    items, cut = _mappings(response.get("output")), response.get("incomplete_details")
    said = [
        part for item in items if item.get("type") == "message" for part in _mappings(item.get("content"))
    ]
    calls = [{"id": item.get("call_id")} for item in items if item.get("type") == "function_call"]
    finish = cut.get("reason") if isinstance(cut, dict) else None
    if any(part.get("type") == "refusal" for part in said):
        finish = "refusal"
    return [{"role": "assistant", "content": said, "tool_calls": calls, "finish_reason": finish}]


def _finish_of(reply: Message, stated: Any) -> Any:
    """Some providers say `stop` after asking for tools."""
    if _calls(reply) and stated in (None, "stop", ["stop"]):
        return "tool_calls"
    return stated or reply.get("finish_reason")


def _read_loose_reply(own: dict[str, Any], found: Exchange) -> None:
    whole = own.get("gen_ai.output.messages")
    if isinstance(whole, str) and not whole.rstrip().endswith("]"):
        left = _LAST_TEXT.match(whole[:LONGEST_PARSED])
        found.answer, found.cut = left[1] if left else None, True
    elif (plain := pick(own, "ai.response.text", "ai.response.object", "output.value")) not in (None, HIDDEN):
        found.answer = str(plain)
