import io
import json
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

import treegen
from tests.support import run
from tests.tables.samples import write
from tests.tables.scoring.samples import answers, predict, refusal, rows_of, saved
from treegen.tables.scoring import predictions
from treegen.tree.outputs import Output

NUMBERS = "x,z,y\n" + "1,5,low\n9,5,high\n" * 3


@pytest.mark.parametrize("layout", ["{0}\n{0}\n", "[{0},\n {0}]"])
@pytest.mark.parametrize(
    "cell",
    [
        *("98765432109876543210", "9007199254740993", "19.90", "1E+2", "-0.0", "true"),
        *("NaN", "-Infinity", "1e400"),
        *('{"a":[1.50,null], "b":"}"}', "[1.0,2]", '"2024-01-31T10:00:00"'),
    ],
)
def test_json_values_come_out_as_written(tmp_path, layout, cell):
    text = layout.format(f'{{"v": {cell}, "x": 9}}')
    rows = rows_of(predict(tmp_path, text, tree=saved(tmp_path, NUMBERS)))
    assert rows == [{"v": cell.strip('"'), "x": "9", "prediction": "high"}] * 2


def test_parquet_values_keep_every_digit(tmp_path):
    columns = {
        "12345678901234567891": pa.array([Decimal("12345678901234567891"), None]),
        "18446744073709551615": pa.array([2**64 - 1, None], pa.uint64()),
        "19.90": pa.array([Decimal("19.90"), None]),
        "0.00000001": pa.array([Decimal("1E-8"), None]),
        "0.1": pa.array([0.1, None], pa.float32()),
        "1970-01-01 00:00:01.000000001": pa.array([10**9 + 1, None], "timestamp[ns]"),
        "00:00:01.000000001": pa.array([10**9 + 1, None], pa.time64("ns")),
        '{"a": [1.50], "b": "é"}': pa.array([{"a": [Decimal("1.50")], "b": "é"}, None]),
        "\\x00ff": pa.array([b"\0\xff", None]),
    }
    pyarrow.parquet.write_table(pa.table({**columns, "x": [1, 1]}), tmp_path / "t")
    first, second = rows_of(run("predict", saved(tmp_path, NUMBERS), tmp_path / "t"))
    assert [first[name] for name in columns] == list(columns)
    assert {second[name] for name in columns} == {""}


def test_a_sheet_keeps_its_errors_and_its_first_row(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "z"], ["later", "later"], [9, 7], [1, 2], [9, "#DIV/0!"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    rows = rows_of(run("predict", saved(tmp_path, NUMBERS), tmp_path / "t.xlsx"))
    assert [row["z"] for row in rows] == ["later", "7", "2", "#DIV/0!"]


@pytest.mark.parametrize(
    "lines",
    [
        ["x,z", "soon,soon", "9,1", "1,2"],
        ["x,z", "kg,cm", "9,1", "x,z", "1,2", "1,3"],
        ["x,z,n", "9,1,a", "1,2,b", "Total,3,"],
        ["x", "9", "", "1"],
    ],
)
def test_every_row_under_the_header_is_answered(tmp_path, lines):
    tree = saved(tmp_path, NUMBERS)
    rows = rows_of(predict(tmp_path, "\n".join(lines) + "\n\n", tree=tree))
    assert [row["x"] for row in rows] == [line.split(",")[0] for line in lines[1:]]
    assert all(row["prediction"] for row in rows)
    assert {r["x"]: r["prediction"] for r in rows}.items() >= {
        ("9", "high"),
        ("1", "low"),
    }


def test_without_a_header_only_a_short_line_is_a_title(tmp_path):
    tree = saved(tmp_path, "1,5,a,low\n9,5,a,high\n" * 3)
    text = "A title\n,,,\n9,,,\n\n1,5,a,low\n9,5,a,high\n"
    assert answers(predict(tmp_path, text, tree=tree))[1:] == ["high", "low", "high"]


def test_rows_above_the_header_are_not_lost(tmp_path):
    result = predict(tmp_path, "1,5\n9,5\nx,z\n1,5\n", tree=saved(tmp_path, NUMBERS))
    assert "above its header" in refusal(result)


def test_headers_and_totals_are_not_counted_as_labelled_rows(tmp_path):
    path = write(tmp_path, "x,z,y\nkg,cm,\n1,5,low\nx,z,y\n9,5,high\n9,6,high\n")
    report = json.loads(
        run("evaluate", saved(tmp_path, NUMBERS), path, "--json").stdout
    )
    assert report["accuracy"] == 1


def test_what_is_added_is_never_a_formula(tmp_path):
    formulas, plain = ["=A1", "+ve", "@SUM(1)", "-2+3"], ["-1", "<=50K", "+", "-1.5%"]
    lines = (f"k{at},{label}\n" for at, label in enumerate(formulas + plain))
    text = "=c,y\n" + "".join(lines) * 2
    words = ["--explain", "--output-column", "=p"]
    rows = rows_of(predict(tmp_path, text, *words, tree=saved(tmp_path, text)))[:8]
    assert [row["y"] for row in rows] == formulas + plain
    assert [row["'=p"] for row in rows] == [f"'{text}" for text in formulas] + plain
    assert rows[1]["rule"] == "'=c = k1"


def test_long_rules_are_written_a_few_rows_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "_ANSWER_BYTES_AT_ONCE", 1_000)
    tree, pieces = treegen.load(saved(tmp_path, NUMBERS)), []
    stream = io.BytesIO()
    stream.writelines = pieces.extend
    monkeypatch.setattr(
        "treegen.tree.rules.node_rules",
        lambda tree, brief: ["r" * 300] * len(tree.nodes),
    )
    rules = [("rule", Output("rule"))]
    predictions.write_predictions(tree, {"x": range(50)}, stream, rules)
    assert max(map(len, pieces)) < 1_100
    assert b"".join(pieces).decode().split() == [f"{x},{'r' * 300}" for x in range(50)]


def test_the_extension_is_honoured_or_refused(tmp_path):
    text = 'c,x,note\nred,1,"a,\tb"\n'
    predict(tmp_path, text, "-o", tmp_path / "out.tsv")
    expected = 'c\tx\tnote\tprediction\nred\t1\t"a,\tb"\tno\n'
    assert (tmp_path / "out.tsv").read_text() == expected
    for name in ("out.xls", "out.json", "out.csv.gz"):
        assert ".csv" in refusal(predict(tmp_path, text, "-o", tmp_path / name))
        assert not (tmp_path / name).exists()


def test_a_json_array_is_a_table_for_every_command(tmp_path):
    rows = [{"x": x, "label": "ab"[x > 4]} for x in range(10)]
    path, tree = write(tmp_path, json.dumps(rows), "rows.json"), tmp_path / "tree.json"
    assert run("train", path, "-o", tree).exit_code == 0
    assert answers(run("predict", tree, path)) == [row["label"] for row in rows]
    for words in (["compile"], ["show"], ["rank"], ["evaluate"], ["verify", tree]):
        assert run(*words, path).exit_code == 0
