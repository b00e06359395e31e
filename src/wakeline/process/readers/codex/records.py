"""The fields that are read from a line of a rollout."""

from operator import sub
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import astuple

from wakeline.process.readers.base.builder import usage_within
from wakeline.process.readers.codex import Header
from wakeline.process.trajectory import Usage

ABSENT = Raw(b"null")


class Tokens(Struct, frozen=True, gc=False):
    """Token counts as OpenAI gives them: the input includes the cached part, and the output reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0
    cache_write_input_tokens: int = 0

    def usage(self) -> Usage:
        return usage_within(*astuple(self))

    def since(self, before: "Tokens") -> "Tokens":
        """What a running total has grown by. One that shrank has started again from zero."""
        grown = list(map(sub, astuple(self), astuple(before)))
        return self if min(grown) < 0 else Tokens(*grown)


class TokenCount(Struct, gc=False):
    """The running total, and the last request's share of it."""

    total_token_usage: Tokens | None = None
    last_token_usage: Tokens | None = None
    model_context_window: int | None = None


class Item(Header, gc=False):
    """The payload of any line. One type for all lets a line be decoded in one pass."""

    git: Any = None
    subagent_history_start_ordinal: int | None = None
    base_instructions: Any = None
    instructions: Any = None
    type: str = ""
    role: str = ""
    content: Any = None
    summary: Any = None
    name: str = ""
    namespace: str | None = None
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    tools: Any = None
    message: Any = None
    turn_id: str | None = None
    model: str | None = None
    thread_settings: Any = None
    info: TokenCount | None = None
    usage: Tokens | None = None
    response_id: str | None = None
    model_context_window: int | None = None
    exit_code: int | None = None
    reason: Any = None
    num_turns: int = 0
    event_id: str | None = None
    agent_thread_id: str | None = None
    new_thread_id: str | None = None
    receiver_thread_id: str | None = None
    result: Raw = ABSENT
    item: Raw = ABSENT


class Completed(Struct, gc=False):
    """The item of an `item_completed` event."""

    id: str | None = None
    status: Any = None
    exit_code: int | None = None
    agent_thread_id: str | None = None


class Line(Item, gc=False):
    """An envelope. The first versions had none, and each line was its own payload."""

    ordinal: int | None = None
    payload: Item | None = None
