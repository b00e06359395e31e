"""Tools that read, search and edit files, by the shape of their arguments."""

from collections.abc import Mapping
from typing import Any

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.patches import patch_operations, replacements
from wakeline.process.operations.paths import resolve
from wakeline.process.vocabulary import vocabulary

Arguments = Mapping[str, Any]
Lines = tuple[int, int | None]

_PATH = (
    *(
        "file_path",
        "path",
        "filePath",
        "filepath",
        "absolute_path",
        "absolutePath",
        "notebook_path",
        "target_file",
    ),
    *("filename", "file_name", "file", "test_file_path", "dir_path", "directory", "dir", "relative_path"),
)
_FOLDER = (
    "path",
    "dir_path",
    "dir",
    "directory",
    "file",
    "file_path",
    "filePath",
    "target_directory",
    "paths",
    "directory_path",
)
_PATTERN = (
    "pattern",
    "patterns",
    "query",
    "regex",
    "search_term",
    "glob_pattern",
    "file_name",
    "queries",
    "filePattern",
)
_NEW = (
    *("new_string", "newString", "new_str", "newText", "new_text", "replace", "replacement_text", "new"),
    *("new_source", "code_edit", "insert_text", "text", "code"),
)
_OLD = ("old_string", "oldString", "old_str", "oldText", "old_text", "original_text", "search", "old")
_WHOLE = ("content", "file_text", "contents", "file_content")
_PATCH = ("input", "patch", "patchText", "diff", "raw", "command")
_FIRST_LINE = ("offset", "start_line", "startline", "startLine", "start", "line_number", "line_offset")
_LAST_LINE = ("end_line", "endline", "endLine", "end")
_RANGE = frozenset({*_FIRST_LINE, *_LAST_LINE, "limit", "n_lines", "view_range", "read_range"})
# Arguments that explain or tune a call and have no bearing on its answer.
_INCIDENTAL = vocabulary("""
    description explanation thought kind security_risk summary timeout timeout_ms yield_time_ms
    max_output_tokens max_tokens impl_source translated_ipython_code concise
""")
_NOT_A_READ_OPTION = _RANGE.union(_PATH, ["command"], _OLD, _NEW, _WHOLE)
_NOT_A_SEARCH_OPTION = frozenset(_FOLDER + _PATTERN)


def first_text(arguments: Arguments, keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in arguments and isinstance(value := arguments[key], str):
            return value
    return None


def settings(arguments: Arguments, apart: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """The arguments that bear on the answer, as `name=value` in order of name."""
    names = arguments.keys() - apart - _INCIDENTAL
    return tuple(sorted(f"{name}={arguments[name]}" for name in names if arguments[name] is not None))


def file_of(arguments: Arguments, folder: str | None) -> str | None:
    path = first_text(arguments, _PATH)
    return resolve(path, folder) if path else None


def read_operations(name: str, arguments: Arguments, folder: str | None) -> list[Operation]:
    """A read of a file, or of a record that the arguments name."""
    if isinstance(paths := arguments.get("paths"), list) and paths:
        return [Operation(Kind.READ, resolve(str(path), folder)) for path in paths]
    if isinstance(files := arguments.get("files"), list) and files:
        named = (file if isinstance(file, dict) else {"path": str(file)} for file in files)
        return [Operation(Kind.READ, file_of(file, folder), _lines(file)) for file in named]
    path = file_of(arguments, folder)
    if path is None:
        return [Operation(Kind.READ, subject=" ".join((name, *settings(arguments))))]
    lines = _lines(arguments)
    plain = name in ("read", "read_file", "view", "open", "read_range") or name.endswith(("editor", "tool"))
    options = settings(arguments, _NOT_A_READ_OPTION)
    # `extract_method(file, name)` shows a part of the file that has no line numbers.
    is_part = lines is None and bool(options) and (not plain or "pages" in arguments)
    return [Operation(Kind.READ, path, lines, filters=" ".join((name, *options)) if is_part else "")]


def search_operation(kind: Kind, name: str, arguments: Arguments, folder: str | None) -> Operation:
    """A search or a listing. One with neither a pattern nor a place is not about files."""
    pattern = next((arguments[key] for key in _PATTERN if arguments.get(key)), "")
    place = first_text(arguments, _FOLDER)
    if place is None and "pattern" not in arguments and name not in ("ls", "list", "find_file"):
        return Operation(kind, subject=" ".join((name, *settings(arguments))))
    subject = "|".join(map(str, pattern)) if isinstance(pattern, list) else str(pattern)
    options = settings(arguments, _NOT_A_SEARCH_OPTION)
    return Operation(kind, resolve(place or ".", folder), subject=subject, words=options)


def edit_operations(name: str, arguments: Arguments, folder: str | None) -> list[Operation]:
    """The writes of an edit tool, or the read of an editor that is told to view."""
    if arguments.get("command") == "view":
        return read_operations(name, arguments, folder)
    path = file_of(arguments, folder)
    for key in ("edits", "edit", "replacements", "changes", "changes_dicts"):
        if isinstance(parts := arguments.get(key), list | dict) and parts:
            listed = parts if isinstance(parts, list) else [parts]
            return [operation for part in listed for operation in _part(part, path, folder)]
    if path is None and "patch" in name:
        return patch_operations(first_text(arguments, _PATCH) or "", folder)
    return _edits(arguments, path)


def is_edit(arguments: Arguments) -> bool:
    """Whether the arguments of an unknown tool name a file and its new text."""
    return first_text(arguments, _PATH) is not None and first_text(arguments, _OLD + _WHOLE) is not None


def _part(part: object, path: str | None, folder: str | None) -> list[Operation]:
    if not isinstance(part, dict):
        return _edits({}, path)
    path = file_of(part, folder) or path
    return (
        [Operation(Kind.DELETE, path, mutates=True)] if part.get("kind") == "delete" else _edits(part, path)
    )


def _edits(arguments: Arguments, path: str | None) -> list[Operation]:
    blocks = replacements(diff) if isinstance(diff := arguments.get("diff"), str) else []
    edits = [Operation(Kind.WRITE, path, mutates=True, written=new, replaced=old) for old, new in blocks]
    return edits or [_edit(arguments, path)]


def _edit(arguments: Arguments, path: str | None) -> Operation:
    old, whole = first_text(arguments, _OLD), first_text(arguments, _WHOLE)
    if not old and whole is not None and (whole or first_text(arguments, _NEW) is None):
        adds = arguments.get("mode") == "append" or "line" in arguments
        return Operation(Kind.WRITE, path, mutates=True, written=whole, replaced="" if adds else None)
    return Operation(Kind.WRITE, path, mutates=True, written=first_text(arguments, _NEW), replaced=old or "")


def _lines(arguments: Arguments) -> Lines | None:
    if _RANGE.isdisjoint(arguments):
        return None
    span = arguments.get("view_range", arguments.get("read_range"))
    if isinstance(span, list) and len(span) == 2:
        first, last = _count(span[0]), _count(span[1])
    else:
        first, last = _first_count(arguments, _FIRST_LINE), _first_count(arguments, _LAST_LINE)
    start = first or 1
    if limit := _count(arguments.get("limit", arguments.get("n_lines"))):
        last = start + limit - 1
    return None if start == 1 and last is None else (start, last)


def _first_count(arguments: Arguments, keys: tuple[str, ...]) -> int | None:
    return next((_count(arguments[key]) for key in keys if key in arguments), None)


def _count(value: object) -> int | None:
    """A positive whole number, however it is spelled; -1 stands for the end of the file."""
    digits = str(value).strip().removesuffix(".0")
    return (int(digits) or None) if digits.isdecimal() and len(digits) < 12 else None
