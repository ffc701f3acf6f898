import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.core._csv import SEPARATORS, read_table, safe_cell
from tiltyard.core._errors import InputError


def table_of(folder, text, encoding="utf-8"):
    path = folder / "table.csv"
    path.write_bytes(text.encode(encoding))
    return read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'task,kind\na,"né, 1"\nb,\n',
        "task;kind\r\na;né, 1\r\nb\r\n",
        "task\tkind\t\n\n a \t né, 1\t\n\t\t\nb\t\t",
        "sep=|\ntask|kind\na|né, 1\nb|",
        'My labels,,\n# made today\n\n,task, kind\n,a, "né, 1"\n,task,kind\n,b,\n',
        "Labels, as of May\ntask;kind\na;né, 1\nb;\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    table = table_of(tmp_path, text, encoding)
    assert table.header == ("task", "kind")
    assert [row.cells for row in table.rows] == [("a", "né, 1"), ("b", "")]


def test_rows_know_their_lines(tmp_path):
    table = table_of(tmp_path, 'sep=,\na,b\n\n1,"two\nlines"\n3,4\n')
    assert (table.header_line, [row.line for row in table.rows]) == (2, [4, 6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", ":1: the table is empty"),
        ("a,b\n1,2\n3,4,5\n", ":3: '5' is in column 3"),
        ('a,b\n1,"2\n3,4\n', ":2: a quote in this row is not closed"),
        ("a,b,b\n1,2,3\n", ":1: two columns are named 'b'"),
    ],
)
def test_a_broken_table_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, text)


CELLS = st.text('ab,;|\t"\n', min_size=1, max_size=4).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(SEPARATORS))
def test_what_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("task", "kind"), *rows])
    assert [row.cells for row in read_table(path).rows] == rows


def test_formulas_are_defused_and_numbers_are_not():
    for text in ("=1+1", "+A1", "-1+cmd", "@SUM(A1)", "\t=1", "  =1"):
        assert safe_cell(text) == f"'{text}"
    for text in ("-1", "+2.5", "-1e-3", "a=b", ""):
        assert safe_cell(text) == text
