import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.test_probabilities import explained, risks
from tests.support import DATA, run
from treegen.tree.storage import dumps, loads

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


GRADES = ["low", "fair", "mid", "good", "high", "top"]


def graded(seed, n_rows=1500):
    """No row has the grade `mid`, and the others are out of order on purpose."""
    random = np.random.default_rng(seed)
    ranks, x = (
        random.choice([-1, 0, 1, 3, 4, 5], n_rows),
        random.integers(8, size=n_rows),
    )
    grade = pd.Categorical.from_codes(ranks, GRADES, ordered=True)
    y = ranks / 2 + random.normal(size=(6, 8))[ranks, x] + random.normal(size=n_rows)
    return pd.DataFrame({"grade": grade, "x": x, "y": y})


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
@pytest.mark.parametrize("seed", range(6))
def test_a_declared_order_is_kept(algorithm, seed):
    frame, notes = graded(seed), []
    if seed % 2:
        frame["y"] = frame.y > 1.5
    model = treegen.train(
        frame,
        algorithm=algorithm,
        monotone={"GRADE": "up"},
        positive=True if seed % 2 else None,
        on_note=notes.append,
    )
    grid = pd.MultiIndex.from_product([GRADES, range(8)], names=["grade", "x"])
    rows = grid.to_frame()
    answers = model.predict_proba(rows)[:, 1] if seed % 2 else model.predict(rows)
    steps = np.diff(answers.reshape(6, 8), axis=0)
    assert steps.min() >= 0
    assert steps.max() > 0.1
    assert loads(dumps(model)) == model
    assert "grows, in the order 'low', 'fair', 'mid'" in notes[-1]


def test_code_agrees_on_a_card_with_a_declared_order(tmp_path):
    card = treegen.train(graded(0), algorithm="scorecard", monotone={"grade": "up"})
    treegen.save(card, tmp_path / "card.json")
    assert run("verify", tmp_path / "card.json").exit_code == 0


def test_another_positive_class_turns_the_recorded_direction():
    frame = graded(0).assign(y=lambda rows: rows.y > 1.5)
    tree = treegen.train(frame, monotone={"grade": "up"}, positive=True)
    turned = treegen.decide(tree, positive=False)
    assert turned.origin.options["monotone"] == {"grade": "down"}
    assert treegen.decide(turned, positive=True) == tree
