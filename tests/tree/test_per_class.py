"""Among many classes, counts that are zero take no room and change no figure."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treegen
from treegen.tree.per_class import Entries, Sparse, added, as_array, compacted
from treegen.tree.statistics import ClassCounts
from treegen.tree.storage import dumps, loads


def many_classes(n_rows, n_classes):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(4)).add_prefix("x")
    return frame.assign(y=[f"c{n}" for n in rng.integers(n_classes, size=n_rows)])


@pytest.mark.parametrize("size", [2, 32, 33, 200])
def test_either_form_behaves_as_the_plain_numbers(size):
    rng = np.random.default_rng(size)
    filled = rng.random((40, size)) < rng.random((40, 1)) ** 3
    table = filled * rng.integers(1, 5, (40, size)).astype(float)
    rows = Entries.of(table).rows()
    assert any(isinstance(row, Sparse) for row in rows) == (size > 32)
    assert (as_array(rows, size) == table).all()
    for row, plain, other in zip(rows, table, np.roll(table, 1, axis=0), strict=True):
        assert list(row) == [row[at] for at in range(size)] == plain.tolist()
        assert row == compacted(plain.tolist())
        assert added(row, compacted(other.tolist())) == compacted(list(plain + other))
        counts = ClassCounts(row)
        assert (counts.rows, counts.majority) == (plain.sum(), plain.argmax())


@pytest.mark.parametrize("algorithm", ["id3", "c45", "compact"])
def test_a_tree_of_many_classes_is_saved_whole(algorithm):
    frame = many_classes(400, 60)
    tree = treegen.train(frame, algorithm=algorithm, prune=False)
    text = dumps(tree)
    assert loads(text) == tree
    assert isinstance(json.loads(text)["nodes"][-1]["weights"], dict)
    counted = pd.crosstab(tree.apply(frame), frame.y)[list(tree.classes)]
    assert (tree.node_counts[counted.index] == counted.to_numpy()).all()
    shares = counted.div(counted.sum(axis=1), axis=0).loc[tree.apply(frame)]
    assert tree.predict_proba(frame) == pytest.approx(shares.to_numpy())


@pytest.mark.parametrize("key", ["60", "-1", "x"])
def test_a_count_of_a_class_that_is_not_there_is_damage(key):
    document = json.loads(dumps(treegen.train(many_classes(400, 60), algorithm="id3")))
    document["nodes"][-1]["weights"] = {key: 1}
    with pytest.raises(treegen.TreegenError, match="damaged"):
        loads(json.dumps(document))


def test_memory_follows_the_counts_that_are_not_zero():
    frame = many_classes(2000, 1000)
    treegen.train(frame, algorithm="id3")  # so that what it loads is not counted
    tracemalloc.start()
    tree = loads(dumps(treegen.train(frame, algorithm="id3")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(tree.nodes) * len(tree.classes) / 2


def test_evaluating_many_classes_holds_no_table_of_nodes_by_classes():
    frame = many_classes(2000, 1000)
    tree = treegen.train(frame, algorithm="id3")
    treegen.evaluate(tree, frame[:10])  # so that what it loads is not counted
    tracemalloc.start()
    result = treegen.evaluate(tree, frame[:100])
    figures = result.accuracy, result.brier, result.auc
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert figures == (1, 0, 1)
    assert peak < 8 * len(tree.nodes) * len(tree.classes) / 2


def test_many_classes_are_scored_as_scikit_learn_scores_them():
    frame = many_classes(1200, 40)
    tree, test = treegen.train(frame[:600], algorithm="c45"), frame[300:]
    result, shares = treegen.evaluate(tree, test), tree.predict_proba(test)
    assert result.accuracy == pytest.approx(np.mean(tree.predict(test) == test.y))
    assert result.brier == pytest.approx(metrics.brier_score_loss(test.y, shares))
    assert result.log_loss == pytest.approx(metrics.log_loss(test.y, shares))
    auc = metrics.roc_auc_score(test.y, shares, multi_class="ovr")
    assert result.auc == pytest.approx(auc)
