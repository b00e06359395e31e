"""What a file's path says about it."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

from wakeline.code.languages.registry import BY_ENDING, LANGUAGES
from wakeline.code.sources.checks import sets_up_checks
from wakeline.code.sources.manifests import LAUNCHERS, TEMPLATES
from wakeline.core.errors import WakelineError

PROJECT_FILES = (
    "package.json",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "go.mod",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
)
_MANIFEST = re.compile("|".join(language.manifests.pattern for language in LANGUAGES))

_UNREAD = {
    ending: name
    for name, endings in {
        "C": "c h",
        "C++": "cc cpp cxx hpp",
        "Clojure": "clj",
        "Dart": "dart",
        "Elixir": "ex exs",
        "Erlang": "erl",
        "F#": "fs",
        "Haskell": "hs",
        "Julia": "jl",
        "Kotlin": "kt",
        "Lua": "lua",
        "Objective-C": "m mm",
        "OCaml": "ml",
        "Perl": "pl pm",
        "PHP": "php",
        "R": "r",
        "Razor": "razor",
        "Ruby": "rb",
        "Scala": "scala",
        "Solidity": "sol",
        "Swift": "swift",
        "Visual Basic": "vb",
        "Zig": "zig",
    }.items()
    for ending in endings.split()
    if ending not in BY_ENDING
}
INSTALLED = frozenset(["node_modules", "site-packages", "dist-packages", "bower_components"])
_VENDORED = INSTALLED | {
    "vendor",
    "vendors",
    "_vendor",
    "vendored",
    "_vendored",
    "third_party",
    "third-party",
}
_BUILT = frozenset(["dist", "build", "out", "coverage", "htmlcov", "_build", "target"])
_GENERATED_FOLDERS = frozenset(["generated", "__generated__", "_generated"])
_GENERATED_FILE = re.compile(
    r"(?:_pb2|_pb2_grpc|_pb|\.pb|\.gen|[._]generated|\.g|\.g\.i|\.[Dd]esigner|ModelSnapshot|\bdatabase\.types)\.\w+$"
    r"|(?:^|/)obj/.*\.cs$|/Migrations/\d+_\w+\.cs$"
)
_MINIFIED_FILE = re.compile(r"[.-](?:min|bundle)\.[cm]?js$")
_COMPILED_FILE = re.compile(r"\.(?:[cm]?js|d\.[cm]?ts)$")
_TRANSLATION = re.compile(
    r"(?:^|/)(?:locales?/[a-z]?|i18n/|translations/)[a-z]{2}(?:[-_][A-Za-z]{2,4})?\.\w+$"
)


def ending_of(path: str) -> str:
    """The ending of a source file in a language that is read, or "" for any other file."""
    _, dot, ending = path.rpartition(".")
    return ending.lower() if dot and ending.lower() in BY_ENDING else ""


def unread_language(path: str) -> str:
    """The language of a source file that Wakeline does not read, or ""."""
    _, dot, ending = path.rpartition(".")
    return _UNREAD.get(ending.lower(), "") if dot else ""


def is_config(path: str) -> bool:
    return bool(_MANIFEST.fullmatch(path.rpartition("/")[2]))


def is_relevant(path: str) -> bool:
    """Whether an audit or a review has any use for the file."""
    if path.startswith(".") or "/." in path:
        return sets_up_checks(path)
    return (
        bool(ending_of(path) or unread_language(path))
        or path.endswith(TEMPLATES)
        or is_config(path)
        or sets_up_checks(path)
        or bool(LAUNCHERS.search(path))
    )


def foreign_folder(folder: str, paths: Collection[str]) -> str:
    """Why the folder holds no code of the project's own, or ""."""
    parent, _, name = folder.rpartition("/")
    if name in _VENDORED:
        # In a shop, a vendor is someone who sells.
        return (
            ""
            if _holds(folder, ("models.py", "page.tsx", "index.tsx"), paths) or "/java/" in folder
            else "vendored"
        )
    if name in _GENERATED_FOLDERS:
        return "generated"
    is_beside_source = not parent or _holds(parent, PROJECT_FILES, paths)
    return (
        "build output" if name in _BUILT and is_beside_source and f"{folder}/__init__.py" not in paths else ""
    )


def _holds(folder: str, names: Iterable[str], paths: Collection[str]) -> bool:
    return any(f"{folder}/{name}" in paths for name in names)


def foreign_file(path: str, paths: Collection[str]) -> str:
    if _MINIFIED_FILE.search(path):
        return "minified"
    if _TRANSLATION.search(path):
        return "a translation"
    if _GENERATED_FILE.search(path):
        return "generated"
    return "compiled from TypeScript" if _has_typescript_source(path, paths) else ""


def _has_typescript_source(path: str, paths: Collection[str]) -> bool:
    """`a/b.js` comes from `a/b.ts`, `a/src/b.ts` or `src/a/b.ts`; `lib/b.js` may come from `src/b.ts`."""
    if not (compiled := _COMPILED_FILE.search(path)):
        return False
    parts = path[: compiled.start()].split("/")
    stems = [parts]
    for at, part in enumerate(parts):
        stems += [[*parts[:at], "src", *parts[at + skipped :]] for skipped in {0, part == "lib"}]
    return any(f"{'/'.join(stem)}{ending}" in paths for stem in stems for ending in (".ts", ".tsx"))


def path_matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """A test for paths against patterns written as in `.gitignore`."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines([pattern.removeprefix("./") for pattern in patterns]).match_file
    except (ValueError, re.error) as error:
        raise WakelineError(f"Bad path pattern among {list(patterns)}: {error}.") from error
