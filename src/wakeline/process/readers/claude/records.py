"""The fields that are read from a line. All others, most of a log's bytes, are never decoded."""

from typing import Any

from msgspec import Raw, Struct, field

from wakeline.process.readers.base.builder import usage_within
from wakeline.process.trajectory import Usage

_ABSENT = Raw(b"null")


class Block(Struct, gc=False):
    """One part of a message's content."""

    type: str = ""
    text: str = ""
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class _CacheWrites(Struct, gc=False):
    ephemeral_1h_input_tokens: int | None = None


class Tokens(Struct, gc=False):
    """The `usage` of a reply, as Anthropic's API gives it."""

    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_creation: _CacheWrites | None = None
    output_tokens: int | None = None
    speed: str | None = None
    context_usage_ratio: float | None = None  # Qoder alone

    def usage(self, *, input_includes_cache: bool) -> Usage:
        fresh, output = self.input_tokens or 0, self.output_tokens or 0
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        if input_includes_cache:
            return usage_within(fresh, output, read, written)
        for_an_hour = self.cache_creation.ephemeral_1h_input_tokens if self.cache_creation else 0
        return Usage(fresh, read, written, min(for_an_hour or 0, written), output)


class Body(Struct, gc=False):
    """A message, as Anthropic's API shapes it."""

    id: str = ""
    model: str = ""
    content: str | list[Block] = ""
    usage: Tokens | None = None


class Attachment(Struct, gc=False):
    """Something that the harness added to the conversation."""

    type: str = ""
    prompt: Any = None
    content: Any = None
    filename: str = ""
    snippet: str = ""
    blocks: Any = field(default=None, name="addedBlocks")


class Progress(Struct, rename="camel", gc=False):
    """A report from a running tool or subagent."""

    type: str = ""
    agent_id: str = ""
    message: Raw = _ABSENT


class Backups(Struct, rename="camel", gc=False):
    """The files of a checkpoint."""

    tracked_file_backups: dict[str, Raw] = {}


class Boundary(Struct, gc=False):
    """The context's size around a compaction."""

    before: int | None = field(default=None, name="preTokens")
    after: int | None = field(default=None, name="postTokens")
    streamed_before: int | None = field(default=None, name="pre_tokens")


class Line(Struct, rename="camel", gc=False):
    """One line of a session."""

    type: str = ""
    subtype: str = ""
    uuid: str = ""
    parent_uuid: str | None = None
    session_id: str = ""
    agent_id: str = ""
    timestamp: str | float | None = None
    cwd: str | None = None
    git_branch: str | None = None
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    message: Body | str | None = None
    tool_use_result: Raw = _ABSENT
    parent_call: str | None = field(default=None, name="parentToolUseID")
    compact_metadata: Boundary | None = None
    attachment: Attachment | None = None
    data: Progress | None = None
    snapshot: Backups | None = None
    tracking_path: str = ""
    context_window: int | None = None
    model: str | None = None
    cost: float | None = field(default=None, name="costUSD")


class ModelUsage(Struct, rename="camel"):
    """What a stream's result says about one model."""

    output_tokens: int = 0
    context_window: int | None = None


class StreamLine(Line, gc=False):
    """One line of a stream."""

    stream_session_id: str = field(default="", name="session_id")
    stream_parent_call: str | None = field(default=None, name="parent_tool_use_id")
    stream_boundary: Boundary | None = field(default=None, name="compact_metadata")
    is_synthetic: bool = field(default=False, name="isSynthetic")
    qodercli_version: str | None = field(default=None, name="qodercli_version")
    tools: list[str] | None = None
    total_cost: float | None = field(default=None, name="total_cost_usd")
    usage: Tokens | None = None
    model_usage: dict[str, ModelUsage] = field(default={}, name="modelUsage")
