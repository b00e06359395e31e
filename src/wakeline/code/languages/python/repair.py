"""Rewriting valid Python that tree-sitter-python 0.25 rejects. Every line keeps its number."""

import re

from wakeline.code.languages.walk import Unreadable

_TOKEN = re.compile(
    rb"""(?P<inert>\#[^\n]*|\"\"\"(?:\\.|[^\\])*?\"\"\"|'''(?:\\.|[^\\])*?'''"""
    rb"""|"(?:\\.|[^\\"\n])*+"|'(?:\\.|[^\\'\n])*+'|[=!<>]=)"""
    rb"|(?P<generic>\b(?:class|def|type)[ \t]+\w+[ \t]*\[)|(?P<open>[(\[{])|(?P<close>[)\]}])"
    rb"|(?P<newline>\n[ \t]*)|(?P<equals>=\s*?\*?)|(?P<star>\*(?=[ \t]*[(\[{\w\"']))",
    re.DOTALL,
)
_DEEPEST_INDENTATION = 400
_LONGEST_COMMENT_RUN = 300
_COMMENT_RUN = re.compile(rb"\n[ \t]*+#[^\n]*+(?:\n\s*+#[^\n]*+)++")
# A line that looks like a comment may end a string.
_MATTERS = re.compile(rb"\"\"\"|'''|wakeline:")
_INDENTATION = re.compile(rb"^[ \t]*", re.MULTILINE)


def refuse_deep_indentation(source: bytes) -> None:
    """Python stops at 100 levels; the grammar's scanner overruns its state at about 500."""
    is_wide = b" " * _DEEPEST_INDENTATION in source or b"\t" * _DEEPEST_INDENTATION in source
    if is_wide and len(set(_INDENTATION.findall(source))) > _DEEPEST_INDENTATION:
        raise Unreadable("syntax error: too many levels of indentation")


def without_comment_blocks(source: bytes) -> bytes:
    """The grammar's scanner takes quadratic time over a run of comment lines, so a huge run is blanked."""
    if source.count(b"#") < _LONGEST_COMMENT_RUN:
        return source
    return _COMMENT_RUN.sub(_blanked, source)


def _blanked(run: re.Match[bytes]) -> bytes:
    lines = run[0].split(b"\n")
    if len(lines) < _LONGEST_COMMENT_RUN:
        return run[0]
    return b"\n".join(line if _MATTERS.search(line) else b"" for line in lines)


def repaired(source: bytes) -> bytes:
    return _TOKEN.sub(_Repair(), source)


class _Repair:
    def __init__(self) -> None:
        self.brackets: list[bytes] = []
        self.indentation = b"\n"

    def __call__(self, token: re.Match[bytes]) -> bytes:
        text, innermost = token[0], b"".join(self.brackets[-1:])
        match token.lastgroup:
            case "generic" | "open":
                self.brackets.append(text)
            case "close":
                del self.brackets[-1:]
            case "newline" if not innermost:
                self.indentation = text
            case "newline":
                # A continuation line may be indented less than its statement.
                return max(text, self.indentation, key=len)
            case "equals" if len(innermost) > 1:
                # The default of a type parameter, `[T = int]`, becomes one more parameter.
                return text.replace(b"=", b",")
            case "star" if not innermost.endswith((b"(", b"{")) and _starts_item(token):
                # More than a name is unpacked: `tuple[*tuple[int, ...]]`, or `return a, *(b or c)`.
                return b" "
        return text


def _starts_item(token: re.Match[bytes]) -> bool:
    return (
        token.string[max(0, token.start() - 80) : token.start()]
        .rstrip()
        .endswith((b"[", b",", b"=", b"return", b"yield", b" in"))
    )
