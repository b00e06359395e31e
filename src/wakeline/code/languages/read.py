"""From a file's bytes to its facts, or to the reason why it has none."""

import re

from wakeline.code.facts import ModuleFacts, Statements, Uses
from wakeline.code.language import Language
from wakeline.code.languages.assemble import find_words
from wakeline.code.languages.registry import BY_ENDING
from wakeline.code.languages.walk import Unreadable
from wakeline.code.outline import Outline

# A syntax tree takes about 100 bytes of memory for each byte of source.
_LARGEST_MEGABYTES = 3
_NUL_SHARE_OF_TEXT = 0.01
_STRING = re.compile(rb""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`[^`]*+`""")
_BYTES_PER_BRACKET = 100
_HEADER_BYTES = 1500
_HEADER_COMMENT = re.compile(rb"\A(?:\s*(?:(?:#|//)[^\n]*|/\*.*?(?:\*/|\Z)))*+", re.DOTALL)
_DOCSTRING_START = re.compile(rb'\s*r?"""\s*[^\n]*')
_GENERATED = re.compile(
    rb"@generated|\bdo not (?:edit|modify)\b(?! (?:the|these|below|above))"
    rb"|^\W*(?:(?:this )?(?:file|code|module) (?:is |was |has been )?)?"
    rb"(?:auto(?:matically)?[- ]?generated\b|generated (?:automatically|by|from|with|using|code|file)\b)",
    re.IGNORECASE | re.MULTILINE,
)
# What an agent wrote is what we are here to read.
_BY_AN_AGENT = re.compile(rb"(?i)\b(?:claude|chatgpt|gpt|copilot|codex|gemini|cursor|ai|llm|agent)\b")


def read_facts(content: bytes, ending: str) -> ModuleFacts:
    """`ending` selects the language. With "", only the file's words are noted."""
    if len(content) > _LARGEST_MEGABYTES * 1_000_000:
        return ModuleFacts(
            skipped=f"larger than {_LARGEST_MEGABYTES} MB", uses=Uses(), statements=Statements()
        )
    source = content
    try:
        if not ending:
            raise Unreadable("left out")
        language = BY_ENDING[ending]
        source = to_utf8(content, language)
        _refuse_machine_output(source, language)
        return language.parse(source, ending)
    except Unreadable as error:
        # Whatever such a file mentions may be in use.
        words = b" ".join(dict.fromkeys(find_words(source))).decode(errors="replace")
        return ModuleFacts(skipped=str(error), uses=Uses(words=words), statements=Statements())


def read_outline(content: bytes, ending: str) -> Outline:
    """Of a file that has facts."""
    language = BY_ENDING[ending]
    return language.outline(to_utf8(content, language), ending)


def to_utf8(content: bytes, language: Language) -> bytes:
    """With plain line ends."""
    try:
        source = language.decode(content).encode(errors="replace")
    except (ValueError, SyntaxError, LookupError) as error:
        raise Unreadable(f"unknown encoding: {error}") from error
    if b"\0" in source:
        if source.count(b"\0") > len(source) * _NUL_SHARE_OF_TEXT:
            raise Unreadable("not text: it holds NUL bytes")
        source = source.replace(b"\0", b" ")
    return source.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in source else source


def _refuse_machine_output(source: bytes, language: Language) -> None:
    head = source[:_HEADER_BYTES]
    comments = match[0] if (match := _HEADER_COMMENT.match(head)) else b""
    header = comments + (match[0] if (match := _DOCSTRING_START.match(head, len(comments))) else b"")
    if _GENERATED.search(header) and not _BY_AN_AGENT.search(header):
        raise Unreadable("generated")
    if _is_minified(source, language.widest_line):
        raise Unreadable("minified")


def _is_minified(source: bytes, widest: int) -> bool:
    """Most of it is dense code in very wide lines. A picture or other data in a string is no code."""
    lines = source.split(b"\n") if len(source) > widest else []
    if max(map(len, lines), default=0) <= widest:
        return False
    wide = [code for line in lines if len(line) > widest and len(code := _STRING.sub(b"", line)) > widest]
    packed = sum(len(code) for code in wide if code.count(b"(") * _BYTES_PER_BRACKET > len(code))
    return packed > sum(len(line) for line in lines if len(line) <= widest)
