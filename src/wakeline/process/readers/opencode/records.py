"""Sessions, messages and parts. Version 1 keeps parts beside a message, version 2 inside it."""

from typing import Any

from msgspec import Struct, field


class Times(Struct, frozen=True, gc=False):
    """The times of a session, message or part, in milliseconds."""

    created: float | None = None
    updated: float | None = None
    start: float | None = None
    ran: float | None = None
    end: float | None = None
    completed: float | None = None
    compacted: float | None = None
    pruned: float | None = None


class Cached(Struct, frozen=True, gc=False):
    """Tokens read from and written to the cache."""

    read: int = 0
    write: int = 0


class Tokens(Struct, gc=False):
    """The usage of one request."""

    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: Cached = Cached()
    total: int | None = None


class Metadata(Struct, frozen=True, gc=False):
    """What a tool reports beside its output."""

    exit: int | None = None
    session: str | None = field(default=None, name="sessionId")
    session_v2: str | None = field(default=None, name="sessionID")


class State(Struct, frozen=True, gc=False):
    """A tool call's input and result."""

    status: str = ""
    input: Any = None
    output: Any = None
    content: Any = None
    error: Any = None
    metadata: Metadata | None = None
    structured: Metadata | None = None
    time: Times = Times()


class Part(Struct, gc=False):
    """One piece of a message: text, reasoning, a tool call or a step's bounds."""

    id: str = ""
    type: str = ""
    message_id: str = field(default="", name="messageID")
    text: str = ""
    prompt: str = ""
    synthetic: bool = False
    tool: str = ""
    name: str = ""
    call_id: str = field(default="", name="callID")
    state: State = State()
    time: Times = Times()
    snapshot: str | None = None
    tokens: Tokens | None = None
    cost: Any = None


class Place(Struct, frozen=True, gc=False):
    """Where a reply was made."""

    cwd: str | None = None


class Entry(Struct, gc=False):
    """A message. Version 1 has `role` and version 2 `type`."""

    id: str = ""
    role: str = ""
    type: str = ""
    time: Times = Times()
    model_id: str | None = field(default=None, name="modelID")
    model: Any = None
    path: Place = Place()
    system: Any = None
    summary: Any = None
    error: Any = None
    status: Any = None
    tokens: Tokens | None = None
    cost: Any = None
    snapshot: Any = None
    text: str = ""
    command: str = ""
    content: list[Part] = []


class Session(Struct):
    """A session's own record."""

    id: str = ""
    parent: str | None = field(default=None, name="parentID")
    directory: str | None = None
    title: str = ""
    time: Times = Times()
    forked_from: str | None = field(default=None, name="forkSessionID")
