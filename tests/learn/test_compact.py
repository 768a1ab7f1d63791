import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support import DATA, shared
from treegen.learn.compact import packing
from treegen.learn.kernels import jit
from treegen.tree.nodes import Leaf
from treegen.tree.storage import dumps


def accuracy(tree, frame, label="y"):
    return np.mean(tree.predict(frame) == frame[label].to_numpy())


def noise(random, n_rows, n_columns, kind="number"):
    shape = (n_rows, n_columns)
    values = {
        "number": lambda: random.random(shape),
        "bit": lambda: random.integers(2, size=shape),
        "letters": lambda: random.choice(list("abcdef"), shape),
    }[kind]()
    return pd.DataFrame(values).add_prefix("x")


def noisy_table(seed, n_rows=600):
    random = np.random.default_rng(seed)
    frame = noise(random, n_rows, 4).assign(c=random.choice(list("abcde"), n_rows))
    score = frame.x0 + frame.x1 * frame.x2 + 0.4 * frame.c.isin(["a", "d"])
    frame["y"] = np.digitize(score + random.normal(0, 0.15, n_rows), [0.7, 1.1])
    frame.loc[random.random(n_rows) < 0.1, "x1"] = np.nan
    return frame


@pytest.fixture(scope="module")
def mushrooms():
    return treegen.read_table(DATA / "mushrooms.csv")


def test_six_leaves_get_every_mushroom_right(mushrooms):
    tree = treegen.train(mushrooms)
    assert accuracy(tree, mushrooms.frame, "class") == 1
    assert tree.n_leaves <= 6


def test_a_quarter_of_the_mushrooms_is_enough(mushrooms):
    scores = []
    for seed in range(20):
        rows = np.random.RandomState(seed).permutation(len(mushrooms))
        tree = treegen.train(mushrooms.take(rows[:2031]))
        scores.append(accuracy(tree, mushrooms.frame.iloc[rows[2031:]], "class"))
    assert np.mean(scores) >= 0.998


@pytest.mark.parametrize("kind", ["number", "bit", "letters"])
@pytest.mark.parametrize("n_rows", [100, 500, 3000])
def test_noise_gives_one_leaf_or_nearly(kind, n_rows):
    sizes = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        frame = noise(random, n_rows, 10, kind).assign(
            y=random.integers(2, size=n_rows)
        )
        sizes.append(treegen.train(frame).n_leaves)
    assert sizes.count(1) >= 8
    assert np.mean(sizes) <= 2


def test_tennis_is_all_right():
    table = treegen.read_table(DATA / "tennis.csv")
    assert accuracy(treegen.train(table), table.frame, "Play") == 1


@pytest.mark.parametrize("effort", ["fast", "normal"])
@pytest.mark.parametrize("n_low", [1, 3, 5])
def test_ten_rows_that_a_threshold_separates_give_two_leaves(n_low, effort):
    frame = pd.DataFrame({"x": np.arange(10) * 1.5, "y": np.arange(10) < n_low})
    tree = treegen.train(frame, effort=effort)
    assert (tree.n_leaves, accuracy(tree, frame)) == (2, 1)


@pytest.mark.parametrize("algorithm", ["compact", "id3"])
@pytest.mark.parametrize("low", [1.0, 0.1, -3e300, 5e-324])
def test_neighbouring_floats_can_be_separated(low, algorithm):
    frame = pd.DataFrame({"x": [low, np.nextafter(low, np.inf)] * 20, "y": [0, 1] * 20})
    assert accuracy(treegen.train(frame, algorithm=algorithm), frame) == 1


@pytest.mark.parametrize("effort", ["fast", "normal"])
@pytest.mark.parametrize("boundary", [0.371234, 0.9997])
def test_binning_loses_no_clean_boundary(effort, boundary):
    frame = noise(np.random.default_rng(0), 1_000_000, 3)
    frame["y"] = frame.x1 > boundary
    tree = treegen.train(frame, effort=effort)
    assert (tree.n_leaves, accuracy(tree, frame)) == (2, 1)


@pytest.mark.parametrize("n_rows", [2_000, 200_000])
def test_binning_loses_no_nested_boundary(n_rows):
    frame = noise(np.random.default_rng(1), n_rows, 3)
    frame["y"] = np.where(frame.x0 > 0.6123, frame.x1 > 0.2345, frame.x2 > 0.8765)
    tree = treegen.train(frame)
    assert (tree.n_leaves, accuracy(tree, frame)) == (4, 1)


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_thousands_of_categories_do_not_win_by_memorising(class_weight):
    random = np.random.default_rng(0)
    shops = [f"shop {n}" for n in random.integers(3000, size=9000)]
    frame = pd.DataFrame({"shop": shops, "x": random.random(9000)})
    frame["y"] = random.random(9000) < np.where(frame.x > 0.9, 0.7, 0.05)
    tree = treegen.train(frame, keep="shop", class_weight=class_weight)
    assert [column.name for column in tree.columns] == ["x"]


def test_thousands_of_categories_that_matter_are_used():
    codes = np.random.default_rng(0).integers(2000, size=40_000)
    frame = pd.DataFrame({"shop": [f"s{n}" for n in codes], "y": codes % 3 == 0})
    tree = treegen.train(frame)
    assert (tree.n_leaves, accuracy(tree, frame)) == (2, 1)


@pytest.mark.parametrize("kind", ["number", "letters"])
def test_a_blank_that_predicts_becomes_an_is_missing_test(kind):
    frame = noise(np.random.default_rng(0), 200, 2, kind)
    frame["y"] = np.arange(200) % 3 > 0
    frame.loc[frame.y, "x1"] = None
    tree = treegen.train(frame)
    assert (tree.n_leaves, accuracy(tree, frame)) == (2, 1)
    other = 1e9 if kind == "number" else "new"
    assert list(tree.predict({"x1": [None, other]})) == [True, False]


def test_the_order_of_rows_does_not_matter():
    frame = noisy_table(0)
    shuffled = frame.sample(frac=1, random_state=1)
    assert dumps(treegen.train(frame)) == dumps(treegen.train(shuffled))


def test_packing_the_codes_does_not_change_the_tree(monkeypatch):
    frame = noisy_table(0, 20_000)
    plain = dumps(treegen.train(frame, effort="fast"))
    monkeypatch.setattr(packing, "_CELLS_WORTH_PACKING", 0)
    assert dumps(treegen.train(frame, effort="fast")) == plain
    monkeypatch.setattr(packing, "_CELLS_TO_COPY", 0)
    assert dumps(treegen.train(frame, effort="fast")) == plain


def test_threads_do_not_change_the_tree(monkeypatch):
    frame = noisy_table(0, 20_000)
    texts = set()
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("TREEGEN_THREADS", threads)
        texts.add(dumps(treegen.train(frame)))
    assert len(texts) == 1


@pytest.mark.parametrize("algorithm", ["compact", "c45", "id3"])
def test_compiling_does_not_change_the_tree(monkeypatch, algorithm):
    frame = noisy_table(1, 70)
    texts = set()
    for steps in (np.inf, -1):
        monkeypatch.setattr(jit, "UNCOMPILED_STEPS", steps)
        texts.add(dumps(treegen.train(frame, algorithm=algorithm)))
    assert len(texts) == 1


@pytest.mark.parametrize("effort", ["fast", "normal", "thorough"])
@pytest.mark.parametrize("n_rows", [300, 4000])
def test_each_leaf_counts_the_rows_that_reach_it(effort, n_rows):
    frame = noisy_table(2, n_rows)
    tree = treegen.train(frame, effort=effort)
    ends = tree.apply(frame)
    assert tree.n_leaves > 2
    for index, node in enumerate(tree.nodes):
        if isinstance(node, Leaf):
            counts = np.bincount(frame.y[ends == index], minlength=3)
            assert node.stats.weights == tuple(counts)


def test_two_samples_of_one_table_give_other_labels_only_near_one_half():
    paths = [shared(f"faults/learning/telco-sample-{name}.csv.gz") for name in "ab"]
    table = treegen.read_table(paths[0])
    first, second = (treegen.train(path).predict_proba(table)[:, 1] for path in paths)
    differ = (first > 0.5) != (second > 0.5)
    assert differ.mean() < 0.08
    assert np.mean(differ & (np.abs(first + second - 1) > 0.2)) < 0.01


def test_the_size_is_the_one_that_the_folds_support():
    table = treegen.read_table(shared("faults/learning/flight-delays.csv"))
    tree = treegen.train(table)
    assert accuracy(tree, table.frame, tree.label) > 0.85
