import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treegen
from tests.learn.test_scorecard import loans
from tests.support import DATA, run
from treegen.evaluation.held_out.sizes import across_sizes
from treegen.learn.options import LearningOptions

ONE_SPLIT = {"train_ratio": 0.5, "shuffle": False, "effort": "fast"}


@pytest.fixture(scope="module")
def rare():
    """No value of x makes `yes` the likelier class."""
    rng = np.random.default_rng(0)
    x = rng.integers(0, 10, 2000)
    chance = np.where((x > 3) & (x < 6), 0.35, 0.02)
    return pd.DataFrame({"x": x, "y": np.where(rng.random(2000) < chance, "yes", "no")})


def test_each_size_is_what_max_leaves_gives():
    table = treegen.read_table(DATA / "mushrooms.csv").take(np.arange(0, 8124, 9))
    options = {"folds": 2, "effort": "fast"}
    found = treegen.evaluate(table, sizes=True, **options)
    leaves = [size.leaves for size in found.sizes]
    assert len(leaves) > 1
    assert leaves == sorted(set(leaves))
    for size in found.sizes:
        alone = treegen.evaluate(table, max_leaves=size.max_leaves, **options)
        assert size.as_dict() == alone.as_dict()


@pytest.mark.parametrize("aim", ["accuracy", "log-loss", "number", "depth"])
def test_sharing_work_between_sizes_changes_no_tree(aim):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(0, 12, (2200, 3)), columns=[*"abc"])
    frame["y"] = frame.a * np.sin(frame.b) + frame.c / 2 + rng.normal(size=2200)
    if aim != "number":
        frame["y"] = frame.y > 3
    options = {"log-loss": {"objective": aim}, "depth": {"max_depth": 4}}.get(aim, {})
    found = treegen.evaluate(frame, sizes=True, train_ratio=0.8, **options)
    assert len(found.sizes) > 5
    for size in found.sizes:
        limit = {"max_leaves": size.max_leaves}
        alone = treegen.evaluate(frame, train_ratio=0.8, **limit, **options)
        assert size.model == alone.model


def test_limits_rise_past_some_that_change_nothing():
    # Parity needs eight leaves, and fewer are no better than one.
    bits = np.random.default_rng(0).integers(0, 2, (800, 3))
    frame = pd.DataFrame(bits, columns=[*"abc"]).assign(y=bits.sum(axis=1) % 2)
    limits = []

    def trial(options, progress):
        limits.append(options.max_leaves)
        enough = (options.max_leaves or 0) >= 8
        depth = {"max_depth": 3 if enough else 0, "algorithm": "id3"}
        return treegen.evaluate(frame, **ONE_SPLIT, **depth)

    _, found = across_sizes(trial, LearningOptions(), lambda share: None)
    assert (found.suggested.max_leaves, found.suggested.accuracy) == (8, 1)
    assert limits == [None, 2, 3, 4, 5, 6, 8]


def test_accuracy_alone_asks_for_no_split(rare):
    assert treegen.evaluate(rare, sizes=True, **ONE_SPLIT).suggested.leaves == 1


def test_log_loss_asks_for_the_segments(rare):
    found = treegen.evaluate(rare, sizes=True, objective="log-loss", **ONE_SPLIT)
    assert "The best log loss is" in repr(found)
    assert (found.suggested.leaves, found.suggested.segments) == (1, 3)


def test_class_weights_steer_the_advice(rare):
    options = {"class_weight": {"yes": 9}, **ONE_SPLIT}
    found = treegen.evaluate(rare, sizes=True, **options)
    assert found.suggested.leaves == 3
    assert found.suggested.accuracy < found.baseline
    for size in found.as_dict()["sizes"]:
        tree = treegen.train(
            rare[:1000],
            class_weight={"yes": 9},
            effort="fast",
            max_leaves=size["max_leaves"],
        )
        truth = rare.y[1000:]
        weights = np.where(truth == "yes", 9, 1)
        right = metrics.accuracy_score(
            truth, tree.predict(rare[1000:]), sample_weight=weights
        )
        assert size["value"] == pytest.approx(right)


@pytest.mark.parametrize(
    ("options", "aim"),
    [
        ({"threshold": {"yes": 0.1}}, "weighted accuracy"),
        ({"recall": {"yes": 0.6}}, "precision for yes"),
    ],
)
def test_thresholds_steer_the_advice(rare, options, aim):
    found = treegen.evaluate(rare, sizes=True, algorithm="id3", **options, **ONE_SPLIT)
    assert f"The best {aim} is" in repr(found)
    assert 0.25 < found.suggested.precision["yes"] < 0.45


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml")]
)
def test_sizes_as_a_table_and_a_plot(tmp_path, name, start):
    words = ["--sizes", "--folds=2", "--effort=fast", "-o", tmp_path / name]
    result = run("evaluate", DATA / "tennis.csv", *words)
    assert "--max-leaves  Leaves  Accuracy" in result.stdout
    assert (tmp_path / name).read_bytes().startswith(start)


def test_scorecards_are_compared_by_their_tests():
    frame, _ = loans(0, 1500)
    options = {"algorithm": "scorecard", "train_ratio": 0.6}
    result = treegen.evaluate(frame, sizes=True, **options)
    *limited, usual = result.sizes
    assert [size.tests for size in limited[:5]] == [1, 2, 3, 4, 5]
    assert (usual.max_tests, usual.log_loss) == (None, result.log_loss)
    assert limited[3].auc == treegen.evaluate(frame, max_tests=4, **options).auc
    limit = result.as_dict()["suggested_max_tests"]
    assert 1 < limit < usual.tests
    assert repr(result).endswith(f"error of the best: --max-tests {limit}.\n")


def test_evaluate_suggests_a_scorecard_for_a_sum():
    cells, notes = np.random.default_rng(0).random((1500, 8)).round(2), []
    frame, total = pd.DataFrame(cells, columns=[*"abcdefgh"]), cells.sum(axis=1)
    treegen.evaluate(frame.assign(y=total), train_ratio=0.8, on_note=notes.append)
    assert "try --algorithm scorecard" in notes[-1]
