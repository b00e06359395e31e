"""The simple commands of any shell line, in the order in which they run, by tree-sitter-bash."""

import re
from functools import cache
from typing import TYPE_CHECKING

from wakeline.process.operations.shell.command import Command, unquote

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

OPEN, CLOSE, UNREADABLE = "(", ")", "(unreadable)"
# The grammar is quadratic on some input, so it gets bounded text without the bodies of here-documents.
_LONGEST_LINE = 12_000
_MOST_OPERATORS = 800
_MOST_DOCUMENTS = 50
_DOCUMENT_START = r"""(?<!<)<<-? ?["'\\]?(\w{1,60})"""
_LOST_DASH = re.compile(rb"[ \t]+-[ \t]*\d*[<>]")  # the grammar drops it from `python - <<EOF`
_PLACEHOLDER = "wakelinebody"
_DEEPEST = 60
_OPERATORS = {"|": "|", "|&": "|", "&&": "&&", "||": "||", "&": "&"}
_SIMPLE = frozenset({"command", "declaration_command", "unset_command", "variable_assignment"})
_SUBSTITUTIONS = frozenset({"command_substitution", "process_substitution"})
_REDIRECTS = frozenset({"file_redirect", "herestring_redirect", "heredoc_redirect"})


def parsed_commands(line: str) -> list[Command]:
    """A subshell stands between `(` and `)`. What cannot be parsed adds the command `(unreadable)`."""
    line, bodies = _without_bodies(line)
    if len(line) > _LONGEST_LINE or sum(map(line.count, "(|$`")) > _MOST_OPERATORS:
        return [Command([UNREADABLE])]
    walk = _Walk(line.encode(errors="replace"), bodies)
    root = _parser().parse(walk.source).root_node
    walk.visit(root, 0)
    return [*walk.commands, Command([UNREADABLE])] if root.has_error or walk.gave_up else walk.commands


def _without_bodies(line: str) -> tuple[str, dict[str, str]]:
    """`line` with a placeholder for the body of each here-document, and the bodies by placeholder."""
    bodies: dict[str, str] = {}
    position = 0
    for _ in range(_MOST_DOCUMENTS if "<<" in line else 0):
        if (opening := re.compile(_DOCUMENT_START).search(line, position)) is None:
            break
        position, start = opening.end(), line.find("\n", opening.end()) + 1
        end = f"{line}\n".find(f"\n{opening[1]}\n", start) + 1
        if start and end:
            placeholder = f"{_PLACEHOLDER}{len(bodies)}\n"
            bodies[placeholder] = line[start:end]
            line = line[:start] + placeholder + line[end:]
    return line, bodies


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


class _Walk:
    def __init__(self, source: bytes, bodies: dict[str, str]) -> None:
        self.source, self.bodies = source, bodies
        self.commands: list[Command] = []
        self.last = Command([])  # the one that an operator or a redirection belongs to
        self.capturing = self.gave_up = False

    def visit(self, node: "Node", depth: int) -> None:
        kind = node.type
        if depth > _DEEPEST:
            self.gave_up = True
        elif kind in _SIMPLE:
            self._command(node, depth)
        elif kind in _OPERATORS:
            self.last.then = _OPERATORS[kind]
        elif kind in _REDIRECTS:
            self._redirect(node, self.last, depth)
        elif kind == "subshell" or kind in _SUBSTITUTIONS:
            self._subshell(node, depth)
        elif kind == "test_command":
            self._add(Command(["test", self._text(node)]))
        else:
            for child in _flattened(node):
                self.visit(child, depth + 1)

    def _text(self, node: "Node") -> str:
        return self._between(node.start_byte, node.end_byte)

    def _between(self, start: int, end: int) -> str:
        text = self.source[start:end].decode(errors="replace")
        if _PLACEHOLDER not in text:
            return text
        return re.sub(rf"{_PLACEHOLDER}\d+\n", lambda match: self.bodies.get(match[0], match[0]), text)

    def _add(self, command: Command) -> None:
        command.captured = self.capturing
        self.commands.append(command)
        self.last = command

    def _word(self, node: "Node", depth: int) -> str:
        text = self._text(node)
        if "(" in text or "`" in text:
            for child in [node] if node.type in _SUBSTITUTIONS else node.named_children:
                self.visit(child, depth + 1)
        return unquote(text)

    def _command(self, node: "Node", depth: int) -> None:
        command = Command([])
        for child in [node] if node.type == "variable_assignment" else node.children:
            if child.type in _REDIRECTS:
                self._redirect(child, command, depth + 1)
            else:
                command.words.append(self._word(child, depth))
        if _LOST_DASH.match(self.source, node.end_byte):
            command.words.append("-")
        self._add(command)

    def _subshell(self, node: "Node", depth: int) -> None:
        was_capturing = self.capturing
        self.capturing |= node.type != "subshell"
        self.commands.append(Command([OPEN]))
        for child in node.children:
            self.visit(child, depth + 1)
        self.commands.append(Command([CLOSE]))
        self.capturing = was_capturing

    def _redirect(self, node: "Node", command: Command, depth: int) -> None:
        if node.type == "heredoc_redirect":
            self._document(node, command, depth)
            return
        operator = "".join(
            self._text(child) for child in node.children if not child.is_named or "descriptor" in child.type
        )
        words = [self._word(child, depth) for child in node.named_children if "descriptor" not in child.type]
        if words:
            command.redirect(operator, words[0])
            command.words += words[1:]
        self.last = command

    def _document(self, node: "Node", command: Command, depth: int) -> None:
        """The grammar puts the rest of the line, pipes and all, inside the redirection."""
        self.last = command
        for child in node.children:
            if child.type == "heredoc_body":
                start = self.source.rfind(b"\n", 0, child.start_byte) + 1
                command.stdin = self._between(start, child.end_byte).rstrip("\t")
            elif child.type == "word":
                command.words.append(self._text(child))
            else:
                self.visit(child, depth + 1)


def _flattened(node: "Node") -> list["Node"]:
    """The children of `node`. `a && b && c` nests to the left, and is unrolled so that length is no depth."""
    tails = []
    children = node.children
    while children and children[0].type in ("list", "redirected_statement", "pipeline"):
        tails.append(children[1:])
        children = children[0].children
    return children + [child for tail in reversed(tails) for child in tail]
