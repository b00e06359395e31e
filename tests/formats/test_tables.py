import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wakeline import WakelineError
from wakeline.formats.dates import parse_time
from wakeline.formats.numbers import decimal_mark, parse_number
from wakeline.formats.tables import Table, text_lines

cell = st.text('aé,;\t"\n1 ', min_size=1, max_size=6).map(lambda text: f"x{text}x")


@given(
    st.lists(st.lists(cell, min_size=2, max_size=2), max_size=5), st.sampled_from(",;\t|"), st.integers(1, 9)
)
def test_what_the_csv_module_writes_is_read_back_in_any_chunks(rows, delimiter, size):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        [["Report"], [], ["Run ID", "outcome"], *rows]
    )
    raw = text.getvalue().encode()
    table = Table(
        text_lines(raw[at : at + size] for at in range(0, len(raw), size)), "t", ["run_id", "outcome"]
    )
    assert (table.find("run_id"), table.header_line) == (0, 3)
    assert [cells for _, cells in table] == rows


def test_rows_keep_their_line_numbers():
    table = Table(io.StringIO('a,b\n\n1,"two\nlines"\na,b\n3\n4,5,6,,\n'), "t")
    assert list(table) == [(3, ["1", "two\nlines"]), (6, ["3", ""]), (7, ["4", "5", "6"])]


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("0,5", None, 0.5),
        ("1.234", ",", 1234),
        ("1,234", ".", 1234),
        ("1 234,5", None, 1234.5),
        ("−2", None, -2),
        ("85 %", None, 0.85),
        ("N/A", None, None),
    ],
)
def test_numbers(text, mark, number):
    assert parse_number(text, mark) == number


@pytest.mark.parametrize("text", ["1,234", "1_0", "inf", "1.2.3", "about 5", "#DIV/0!"])
def test_what_is_no_number(text):
    with pytest.raises(ValueError, match=r"^is "):
        parse_number(text)


def test_only_telling_cells_show_the_decimal_mark():
    assert [decimal_mark(cells) for cells in (["1,234", "7"], ["1.234", "0,125"], ["1,234.5"])] == [
        None,
        ",",
        ".",
    ]


@pytest.mark.parametrize(
    "text", ["10:30", "March", "31/31/2026", "2026-02-30", "1 Feb 2026 10:00 XYZ", "1e400"]
)
def test_what_is_no_date(text):
    with pytest.raises(ValueError, match=r"^is not a date"):
        parse_time(text)


@pytest.mark.parametrize(
    "text",
    ["1,x,0.5\n2,y,0.5\ntrace,output,quality\n3,z,1\n", "1,x\n" * 6 + "trace,output\n3,z\n"],
    ids=["sorted", "two columns"],
)
def test_rows_above_the_header_are_not_lost_without_a_word(text):
    with pytest.raises(WakelineError, match="line 1: this looks like a row, but the header is on line"):
        Table(io.StringIO(text), "t", ["trace", "output"])
