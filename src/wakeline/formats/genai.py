"""What a span says about a model or tool call, under the GenAI and OpenInference conventions."""

import json
from typing import Any, Literal

import msgspec

from wakeline.formats.limits import MIB
from wakeline.formats.otlp import Span
from wakeline.formats.otlp_values import pick

SpanType = Literal["model", "tool", "agent", "other"]
LONGEST_PARSED = 4 * MIB  # longer JSON in a value stays text: its objects would take 30 times the memory
_DECODERS = (msgspec.json.Decoder().decode, json.loads)  # the slow one also takes NaN and lone surrogates
_MODEL_OPERATIONS = ("chat", "text_completion", "completion", "generate_content", "call_llm", "llm")
_TYPES: dict[str, SpanType] = {
    **dict.fromkeys(_MODEL_OPERATIONS, "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
}
_TYPE_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "llm.request.type")
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_ARGUMENTS = (
    *("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gen_ai.tool.arguments", "tool_arguments"),
    *("gcp.vertex.agent.tool_call_args", "ai.toolCall.args", "input.value", "traceloop.entity.input"),
)
_RESULT = (
    *("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "tool_response", "ai.toolCall.result"),
    *("gen_ai.output", "output.value", "traceloop.entity.output"),
)


def span_type(span: Span) -> SpanType:
    own = span.attributes
    for key in _TYPE_KEYS:
        if key in own and (known := _TYPES.get(str(own[key]).lower())):
            return known
    if not own.keys().isdisjoint(_TYPE_KEYS):
        return "other"
    if pick(own, *_TOOL_NAME):
        return "tool"
    return "model" if model_name(span) else "other"


def model_name(span: Span) -> str | None:
    return _name(span, "gen_ai.request.model", "llm.model_name", "gen_ai.response.model")


def agent_name(span: Span) -> str | None:
    return _name(span, "gen_ai.agent.name", "agent.name", "agent_name", "graph.node.id")


def tool_name(span: Span) -> str:
    return _name(span, *_TOOL_NAME, "traceloop.entity.name") or span.name.removeprefix("execute_tool ")


def tool_call_id(span: Span) -> str:
    return _name(span, "gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id") or ""


def tool_arguments(span: Span) -> Any:
    """The arguments, parsed where they are JSON. None where content was not recorded."""
    return parsed(recorded_arguments(span))


def recorded_arguments(span: Span) -> Any:
    return pick(span.attributes, *_ARGUMENTS)


def tool_result(span: Span) -> Any:
    """The result as it was recorded, often JSON text. None where content was not recorded."""
    return pick(span.attributes, *_RESULT)


def input_tokens(span: Span) -> int | None:
    """All input tokens, cached ones included."""
    total = _count(span, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
    cached = _count(
        span,
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    )
    # The conventions count cached tokens in the total, but some instrumentations do not.
    return total + cached if total is not None and cached and cached > total else total


def output_tokens(span: Span) -> int | None:
    return _count(
        span, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"
    )


def parsed(value: Any) -> Any:
    """The object or list in JSON text; anything else as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        for decode in _DECODERS:
            try:
                return decode(value)
            except (ValueError, RecursionError):
                continue
    return value


def _name(span: Span, *keys: str) -> str | None:
    value = pick(span.attributes, *keys)
    return None if value in (None, "") else str(value)


def _count(span: Span, *keys: str) -> int | None:
    if (stated := pick(span.attributes, *keys)) is None:
        return None
    try:
        count = int(stated)
    except (TypeError, ValueError, OverflowError):
        return None
    return count if 0 <= count < 2**53 else None
