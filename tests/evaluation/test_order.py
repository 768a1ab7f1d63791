"""Training on earlier rows and testing on later ones."""

import numpy as np
import pandas as pd
import pytest

import treegen
from treegen.columns.schema import Column, Kind
from treegen.evaluation.held_out.folds import Plan
from treegen.tables.examples import Examples


@pytest.fixture
def turning():
    """Shuffled days, on the last fifth of which the rule is reversed."""
    rng = np.random.default_rng(0)
    day, x = rng.permutation(500), rng.integers(0, 2, 500)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"id": day, "x": x, "y": (x == 1) ^ (day >= 400), "on": when})


@pytest.mark.parametrize(
    ("options", "start"),
    [
        ({"order_by": "ON", "ignore": "on"}, "on before 2025-02-04"),
        ({"order_by": "id", "ignore": "on"}, "id before 400"),
        ({"order_by": "id", "ignore": "on,id", "categorical": "id"}, "id before 400"),
    ],
)
def test_a_column_that_is_left_out_still_orders_the_rows(turning, options, start):
    found = treegen.evaluate(turning, effort="fast", **options)
    assert (found.accuracy, found.train_rows, found.test_rows) == (0, 400, 100)
    assert start in found.method
    assert [column.name for column in found.model.columns] == ["x"]


def test_a_sample_keeps_its_order(turning, tmp_path):
    pd.concat([turning] * 40).to_csv(tmp_path / "large.csv", index=False)
    options = {"ignore": "id,on", "memory": "200KB", "train_ratio": 0.85}
    found = treegen.evaluate(tmp_path / "large.csv", order_by="on", **options)
    assert "from a random" in found.method
    assert found.accuracy == 0


def test_blanks_are_left_out(turning):
    turning["on"] = turning.on.where(turning.id >= 50)
    found = treegen.evaluate(turning, label="y", order_by="on", effort="fast")
    assert (found.train_rows, found.test_rows) == (360, 90)
    assert "left out 50 rows with no on" in found.method


def test_one_value_gives_no_order(turning):
    with pytest.raises(treegen.TreegenError, match="'on' has 1 value"):
        treegen.evaluate(turning.assign(on=3), label="y", order_by="on")


@pytest.mark.parametrize("seed", range(30))
def test_every_training_row_is_earlier_than_every_test_row(seed):
    rng = np.random.default_rng(seed)
    keys = rng.choice([*rng.normal(size=rng.integers(3, 30)), np.nan], 80)
    order = (Column("t", Kind.NUMBER), keys)
    examples = Examples((), (), "y", (0,), np.zeros(80, np.int32), order=order)
    plan = Plan(folds=4) if seed % 2 else Plan(train_ratio=rng.uniform(0.1, 0.9))
    found = plan.deal(examples)
    splits = list(map(found.rows, range(found.n_trees)))
    for training, tested in splits:
        assert set(training) == set(np.flatnonzero(keys < keys[tested].min()))
    used = [*splits[0][0], *(row for _, tested in splits for row in tested)]
    assert sorted(used) == np.flatnonzero(~np.isnan(keys)).tolist()


def test_each_period_has_its_own_figures(turning):
    found = treegen.evaluate(
        turning, order_by="id", ignore="on", folds=4, effort="fast"
    )
    periods = pd.DataFrame(found.as_dict()["periods"])
    assert periods.start.tolist() == ["100", "200", "300", "400"]
    assert periods.train_rows.tolist() == [100, 200, 300, 400]
    assert periods.accuracy.tolist() == periods.auc.tolist() == [1, 1, 1, 0]
    rates = (turning.y == found.positive).groupby(turning.id // 100).mean()
    assert periods.observed.tolist() == pytest.approx(rates[1:].tolist())
    assert "Period from" in repr(found)


def test_a_period_in_which_every_row_is_unanswered_has_no_error():
    kinds = ["a", "b"] * 100 + ["c"] * 100
    rows = pd.DataFrame({"t": range(300), "kind": kinds, "y": [1.5, 9.5] * 150})
    options = {"ignore": "t", "unseen": "abstain", "task": "regression"}
    found = treegen.evaluate(rows, order_by="t", folds=2, effort="fast", **options)
    assert [period["rmse"] for period in found.periods] == [
        pytest.approx(0, abs=0.2),
        None,
    ]
