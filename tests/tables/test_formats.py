import csv
import json
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.support import DATA, shared, shared_files
from tests.tables.samples import (
    NAMES,
    as_csv,
    assert_cells_agree,
    contents,
    manifest_entry,
    read,
    sample_rows,
    values_of,
    write,
)
from treegen import TreegenError
from treegen.columns.arrays import read_array
from treegen.columns.dates import to_seconds
from treegen.tables.reader import read_table
from treegen.tables.roles.assignment import assign_roles

ROWS = sample_rows()
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
# A pool must outlive every buffer that came from it.
KEPT_POOLS = []


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def parquet(path):
    pl.DataFrame(RECORDS).write_parquet(path, row_group_size=7)
    return path


def json_lines(path):
    return write(path.parent, "\n".join(json.dumps(r, default=str) for r in RECORDS))


SOURCES = {
    "pandas": lambda path: pd.DataFrame(RECORDS),
    "pandas objects": lambda path: pd.DataFrame(RECORDS, dtype=object),
    "pandas text": lambda path: pd.DataFrame(RECORDS).astype(str),
    "pandas nullable": lambda path: pd.DataFrame(RECORDS).convert_dtypes(),
    "Polars": lambda path: pl.DataFrame(RECORDS),
    "lazy Polars": lambda path: pl.LazyFrame(RECORDS),
    "Arrow": lambda path: pa.Table.from_pylist(RECORDS),
    "dicts": lambda path: RECORDS,
    "Parquet": parquet,
    "JSON Lines": json_lines,
    "JSON": lambda path: write(path.parent, json.dumps(RECORDS, default=str, indent=1)),
    "Excel": lambda path: workbook(
        path, cover=[["Sales"]], data=[["Title"], [], NAMES, *ROWS, [], ["Total", 1.5]]
    ),
}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_the_table_of_its_csv(tmp_path, source):
    table = read_table(SOURCES[source](tmp_path / "source"))
    assert table.names == NAMES
    assert contents(table) == contents(read(tmp_path, as_csv()))


def test_a_frame_of_floats_is_not_copied():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 50), "y": np.arange(50) % 2})
    examples = assign_roles(read_table(frame))
    assert np.shares_memory(examples.arrays[0], frame["x"].to_numpy())


@pytest.mark.parametrize(
    ("series", "expected"),
    [
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        (pd.Series([True, None], dtype="boolean"), ["true", None]),
        (pd.Series([True, np.nan]), ["true", None]),
        (pd.Series([True, 1, "a", pd.NA]), ["true", "1", "a", None]),
        (pd.Series([Decimal("1.1"), None]), [1.1, None]),
        (pd.Series([1.5, pd.NA]), [1.5, None]),
        (pd.Series([None, None]), [None, None]),
        (pd.Series(pd.to_datetime(["1970-01-01 01:00:01.5+01:00", None])), [1, None]),
        (pd.Series(pd.to_datetime(["1969-12-31 23:59:59.5", None])), [-1, None]),
        (pd.Series(pd.cut([1, 9], [0, 5, 10])), ["(0, 5]", "(5, 10]"]),
        (pd.Series(pd.period_range("2024Q1", periods=1, freq="Q")), ["2024Q1"]),
        (pd.Series(pd.arrays.SparseArray([0.0, 1.0])), [0, 1]),
        (pd.Series(pd.Categorical([None], categories=[])), [None]),
        (pl.Series([Decimal("0.3"), None]), [0.3, None]),
        (pl.Series(["b", "a", None], dtype=pl.Categorical), ["b", "a", None]),
        (pl.Series([0.5, None], dtype=pl.Float32), [0.5, None]),
    ],
)
@pytest.mark.parametrize("copies", [1, 300])
def test_typed_columns(series, expected, copies):
    library = pd if isinstance(series, pd.Series) else pl
    column = library.concat([series] * copies)
    table = read_table(column.to_frame("x"))
    assert values_of(table) == expected * copies
    np.testing.assert_array_equal(read_array(table.schema[0], column), table.arrays[0])


def test_declared_values_keep_their_order_case_and_type():
    declared = ["yes", "Yes", "?", "unused"]
    for column in (
        pd.Series(pd.Categorical(["?", "Yes"], declared)),
        pl.Series(["?", "Yes"], dtype=pl.Enum(declared)),
    ):
        table = read_table(column.to_frame("x"))
        assert table.schema[0].values == tuple(declared)
        assert values_of(table) == ["?", "Yes"]
    frame = pd.DataFrame({"x": [1, 2], "y": pd.Categorical([3, 1], [3, 2, 1])})
    assert assign_roles(read_table(frame)).classes == (3, 2, 1)


def test_nested_columns_are_left_out_and_reported(tmp_path):
    table = read(tmp_path, '{"x": 1, "tags": [1]}\n{"x": "2", "late": "u"}\n')
    assert (table.names, values_of(table)) == (["x", "late"], [1, 2])
    assert "'tags'" in table.notes[0]


def test_json_as_python_and_javascript_write_it(tmp_path):
    numbers = [float("nan"), float("-inf"), -1, 2.5]
    texts = ['say "NaN"', float("nan"), "cut \ud83d", "\U0001f600 \\ud83d"]
    rows = [{"x": x, "text": text} for x, text in zip(numbers, texts, strict=True)]
    for content in (json.dumps(rows), "\n".join(map(json.dumps, rows))):
        table = read(tmp_path, content)
        assert values_of(table) == [None, *numbers[1:]]
        assert values_of(table, 1) == [texts[0], None, "cut ?", texts[3]]


def test_the_keys_of_a_nested_object_do_not_become_columns(tmp_path):
    lines = (json.dumps({"x": at, "more": {f"k{at}": 1}}) for at in range(3_000))
    pool = pa.proxy_memory_pool(before := pa.default_memory_pool())
    pa.set_memory_pool(pool)
    try:
        assert values_of(read(tmp_path, "\n".join(lines))) == list(range(3_000))
    finally:
        pa.set_memory_pool(before)
        KEPT_POOLS.append(pool)
    assert pool.max_memory() < 3_000**2


@pytest.mark.parametrize(("place", "stray"), [("XFD1048576", " "), ("C90000", "")])
def test_a_stray_blank_cell_changes_nothing(tmp_path, place, stray):
    path = workbook(tmp_path / "b.xlsx", data=[NAMES, *ROWS])
    clean = read_table(path)
    book = openpyxl.load_workbook(path)
    book["data"][place] = stray
    book.save(path)
    table = read_table(path)
    assert (contents(table), table.notes) == (contents(clean), ())


def test_sheets(tmp_path):
    path = workbook(
        tmp_path / "b.xlsx", One=[NAMES, *ROWS], Two=[["x", "y"], [1.234, "a"]]
    )
    assert "--sheet" in read_table(path).notes[0]
    assert values_of(read_table(path, sheet="two", decimal=",")) == [1.234]
    with pytest.raises(TreegenError, match="'One', 'Two'"):
        read_table(path, sheet="Three")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"x": 1}\n{"x": \n{"x": 3}\n', "line 2"),
        ('{"x": 1}\n\n[2]\n', "line 3"),
        ('[{"x": 1},\n{"x": 2}\n{"x": 3}]', "line 3"),
        pytest.param('{"x": 1}\n{"x": ' + "[" * 99_999 + "\n", "line 2", id="deep"),
        (b"PAR1\x15 and no more", "as Parquet"),
        (b"\xd0\xcf\x11\xe0 and no more", "as a workbook"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, content, message):
    with pytest.raises(TreegenError, match=message):
        read(tmp_path, content)


ARFF = """% A comment, with an apostrophe's risk
@RELATION it's
@attribute\t'the size'\tinteger [1,10]
@attribute c { 'a b', "?", z,
               unused }
@attribute when date "dd/MM/yyyy"
@attribute note string
@attribute class {2,1}
@data
"""


def test_arff_as_weka_reads_it(tmp_path):
    rows = "1.5, '?', 02/01/1970, 'it\\'s', 1, {2.5} % why\n? ? ? 007 2\n{1 z, 3 u}\n"
    table = read(tmp_path, ARFF + rows)
    assert table.names == ["the size", "c", "when", "note", "class"]
    assert [values_of(table, at) for at in range(5)] == [
        [1.5, None, 0],
        ["?", None, "z"],
        [86400, None, 0],
        ["it's", "007", "u"],
        ["1", "2", "2"],
    ]
    assert table.schema[1].values == ("a b", "?", "z", "unused")
    assert table.weights.tolist() == [2.5, 1, 1]
    assert assign_roles(table).classes == ("2", "1")


def test_arff_declarations_that_only_weka_accepts(tmp_path):
    header = r"""@attribute 'a\'s' {it's 'b\\ c' , "\d" ' e' x\y} % why
@attribute 'a\'s' {}
@attribute n integer[1,5]
@data
"""
    table = read(tmp_path, header + "' e',?,1\n")
    assert table.names == ["a's", "a's.1", "n"]
    assert table.schema[0].values == ("it's", "b\\ c", "d", " e", "x\\y")


def test_arff_rows_mean_the_same_with_or_without_a_comment(tmp_path):
    notes = {"it's": "it's", "'a, b'": "a, b", '"a\'b"': "a'b", "'%'": "%", "?": None}
    for ending in ("\n", " % why\n"):
        table = read(tmp_path, ARFF + "".join(f"1,z,?,{n},1{ending}" for n in notes))
        assert values_of(table, 3) == list(notes.values())


@pytest.mark.parametrize("gap", [",", ", ", " , ", "\t", ",\t"])
def test_arff_rows_may_be_spaced_in_any_way(tmp_path, gap):
    rows = f"1{gap}z{gap}?{gap}?{gap}1\n ?{gap}?{gap}?{gap}u{gap}2 \n"
    table = read(tmp_path, ARFF + rows)
    assert [values_of(table, at) for at in (0, 1, 3)] == [
        [1, None],
        ["z", None],
        [None, "u"],
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,q,?,u,1", "line 11: 'q' is not a declared value of 'c'"),
        ("one,z,?,u,1", "line 11: 'one' is not a number"),
        ("1,z,31/02/2024,u,1", "line 11: '31/02/2024' is not a date"),
        ("1,z,?,u", "line 11: the row has 4 values"),
        ("1,z,?,'u,1", "line 11: a quote"),
        ("{9 z}", "line 11: there is no attribute number 9"),
        ("1,z,?,u,1,{-1}", "line 11: the weight"),
    ],
)
def test_a_bad_arff_row_is_named(tmp_path, row, message):
    with pytest.raises(TreegenError, match=message):
        read(tmp_path, f"{ARFF}1,z,?,u,1\n{row}\n1,z,?,u,1\n")


REFUSED = {"nodata": "no rows", "test2": "5 values", "test3": "unknown type"}


@pytest.mark.parametrize("path", shared_files("data/[au]*/**/*.arff"))
def test_public_arff_files_load_or_are_refused_with_the_reason(path):
    entry = manifest_entry(path)
    reason = "relational" if "relational" in entry["quirks"] else REFUSED.get(path.stem)
    if reason:
        with pytest.raises(TreegenError, match=reason):
            read_table(path)
        return
    table = read_table(path)
    assert (len(table), len(table.schema)) == (
        int(entry["rows"]),
        int(entry["columns"]),
    )
    if path.parent.name == "uci":
        examples = assign_roles(table)
        lost = set(table.names) - {examples.label, *(c.name for c in examples.columns)}
        assert lost == {"splice": {"Instance_name"}, "zoo": {"animal"}}.get(
            path.stem, set()
        )


def test_public_arff_values():
    table = read_table(shared("data/arff/scipy/test8.arff"))
    assert values_of(table, 1)[1] == to_seconds(datetime(2004, 12, 2, 7, 59, 59))
    table = read_table(shared("data/arff/scipy/test7.arff"))
    assert values_of(table, 1)[2] == to_seconds(date(1817, 4, 1))
    table = read_table(shared("data/arff/scipy/quoted_nominal_spaces.arff"))
    assert values_of(table, 1)[:2] == ["no  ", "  yes"]
    table = read_table(shared("data/arff/farff/string_special_chars.arff"))
    assert values_of(table, 0)[:4] == ["hj", "f", "b's", 'ä"']


@pytest.mark.parametrize("path", shared_files("data/wild/*"))
def test_public_files_read_as_their_cells_do(path):
    entry, table = manifest_entry(path), read_table(path)
    label = None if entry["label"].startswith("(") else entry["label"]
    if path.stem == "somerville-utf16":
        with pytest.raises(TreegenError, match="only one column"):
            assign_roles(table)
        return
    assert len(assign_roles(table, label)) == int(entry["rows"])
    if path.suffix != ".xlsx":
        delimiter = ";" if "semicolons" in entry["quirks"] else ","
        with path.open(encoding="utf-8-sig", newline="") as stream:
            rows = list(filter(None, csv.reader(stream, delimiter=delimiter)))
        assert_cells_agree(table, rows[-len(table) :])


def test_reading_a_file_does_not_import_pandas(tmp_path):
    messy = as_csv(sample_rows(900), delimiter=";", amount="{:,.2f} ".format)
    paths = [write(tmp_path, messy + "Total;1;;;\n"), DATA / "mushroom.arff"]
    script = (
        "import sys, treegen\n"
        "from treegen.tables.roles.assignment import assign_roles\n"
        "for path in sys.argv[1:]: assign_roles(treegen.read_table(path))\n"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, *paths], check=True)
