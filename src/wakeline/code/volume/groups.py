"""The table that puts projects into groups: a column of paths, and one column per factor."""

import os
from pathlib import Path

from charset_normalizer import from_bytes

from wakeline.core.errors import WakelineError, describe
from wakeline.core.masking import printable
from wakeline.formats.tables import Table

_PATH_COLUMNS = ("path", "project", "folder", "repository", "name")


def read_groups(file: Path) -> dict[Path, dict[str, str]]:
    """Each project's group per factor. Paths start from the table's folder, else from the current one."""
    table = Table(_lines(file), str(file), (*_PATH_COLUMNS, "group", "model"))
    key = table.find(*_PATH_COLUMNS)
    if key is None or len(table.columns) < 2:
        raise WakelineError(
            f"{file}, line {table.header_line}: the header needs 'path' and a column such as 'group'."
        )
    groups: dict[Path, dict[str, str]] = {}
    spellings: dict[str, str] = {}
    for line, cells in table:
        if len(cells) > len(table.columns) or not cells[key]:
            raise WakelineError(f"{file}, line {line}: expected a path, and one cell per column.")
        path = _project(file, cells[key])
        if path in groups:
            raise WakelineError(f"{file}, line {line}: {cells[key]} is listed twice. Keep one row.")
        pairs = enumerate(zip(table.columns, cells, strict=True))
        groups[path] = {
            factor: _group(cell, spellings) for index, (factor, cell) in pairs if cell and index != key
        }
    if not groups:
        raise WakelineError(f"{file} has no rows. Add one per project.")
    return groups


def _group(cell: str, spellings: dict[str, str]) -> str:
    """`Human` and `human` are one group, under the spelling that came first."""
    name = printable(cell)
    return spellings.setdefault(name.casefold(), name)


def _project(file: Path, cell: str) -> Path:
    named = Path(cell.replace("\\", "/"))
    return file.parent / named if os.path.exists(file.parent / named) else named


def _lines(file: Path) -> list[str]:
    try:
        raw = file.read_bytes()
    except OSError as error:
        raise WakelineError(f"Cannot read {file}: {describe(error)}.") from error
    return str(from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "").splitlines(
        keepends=True
    )
