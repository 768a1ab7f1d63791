import csv
import io

import openpyxl
import pytest

import treegen
from tests.support import DATA, run
from tests.trees import leaf, mixed_leaf, tree_of
from tests.views.samples import awkward_tree
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft


def table_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def sheet_of(tree):
    return openpyxl.load_workbook(io.BytesIO(treegen.show(tree, format="xlsx"))).active


def test_a_rare_class_has_its_rate_and_lift_in_every_segment():
    leaves = [mixed_leaf((78.0, 2.0), 0), mixed_leaf((12.0, 8.0), 0)]
    tree = tree_of(Draft(column=0, threshold=5.0, children=leaves))
    assert treegen.show(tree, format="csv").splitlines() == [
        "segment,rule,rows,share,answer,rate,lift,probability,of,low,high",
        "1,x <= 5,80,0.8,no,0.025,0.25,0.025,yes,0.00688289,0.0866443",
        "2,x > 5,20,0.2,no,0.4,4,0.4,yes,0.218807,0.613418",
    ]
    assert [cell.value for cell in sheet_of(tree)[3]] == pytest.approx(
        [2, "x > 5", 20, 0.2, "no", 0.4, 4, 0.4, "yes", 0.2188065, 0.6134185]
    )


def test_segments_hold_the_rows_that_predict_puts_there(tmp_path):
    saved, table = tmp_path / "tree.json", DATA / "mushrooms.csv"
    run("train", table, "--max-leaves", 4, "-o", saved)
    run("show", saved, "-o", tmp_path / "rules.csv")
    scored = table_of(run("predict", saved, table, "--explain").stdout)
    segments = table_of((tmp_path / "rules.csv").read_text())
    assert len(segments) == 4
    for segment in segments:
        own = [row for row in scored if row["segment"] == segment["segment"]]
        assert int(segment["rows"]) == len(own)
        assert {row["prediction"] for row in own} == {segment["answer"]}
        hits = sum(row["class"] == segment["of"] for row in own)
        assert float(segment["rate"]) == pytest.approx(hits / len(own), rel=1e-5)


def test_text_stays_text_in_a_spreadsheet():
    root = Draft(column=0, threshold=1.0, children=[leaf(0), leaf(1)])
    tree = tree_of(root, [Column("=A1", Kind.NUMBER)], ("=1+1", "#N/A"))
    first, _ = table_of(treegen.show(tree, format="csv"))
    assert (first["rule"], first["answer"]) == ("'=A1 <= 1", "'=1+1")
    for each in (tree, awkward_tree()):
        assert {cell.data_type for c in "BEI" for cell in sheet_of(each)[c]} == {"s"}


def test_a_rule_too_long_for_a_cell_is_refused():
    root = Draft(column=0, threshold=1.0, children=[leaf(0), leaf(1)])
    with pytest.raises(treegen.TreegenError, match="32,767"):
        sheet_of(tree_of(root, [Column("x" * 40_000, Kind.NUMBER)]))
