"""What a call did, in words that no vendor owns."""

from enum import StrEnum

from msgspec import Struct


class Kind(StrEnum):
    """What sort of thing an operation does."""

    READ = "read"
    SEARCH = "search"
    LIST = "list"
    WRITE = "write"
    DELETE = "delete"
    TEST = "test"
    BUILD = "build"  # also linters and type checkers
    INSTALL = "install"
    RUN = "run"  # a script or a program of the project; `path` names it, unless it is inline
    POLL = "poll"  # waits, or fetches the output of something that is still running
    VERSION_CONTROL = "version_control"
    NETWORK = "network"
    DELEGATE = "delegate"  # starts or messages a subagent, skill or workflow
    PLAN = "plan"  # to-do lists and notes to self
    ASK = "ask"  # a question to the user
    FINISH = "finish"
    INSPECT = "inspect"  # looks at the environment and changes nothing: pwd, which, ps
    PRINT = "print"  # only prints its own text, or does nothing
    UNKNOWN = "unknown"  # may have changed anything


class Operation(Struct, omit_defaults=True, gc=False):
    """One step of a call. A shell line may hold several."""

    kind: Kind
    path: str | None = None  # normalised, and absolute where the working folder is known
    lines: tuple[int, int | None] | None = None  # first and last, from 1; None is the whole file
    subject: str = ""  # the pattern, URL, subcommand or normalised command
    mutates: bool = False  # changes, or may change, what a later call sees
    via_shell: bool = False
    written: str | None = None  # the new text of a write
    replaced: str | None = None  # the text that an edit took out; None for a whole file, "" for an insertion
    source: str | None = None  # where a copy or a move came from, or the folder that `git` ran in
    keeps_files: bool = False  # it mutates something else than work files: a commit, a kill, a booking
    failed: bool = False  # a change that did not take place, so `mutates` is off and `written` is None
    filters: str = ""  # what the output went through, such as `tail -5`: the model saw only a part
    words: tuple[str, ...] = ()  # a command without its wrappers, or a search tool's options
    environment: tuple[str, ...] = ()  # NAME=value settings that a command was run with
    background: bool = False  # the call did not wait for it
    needs_approval: bool = False  # the agent asked for the user's consent to it
    publishes: bool = False  # releases a package, an image or a release to other people
