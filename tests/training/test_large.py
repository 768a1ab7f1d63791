"""Tables that are past the budget."""

import json
import re

import numpy as np
import pyarrow as pa
import pytest

import treegen
from tests.support import run
from tests.tables.databases.samples import (
    SMALL,
    assert_exact_counts,
    leaves,
    numbers,
    orders,
)
from treegen import TreegenError
from treegen.tables import vocabulary
from treegen.tables.databases.spark import Spark
from treegen.training.large import in_engine
from treegen.training.large.sampling import share_out
from treegen.tree.storage import dumps


def changed(table, name, cells):
    """With these cells, by row, in a column."""
    values = table[name].to_pylist()
    for row, cell in cells.items():
        values[row] = cell
    return table.set_column(table.column_names.index(name), name, [values])


def test_counts_are_exact_and_the_sql_agrees(put, anywhere):
    table = orders()
    place = put(anywhere, table)
    tree = treegen.train(place.source, memory=SMALL, **place.options)
    assert tree.origin.options["memory"] == "300kB"
    assert tree.origin.dialect == place.dialect
    assert_exact_counts(tree, table)
    assert treegen.evaluate(tree, orders(seed=1)).accuracy > 0.935
    assert dumps(tree) == dumps(
        treegen.train(place.source, memory=SMALL, **place.options)
    )
    if place.dialect:
        answers = sorted(place.run(treegen.generate(tree, "sql"), "id"))
        assert [answer for _, answer in answers] == list(tree.predict(table))


def test_grafts_mend_the_edges_of_a_clean_rule(put, anywhere):
    table = numbers(20_000, 0, lambda x, _: (x[0] > 0.3) & (x[1] < 0.7))
    place = put(anywhere, table)
    tree = treegen.train(place.source, memory=SMALL, **place.options)
    assert tree.n_leaves <= 8
    assert sum(leaf.stats.errors(leaf.answer.label) for leaf in leaves(tree)) <= 10
    assert_exact_counts(tree, table)


def test_values_that_only_other_rows_have_are_seen(put, anywhere):
    rare = ["east", "NORTH", " south ", "north ", "?", *(f"r{n}" for n in range(20))]
    table = changed(orders(), "region", dict(enumerate(rare, 7000)))
    table = changed(table, "returned", {1: "Yes", 2: None, 3: "", 4: "lost"})
    place = put(anywhere, table)
    options = {"label": "returned", "unseen": "abstain", **place.options}
    tree = treegen.train(place.source, memory=SMALL, **options)
    whole = treegen.train(place.source, **options)
    [region] = (column for column in tree.columns if column.name == "region")
    assert region in whole.columns
    assert (tree.classes, tree.nodes[0].stats.weights) == (
        whole.classes,
        whole.nodes[0].stats.weights,
    )
    assert None not in tree.predict(table)
    assert None in tree.predict(changed(table, "region", {0: "west"}))


@pytest.mark.parametrize("kind", ["csv", "duckdb"])
def test_a_tested_column_with_too_many_values_is_refused(put, kind, monkeypatch):
    monkeypatch.setattr(vocabulary, "MOST_TEXTS", 3)
    with pytest.raises(TreegenError, match="'region' has more than"):
        treegen.train(put(kind, orders()).source, memory=SMALL)


@pytest.mark.parametrize("kind", ["csv", "duckdb", "sqlite"])
def test_a_column_with_too_many_values_hides_none_of_another(put, kind, monkeypatch):
    for module in (vocabulary, in_engine):
        monkeypatch.setattr(module, "MOST_TEXTS", 10)
    rows = range(20_000)
    table = pa.table(
        {
            "noise": [f"n{at % 97}" for at in rows],
            "side": [("left", "right")[at % 2] for at in rows],
            "label": [("a", "b")[at % 2] for at in rows],
        }
    )
    table = changed(table, "side", {19_996: "LEFT", 19_999: "RIGHT"})
    tree = treegen.train(put(kind, table).source, memory=SMALL)
    assert list(tree.predict(table)) == table["label"].to_pylist()


def test_equal_rows_are_drawn_one_by_one(put, anywhere):
    bits = np.random.default_rng(0).integers(0, 2, (2, 20_000))
    table = pa.table({"a": bits[0], "b": bits[1], "label": bits[0] & bits[1]})
    place = put(anywhere, table.sort_by("label"))
    tree = treegen.train(place.source, memory=SMALL, **place.options)
    assert [leaf.stats.errors(leaf.answer.label) for leaf in leaves(tree)] == [0, 0, 0]


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        ({"max_leaves": 3}, lambda tree: tree.n_leaves == 3),
        ({"max_leaves": 1}, lambda tree: tree.n_leaves == 1),
        ({"max_depth": 2}, lambda tree: tree.depth == 2),
        (
            {"min_leaf": 1500},
            lambda tree: 1500 <= min(n.stats.rows for n in leaves(tree)) < 6000,
        ),
        (
            {"class_weight": {"yes": 100}},
            lambda tree: {n.answer.label for n in leaves(tree)} == {1},
        ),
        ({"class_weight": "balanced"}, lambda tree: tree.n_leaves > 4),
        ({"ignore": "day"}, lambda tree: "day" not in {c.name for c in tree.columns}),
        ({"categorical": "gift", "keep": "id"}, lambda tree: tree.n_leaves > 4),
        (
            {"algorithm": "c45"},
            lambda tree: max(len(getattr(n, "children", ())) for n in tree.nodes) > 2,
        ),
        ({"algorithm": "id3", "max_leaves": 9}, lambda tree: tree.n_leaves <= 9),
        ({"prune": False}, lambda tree: tree.n_leaves > 30),
        (
            {"effort": "fast", "missing": "north"},
            lambda tree: "north" not in tree.columns[1].values,
        ),
        ({"label": "gift"}, lambda tree: tree.classes == (False, True)),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "duckdb"])
def test_learning_options(put, kind, options, holds):
    tree = treegen.train(put(kind, orders()).source, memory=SMALL, **options)
    assert holds(tree)
    assert_exact_counts(tree, orders())


def test_a_large_csv_file_is_read_as_a_small_one(tmp_path):
    random = np.random.default_rng(0)
    lines = ["Übersicht;;;;", "Betrag;Tag;Größe;Code;Klasse"]
    for row in range(90_000):
        amount, day, size = random.integers(0, 300_000), random.integers(1, 13), row % 3
        cells = [f"{amount / 100:.2f}".replace(".", ","), f"{day:02}.01.2024"]
        cells += [("groß", "klein", "NA")[size], str(row % 4)]
        label = amount > 200_000 or (day > 6 and size == 0) or row % 4 == 1
        lines.append(";".join([*cells, "NA" if label else "EU"]))
    # Only these rows, in the second block, settle four of the columns.
    lines += ["offen;31.01.2024;Groß ;007;EU", "NA;01.01.2024;klein;0;EU", ";;;;"]
    path = tmp_path / "export.csv"
    path.write_text("\r\n".join(lines), encoding="cp1252")
    small, large = run("train", path), run("train", path, "--memory=1MB")
    trees = [json.loads(result.stdout) for result in (small, large)]
    assert len(trees[0]["columns"]) == 4
    for column in (*trees[0]["columns"], *trees[1]["columns"]):
        del column["blank_share"]  # of the sample, in a large table
    assert trees[0]["columns"] == trees[1]["columns"]
    assert trees[0]["classes"] == trees[1]["classes"]
    notes = small.stderr.partition("Tree:")[0]
    assert large.stderr.startswith(
        notes + "The table is past the memory budget of 1 MB"
    )


def test_parquet_that_keeps_numbers_as_text(put):
    table = orders()
    table = table.set_column(1, "Net amount", table["Net amount"].cast(pa.string()))
    tree = treegen.train(put("parquet", table).source, memory=SMALL)
    assert tree.columns[0].kind == "number"
    assert_exact_counts(tree, table)


def test_a_last_column_that_is_no_data_is_not_the_label(put):
    table = orders().append_column("tags", [[["new"]] * 12_000])
    separated = put("csv", orders()).source
    separated.write_text(separated.read_text().replace("\n", ",\n"))
    for source in (
        separated,
        put("parquet", table).source,
        put("duckdb", table).source,
    ):
        assert treegen.train(source, memory=SMALL).label == "returned"


def test_nan_in_parquet_is_missing(put):
    table = orders()
    table = table.set_column(1, "Net amount", table["Net amount"].fill_null(np.nan))
    assert_exact_counts(
        treegen.train(put("parquet", table).source, memory=SMALL), table
    )


def test_a_word_among_the_numbers_of_sqlite(put):
    table = orders()
    table = table.set_column(1, "Net amount", table["Net amount"].cast(pa.string()))
    table = changed(table, "Net amount", {5: "pending", 6: "", 7: "nil"})
    assert_exact_counts(treegen.train(put("sqlite", table).source, memory=SMALL), table)


def test_the_summary_says_so(put):
    place = put("duckdb", changed(orders(), "returned", dict.fromkeys(range(700))))
    words = [*place.words, "--memory", SMALL]
    assert "is blank in 700 rows" in run("compile", *words).stderr
    words.append("--label=returned")
    summary = run("compile", *words).stderr
    assert "Left out 700 rows with no label" in summary
    assert "Left out 'id'" in summary
    assert "past the memory budget of 300 kB, so DuckDB does the counting" in summary
    assert int(re.search(r"in (\d+) passes", summary)[1]) <= 10
    assert "% of 11,300 rows" in summary
    assert "of its 11,300 rows" in run("rank", *words).stderr
    assert "of 11,300 rows" in run("evaluate", *words, "--folds=2").stdout


def test_a_label_with_too_many_values(put):
    source = put("duckdb", orders()).source
    for label, message in (("id", "more than 10,000"), ("day", "Raise --memory")):
        with pytest.raises(TreegenError, match=message):
            treegen.train(source, memory=SMALL, label=label, task="classification")


def test_shares_keep_their_bounds_and_use_the_total():
    for seed in range(50):
        claims, most = np.random.default_rng(seed).integers(1, 100, (2, 6)) * 1.0
        parts = share_out(200, claims, most, 10)
        assert (np.minimum(10, most) <= parts).all()
        assert (parts <= most).all()
        assert parts.sum() == pytest.approx(min(200, most.sum()))


def _slanted(x, random):
    return x[0] + x[1] + x[2] / 2 + random.normal(0, 0.1, x.shape[1]) > 1.2


def _noisy_rules(x, random):
    rule = ((x[0] > 0.3) & (x[1] < 0.7)) | ((x[2] > 0.8) & (x[3] > 0.5))
    return rule ^ (random.random(x.shape[1]) < 0.1)


@pytest.mark.parametrize("common", [_slanted, _noisy_rules])
@pytest.mark.slow
def test_a_million_rows_sorted_by_label_with_a_rare_class(put, common):
    def label_of(x, random):
        return np.where((x[6] > 0.99) & (x[7] < 0.01), 2, common(x, random))

    table, test = numbers(1_000_000, 0, label_of), numbers(500_000, 1, label_of)
    tree = treegen.train(put("parquet", table.sort_by("label")).source, memory="10MB")
    found = treegen.evaluate(tree, test)
    assert (
        found.accuracy > treegen.evaluate(treegen.train(table), test).accuracy - 0.003
    )
    assert found.scores.class_aucs[2] > 0.95


@pytest.mark.slow
@pytest.mark.xdist_group("spark")
def test_spark_never_collects_the_table(put, monkeypatch):
    frame, fetched, batches = put("spark", orders(100_000)).source, [], Spark.batches

    def counting(self, sql):
        for arrays in batches(self, sql):
            fetched.append(len(arrays[0]))
            yield arrays

    monkeypatch.setattr(Spark, "batches", counting)
    assert treegen.train(frame, memory=SMALL).origin.rows == 100_000
    assert 1000 < sum(fetched) < 8000
    assert not [t for t in frame.sparkSession.catalog.listTables() if len(t.name) > 32]
