"""The files that set up tests, CI, coverage, linters and type checkers, read as loose keys and values.

They are YAML, TOML, INI, JSON, XML or code. All that matters here is which key holds which values under
which headings, and indentation shows that in each of them.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

PIPELINE = re.compile(
    r"(?:^|/)(?:\.(?:github/workflows|circleci|buildkite)/[^/]+\.ya?ml|\.(?:ci|husky)/[^/]+|Jenkinsfile|Makefile|[jJ]ustfile"
    r"|(?:\.gitlab-ci|\.travis|azure-pipelines|bitbucket-pipelines|\.pre-commit-config|lefthook|Taskfile)\.ya?ml"
    r"|package\.json|tox\.ini|(?:[\w-]*[_-])?(?:ci|tests?|checks?|lint|verify)(?:[_-][\w-]+)?\.sh)$"
)
_TOOL_SETTINGS = re.compile(
    r"(?:^|/)(?:(?:pyproject|wakeline|\.?ruff|Cargo|\.?clippy)\.toml|setup\.cfg|(?:pytest|\.?mypy)\.ini|\.(?:flake8|coveragerc|editorconfig)"
    r"|\.?pylintrc|(?:pyrightconfig|tsconfig[\w.-]*|biome)\.jsonc?|\.(?:eslintrc|nycrc|c8rc|golangci|oxlintrc)(?:\.\w+)?|\.?codecov\.ya?ml"
    r"|(?:eslint|jest|vitest|vite|next|playwright)\.config\.\w+|pom\.xml|build\.gradle(?:\.kts)?|[^/]*\.(?:csproj|props))$"
)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|<!--).*")
_SECTION = re.compile(r"\[\[?([^\[\]=,]+)\]\]?")
_ELEMENT = re.compile(r"<([\w.]+)(?: [^<>]*)?>")
_TOKEN = re.compile(
    r"""(?:"(?P<key>[^"]*)"|'(?P<key2>[^']*)'|(?P<key3>[\w.-]++))\s*+[:=]|"(?P<value>[^"]*)"|'(?P<value2>[^']*)'"""
    r"""|</[\w.]+>|(?P<value3>[\w.*/%$@][\w.*/%$@-]*+)"""
)
_FLAG = re.compile(r"(--[\w-]+|/p:\w+)[= ](\d[\d.]*)")
_LONGEST_LINE = 2000


class Setting(Struct, frozen=True):
    """One value. A list gives one for each item."""

    context: str  # the section and the keys above it, with dots
    key: str
    value: str
    line: int


def sets_up_checks(path: str) -> bool:
    return bool(PIPELINE.search(path) or _TOOL_SETTINGS.search(path))


def code_lines(text: str) -> list[str]:
    """Every line, without its comment."""
    return [_COMMENT.sub("", line[:_LONGEST_LINE]).rstrip() for line in re.split(r"\r\n?|\n", text)]


def settings_in(text: str) -> Iterator[Setting]:
    above: list[tuple[int, str]] = []  # the open keys, each with its indentation
    for number, line in enumerate(code_lines(text), 1):
        if section := _SECTION.fullmatch(line):
            above = [(-1, section[1])]
        elif line:
            indentation = len(line) - len(line.lstrip(" \t-"))
            above = [entry for entry in above if entry[0] < indentation]
            yield from (Setting("", flag, value, number) for flag, value in _FLAG.findall(line))
            yield from _settings_on(_ELEMENT.sub(r"\1:", _FLAG.sub("", line)), number, above, indentation)


def _settings_on(line: str, number: int, above: list[tuple[int, str]], indentation: int) -> Iterator[Setting]:
    """The line's first key is added to `above`."""
    keys, outer, last = [key for _, key in above], len(above), 0
    for token in _TOKEN.finditer(line):
        kind = token.lastgroup or ""
        if kind.startswith("key"):
            is_first = not above or above[-1][0] < indentation
            deeper = min(1, line.count("{", last, token.start()) - line.count("}", last, token.start()))
            keys = [*(keys if is_first else keys[: max(outer, len(keys) - 1 + deeper)]), token[kind]]
            last = token.end()
            above += [(indentation, token[kind])] if is_first else []
        elif kind and keys:
            yield Setting(".".join(keys[:-1]), keys[-1], token[kind], number)
