"""People's own sessions with every agent, against counts that a separate reader made."""

import csv

from wakeline.process.loading import read_runs
from wakeline.process.readers.base.source import Source
from wakeline.process.readers.registry import readers


def test_no_file_is_claimed_by_two_readers(shared):
    """The last reader takes any list of messages that no other has claimed."""
    *particular, _ = readers()
    sources = [Source(path) for path in (shared / "corpus/everyday").rglob("*") if path.is_file()]
    assert sources
    assert [
        source.path for source in sources if sum(reader.recognises(source) for reader in particular) > 1
    ] == []


def test_every_count_is_matched(shared):
    with (shared / "corpus/everyday-counts.tsv").open(newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    faults = {}
    for row in rows:
        runs = read_runs([shared / "corpus" / row["path"]]).runs
        found = {
            "format": runs[0].format if runs else row["format"],
            "runs": len(runs),
            "tool_calls": sum(len(run.main.calls) for run in runs),
            "output_tokens": sum(run.main.output_tokens or 0 for run in runs),
        }
        if wrong := {name: value for name, value in found.items() if row[name] not in ("", str(value))}:
            faults[row["path"]] = wrong
    assert rows
    assert faults == {}
