"""Taking what is needed from JSON whose shape varies by harness and version."""

from typing import Any

import msgspec

from wakeline.formats.losses import Losses
from wakeline.process.readers.base.clipping import digest
from wakeline.process.trajectory import Call, Trajectory, Turn

Record = dict[str, Any]
_MEDIA = frozenset({"image", "image_url", "input_image", "document", "audio", "input_audio", "file"})
_NOT_TEXT = frozenset({"tool_use", "tool_result", "thinking", "redacted_thinking", "reasoning"})


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path`, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and step < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def repository_name(address: object) -> str | None:
    """`owner/name`, from a remote's address in any spelling."""
    parts = string(address).lower().replace(":", "/").rstrip("/").removesuffix(".git").split("/")
    return "/".join(parts[-2:]).rpartition("@")[2] if parts[1:] else None


def mapping(value: Any, *path: str | int) -> Record:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def mappings(value: Any, losses: Losses | None = None) -> list[Record]:
    """The objects of a list. Give `losses` where anything else in it may have been a call."""
    items = value if isinstance(value, list) else [value] if value else []
    kept = [item for item in items if isinstance(item, dict)]
    if losses is not None and len(kept) < len(items):
        losses.add("an entry that is not a JSON object was skipped")
    return kept


def string(*candidates: Any) -> str:
    """The first candidate that is text or a whole number, as text."""
    return next((str(value) for value in candidates if type(value) in (str, int) and value != ""), "")


def whole_number(*candidates: Any) -> int | None:
    for value in candidates:
        if type(value) in (int, float) and abs(value) < 2**53:
            return int(value)
        if type(value) is str and value.isdecimal() and len(value) < 16:
            return int(value)
    return None


def count(*candidates: Any) -> int | None:
    """The first positive whole number. Harnesses write 0 where they did not count."""
    return next((number for value in candidates if (number := whole_number(value) or 0) > 0), None)


def tokens(logged: Any, *names: str) -> list[int]:
    """The counts under these names, with 0 for each that is missing."""
    return [count(dig(logged, name)) or 0 for name in names]


def between(text: str, opening: str, closing: str) -> str:
    inside, is_closed, _ = text.partition(opening)[2].partition(closing)
    return inside if is_closed else ""


def file_path(uri: str) -> str | None:
    """The path in an editor's URI, local or remote."""
    from urllib.parse import unquote

    path = unquote("/" + uri.partition("://")[2].partition("/")[2])
    return None if path == "/" else path[1:] if path[2:3] == ":" else path


def texts_in(content: Any) -> list[str]:
    """The text of each block of a message, apart."""
    blocks = content if isinstance(content, list) else [content]
    texts = (block if isinstance(block, str) else dig(block, "text") for block in blocks)
    return [text for text in texts if text and isinstance(text, str)]


def amount(*candidates: Any) -> float | None:
    """The first positive sum of money. Agents write 0 where they know no price."""
    return next(
        (float(value) for value in candidates if type(value) in (int, float) and 0 < value < 1e9), None
    )


def named_by_content(run: Trajectory, name: str = "") -> Trajectory:
    """For logs with no id of their own: two attempts at one task get two ids, two copies of one get one."""
    marks = [
        event.text if type(event) is Turn else f"{event.id}{event.arguments}"
        for event in run.main.events
        if isinstance(event, Turn | Call)
    ]
    run.id = f"{name or run.id}-{digest(f'{run.agent}{run.model}{marks}') % 16**6:06x}"
    return run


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
