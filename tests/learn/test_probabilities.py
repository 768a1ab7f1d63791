"""Trees that rank risk. The tables are made up, so the true probabilities are known."""

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.test_compact import noise, noisy_table
from tests.support import shared
from treegen.tree.simplify import simplify


def risks(seed, n_rows):
    """A rare class that is nowhere the likelier one, and each row's chance of it."""
    random = np.random.default_rng(seed)
    frame = noise(random, n_rows, 5).assign(c=random.choice(list("abcd"), n_rows))
    chance = 0.4 / (1 + np.exp(5 - 5 * frame.x0 - 2 * frame.x1 * frame.c.eq("a")))
    return frame.assign(y=random.random(n_rows) < chance), chance.to_numpy()


def explained(tree, seed=99):
    """The share of the true probabilities' variance that the tree finds."""
    frame, chance = risks(seed, 20_000)
    return 1 - np.mean((tree.predict_proba(frame)[:, 1] - chance) ** 2) / chance.var()


@pytest.mark.parametrize("effort", ["fast", "normal"])
def test_groups_with_one_label_keep_their_own_risks(effort):
    group = np.repeat(["new", "old"], 1000)
    defaults = np.arange(2000) % 100 < np.where(group == "new", 40, 1)
    tree = treegen.train({"group": group, "y": defaults}, effort=effort)
    found = tree.predict_proba({"group": ["new", "old"]})[:, 1]
    assert found == pytest.approx([0.4, 0.01], abs=0.01)
    assert (tree.n_leaves, simplify(tree).n_leaves) == (2, 1)


@pytest.mark.parametrize(
    ("n_rows", "effort", "least"),
    [(3_000, "normal", 0.6), (40_000, "normal", 0.85), (40_000, "fast", 0.85)],
)
def test_probabilities_are_near_the_true_ones(n_rows, effort, least):
    trees = [treegen.train(risks(seed, n_rows)[0], effort=effort) for seed in range(3)]
    assert np.mean([explained(tree) for tree in trees]) > least
    assert max(simplify(tree).n_leaves for tree in trees) <= 2


def test_a_table_past_the_budget_keeps_its_probabilities(tmp_path):
    risks(0, 60_000)[0].to_parquet(path := tmp_path / "risks.parquet")
    for options in ({}, {"objective": "log-loss", "max_leaves": 8}):
        tree = treegen.train(path, memory="2MB", **options)
        assert tree.origin.options["memory"] == "2MB"
        assert explained(tree) > 0.8
        assert tree.n_leaves <= options.get("max_leaves", np.inf)


def test_many_classes_get_better_probabilities_than_their_label_leaves_give():
    train, test = noisy_table(0, 1500), noisy_table(1, 10_000)
    tree = treegen.train(train)
    merged = simplify(tree)
    counts = merged.node_counts[merged.apply(test)]
    truth = np.eye(3)[test.y]
    coarse = np.mean((counts / counts.sum(axis=1, keepdims=True) - truth) ** 2)
    assert np.mean((tree.predict_proba(test) - truth) ** 2) < 0.95 * coarse


@pytest.mark.parametrize("objective", ["accuracy", "log-loss"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_the_label_is_the_likeliest_class(objective, class_weight):
    for seed in range(4):
        frame = noisy_table(seed, 300)
        tree = treegen.train(frame, objective=objective, class_weight=class_weight)
        shares = tree.predict_proba(frame)
        assert np.array_equal(shares.argmax(axis=1), tree.predict(frame))
        assert shares.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("limit", [{"max_leaves": 2}, {"max_depth": 1}])
def test_the_objective_says_what_a_limit_is_spent_on(limit):
    # `high` tells more of the risk, but only `certain` ever changes the label.
    random = np.random.default_rng(0)
    high, certain = random.random((2, 4000)) < [[0.5], [0.03]]
    y = certain | (random.random(4000) < 0.45 * high)
    frame = pd.DataFrame({"high": high, "certain": certain, "y": y})
    for objective, column in (("accuracy", "certain"), ("log-loss", "high")):
        tree = treegen.train(frame, objective=objective, **limit)
        assert [tested.name for tested in tree.columns] == [column]


def test_noise_within_a_rule_gives_few_segments():
    sizes = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        frame = noise(random, 4000, 8)
        frame["y"] = (frame.x0 > 0.5) ^ (random.random(4000) < 0.1)
        sizes.append(treegen.train(frame).n_leaves)
    assert np.mean(sizes) <= 3


def test_no_split_lists_rare_values():
    tree = treegen.train(shared("data/wild/titanic.csv"), label="Survived")
    for node in tree.nodes:
        for branch, group in enumerate(getattr(node, "groups", ())):
            rows = tree.nodes[node.children[branch]].stats.rows
            assert branch == node.fallback or rows >= 2 * len(group)


def test_rates_near_one_half_are_given_as_they_are():
    rates = {"a": 0.1, "b": 0.3, "c": 0.42, "d": 0.58, "e": 0.9}
    group = np.repeat(list(rates), [3000, 3000, 3000, 600, 3000])
    y = np.arange(len(group)) % 50 < 50 * pd.Series(group).map(rates)
    tree = treegen.train({"group": group, "y": y})
    found = tree.predict_proba({"group": list(rates)})[:, 1]
    assert found == pytest.approx(list(rates.values()), abs=0.02)


def test_the_probabilities_for_telco_match_held_out_rates():
    result = treegen.evaluate(shared("data/wild/telco-churn.csv"), folds=5)
    for band in result.calibration:
        error = np.sqrt(band.predicted * (1 - band.predicted) / band.rows)
        assert abs(band.observed - band.predicted) < 0.01 + 3 * error


def test_a_rare_class_is_not_taken_for_noise_beside_columns_of_few_rows():
    path = shared("data/business/Caravan.csv")
    table = treegen.read_table(path)
    for seed in (21, 22, 23):
        rows = np.random.default_rng(seed).permutation(len(table))[:3493]
        assert treegen.train(table.take(rows)).n_leaves > 1
