import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support import run


def table(n_rows, task="classification"):
    """Only `a` and `b` tell anything."""
    random = np.random.default_rng(n_rows)
    frame = pd.DataFrame(random.random((n_rows, 3)).round(2), columns=["a", "b", "age"])
    frame["region"] = random.choice(["north", "south", "west"], n_rows)
    y = (frame.a > 0.5) + frame.b + random.normal(0, 0.3, n_rows)
    return frame.assign(same=1, y=y if task == "regression" else y > 1)


def root_of(tree):
    return tree.columns[tree.nodes[0].column].name


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("column", ["age", "region"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"max_leaves": 2},
        {"max_leaves": 6},
        {"max_depth": 3},
        {"effort": "fast"},
        {"prune": False, "min_leaf": 40},
        {"monotone": {"b": "up"}, "min_leaf": 100},
    ],
)
def test_the_root_tests_the_column_within_every_limit(task, column, options):
    frame = table(2000, task)
    if task == "classification":
        options = {**options, "positive": True}
    tree = treegen.train(frame, split_first=column.upper(), **options)
    assert root_of(tree) == column
    assert tree.n_leaves <= options.get("max_leaves", np.inf)
    assert tree.depth <= options.get("max_depth", np.inf)
    assert min(node.stats.rows for node in tree.nodes) >= options.get("min_leaf", 1)
    if tree.n_leaves > 2:
        answers = tree.predict(frame).astype(float)
        assert np.corrcoef(answers, frame.y)[0, 1] > 0.7


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("n_rows", [20, 300])
def test_it_holds_where_no_split_pays(task, n_rows):
    frame = table(n_rows, task).drop(columns=["a", "b"])
    assert root_of(treegen.train(frame, task=task, split_first="region")) == "region"


def test_it_holds_for_a_clean_rule_and_for_equal_sides():
    frame = table(400).assign(y=lambda rows: rows.a > 0.5)
    tree = treegen.train(frame, split_first="region")
    assert root_of(tree) == "region"
    assert (tree.predict(frame) == frame.y).all()


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("ignore", [[], ["a", "b"]])
def test_it_holds_past_the_memory_budget(tmp_path, task, ignore):
    table(12_000, task).to_csv(path := tmp_path / "rows.csv", index=False)
    tree = treegen.train(path, split_first="region", memory="300kB", ignore=ignore)
    assert "memory" in tree.origin.options
    assert root_of(tree) == "region"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["regoin"], "Did you mean 'region'"),
        (["age", "--min-leaf", 80], "no way to split 'age' under --min-leaf"),
        (["age", "--max-leaves", 1], "leave no room"),
        (["age", "--algorithm", "c45"], "needs --algorithm compact"),
        (["age", "--ignore", "age"], "--split-first names 'age', which is left out"),
        (["y"], "--split-first names 'y', which is left out"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    result = run("train", "-", "--split-first", *options, stdin=table(99).to_csv())
    assert result.exit_code == 2
    assert message in result.stderr
