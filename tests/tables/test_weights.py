import numpy as np
import pytest

import treegen
from tests.learn.test_probabilities import explained, risks
from tests.tables.samples import write
from treegen import TreegenError

# By rows, each colour has the other label.
ROWS = (
    "colour,y,n\n" + "red,a,10\nred,b,1\nred,b,1\nblue,b,10\nblue,a,1\nblue,a,1\n" * 5
)
COLOURS = {"colour": ["red", "blue"]}


def test_weights_decide_the_labels_and_are_neither_label_nor_column(tmp_path):
    path = write(tmp_path, ROWS)
    tree = treegen.train(path, weight="N")
    assert tree.predict(COLOURS).tolist() == ["a", "b"]
    assert [c.name for c in treegen.rank(path, weight="n").columns] == ["colour"]


def test_a_test_table_is_weighted(tmp_path):
    path = write(tmp_path, ROWS + "Total,,\n")
    tree = treegen.train(path, weight="n")
    assert treegen.evaluate(tree, path).accuracy == pytest.approx(1 / 3)
    for source in (tree, path):
        result = treegen.evaluate(source, path, weight="n")
        assert result.accuracy == pytest.approx(10 / 12)


@pytest.mark.parametrize(
    ("cell", "found"),
    [("", "blank"), ("-2", "-2"), ("inf", "inf"), ("heavy", "'heavy'")],
)
def test_a_bad_weight_is_refused_with_its_row(tmp_path, cell, found):
    tree = treegen.train(write(tmp_path, ROWS), weight="n")
    path = write(tmp_path, f"{ROWS}red,a,{cell}\n")
    message = f"The weight 'n' is {found}.* in row 31 "
    with pytest.raises(TreegenError, match=message):
        treegen.train(path, weight="n")
    with pytest.raises(TreegenError, match=message):
        treegen.evaluate(tree, path, weight="n")


def test_weights_are_refused_past_the_memory_budget(tmp_path):
    path = write(tmp_path, ROWS + "red,a,2\n" * 100_000)
    with pytest.raises(TreegenError, match="--count need the whole table"):
        treegen.train(path, weight="n", memory="1MB")


@pytest.mark.parametrize(("low", "high"), [(1, 10), (500, 3000)])
def test_whole_weights_give_about_the_unweighted_tree(low, high):
    frame, _ = risks(0, 3000)
    plain = treegen.train(frame)
    frame["w"] = np.random.default_rng(0).integers(low, high + 1, len(frame))
    weighted = treegen.train(frame, label="y", weight="w")
    assert weighted.n_leaves <= 1.5 * plain.n_leaves
    assert explained(weighted) > explained(plain) - 0.15


@pytest.mark.parametrize("algorithm", ["compact", "c45"])
def test_the_scale_of_weights_changes_nothing(algorithm):
    frame, _ = risks(1, 800)
    weights = np.random.default_rng(0).integers(1, 11, len(frame))
    codes = {
        treegen.generate(
            treegen.train(
                frame.assign(w=weights * scale),
                label="y",
                weight="w",
                algorithm=algorithm,
            ),
            proba=True,
        )
        for scale in (1, 0.37, 1000, 1e300, 1e-300)
    }
    assert len(codes) == 1


def counted_and_repeated(label):
    random = np.random.default_rng(0)
    frame = risks(2, 20_000)[0][["x0", "c", "y"]].round(1)
    if label == "number":
        frame["y"] = (3 * frame.x0 + random.normal(size=len(frame))).round()
    return frame.value_counts().rename("n").reset_index(), frame


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_count_is_that_many_rows(task):
    counted, repeated = counted_and_repeated("number" if task == "regression" else "")
    options = {"label": "y", "task": task}
    tree = treegen.train(counted, count="n", **options)
    same = treegen.train(repeated, **options)
    assert (tree.origin.rows, tree.n_leaves) == (20_000, same.n_leaves)
    assert list(tree.predict(repeated)) == list(same.predict(repeated))
    by_count, by_row = (
        treegen.evaluate(tree, counted, count="n"),
        treegen.evaluate(tree, repeated),
    )
    assert by_count.tested == by_row.tested
    assert not treegen.drift(tree, counted).drifted
    assert not treegen.drift(tree, repeated).drifted


def test_counted_rows_go_to_the_folds_one_by_one():
    counted, repeated = counted_and_repeated("")
    by_count = treegen.evaluate(counted, label="y", count="n", folds=4)
    by_row = treegen.evaluate(repeated, label="y", folds=4)
    assert by_count.test_rows == 20_000
    assert by_count.auc == pytest.approx(by_row.auc, abs=0.01)


def test_a_count_must_be_whole(tmp_path):
    with pytest.raises(TreegenError, match=r"holds 2\.5.*give --weight n"):
        treegen.train(write(tmp_path, f"{ROWS}red,a,2.5\n"), count="n")
