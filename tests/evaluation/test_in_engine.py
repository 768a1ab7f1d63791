"""A saved tree, tested where the table is."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import treegen
from tests.tables.databases.samples import REGIONS, orders
from tests.trees import number_leaf, tree_of
from treegen.columns.schema import Column, Kind
from treegen.evaluation.validation.show import show
from treegen.tables.databases.relation import Relation
from treegen.tree.draft import Draft


@pytest.mark.parametrize("unseen", ["fallback", "abstain"])
def test_the_engine_counts_as_the_interpreter_does(put, engine, unseen, monkeypatch):
    tree = treegen.train(orders(2000), unseen=unseen)
    table = orders(1000, seed=1)
    labels = ["maybe", "YES", None, "", *table["returned"].to_pylist()[4:]]
    regions = pc.replace_substring(table["region"], "south", "NORTH")
    table = table.set_column(5, "Returned", [labels]).set_column(2, "REGION", regions)
    expected = treegen.evaluate(tree, table)
    place = put(engine, table)
    monkeypatch.setattr(
        Relation, "source_to_score", lambda *_: pytest.fail("fetched rows")
    )
    found = treegen.evaluate(tree, place.source, **place.options)
    assert found.as_dict() == expected.as_dict()
    assert found.auc > 0.8
    assert (found.confusion.abstained > 0) == (unseen == "abstain")


def test_a_column_with_no_known_value_is_refused(put, engine):
    table = orders(1000)
    tree = treegen.train(table)
    place = put(engine, table.set_column(2, "region", [["n/a east"] * 1000]))
    with pytest.raises(treegen.TreegenError, match="'region' has no value that the"):
        treegen.evaluate(tree, place.source, **place.options)


def test_numbers_kept_as_text_go_to_the_interpreter(put):
    table = orders(1000)
    tree = treegen.train(table)
    texts = table.set_column(1, "Net amount", table["Net amount"].cast(pa.string()))
    place = put("duckdb", texts)
    found = treegen.evaluate(tree, place.source, **place.options)
    assert found.as_dict() == treegen.evaluate(tree, table).as_dict()


def close(found):
    """JSON whose numbers may differ in their last digits."""
    if isinstance(found, dict):
        return {key: close(value) for key, value in found.items()}
    if isinstance(found, list):
        return list(map(close, found))
    return pytest.approx(found) if isinstance(found, float) else found


def weighted_orders():
    """With a weight, and a label for the random trees that predict numbers."""
    rng, table = np.random.default_rng(0), orders(600, seed=1)
    table = table.append_column("w", [rng.integers(0, 5, 600)])
    labels = pa.array(rng.normal(2, 3, 600), mask=rng.random(600) < 0.1)
    return table.append_column("label", labels)


def regression_tree():
    region = Column("region", Kind.CATEGORY, REGIONS[:4])
    halves = [number_leaf(1e-7, 50.0, 9.0), number_leaf(2.123456789012345, 50.0, 9.0)]
    cut = Draft(column=0, threshold=300.0, children=halves)
    root = Draft(column=1, groups=[(0, 1), (2, 3)], children=[cut, number_leaf(-4.0)])
    return tree_of(root, [Column("Net amount", Kind.NUMBER), region], (), "abstain")


def test_weights_numbers_drift_and_diff(put, engine, monkeypatch):
    table, numbers = weighted_orders(), regression_tree()
    table = table.set_column(
        2, "region", pc.replace_substring(table["region"], "o", "0")
    )
    classes = treegen.train(orders(2000), effort="fast")
    stump = treegen.train(orders(2000), max_depth=1, effort="fast")
    calls = [
        partial(treegen.evaluate, classes, weight="w"),
        partial(treegen.evaluate, numbers, weight="w"),
        partial(treegen.drift, classes),
        partial(treegen.drift, numbers, weight="w"),
        partial(treegen.diff, classes, stump),
    ]
    expected = [call(table).as_dict() for call in calls]
    assert expected[1]["abstained"] > 0
    assert expected[2]["at_fault"] == ["region"]
    assert expected[4]["changed_rows"] > 0
    place = put(engine, table)
    monkeypatch.setattr(Relation, "source_to_score", lambda *_: pytest.fail("fetched"))
    for call, found in zip(calls, expected, strict=True):
        assert call(place.source, **place.options).as_dict() == close(found)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [("w", None, "weight"), ("w", -1.0, "weight"), ("label", np.inf, "finite")],
)
@pytest.mark.parametrize("name", ["duckdb", "sqlite"])
def test_unfit_weights_and_labels_are_refused(put, name, column, value, message):
    table = orders(50)
    for own in ("w", "label"):
        table = table.append_column(
            own, [[value if own == column else 1.0] + [2.0] * 49]
        )
    place = put(name, table)
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.evaluate(regression_tree(), place.source, weight="w", **place.options)


def test_the_engine_takes_a_count_for_that_many_rows(put, engine):
    tree, table = treegen.train(orders(2000)), orders(300, seed=1)
    counts = [1 + row % 4 for row in range(300)]
    repeated = table.take([row for row, n in enumerate(counts) for _ in range(n)])
    place = put(engine, table.append_column("n", [counts]))
    found = treegen.evaluate(tree, place.source, count="n", **place.options)
    assert found.as_dict() == close(treegen.evaluate(tree, repeated).as_dict())


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
def test_drift_and_validation_are_the_same_from_a_database(put, engine, algorithm):
    model = treegen.train(orders(2000), algorithm=algorithm, effort="fast")
    table = orders(600, seed=1)
    table = table.set_column(1, "Net amount", pc.multiply(table["Net amount"], 3))
    place, expected = put(engine, table), treegen.drift(model, table).as_dict()
    assert expected["at_fault"] == ["Net amount"]
    assert treegen.drift(model, place.source, **place.options).as_dict() == close(
        expected
    )
    found = show(model, format="csv", test=place.source, **place.options)
    assert found == show(model, format="csv", test=table)
