"""A fitted DecisionTreeRegressor, through every target and view."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import treegen
from tests.support import run
from treegen.views.formats import FORMATS


@pytest.fixture(scope="module")
def fitted():
    random = np.random.default_rng(0)
    homes = pd.DataFrame(
        {
            "area": random.uniform(30, 200, 300).round(1),
            "town": random.choice(["Oslo", "Rome", "Lima"], 300),
        }
    )
    prices = (
        900 * homes.area + 4e4 * (homes.town == "Oslo") + random.normal(0, 5e3, 300)
    )
    homes.loc[::17, "area"] = np.nan
    columns = [("n", StandardScaler(), ["area"]), ("c", OneHotEncoder(), ["town"])]
    tree = DecisionTreeRegressor(max_leaf_nodes=8, random_state=0)
    model = make_pipeline(ColumnTransformer(columns), tree).fit(homes, prices)
    return homes, prices, model, treegen.from_sklearn(model, label="price")


def test_every_target_gives_the_number_of_the_model(runner, fitted):
    homes, _, model, tree = fitted
    replies = runner.answers(tree, homes.to_dict("records"))
    assert [reply.label for reply in replies] == model.predict(homes).tolist()


def test_the_statistics_are_those_of_the_rows(fitted):
    homes, prices, model, tree = fitted
    assert tree.task == "regression"
    assert tree.predict(homes).tolist() == model.predict(homes).tolist()
    for leaf, own in prices.groupby(tree.apply(homes)):
        stats = tree.nodes[leaf].stats
        expected = (len(own), own.mean(), own.std(ddof=0))
        assert (stats.rows, stats.mean, stats.deviation) == pytest.approx(expected)


def test_the_commands_take_the_saved_tree(fitted, tmp_path):
    homes, _, model, tree = fitted
    saved, table = tmp_path / "tree.json", tmp_path / "homes.csv"
    treegen.save(tree, saved)
    homes.to_csv(table, index=False)
    for target in ("python", "sql"):
        assert run("verify", saved, table, "--target", target).exit_code == 0
    lines = run("predict", saved, table).stdout.splitlines()[1:]
    assert [float(x.split(",")[-1]) for x in lines] == model.predict(homes).tolist()
    for command in (["compile", saved], ["predict", saved, table]):
        refused = run(*command, "--proba")
        assert (refused.exit_code, "predicts the number" in refused.stderr) == (2, True)


@pytest.mark.parametrize("format", FORMATS)
def test_every_view_shows_the_numbers(fitted, format):
    homes, _, model, tree = fitted
    view = treegen.show(tree, format=format)
    if format == "png":
        assert view.startswith(b"\x89PNG")
    elif format in ("csv", "xlsx"):
        is_text = format == "csv"
        table = (
            pd.read_csv(io.StringIO(view))
            if is_text
            else pd.read_excel(io.BytesIO(view), engine="openpyxl")
        )
        assert sorted(table.answer) == pytest.approx(sorted(set(model.predict(homes))))
    else:
        shown = set(re.findall(r"\d+,\d{3}", view))
        assert shown >= {f"{price:,.0f}" for price in model.predict(homes)}
