import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import treegen
from tests.support import DATA, run
from treegen.evaluation.held_out.folds import Plan
from treegen.tables.examples import Examples

MUSHROOMS = DATA / "mushrooms.csv"


def evaluated(*arguments):
    result = run("evaluate", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def noisy():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 2)).round(2), columns=["u", "v"])
    score = frame.u + frame.v + rng.normal(size=240) / 2
    return frame.assign(y=np.array(["low", "mid", "top"])[np.digitize(score, [0, 1])])


def test_a_quarter_of_the_mushrooms_is_enough():
    found = evaluated(MUSHROOMS, "--train-ratio", 0.25)
    assert (found["train_rows"], found["test_rows"]) == (2031, 6093)
    assert found["accuracy"] > 0.9961
    assert found["baseline"] == pytest.approx(4208 / 8124, abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_splits_keep_each_class_in_proportion(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(4, rng.integers(20, 200), p=[0.7, 0.2, 0.08, 0.02])
    counts = np.bincount(labels, minlength=4)
    examples, rows = Examples((), (), "y", (0, 1, 2, 3), labels), [*range(len(labels))]
    folds = list(map(Plan(folds=7, seed=seed).deal(examples).rows, range(7)))
    assert sorted(row for _, tested in folds for row in tested) == rows
    for training, tested in folds:
        assert sorted([*training, *tested]) == rows
        assert abs(np.bincount(labels[tested], minlength=4) - counts / 7).max() < 1
    training, _ = Plan(train_ratio=0.29, seed=seed).deal(examples).rows(0)
    assert len(training) == 29 * len(labels) // 100
    shares = counts * len(training) / len(labels)
    assert abs(np.bincount(labels[training], minlength=4) - shares).max() < 1


def test_folds_in_order_equal_training_on_each_by_hand(noisy):
    answers = []
    for fold in np.split(noisy.index, 4):
        answers += [*treegen.train(noisy.drop(fold)).predict(noisy.loc[fold])]
    found = treegen.evaluate(noisy, folds=4, shuffle=False)
    matrix = metrics.confusion_matrix(noisy.y, answers)
    assert found.confusion.weights[:, :-1].tolist() == matrix.tolist()
    assert (found.train_rows, found.test_rows) == (180, 240)


def test_the_seed_decides_the_folds(noisy):
    found = [treegen.evaluate(noisy, folds=3, seed=s).as_dict() for s in (None, 0, 1)]
    assert found[0] == found[1]
    assert found[0]["confusion"] != found[2]["confusion"]


def test_training_learns_nothing_from_test_rows():
    frame = pd.DataFrame(
        {"c": list("ab" * 10 + "z" * 20), "y": list("pq" * 10 + "r" * 20)}
    )
    found = treegen.evaluate(frame, train_ratio=0.5, shuffle=False, unseen="abstain")
    assert (found.accuracy, found.baseline, found.confusion.abstained) == (0, 0, 20)
    assert "No answer      20 rows, counted as wrong\n" in repr(found)


def test_a_test_file_and_a_saved_tree(noisy, tmp_path):
    train, test, saved = (tmp_path / name for name in ("a.csv", "b.csv", "tree.json"))
    noisy[:150].to_csv(train, index=False)
    later = noisy[150:].copy()
    later.loc[150:154, "y"], later.loc[155:159, "y"] = "new", None
    later[["y", "v", "u"]].to_csv(test, index=False)
    run("train", train, "-o", saved)
    later = later.dropna()
    right = (treegen.load(saved).predict(later) == later.y).mean()
    for source in ([train, "--test", test], [saved, test], [saved, "--test", test]):
        found = evaluated(*source)
        assert found["accuracy"] == pytest.approx(right)
        assert (found["train_rows"], found["test_rows"]) == (150, 85)
        assert found["classes"][-1] == {
            "label": "new",
            "rows": 5,
            "precision": None,
            "recall": 0,
        }
    renamed = later.rename(columns={"y": "truth"})
    assert (
        treegen.evaluate(treegen.load(saved), renamed, label="truth").accuracy == right
    )
    with pytest.raises(treegen.TreegenError, match="a label that the tree knows"):
        treegen.evaluate(treegen.load(saved), later.assign(y="other"))


def test_row_weights_count(tmp_path):
    path = tmp_path / "weighted.arff"
    head = "@relation r\n@attribute c {a}\n@attribute y {p,q}\n@data\n"
    path.write_text(head + "a,p,{3}\na,q\n" * 10)
    assert evaluated(path)["accuracy"] == 0.75


def test_many_classes_list_their_worst_mistakes():
    frame = pd.DataFrame({"x": np.arange(400) % 40 // 2, "y": np.arange(400) % 40})
    report = repr(treegen.evaluate(frame, folds=2, task="classification"))
    assert "most frequent mistakes" in report
    assert max(map(len, report.splitlines())) < 100


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--folds", 1], "from 2 up"),
        (["--folds", 15], "14 labelled rows, too few for 15 folds"),
        (["--train-ratio", 25], "between 0 and 1"),
        (["--train-ratio", "nan"], "between 0 and 1"),
        (["--train-ratio", 0.01], "none to train on"),
        (["--train-ratio", 0.5, "--folds", 2], "not both"),
        (["--seed", -1], "from 0 to"),
        (["--seed", 1, "--no-shuffle"], "turns off"),
        (["--test", MUSHROOMS, "--folds", 3], "can change nothing"),
        (["--test", MUSHROOMS], "no column"),
        (["--positive", "Maybe"], "but the labels are"),
        (["--order-by", "Wind"], "dates or numbers, and 'Wind' holds text"),
        (["--order-by", "day"], "no column"),
        (["--order-by", "Wind", "--seed", 1], "turns off"),
    ],
)
def test_mistakes(arguments, message):
    result = run("evaluate", DATA / "tennis.csv", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_saved_tree_may_be_named_by_its_path(tmp_path):
    table = DATA / "tennis.csv"
    treegen.save(treegen.train(table), tmp_path / "tree.json")
    assert treegen.evaluate(tmp_path / "tree.json", table).accuracy == 1
