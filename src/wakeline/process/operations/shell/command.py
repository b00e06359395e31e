"""One simple command of a shell line, and the reading of its words."""

import re
from collections.abc import Collection

from msgspec import Struct

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.paths import resolve

_QUOTED = r"""(?s)\$'((?:[^'\\]|\\.)*+)'|'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)"""
_ESCAPED = {"n": "\n", "t": "\t", "\\": "\\", "'": "'"}


class Command(Struct, gc=False):
    """A program with its arguments and redirections."""

    words: list[str]
    then: str = ""  # the operator that follows: |, &&, ||, ; or &
    stdin: str | None = None  # the text of a here-document, or of an `echo` that is piped in
    input_file: str | None = None
    output_file: str | None = None
    appends: bool = False
    captured: bool = False  # inside $(...), so the model does not see its output
    folder: str | None = None

    def redirect(self, operator: str, target: str) -> None:
        operator = operator.removeprefix("1").removeprefix("&")
        if operator == "<<<":
            self.stdin = target + "\n"
        elif operator == "<":
            self.input_file = target
        elif operator in (">", ">>", ">|"):
            self.output_file, self.appends = target, operator == ">>"

    def place(self, word: str) -> str | None:
        """The path that `word` names; None where only the running shell could tell."""
        if word.startswith(("$PWD/", "${PWD}/", "$(pwd)/")):
            word = word.partition("/")[2]
        return None if "$" in word or "`" in word or word == "{}" else resolve(word, self.folder)

    def operation(self, kind: Kind, *, mutates: bool = False, keeps_files: bool = False) -> Operation:
        return Operation(kind, None, None, " ".join(self.words), mutates, True, keeps_files=keeps_files)

    def on_file(self, kind: Kind, word: str) -> Operation:
        path = self.place(word)
        return Operation(kind, path, None, "" if path else word, kind in (Kind.WRITE, Kind.DELETE), True)

    def split(self, valued: Collection[str] = ()) -> tuple[dict[str, str], list[str]]:
        """The options with their values, and the operands. Those in `valued` take a value."""
        options: dict[str, str] = {}
        operands: list[str] = []
        words = iter(self.words[1:])
        for word in words:
            if word == "--":
                operands += words
            elif not word.startswith("-") or word == "-":
                operands.append(word)
            else:
                name, value = _option(word, valued)
                value = next(words, "") if value is None else value
                options[name] = f"{options[name]}\n{value}" if name in options else value
        return options, operands


def _option(word: str, valued: Collection[str]) -> tuple[str, str | None]:
    """The name and the value of an option. None says that the next word is the value."""
    if word in valued:
        return word, None
    if word[:2] in valued:
        return word[:2], word[2:]
    name, _, value = word.partition("=")
    return name, value


def has_flag(options: Collection[str], letters: str, *names: str) -> bool:
    """Whether one of the short flags, alone or bundled as in `-rf`, or one of the long ones is given."""
    for option in options:
        if option in names or (option[:1] == "-" != option[1:2] and not set(letters).isdisjoint(option)):
            return True
    return False


def unquote(word: str) -> str:
    if "\\" not in word:
        if "'" not in word and '"' not in word:
            return word
        if word[0] == word[-1] and word[0] in "'\"" and word.count(word[0]) == 2:
            return word[1:-1]
    return re.sub(_QUOTED, _unquoted, word)


def _unquoted(match: re.Match[str]) -> str:
    escaped, single, double, character = match.groups()
    if escaped is not None:
        return expand_escapes(escaped)
    if double is not None:
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", double) if "\\" in double else double
    return single if single is not None else character.strip("\n")


def expand_escapes(text: str) -> str:
    return re.sub(r"\\([nt\\'])", lambda match: _ESCAPED[match[1]], text)
