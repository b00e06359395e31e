"""What rules know about one source file. It depends on the file's content alone, so it can be cached."""

from typing import Literal

from msgspec import Struct

ImportKind = Literal["load", "deferred", "type"]
Form = Literal["plain", "stub", "delegate", "accessor"]
Binding = Literal["declared", "member", "anonymous"]
WHOLE_MODULE = ""
EVERY_NAME = "*"
GLOBAL_NAMESPACE = "::"
CONSTRUCTORS = ("__init__", "constructor")
NAME = ord("n")  # also any literal
SEED_TOKENS = 30
NO_SEED = 0
_BRANCHING = b"if elif else for foreach while try except catch finally with match switch case do"
_OTHER_KEYWORDS = (
    b"return raise throw yield await async def class function lambda new del delete assert break continue "
    b"pass and or not in is of as typeof instanceof"
)
_KEYWORDS = (_BRANCHING + b" " + _OTHER_KEYWORDS).split()
SHAPE_OF = {
    **{bytes([character]): character for character in b"()[]{}.:=<>+-*/%&|^~!?@`"},
    **{keyword: 128 + index for index, keyword in enumerate(_KEYWORDS)},
    **dict.fromkeys([b"const", b"let", b"var"], ord("v")),
}
BRANCHING = bytes(SHAPE_OF[keyword] for keyword in _BRANCHING.split())


class Fact(Struct, array_like=True, gc=False):
    """Stored as a bare array, and never part of a reference cycle."""


class Import(Fact):
    """An import as it is written."""

    module: str  # as written: `..models`, `./util.js`
    line: int
    kind: ImportKind
    # Pairs of the name over there (or WHOLE_MODULE, or EVERY_NAME) and the name here.
    names: list[tuple[str, str]] = []
    passes_on: bool = False  # `export ... from`, which binds nothing here
    is_optional: bool = False  # it stands in a `try`


class Uses(Fact):
    """The names that a body refers to, as dotted paths separated by spaces.

    `this` is spelled `self`. A path starts with a dot where its head is not a name, as in `f().x`, and
    ends in `.*` where the member is computed.
    """

    reads: str = ""
    calls: str = ""
    writes: str = ""
    words: str = ""  # from strings that could name code
    types: dict[str, str] = {}  # of variables and fields, where an annotation or a constructor tells

    @property
    def paths(self) -> list[str]:
        return f"{self.reads} {self.calls} {self.writes}".split()

    @property
    def mentions(self) -> str:
        """The paths that need something to exist. Assigning to a bare name does not."""
        members = (
            " ".join([path for path in self.writes.split() if "." in path]) if "." in self.writes else ""
        )
        return f"{self.reads} {self.calls} {members}"

    def members_of(self, head: str) -> set[str]:
        """What is used of `head`: `a` and `b` for `head.a.x` and `head.b()`."""
        prefix = f"{head}."
        return {path[len(prefix) :].partition(".")[0] for path in self.paths if path.startswith(prefix)}


class Parameter(Fact):
    """A parameter of a function."""

    name: str
    annotation: str = ""
    kind: Literal["positional", "keyword", "variadic"] = "positional"
    optional: bool = False


class Switch(Fact):
    """A `match`, a `switch`, or a chain of `if`s that all test one subject."""

    line: int
    subject: str
    labels: list[str]
    is_chain: bool = False


class Chain(Fact):
    """`head.a().b().c`, where at least one link is a call."""

    line: int
    head: str
    links: list[str]


class Definition(Fact, kw_only=True):
    """What functions and classes have in common."""

    name: str  # qualified within the module: `Cart.total`
    line: int
    end_line: int
    owner: str  # the class that it is a member of, or ""
    parent: str  # the function that it is nested in, or ""
    binding: Binding  # `member` is a value in an object or an attribute
    private: bool
    decorators: list[str]
    code_lines: int
    uses: Uses

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


class Function(Definition, kw_only=True):
    """A function or method. Its measures leave out the named functions and classes nested in it."""

    parameters: list[Parameter]  # without the receiver
    form: Form
    is_coroutine: bool  # `async def`
    statements: int
    cyclomatic: int
    cognitive: int
    nesting: int
    tangle: int  # the nesting of conditions, loops and handlers alone
    branches: int
    steps: int  # its own statements, where a guard clause is one and the label of a case is none
    # What guard clauses, cases, defaults and choices in markup add to the two complexities. They cost a
    # reader little.
    easy_paths: int
    easy_effort: int
    comment_lines: int
    fingerprint: str  # of parameters and body; the same after a rename, new comments or reformatting
    fresh_fields: list[str]  # those that it sets before it reads them
    switches: list[Switch]
    chains: list[Chain]
    unreachable: list[int]  # the first line of each stretch that follows a return or the like

    @property
    def effort(self) -> int:
        """The cognitive complexity of what is hard to read."""
        return self.cognitive - self.easy_effort

    @property
    def is_callback(self) -> bool:
        """Whether its lines and uses are counted as those of the function around it."""
        return self.binding == "anonymous" and bool(self.parent)

    @property
    def is_special(self) -> bool:
        """Whether the language calls it: a constructor, an operator, an iterator."""
        name = self.short_name
        return name == "constructor" or name.startswith("[") or name[:2] == "__" == name[-2:]


class Class(Definition, kw_only=True):
    """A class, or the like in its language."""

    bases: list[str]
    interfaces: list[str]
    abstract: bool
    fields: list[str]  # declared in the body or assigned through `self`


class Value(Definition, kw_only=True):
    """A constant, variable or type at the top level. What it uses counts as used by the top level."""

    is_type: bool


class Statements(Fact):
    """The code as normalised tokens, statement by statement, for finding copies."""

    text: bytes = b""  # statements separated by line breaks, tokens by spaces
    shapes: bytes = b""  # likewise, one byte per token; empty for a declaration
    lines: list[int] = []
    seeds: list[int] = []  # per statement, the hash of the run of shapes that it opens, or NO_SEED


class ModuleFacts(Fact, kw_only=True):
    """Everything that is known of one file without looking at another."""

    skipped: str = ""  # why there are no facts but `uses.words`
    fingerprint: str = ""  # the same after new comments, reformatting or sorted imports
    code_mask: bytes = b""  # one byte per line: 1 where the line holds code
    comment_lines: int = 0
    imports: list[Import] = []
    exports: dict[str, str] | None = None  # public name -> name here; None if the file declares none
    functions: list[Function] = []
    classes: list[Class] = []
    values: list[Value] = []
    uses: Uses  # of the top level
    top_level: Function | None = None  # measured like a function, if it has any branch
    package: str = ""  # those that the file declares, separated by spaces
    named: str = ""  # what in its strings looks like a file or a module, separated by spaces
    loads: list[str] = []  # patterns for the modules that it imports by a computed name; "" for any
    runs_as_script: bool = False
    long_lines: list[tuple[int, int]] = []  # line and width, for lines that could be broken
    ignores: dict[int, list[str]] = {}  # line -> rules silenced there; line 0 is the whole file
    statements: Statements

    @property
    def bodies(self) -> list[Uses]:
        return [self.uses, *(found.uses for found in (*self.classes, *self.functions))]

    @property
    def measured(self) -> list[Function]:
        """The functions, and the top level."""
        return [*self.functions, self.top_level] if self.top_level else self.functions

    @property
    def code_lines(self) -> int:
        return self.code_mask.count(1)
