"""Message content as the model vendors shape it: a string, or a list of typed blocks."""

from typing import Any

import msgspec

from wakeline.process.readers.base.clipping import digest

_MEDIA = frozenset({"image", "image_url", "input_image", "document", "audio", "input_audio", "file"})
_NOT_TEXT = frozenset({"tool_use", "tool_result", "thinking", "redacted_thinking", "reasoning"})


def text_of(content: Any) -> str:
    """The text of a string, a block or a list of either. Other data is given as JSON.

    Media becomes a short mark that differs when the media does. Calls, results and reasoning are left out.
    """
    if type(content) is str:
        return content
    if type(content) is list:
        return "\n".join(filter(None, map(_block_text, content)))
    return "" if content is None else _block_text(content)


def _block_text(block: Any) -> str:
    if type(block) is str:
        return block
    if type(block) is dict:
        kind, text = str(block.get("type")), block.get("text")
        if kind in _NOT_TEXT:
            return ""
        if type(text) is str:
            return text
        if kind in _MEDIA or "inlineData" in block:
            return f"[media {digest(msgspec.json.encode(block).decode()) % 10**9}]"
    return msgspec.json.encode(block).decode()
