import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.test_probabilities import explained, risks
from tests.support import DATA, run

WAYS = {"a": "up", "b": "down"}
VALUES = [-np.inf, *range(7), np.inf]


def wavy_table(seed, n_rows):
    """The risk rises and falls with both constrained columns, which have blanks."""
    random = np.random.default_rng(seed)
    a, b, free = random.integers(7, size=(3, n_rows))
    kind = random.integers(3, size=n_rows)
    waves = random.normal(size=(7, 7))[a, b] + random.normal(size=(7, 3))[free, kind]
    y = waves + (a - b) / 3 + random.normal(0, 0.5, n_rows) > 0
    frame = pd.DataFrame({"a": a, "b": b, "free": free}, dtype=float)
    frame = frame.mask(random.random(frame.shape) < 0.1)
    return frame.assign(kind=np.take(list("pqr"), kind), y=y)


def violations(tree):
    """Tries every row that the tree can tell apart, with blanks and a new category."""
    numbers = [*VALUES, np.nan]
    axes = {"a": numbers, "b": numbers, "free": numbers, "kind": [*"pqrz", None]}
    grid = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
    count = 0
    for answers in (tree.predict_proba(grid)[:, 1], tree.predict(grid).astype(int)):
        cube = answers.reshape([len(axis) for axis in axes.values()])
        count += (np.diff(cube[:-1], axis=0) < 0).sum()
        count += (np.diff(cube[:, :-1], axis=1) > 0).sum()
    return count


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"effort": "fast"},
        {"prune": False},
        {"max_depth": 3},
        {"max_leaves": 9, "objective": "log-loss"},
        {"class_weight": {True: 3}, "min_leaf": 8},
        {"threshold": {True: 0.3}},
    ],
    ids=str,
)
def test_no_row_goes_against_a_constraint(options):
    unconstrained = 0
    for seed, n_rows in enumerate([20, 150, 150, 800, 800]):
        frame = wavy_table(seed, n_rows)
        assert (
            violations(treegen.train(frame, monotone=WAYS, positive=True, **options))
            == 0
        ), seed
        unconstrained += violations(treegen.train(frame, **options))
    assert unconstrained


def test_a_table_past_the_budget_is_monotone(tmp_path):
    wavy_table(0, 20_000).to_csv(path := tmp_path / "wavy.csv", index=False)
    words = "--monotone", "A=up", "--monotone", "b=down", "--memory", "300kB"
    words += "--positive", "true"
    assert run("train", path, *words, "-o", tmp_path / "tree.json").exit_code == 0
    tree = treegen.load(tmp_path / "tree.json")
    assert tree.origin.options["monotone"] == {"a": "up", "b": "down"}
    assert tree.n_leaves > 8
    assert violations(tree) == 0


def test_a_true_constraint_costs_nothing_and_a_false_one_is_kept():
    frame, _ = risks(0, 3000)
    free = explained(treegen.train(frame))
    assert (
        explained(treegen.train(frame, monotone={"x0": "up", "x1": "up"})) > free - 0.02
    )
    assert explained(treegen.train(frame, monotone={"x0": "down"})) < 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"monotone": {"Outlook": "up"}}, "'Outlook' is a category"),
        ({"monotone": {"Outlok": "up"}}, "Did you mean 'Outlook'"),
        ({"monotone": {"Outlook": 1}}, "up or down"),
        ({"monotone": {"Wind": "up"}, "label": "Outlook"}, "two classes"),
        ({"monotone": {"Wind": "up"}, "algorithm": "c45"}, "needs --algorithm compact"),
        ({"objective": "log-loss", "algorithm": "id3"}, "needs --algorithm compact"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(options, message):
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.train(DATA / "tennis.csv", **options)


def test_the_constraint_is_about_the_positive_class():
    random = np.random.default_rng(0)
    income = random.integers(100, size=2000)
    is_bad = random.random(2000) < 0.5 - income / 250
    frame = pd.DataFrame({"income": income, "y": np.where(is_bad, "bad", "good")})
    with pytest.raises(treegen.TreegenError, match="--positive bad or --positive good"):
        treegen.train(frame, monotone={"income": "down"})
    notes, grid = [], {"income": np.arange(100)}
    bad = treegen.train(
        frame, monotone={"income": "down"}, positive="bad", on_note=notes.append
    )
    risks = bad.predict_proba(grid)[:, 0]
    assert (np.diff(risks) <= 0).all()
    assert risks[0] - risks[-1] > 0.2
    assert "The probability of 'bad' never rises as 'income' grows." in notes[-1]
    good = treegen.train(frame, monotone={"income": "up"}, positive="good")
    assert good.nodes == bad.nodes
    assert "% good" in treegen.show(good)
    assert treegen.evaluate(good, frame).positive == "good"
