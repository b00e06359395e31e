"""The files beside the source that say how it is built and run."""

import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import msgspec

from wakeline.code.sources.checks import PIPELINE
from wakeline.code.sources.tree import SourceFile
from wakeline.core.files import saved_text
from wakeline.core.skipped import Skipped

Json = dict[str, Any]
_STRING = r'("(?:\\.|[^"\\])*+")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")

# Markup that can use code by its name.
TEMPLATES = (
    ".html",
    ".htm",
    ".jinja",
    ".jinja2",
    ".j2",
    ".ejs",
    ".hbs",
    ".mdx",
    ".razor",
    ".cshtml",
    ".xaml",
    ".axaml",
    ".fxml",
)
_OWN_REPORT = re.compile(r'· Wakeline</title>|content="Wakeline"')
_REPORT_HEAD = 1000
_WORD = re.compile(r"[\w$]+")
_PATH = re.compile(r"[\w@][\w@./-]*(?::\w+)?")
# Files that may start a program or load a package by its name.
LAUNCHERS = re.compile(
    r"(?:^|/)(?:Dockerfile[^/]*|Procfile|(?:components|manifest|vercel|angular|nest-cli|project|langgraph|plugin|hooks)\.json)$"
    r"|\.(?:sh|ps1|bat|ya?ml|toml|ini|conf|service|spec|s?css)$|requirements/[^/]*\.txt$"
)


class Manifests:
    """A tree's files by path, read on demand. JSON may have comments and trailing commas."""

    def __init__(self, files: Mapping[str, SourceFile], top_name: str) -> None:
        self.files = files
        self.top_name = top_name  # of the top folder, which may itself be a package
        self.faults: list[Skipped] = []
        self._documents: dict[str, Json] = {}

    def named(self, *names: str) -> list[str]:
        return [path for path in self.files if path.rpartition("/")[2] in names]

    @cached_property
    def markup_words(self) -> set[str]:
        """All the words of the templates and pages."""
        return set(_WORD.findall(" ".join(self._in_templates)))

    @cached_property
    def mentioned(self) -> set[str]:
        """What may be a file, a module or a package in pages, scripts, CI files and settings."""
        return self._in_templates | self._mentions(
            lambda path: bool(LAUNCHERS.search(path) or PIPELINE.search(path))
        )

    @cached_property
    def _in_templates(self) -> set[str]:
        return self._mentions(lambda path: path.endswith(TEMPLATES))

    def _mentions(self, is_wanted: Callable[[str], bool]) -> set[str]:
        # Hidden files are not in every tree, and a result must not depend on which kind it is.
        paths = (
            path
            for path in self.files
            if is_wanted(path) and not path.endswith(("package.json", "lock.yaml")) and "/." not in f"/{path}"
        )
        return {
            found
            for text in map(self.text, paths)
            if not _OWN_REPORT.search(text[:_REPORT_HEAD])
            for found in _PATH.findall(text)
        }

    def text(self, path: str) -> str:
        try:
            raw = self.files[path].read()
        except OSError:
            return ""
        return saved_text(raw, "replace")

    def json(self, path: str) -> Json:
        if path not in self._documents:
            try:
                self._documents[path] = _loose_json(self.text(path))
            except (msgspec.DecodeError, RecursionError):
                self._documents[path] = {}
                self.faults.append(
                    Skipped(path, "not valid JSON, so imports that rely on it are not followed")
                )
        return self._documents[path]

    def syntax_error(self, path: str) -> str:
        """Why a TOML or JSON file does not parse, or ""."""
        import tomllib

        try:
            if path.endswith(".toml"):
                tomllib.loads(self.text(path))
            elif path.endswith((".json", ".jsonc")):
                _loose_json(self.text(path))
        except (tomllib.TOMLDecodeError, msgspec.DecodeError, RecursionError) as error:
            return f"syntax error: {error}"
        return ""


def _loose_json(text: str) -> Json:
    plain = _TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))
    return msgspec.json.decode(plain.strip() or "{}", type=Json)


def table(document: Json, key: str) -> Json:
    return value if isinstance(value := document.get(key), dict) else {}


def strings_in(value: object) -> Iterator[str]:
    """All the strings in a JSON value, in order."""
    pending = [value]
    while pending:
        match item := pending.pop():
            case str():
                yield item
            case list():
                pending += reversed(item)
            case dict():
                pending += reversed(item.values())


def join(folder: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." else joined


def folders_up(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]
    yield ""
