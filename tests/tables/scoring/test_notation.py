import random

import pandas as pd
import pytest

import treegen
from tests.support import run
from tests.tables.scoring.samples import answers, predict, refusal, saved
from treegen.tables.formats import delimited

EUROPEAN = str.maketrans(",.", ".,")
STYLES = {
    "plain": (",", "{:.1f}".format),
    "decimal comma": (";", lambda x: f"{x:.1f}".translate(EUROPEAN)),
    "thousands commas": (",", '"{:,.2f}"'.format),
    "thousands points": (";", lambda x: f"{x:,.2f}".translate(EUROPEAN)),
    "dollars": ("\t", "${:,.2f}".format),
    "spaces": (";", lambda x: f"{x:_.1f}".replace("_", " ").replace(".", ",")),
}


def table(delimiter, cells, labels):
    rows = zip(["x", *cells], ["y", *labels], strict=True)
    return "".join(f"{cell}{delimiter}{label}\n" for cell, label in rows)


def tree_of(folder, delimiter, low, high, **options):
    text = table(delimiter, [low, high] * 3, ["low", "high"] * 3)
    return saved(folder, text, **options)


def score(folder, tree, delimiter, cells, *options):
    return predict(
        folder, table(delimiter, cells, "?" * len(cells)), *options, tree=tree
    )


@pytest.mark.parametrize("learned", STYLES)
def test_a_tree_scores_numbers_in_any_style(tmp_path, learned):
    delimiter, spell = STYLES[learned]
    tree = tree_of(tmp_path, delimiter, spell(2999.5), spell(3000.5))
    rng = random.Random(0)
    numbers = [
        rng.choice([rng.randrange(2990), rng.randrange(3010, 10**7)]) + 0.5
        for _ in range(20)
    ]
    for delimiter, spell in STYLES.values():
        found = answers(score(tmp_path, tree, delimiter, list(map(spell, numbers))))
        assert found == ["high" if number > 3000 else "low" for number in numbers]


@pytest.mark.parametrize(
    ("learned", "delimiter", "cells"),
    [
        ((",", "900", "5000"), ";", ["7.200", "950"]),
        ((",", "900", "5000"), ";", ["7.200", "5.500"]),
        ((",", "900", "5000"), "\t", ["7.200", "950"]),
        ((",", "900", "5000"), ";", ["7,200", "950"]),
        ((";", "900,5", "5.000,5"), ",", ["7.200"]),
    ],
)
def test_an_ambiguous_mark_names_the_option(tmp_path, learned, delimiter, cells):
    tree = tree_of(tmp_path, *learned)
    assert "--decimal" in refusal(score(tmp_path, tree, delimiter, cells))
    decimal = "," if "." in cells[0] else "."
    result = score(tmp_path, tree, delimiter, cells, "--decimal", decimal)
    assert answers(result)[0] == "high"


def test_a_spreadsheet_error_is_missing_as_in_training(tmp_path):
    tree = tree_of(tmp_path, ",", "1", "5")
    error, blank, _ = answers(score(tmp_path, tree, ",", ["#DIV/0!", "", "3"]))
    assert error == blank


def test_a_new_odd_cell_names_the_option_that_makes_it_missing(tmp_path):
    tree = tree_of(tmp_path, ",", "1", "5")
    assert "--missing" in refusal(score(tmp_path, tree, ",", ["2 - 3", ""]))
    odd, blank = answers(
        score(tmp_path, tree, ",", ["2 - 3", ""], "--missing", "2 - 3")
    )
    assert odd == blank


def test_three_decimals_score_as_they_were_learned(tmp_path):
    tree = tree_of(tmp_path, ";", "1.250", "7.200")
    assert answers(score(tmp_path, tree, ";", ["7.200", "1.250"])) == ["high", "low"]


def test_another_column_or_a_late_cell_shows_the_mark(tmp_path, monkeypatch):
    tree = tree_of(tmp_path, ",", "900", "5000")
    assert answers(predict(tmp_path, "x;z\n7.200;0,5\n", tree=tree)) == ["high"]
    monkeypatch.setattr(delimited, "piece_size", lambda width: 30)
    cells = ["12"] * 40 + ["7.200"] * 40 + ["0,5"]
    expected = ["low"] * 40 + ["high"] * 40 + ["low"]
    assert answers(score(tmp_path, tree, ";", cells)) == expected


@pytest.mark.parametrize(
    ("learned", "cell"), [("$5", "€7"), ("$5", "R$7"), ("5", "7%"), ("5", "7k")]
)
def test_another_unit_is_refused(tmp_path, learned, cell):
    tree = tree_of(tmp_path, ",", learned, learned + "0")
    assert repr(cell) in refusal(score(tmp_path, tree, ",", [cell]))


@pytest.mark.parametrize("learned", [("20%", "60%"), ("0.2", "0.6")])
def test_percentages_and_fractions_are_the_same(tmp_path, learned):
    tree = tree_of(tmp_path, ",", *learned)
    for cells in (["10%", "70,5 %"], ["0.1", "0.705"]):
        assert answers(score(tmp_path, tree, ";", cells)) == ["low", "high"]
    pd.DataFrame({"x": [0.1, 0.705]}).to_excel(tmp_path / "t.xlsx", index=False)
    assert answers(run("predict", tree, tmp_path / "t.xlsx")) == ["low", "high"]
    for cells in (["10", "70.5"], ["10%", "70"]):
        assert "% sign" in refusal(score(tmp_path, tree, ",", cells))


def test_dates_are_read_in_the_order_that_the_file_shows(tmp_path):
    tree = tree_of(tmp_path, ",", "25/03/2024", "25/05/2024")
    assert answers(score(tmp_path, tree, ",", ["01/12/2024"])) == ["high"]
    for cells in (["01/12/2024", "12/31/2024"], ["12 Jan 2024", "31 Dec 2024"]):
        assert answers(score(tmp_path, tree, ",", cells)) == ["low", "high"]
    assert "--date-format" in refusal(score(tmp_path, tree, ",", ["01.12.2024"]))


def test_two_digit_years_keep_their_century(tmp_path):
    tree = tree_of(tmp_path, ",", "25/03/55", "25/03/90")
    cells = ["1950-06-01", "25/03/45", "25/03/05"]
    assert answers(score(tmp_path, tree, ",", cells)) == ["low", "low", "high"]
    tree = tree_of(tmp_path, ",", "1955-03-25", "1990-03-25")
    assert "--last-year" in refusal(score(tmp_path, tree, ",", ["25/03/55"]))
    result = score(tmp_path, tree, ",", ["25/03/55"], "--last-year", 2020)
    assert answers(result) == ["low"]


def test_the_encoding_of_training_serves_only_files_that_need_it(tmp_path):
    text = table(",", ["м", "ж"] * 3, ["he", "she"] * 3)
    tree = saved(tmp_path, text.encode("koi8-r"), encoding="koi8-r")
    for encoding in ("koi8-r", "utf-8", "utf-8-sig", "utf-16"):
        assert answers(predict(tmp_path, text.encode(encoding), tree=tree))[:2] == [
            "he",
            "she",
        ]


def test_the_sheet_of_training_serves_only_workbooks_that_have_it(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "b.xlsx") as book:
        for name, labels in (("old", "aab"), ("new", "abbb")):
            frame = pd.DataFrame({"x": range(len(labels)), "y": list(labels)})
            frame.to_excel(book, sheet_name=name, index=False)
    tree = tmp_path / "tree.json"
    treegen.save(treegen.train(path, sheet="new", algorithm="id3"), tree)
    assert answers(run("predict", tree, path)) == list("abbb")
    assert answers(predict(tmp_path, "x\n0\n", tree=tree)) == ["a"]
    pd.DataFrame({"x": [3]}).to_excel(path, index=False)
    assert answers(run("predict", tree, path)) == ["b"]


def test_a_column_of_mostly_zeros_is_not_taken_for_fractions(tmp_path):
    table, saved = tmp_path / "sparse.csv", tmp_path / "tree.json"
    sizes = [0.0] * 2000 + [0.05] * 3 + [3.5] * 12
    pd.DataFrame({"x": sizes, "y": [x > 0 for x in sizes]}).to_csv(table, index=False)
    run("train", table, "-o", saved)
    assert run("predict", saved, table).stdout.splitlines()[-1] == "3.5,True,true"
