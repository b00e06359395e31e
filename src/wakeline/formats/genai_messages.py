"""The messages and tool definitions of a model span, whichever convention recorded them.

A message comes out as a mapping with `role`, and with `content` or `parts`, `tool_calls` and
`tool_call_id` where it has them.
"""

from typing import Any

from wakeline.formats.genai import parsed
from wakeline.formats.otlp import Span
from wakeline.formats.otlp_values import pick

Message = dict[str, Any]
_WRAPPERS = frozenset(("message", "message_content", "tool_call", "tool"))
_ROLE_OF_EVENT = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def input_messages(span: Span) -> list[Message]:
    """What the model was given, the system prompt first."""
    messages = _recorded(span, "gen_ai.input.messages", "llm.input_messages.", "gen_ai.prompt.") or [
        {**event.attributes, "role": role, "content": parsed(event.attributes.get("content"))}
        for event in span.events
        if (role := _ROLE_OF_EVENT.get(event.name))
    ]
    request = _adk(span, "llm_request")
    messages = messages or _objects(request.get("contents"))
    system = parsed(_anywhere(span, "gen_ai.system_instructions"))
    if not system and isinstance(config := request.get("config"), dict):
        system = config.get("system_instruction")
    return [{"role": "system", "content": system}, *messages] if system else messages


def output_messages(span: Span) -> list[Message]:
    """What the model answered."""
    if messages := _recorded(span, "gen_ai.output.messages", "llm.output_messages.", "gen_ai.completion."):
        return messages
    if (response := _adk(span, "llm_response")) and (messages := _objects([response.get("content")])):
        return messages
    replies = [event.attributes.get("message") for event in span.events if event.name == "gen_ai.choice"]
    if span.attributes.get("gen_ai.output"):
        replies.append(span.attributes["gen_ai.output"])
    return [_reply(reply) for reply in replies]


def _reply(content: Any) -> Message:
    parts = parsed(content)
    if not isinstance(parts, list):
        return {"role": "assistant", "content": content}
    calls = [
        {"name": part["tool.name"], "arguments": part.get("tool.args")}
        for part in parts
        if isinstance(part, dict) and "tool.name" in part
    ]
    return {"role": "assistant", "tool_calls": calls} if calls else {"role": "assistant", "content": parts}


def output_text(span: Span) -> str | None:
    """The text of a model's or an agent's answer, without reasoning and tool calls."""
    texts = [text for message in output_messages(span) for text in _texts(pick(message, "parts", "content"))]
    plain = span.attributes.get("output.value")
    return "\n".join(texts) if texts else None if plain is None else str(plain)


def _texts(content: Any) -> list[str]:
    parts = content if isinstance(content, list) else [content]
    texts = (
        pick(part, "content", "text")
        if isinstance(part, dict) and part.get("type", "text") == "text"
        else part
        for part in parts
    )
    return [text for text in texts if isinstance(text, str) and text]


def tool_definitions(span: Span) -> list[Message]:
    """The tools that were on offer."""
    tools = _recorded(span, "gen_ai.tool.definitions", "llm.tools.", "llm.request.functions.")
    return [tool for entry in tools if isinstance(tool := parsed(entry.get("json_schema", entry)), dict)]


def _anywhere(span: Span, key: str) -> Any:
    if key in span.attributes or not span.events:
        return span.attributes.get(key)
    return next((event.attributes[key] for event in span.events if key in event.attributes), None)


def _recorded(span: Span, key: str, *prefixes: str) -> list[Message]:
    if found := parsed(_anywhere(span, key)):
        return _objects(found)
    names = " ".join(span.attributes)
    for prefix in prefixes:
        if not found and prefix in names:
            found = _unflattened(span.attributes, prefix)
    return _objects(found)


def _adk(span: Span, name: str) -> dict[str, Any]:
    """Google's ADK records the request and the response whole, in Gemini's shape."""
    raw = span.attributes.get(f"gcp.vertex.agent.{name}")
    return recorded if raw and isinstance(recorded := parsed(raw), dict) else {}


def _objects(found: Any) -> list[Message]:
    if not isinstance(found, list):
        return []
    return [entry for entry in map(parsed, found) if isinstance(entry, dict)]


def _unflattened(attributes: dict[str, Any], prefix: str) -> Any:
    """Keys such as `llm.input_messages.0.message.role` as a list of mappings."""
    root: dict[str, Any] = {}
    for key, value in attributes.items():
        if not key.startswith(prefix):
            continue
        *path, last = key[len(prefix) :].split(".", 12)
        node = root
        for step in (step for step in path if step not in _WRAPPERS):
            step = "content" if step == "contents" else step
            if not isinstance(node.get(step), dict):
                node[step] = {}
            node = node[step]
        node.setdefault(last, value)
    return _with_lists(root)


def _with_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if all(key.isdecimal() for key in node):
        return [_with_lists(node[key]) for key in sorted(node, key=lambda key: (len(key), key))]
    return {key: _with_lists(value) for key, value in node.items()}
