"""The columns of the CSV report, and the whole scorecard as JSON in one more."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import msgspec

from wakeline.core.extras import require
from wakeline.process.scorecard import Scorecard
from wakeline.report.score.csv import column_type, flat_row

_SQL_TYPES = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN"}
_ROW_GROUP = 2048


def writer() -> Callable[[Iterable[Scorecard], BinaryIO], None]:
    """Fails before any work is done if DuckDB is missing."""
    require("tables", "duckdb", purpose="Writing Parquet")
    return _write


def _write(runs: Iterable[Scorecard], stream: BinaryIO) -> None:
    import duckdb

    with TemporaryDirectory(prefix="wakeline-") as folder:
        rows, table = Path(folder, "rows.jsonl"), Path(folder, "table.parquet")
        columns = {**_save_rows(runs, rows), "scorecard": "VARCHAR"}
        with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
            read = database.read_json(str(rows), format="newline_delimited", columns=columns)
            read.write_parquet(str(table), compression="zstd", row_group_size=_ROW_GROUP)
        with table.open("rb") as written:
            shutil.copyfileobj(written, stream)


def _save_rows(runs: Iterable[Scorecard], path: Path) -> dict[str, str]:
    """Gives the columns with their types."""
    row = {}
    with path.open("wb") as lines:
        for run in runs:
            row = flat_row(run)
            lines.write(msgspec.json.encode({**row, "scorecard": msgspec.json.encode(run).decode()}) + b"\n")
    return {name: _SQL_TYPES[column_type(name)] for name in row}
