"""The one model of a run. Readers build it; nothing after them knows a log format.

Times are seconds since the epoch. None always means that the log does not say.
"""

from enum import StrEnum
from operator import add
from typing import Any, Literal, final

from msgspec import Struct, field
from msgspec.structs import astuple

from wakeline.process.operation import Operation

MAIN = "main"
Outcome = Literal["pass", "fail"]


class Status(StrEnum):
    """How a tool call ended."""

    OK = "ok"  # answered, and the log flags no failure
    ERROR = "error"
    MALFORMED = "malformed"  # rejected for its form: unknown tool, wrong parameters
    DENIED = "denied"  # by the user, a policy or a sandbox
    CANCELLED = "cancelled"
    UNANSWERED = "unanswered"


class Gap(StrEnum):
    """Something that a log's format does not record, so that its absence proves nothing."""

    RESULTS = "results"  # what tools returned, and whether they failed
    EXIT_CODES = "exit_codes"  # whether a command failed
    READS = "reads"  # the content of the files that the model was shown
    COMPACTION = "compaction"
    REFUSALS = "refusals"  # calls that the user or a policy refused


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    """Billed tokens. `input`, `cache_read` and `cache_write` do not overlap."""

    input: int = 0  # uncached
    cache_read: int = 0
    cache_write: int = 0
    cache_write_1h: int = 0  # the part of `cache_write` that lives an hour
    output: int = 0  # with reasoning

    @property
    def context(self) -> int:
        """All the input, cached or not."""
        return self.input + self.cache_read + self.cache_write

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


# Loops over events ask `type(event) is Call`: `isinstance` takes six times as long to say no to a Struct.
class _Event(Struct, tag_field="type", omit_defaults=True, kw_only=True, gc=False):
    time: float | None = None


@final
class Message(_Event, tag="message"):
    """Text that the model was given. `user` is a person or the task; `injected` is the harness."""

    role: Literal["system", "user", "injected"]
    text: str
    size: int = 0  # characters before clipping


@final
class Turn(_Event, tag="turn"):
    """One reply of the model. The calls that it made follow it."""

    text: str = ""
    reasoning: str = ""
    hidden_reasoning: bool = False  # encrypted or withheld
    context_tokens: int | None = None  # all the input of this reply, cached tokens included
    output_tokens: int | None = None
    rejected: bool = False  # the harness refused it for its form and ran nothing
    id: str = ""  # where the log names its replies
    usage: Usage | None = None
    model: str | None = None  # None is the run's
    cost_usd: float | None = None  # as the agent logged it
    searches: list[str] = field(
        default_factory=list
    )  # web searches and page views that the provider ran within this reply
    fast: bool = False  # served in the provider's fast mode or priority tier, which costs more


@final
class Call(_Event, tag="call"):
    """One executed tool call with its result."""

    number: int  # from 1, within its agent
    tool: str  # the vendor's name, for display; detectors read `operations`
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    status: Status = Status.UNANSWERED
    exit_code: int | None = None
    result: str = ""  # a long one keeps its head and tail
    result_size: int = 0  # characters that the model saw
    result_digest: int = 0  # of the whole result: equal digests mean equal text
    cut_by_log: bool = False  # the log itself holds only a part of the arguments or result
    pruned: bool = False  # later dropped from the context
    ended: float | None = None
    cwd: str | None = None
    delegate: str | None = None  # the id of the agent that this call started or messaged
    continues: int | None = None  # of a poll: the number of the call that started the process
    operations: list[Operation] = field(default_factory=list)


@final
class Compaction(_Event, tag="compaction"):
    """Earlier context was summarised or dropped."""

    summary: str = ""
    tokens_before: int | None = None
    tokens_after: int | None = None
    evicted: list[int] | None = None  # call numbers; None is everything so far


@final
class Interrupt(_Event, tag="interrupt"):
    """The user stopped the agent."""


@final
class Snapshot(_Event, tag="snapshot"):
    """The harness saved files so that they can be restored."""

    paths: list[str] | None = None  # None is the whole work tree


Event = Message | Turn | Call | Compaction | Interrupt | Snapshot


class Agent(Struct, omit_defaults=True):
    """The main agent of a run, or one subagent, with its own events in order."""

    id: str = MAIN
    parent: str | None = None
    events: list[Event] = field(default_factory=list)
    output_tokens: int | None = None
    inherits_context: bool = False  # forked: it starts with another run's history, which is left out here
    usage: Usage | None = None  # a total, only where no turn has its own
    side_turns: list[Turn] = field(default_factory=list)  # billed beside the conversation, as a summary is

    @property
    def billed_turns(self) -> list[Turn]:
        """Every request to the model, each once."""
        return [event for event in self.events if type(event) is Turn] + self.side_turns

    @property
    def calls(self) -> list[Call]:
        return [event for event in self.events if type(event) is Call]


class Trajectory(Struct, omit_defaults=True, kw_only=True):
    """One run: a session of an agent, with its subagents."""

    id: str
    path: str
    format: str
    agents: list[Agent]  # the main agent first
    agent: str | None = None  # the product, such as claude-code
    model: str | None = None
    title: str | None = None  # the first request or slash command, on one line and with secrets masked
    cost_usd: float | None = None  # of the whole run with its subagents, as the agent logged it
    task: str | None = None
    outcome: Outcome | None = None
    cwd: str | None = None
    started: float | None = None
    window: int | None = None  # context window in tokens
    tools: list[str] | None = None  # the names on offer
    tool_definition_size: int | None = None  # characters
    in_repository: bool | None = None  # whether the work folder was under version control
    repository: str | None = None  # `owner/name` of its remote, in lower case
    subagent_of: str | None = None  # set where a subagent's log is scored without its parent
    gaps: list[Gap] = field(default_factory=list)  # what the format cannot show
    parts: list[str] = field(default_factory=list)  # other files that the reader followed references to
    notes: list[str] = field(default_factory=list)  # what was skipped or assumed while reading

    @property
    def main(self) -> Agent:
        return self.agents[0]
