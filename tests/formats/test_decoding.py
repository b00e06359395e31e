import gzip
import io
import json

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from wakeline.formats import limits
from wakeline.formats.dates import epoch
from wakeline.formats.json_document import split_documents, whole
from wakeline.formats.json_values import decode
from wakeline.formats.jsonl import numbered_lines, read_lines
from wakeline.formats.limits import MIB, UnreadableError
from wakeline.formats.losses import Losses
from wakeline.formats.text import utf8_chunks


class Row(Struct):
    name: str = ""
    size: int = 0


def lines(content, shape=object, size=MIB):
    losses = Losses()
    return list(
        read_lines(utf8_chunks(io.BytesIO(content), losses, size=size), shape, losses)
    ), losses.notes()


@given(st.lists(st.dictionaries(st.text(), st.text(min_size=1)), max_size=20), st.integers(1, 50))
def test_lines_survive_any_chunking(records, size):
    content = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()
    chunks = [content[start : start + size] for start in range(0, len(content), size)]
    assert list(numbered_lines(chunks, object, Losses())) == list(enumerate(records, 1))


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (rb'{"name": "a\ud83db"}', "a\ufffdb"),
        (b'{"name": "\xc3\xa9\xff"}', "é\ufffd"),
        (b'{"name": "a\tb", "other": NaN}', "a\tb"),
        (b'\0\0\xef\xbb\xbf{"name": "a"}\x1b[0m', "a"),
    ],
)
def test_what_real_writers_get_wrong_is_mended(line, name):
    assert lines(b"{}\n" + line, Row) == ([Row(), Row(name)], [])


def test_a_field_of_the_wrong_type_costs_only_that_field():
    assert lines(b'{"name": "a", "size": "big"}', Row) == (
        [Row("a")],
        ["line 1: unexpected value in `size`, ignored"],
    )


def test_numbers_spelled_another_way_and_trailing_commas():
    assert lines(b'{"size": "3"},\n{"size": 4.0}\n', Row) == ([Row(size=3), Row(size=4)], [])


def test_losses_name_their_lines():
    rows, notes = lines(b'hello\n{"name": "a"}\n{"name": "lo{"name": "b"}\n{"name": "c', Row)
    assert rows == [Row("a")]
    assert notes == [
        "lines 1, 3: not valid JSON, skipped",
        "line 4: cut off (is it still being written?), skipped",
    ]


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_archives_of_several_members(pack):
    assert lines(pack(b"[1]\n") + pack(b"[2]\n")) == ([[1], [2]], [])


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_bomb_is_refused(pack):
    with pytest.raises(UnreadableError, match="times its size"):
        lines(pack(b" " * 4 * MIB) * 2000)


def test_a_bomb_of_whole_records_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RATIO_FROM_BYTES", MIB)
    with pytest.raises(UnreadableError, match="150 times its size"):
        lines(gzip.compress(b'{"type":"user","sessionId":"s","message":{"content":"a"}}\n' * 50_000))


def test_a_line_past_the_limit_is_skipped(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", MIB)
    rows, notes = lines(b'[1]\n["' + b"x" * 2 * MIB + b'"]\n[3]\n', size=MIB // 4)
    assert (rows, notes) == ([[1], [3]], ["line 2: longer than the limit of 1 MiB, skipped"])


def test_endless_junk_and_huge_documents_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "UNREADABLE_LINES", 10)
    with pytest.raises(UnreadableError, match="10 lines are not JSON"):
        lines(b"junk\n" * 11)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", MIB)
    with pytest.raises(UnreadableError, match="larger than the limit of 1 MiB"):
        whole([b" " * MIB, b"{}"])


def test_deep_nesting_is_refused():
    deep = b"[" * 100_000 + b"]" * 100_000
    assert lines(b"[1]\n" + deep + b"\n") == (
        [[1]],
        ["line 2: nested deeper than the limit of 200 levels, skipped"],
    )
    with pytest.raises(UnreadableError, match="nested deeper"):
        # Python 3.14 can step over this depth, and only fails to build it.
        decode(split_documents(deep, Losses())[0], object)


def test_a_file_of_nothing_but_nesting_is_no_run(cli, tmp_path):
    (tmp_path / "deep.json").write_bytes(b"[" * 100_000 + b"]" * 100_000)
    assert "deep.json: " in cli("score", "deep.json", code=2).stderr


@pytest.mark.parametrize(
    ("content", "value", "note"),
    [
        (b'[INFO] go\n{\n"a": [1]}', {"a": [1]}, "line 1: text before"),
        (b'{\n"a": [1]}\nbye', {"a": [1]}, "line 3: text after"),
        (b'{\n"a": [{"b": "]"},\n{"b": ', {"a": [{"b": "]"}]}, "line 2: the JSON is cut off"),
        (b'{\n"a": [{"b": 1},\n{"b": ?}]}', {"a": [{"b": 1}]}, "line 2: the JSON is damaged"),
        (b'[[[[{"spans": [{"b": 1}, {"c": [{}', [[[[{"spans": [{"b": 1}]}]]]], "line 1: the JSON is cut off"),
    ],
)
def test_documents_keep_what_is_whole(content, value, note):
    losses = Losses()
    assert [decode(raw, object) for raw in split_documents(content, losses)] == [value]
    assert losses.notes()[0].startswith(note)


def test_times_in_any_unit():
    spellings = ["2026-03-02T09:00:00Z", "2026-03-02T10:00:00+01:00", "2026-03-02 09:00:00", "1772442000"]
    assert {epoch(value) for value in [*spellings, 1772442000e3, 1772442000 * 10**9]} == {1772442000}
    assert {epoch(value) for value in ("soon", None, True, 0, 10**400)} == {None}
