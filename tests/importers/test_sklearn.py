"""An imported tree, and the code for it, answer as the model does on every row."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier

import treegen
from tests.support import shared
from treegen import TreegenError, from_sklearn
from treegen.tree.nodes import ThresholdSplit
from treegen.tree.storage import dumps, loads

SETS = [
    *("anneal", "autos", "breast-cancer", "breast-w", "colic", "credit-a", "credit-g"),
    *("glass", "heart-h", "hepatitis", "labor", "soybean", "vote"),
]


def cart(**options):
    return DecisionTreeClassifier(random_state=0, **options)


def pipeline(numbers, categories, **options):
    parts = [
        ("numbers", numbers, make_column_selector(dtype_include="number")),
        ("categories", categories, make_column_selector(dtype_exclude="number")),
    ]
    return make_pipeline(ColumnTransformer(parts, **options), cart())


PIPELINES = {
    "one-hot": lambda: pipeline(
        "passthrough", OneHotEncoder(handle_unknown="ignore"), sparse_threshold=0
    ),
    "imputed and scaled": lambda: pipeline(
        make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()),
        make_pipeline(
            SimpleImputer(strategy="most_frequent"),
            OneHotEncoder(
                drop="if_binary", min_frequency=9, handle_unknown="infrequent_if_exist"
            ),
        ),
    ),
    "ordinal": lambda: pipeline(
        StandardScaler(),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
    ),
}


def hard_rows(tree, X, unseen=True):
    """The rows; each split's rows on and beside its threshold; gaps; new values."""
    rng, parts = np.random.default_rng(0), [X]
    ends, last = tree.apply(X), list(range(len(tree.nodes)))
    for at, node in reversed(list(enumerate(tree.nodes))):
        if hasattr(node, "children"):
            last[at] = last[node.children[-1]]
        if isinstance(node, ThresholdSplit) and not node.tests_only_missing:
            rows = X.iloc[np.flatnonzero((at <= ends) & (ends <= last[at]))[[0] * 3]]
            near = np.nextafter(node.threshold, [-np.inf, node.threshold, np.inf])
            parts.append(rows.assign(**{tree.columns[node.column].name: near}))
    mixed = X.sample(300, replace=True, random_state=0).reset_index(drop=True)
    for name in X:
        if unseen and X[name].dtype == object:
            mixed[name] = mixed[name].mask(rng.random(300) < 0.15, "never seen")
        if unseen:
            mixed[name] = mixed[name].mask(rng.random(300) < 0.15)
    return pd.concat([*parts, mixed], ignore_index=True)


def check(model, X, unseen=True):
    tree = loads(dumps(from_sklearn(model)))
    rows = hard_rows(tree, X, unseen)
    expected = model.predict(rows).tolist()
    assert tree.predict(rows).tolist() == expected
    assert tree.predict_proba(rows) == pytest.approx(model.predict_proba(rows))
    module = {}
    exec(treegen.generate(tree, "python"), module)
    assert list(map(module["predict"], rows.to_dict("records"))) == expected
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("t", database, index=False)
        query = treegen.generate(tree, "sql", dialect="sqlite", select_from="t")
        assert [row[-1] for row in database.execute(query)] == expected
    return tree


def as_objects(frame):
    texts = frame.select_dtypes(exclude="number").astype(object)
    return frame.assign(**texts.where(texts.notna(), np.nan))


@pytest.fixture(scope="module")
def titanic():
    frame = pd.read_csv(shared("data/wild/titanic.csv")).rename(columns=str.lower)
    X = frame[["pclass", "sex", "age", "sibsp", "parch", "fare", "embarked"]]
    return as_objects(X), frame["survived"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", PIPELINES)
@pytest.mark.parametrize("name", SETS)
@pytest.mark.slow
def test_public_sets(name, kind):
    frame = as_objects(treegen.read_table(shared(f"data/uci/{name}.arff")).frame)
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1].astype(str)
    check(PIPELINES[kind]().fit(X, y), X)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", PIPELINES)
def test_titanic(titanic, kind):
    X, y = titanic
    tree = check(PIPELINES[kind]().fit(X, y), X)
    assert {column.name for column in tree.columns} == set(X)
    assert re.search(r'if embarked (==|!=|in|not in) {?"[CQS]"', treegen.generate(tree))


@pytest.mark.slow
def test_titanic_on_every_target(titanic, runner):
    X, y = titanic
    if runner.spec.target == "excel":
        X, y = X[:200], y[:200]  # The whole tree is too long for a formula.
    model = PIPELINES["imputed and scaled"]().fit(X, y)
    tree = from_sklearn(model)
    rows = hard_rows(tree, X)
    assert tree.predict(rows).tolist() == model.predict(rows).tolist()
    runner.assert_agrees(
        tree, rows.astype(object).where(rows.notna(), None).to_dict("records")
    )


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {
            "x": rng.normal(0, 1e-3, 400),
            "big": 1e9 + rng.integers(0, 5000, 400).astype(float),
            "grade": rng.integers(1, 4, 400),
            "paid": rng.random(400) < 0.5,
            "town": pd.Series(rng.choice(["a", "b", "?", " c"], 400), dtype=object),
        }
    )
    return X, rng.integers(0, 3, 400)


def test_a_split_on_gaps_has_an_infinite_threshold():
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0, np.nan, np.nan]})
    model = cart().fit(X, ["a", "a", "a", "b", "b"])
    assert model.tree_.threshold[0] == np.inf
    assert check(model, X).nodes[0].tests_only_missing


def test_a_threshold_is_the_last_float_that_rounds_to_its_left():
    model = cart().fit([[1.0], [2.0]], [False, True])
    tree = from_sklearn(model, feature_names=["x"], label="big")
    assert tree.nodes[0].threshold == 1.5 + 2.0**-24
    assert (tree.columns[0].name, tree.label, tree.classes) == (
        "x",
        "big",
        (False, True),
    )


@pytest.mark.parametrize("sparse", [0, 1])
def test_encoded_numbers_and_booleans_and_a_late_scaler(table, sparse):
    X, y = table
    encoder = [("c", OneHotEncoder(drop="first"), ["grade", "paid", "town"])]
    columns = ColumnTransformer(
        encoder, remainder="passthrough", sparse_threshold=sparse
    )
    model = make_pipeline(columns, StandardScaler(with_mean=False), cart())
    check(model.fit(X, y), X, unseen=False)


def test_pandas_output_positions_and_dropped_columns(table):
    X, y = table
    parts = [("a", StandardScaler(), slice(0, 2)), ("b", OrdinalEncoder(), [4])]
    model = make_pipeline(ColumnTransformer(parts), "passthrough", cart())
    check(model.set_output(transform="pandas").fit(X, y), X, unseen=False)


def test_a_number_that_means_missing(table):
    X, y = table
    X = X[["x", "big"]].mask(np.random.default_rng(0).random((400, 2)) < 0.2, 0.0)
    imputer = SimpleImputer(missing_values=0, strategy="median", add_indicator=True)
    check(make_pipeline(imputer, cart()).fit(X, y), X, unseen=False)


def test_an_array_a_search_and_a_lone_leaf(table):
    X, y = table
    array = X[["x", "big"]].to_numpy()
    grid = {"decisiontreeclassifier__max_depth": [3, 5]}
    search = GridSearchCV(make_pipeline(StandardScaler(), cart()), grid).fit(array, y)
    rows = {"column_1": array[:, 0], "column_2": array[:, 1]}
    assert (from_sklearn(search).predict(rows) == search.predict(array)).all()
    assert from_sklearn(cart().fit(array, ["a"] * 400)).n_leaves == 1


def test_none_as_the_missing_category():
    X = pd.DataFrame({"c": pd.Series(["a", "b", None] * 5, dtype=object)})
    check(make_pipeline(OneHotEncoder(), cart()).fit(X, [0, 0, 1] * 5), X, unseen=False)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([StandardScaler(), OrdinalEncoder(), cart()], "StandardScaler as categories"),
        (
            [
                ColumnTransformer(
                    [("a", "passthrough", [1]), ("b", OneHotEncoder(), [1])]
                ),
                cart(),
            ],
            "'big' both as a number and as a category",
        ),
    ],
)
def test_refuses_by_name(table, steps, message):
    X, y = table
    with pytest.raises(TreegenError, match=message):
        from_sklearn(make_pipeline(*steps).fit(X[["x", "big"]], y))


def test_refuses_a_model_that_tells_none_from_nan():
    X = pd.DataFrame({"c": pd.Series(["a", np.nan, None] * 5, dtype=object)})
    with pytest.raises(TreegenError, match="None from NaN in 'c'"):
        from_sklearn(make_pipeline(OneHotEncoder(), cart()).fit(X, [0, 0, 1] * 5))


def test_refuses_an_unfitted_model_and_wrong_names():
    with pytest.raises(TreegenError, match="not fitted"):
        from_sklearn(cart())
    with pytest.raises(TreegenError, match="needs 2 different names"):
        from_sklearn(cart().fit([[0, 1]], [0]), feature_names=["a"])
