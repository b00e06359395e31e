"""The files and text of a patch, in the `*** Begin Patch` envelope or as a unified diff."""

import re

from msgspec import Struct, field

from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.paths import resolve

_NO_FILE = "/dev/null"


class _Section(Struct):
    action: str
    path: str
    moved_to: str | None = None
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def take(self, line: str) -> None:
        if line.startswith("+"):
            self.added.append(line[1:])
        elif line.startswith("-"):
            self.removed.append(line[1:])


def patch_operations(patch: str, folder: str | None) -> list[Operation]:
    """One write or delete for each file; a single write of no known file if `patch` names none."""
    lines = patch.replace("\r\n", "\n").split("\n")
    sections = _envelope_sections(lines) or _diff_sections(lines)
    found = [operation for section in sections for operation in _operations(section, folder)]
    return found or [Operation(Kind.WRITE, mutates=True)]


def replacements(diff: str) -> list[tuple[str, str]]:
    """The old and the new text of each SEARCH and REPLACE block."""
    found: list[tuple[list[str], list[str]]] = []
    side: list[str] | None = None
    for line in diff.replace("\r\n", "\n").split("\n"):
        if re.fullmatch(r"(?:<{3,}|-{3,}) SEARCH>?\s*", line):
            found.append((side := [], []))
        elif re.fullmatch(r"(?:>{3,}|\+{3,}) REPLACE>?\s*", line):
            side = None
        elif side is not None and side is found[-1][0] and re.fullmatch(r"={3,}\s*", line):
            side = found[-1][1]
        elif side is not None and (side or not re.fullmatch(r":(?:start|end)_line:.*|-{7}", line)):
            side.append(line)
    return [("\n".join(old), "\n".join(new)) for old, new in found]


def _envelope_sections(lines: list[str]) -> list[_Section]:
    sections: list[_Section] = []
    for line in lines:
        if line.startswith(("*** Add File:", "*** Update File:", "*** Delete File:")):
            sections.append(_Section(line.split()[1], line.partition(":")[2].strip()))
        elif sections and line.startswith("*** Move to:"):
            sections[-1].moved_to = line.partition(":")[2].strip()
        elif sections:
            sections[-1].take(line)
    return sections


def _diff_sections(lines: list[str]) -> list[_Section]:
    sections: list[_Section] = []
    header_end = -1
    for index, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if line.startswith("--- ") and following.startswith("+++ "):
            sections.append(_diff_section(_diff_path(line, "a/"), _diff_path(following, "b/")))
            header_end = index + 1
        elif sections and index > header_end:
            sections[-1].take(line)
    return sections


def _diff_section(old: str, new: str) -> _Section:
    if new == _NO_FILE:
        return _Section("Delete", old)
    return _Section("Add" if old == _NO_FILE else "Update", new)


def _diff_path(header: str, prefix: str) -> str:
    return header[4:].partition("\t")[0].strip().removeprefix(prefix)


def _operations(section: _Section, folder: str | None) -> list[Operation]:
    path = resolve(section.path, folder)
    if section.action == "Delete":
        return [Operation(Kind.DELETE, path, mutates=True)]
    replaced = None if section.action == "Add" else "\n".join(section.removed)
    write = Operation(Kind.WRITE, path, mutates=True, written="\n".join(section.added), replaced=replaced)
    if section.moved_to is None:
        return [write]
    write.path, write.source = resolve(section.moved_to, folder), path
    return [write, Operation(Kind.DELETE, path, subject="move", mutates=True)]
