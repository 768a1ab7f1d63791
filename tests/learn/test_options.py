"""What every learner owes the options."""

import itertools

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learn.test_compact import accuracy, noisy_table
from tests.support import DATA, shared
from treegen.learn.pruning.leaf_limit import best_cuts
from treegen.tree.nodes import Leaf
from treegen.tree.storage import dumps, loads

every_learner = pytest.mark.parametrize("algorithm", ["compact", "c45", "id3"])


def awkward_table(seed):
    """Few rows of every kind of column, with blanks, ties and infinities."""
    random = np.random.default_rng(seed)
    n_rows = int(random.choice([1, 2, 5, 30, 90]))
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(range(0, 90, 7), unit="h")
    choices = {
        "x": [np.nan, -np.inf, np.inf, -1e308, 0.0, 0.1, 7.0],
        "c": np.array([None, *"abcd"], dtype=object),
        "b": [True, False],
        "d": days.insert(0, pd.NaT).to_numpy(),
        "blank": [np.nan],
        "y": list("pqr")[: random.integers(1, 4)],
    }
    return pd.DataFrame({k: random.choice(v, n_rows) for k, v in choices.items()})


@every_learner
def test_any_small_table_gives_a_valid_tree_within_its_limits(algorithm):
    for seed in range(120):
        frame, random = awkward_table(seed), np.random.default_rng(seed)
        options = {
            "max_leaves": [None, 1, 2, 5][random.integers(4)],
            "max_depth": [None, None, 0, 2][random.integers(4)],
            "min_leaf": [None, None, 4][random.integers(3)],
            "class_weight": [None, "balanced"][random.integers(2)],
            "unseen": ["fallback", "abstain"][random.integers(2)],
            "effort": ["fast", "normal"][random.integers(2)],
            "no_prune": random.random() < 0.4,
        }
        tree = treegen.train(frame, algorithm=algorithm, **options)
        assert loads(dumps(tree)) == tree
        assert tree.n_leaves <= (options["max_leaves"] or np.inf), seed
        assert options["max_depth"] is None or tree.depth <= options["max_depth"], seed
        assert sum(tree.nodes[0].stats.weights) == pytest.approx(len(frame)), seed
        assert None not in list(tree.predict(frame)), seed


@every_learner
@pytest.mark.parametrize(("option", "most"), [("max_depth", 2), ("max_leaves", 3)])
def test_limits_hold_in_the_code(algorithm, option, most):
    frame = pd.DataFrame({"x": range(1, 41), "y": np.repeat([*"abcd"], 10)})
    limit = {"max_depth": 1, "max_leaves": 3}[option]
    tree = treegen.train(frame, algorithm=algorithm, **{option: limit})
    assert treegen.generate(tree, "sql").count(" rows, ") == most


@every_learner
def test_two_leaves_can_merge_many_branches(algorithm):
    table = treegen.read_table(DATA / "mushrooms.csv")
    tree = treegen.train(table, algorithm=algorithm, max_leaves=2)
    assert tree.n_leaves == 2
    assert accuracy(tree, table.frame, "class") == 1 - 120 / 8124


def test_a_limit_gives_the_best_tree_not_a_cut_off_one():
    # Greed starts with the decoy, after which four leaves cannot finish the XOR.
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(2, size=(800, 2)), columns=["a", "b"])
    frame["y"] = frame.a ^ frame.b
    frame.insert(0, "decoy", frame.y ^ (random.random(800) < 0.25))
    for limit in ({"max_leaves": 4}, {"max_depth": 2}):
        assert accuracy(treegen.train(frame, **limit), frame) == 1


def test_the_knapsack_finds_the_best_subtree():
    children = [(2 * n + 1, 2 * n + 2) if n < 7 else () for n in range(15)]

    def subtrees(node):
        yield [node]
        if children[node]:
            for left, right in itertools.product(
                *map(list, map(subtrees, children[node]))
            ):
                yield left + right

    for seed, most in itertools.product(range(20), range(1, 9)):
        errors = (
            np.random.default_rng(seed).integers(30, size=15)
            / np.log2(np.r_[2:17]) ** 2
        )
        cuts = best_cuts(children, [0] * 15, lambda n, _, e=errors: e[n], most)
        least = min(errors[s].sum() for s in subtrees(0) if len(s) <= most)
        assert len(cuts) <= most
        assert errors[list(cuts)].sum() == pytest.approx(least)


@pytest.mark.parametrize("class_weight", [None, {2: 4}])
def test_min_leaf_holds_for_every_leaf_of_compact(class_weight):
    frame = noisy_table(3)
    tree = treegen.train(frame, min_leaf=60, class_weight=class_weight)
    sizes = [node.stats.rows for node in tree.nodes if isinstance(node, Leaf)]
    assert len(sizes) > 1
    assert min(sizes) >= 60


@every_learner
def test_a_class_weight_turns_a_leaf_and_leaves_its_counts_true(algorithm):
    rows = [(0, "no")] * 90 + [(1, "no")] * 7 + [(1, "yes")] * 3
    frame = pd.DataFrame(rows, columns=["x", "y"])
    assert treegen.train(frame, algorithm=algorithm).predict({"x": [1]})[0] == "no"
    for weight in ({"yes": 10}, "balanced"):
        tree = treegen.train(frame, algorithm=algorithm, class_weight=weight)
        assert list(tree.predict({"x": [0, 1]})) == ["no", "yes"]
        assert tree.nodes[-1].stats.weights == (7, 3)


def test_weighing_poison_makes_fewer_costly_mistakes():
    table = treegen.read_table(DATA / "mushrooms.csv")
    eaten = []
    for weight in (None, {"poisonous": 10}):
        tree = treegen.train(table, max_leaves=4, ignore="odor", class_weight=weight)
        poisonous = table.frame[table.frame["class"] == "poisonous"]
        eaten.append(np.sum(tree.predict(poisonous) == "edible"))
    assert eaten[1] < eaten[0] / 2


@every_learner
def test_the_order_of_rows_does_not_break_a_tie(algorithm):
    for labels in (["b", "a"], ["a", "b"]):
        frame = pd.DataFrame({"c": ["u"] * 4, "y": labels * 2})
        assert treegen.train(frame, algorithm=algorithm).predict(frame)[0] == "a"


@every_learner
def test_a_date_is_cut_at_midnight(algorithm):
    days = pd.to_datetime(["2024-03-01"] * 20 + ["2024-03-02"] * 20)
    tree = treegen.train(
        pd.DataFrame({"d": days, "y": np.repeat([0, 1], 20)}), algorithm=algorithm
    )
    assert list(tree.predict({"d": ["2024-03-01 23:59:59", "2024-03-02"]})) == [0, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "cart"}, "one of compact, scorecard, c45, id3"),
        ({"max_leaves": 0}, "from 1 up"),
        ({"max_depth": 1.5}, "whole number"),
        ({"class_weight": {"Yes": -1}}, "above 0"),
        ({"class_weight": {"maybe": 2}}, "the labels are 'No', 'Yes'"),
        ({"max_leafs": 2}, "max_leaves"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(treegen.TreegenError, match=message):
        treegen.train(DATA / "tennis.csv", **options)


def test_a_misspelled_keyword_gets_the_nearest_option():
    with pytest.raises(treegen.TreegenError, match="Did you mean 'max_leaves'"):
        treegen.train({"x": [1, 2], "y": ["a", "b"]}, max_leafs=3)


def test_depth_three_is_near_the_optimum():
    def fewest_errors(x, y, depth):
        errors = len(y) - np.bincount(y, minlength=1).max()
        for high in (x > cut for cut in (0, 1) if depth):
            for side in high.T:
                parts = ((x[own], y[own]) for own in (side, ~side))
                errors = min(errors, sum(fewest_errors(*p, depth - 1) for p in parts))
        return errors

    for seed in range(4):
        random = np.random.default_rng(seed)
        x = random.integers(3, size=(3000, 4))
        y = random.integers(3, size=(3,) * 4)[tuple(x.T)]
        frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
        best = 1 - fewest_errors(x, y, 3) / len(y)
        assert accuracy(treegen.train(frame, max_depth=3), frame) >= best - 0.005, seed


def test_a_looser_limit_is_not_clearly_worse():
    train, test = (
        treegen.read_table(shared(f"faults/learning/adult{share}.csv.gz"))
        for share in (80, 20)
    )
    for option, limits in (("max_depth", (2, 3, 4, 6)), ("max_leaves", (3, 6, 12))):
        trees = (treegen.train(train, **{option: limit}) for limit in limits)
        scores = [treegen.evaluate(tree, test).accuracy for tree in trees]
        assert min(np.diff(scores)) > -0.003, scores


def test_whole_numbers_get_whole_thresholds():
    frame = pd.DataFrame({"n": [1, 2, 3] * 20, "y": [0, 0, 1] * 20})
    assert treegen.train(frame).nodes[0].threshold == 2
    assert treegen.train(frame.assign(n=[0.5, 2, 3] * 20)).nodes[0].threshold == 2.5
