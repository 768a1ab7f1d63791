"""Each entrant prepares, untimed, and returns the work to time, which gives labels."""

import sqlite3
import sys
from functools import partial

import numpy as np
import pandas as pd

import treegen

LEAVES = 64


def _tree(training):
    """Our smallest tree that is as accurate as the peer's, on rows set aside."""
    learning, held = training.iloc[20_000:], training.iloc[:20_000]
    goal = _pipeline(learning).score(held.drop(columns="class"), held["class"])
    for max_leaves in (8, 12, 16, 24, 32, 48, 64, 96, 128):
        tree = treegen.train(learning, label="class", max_leaves=max_leaves)
        if np.mean(tree.predict(held) == held["class"].to_numpy()) > goal + 0.002:
            break
    return tree


def _pipeline(training):
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder
    from sklearn.tree import DecisionTreeClassifier

    features = training.drop(columns="class")
    texts = list(features.select_dtypes(exclude="number").columns)
    numbers = list(features.select_dtypes("number").columns)
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = [("numbers", SimpleImputer(), numbers), ("texts", encoder, texts)]
    model = DecisionTreeClassifier(max_leaf_nodes=LEAVES, random_state=0)
    pipeline = make_pipeline(ColumnTransformer([s for s in steps if s[2]]), model)
    return pipeline.fit(features, training["class"])


def _defined(code, name):
    namespace = {}
    exec(code, namespace)
    return namespace[name]


def _raw_rows(test):
    """Rows as csv.DictReader gives them."""
    return test.astype("str").fillna("").to_dict("records")


def python_treegen(training, test):
    predict, rows = (
        _defined(treegen.generate(_tree(training)), "predict"),
        _raw_rows(test),
    )
    return lambda: [predict(row) for row in rows]


def python_m2cgen(training, test):
    import m2cgen

    pipeline, rows = _pipeline(training), _raw_rows(test)
    score = _defined(m2cgen.export_to_python(pipeline[-1]), "score")
    steps, means, slots = pipeline[0].named_transformers_, [], []
    means += zip(
        steps["numbers"].feature_names_in_,
        steps["numbers"].statistics_.tolist(),
        strict=True,
    )
    width = len(means)
    if "texts" in steps:
        for name, values in zip(
            steps["texts"].feature_names_in_, steps["texts"].categories_, strict=True
        ):
            slots.append((name, {value: width + at for at, value in enumerate(values)}))
            width += len(values)
    zeros = [0.0] * (width - len(means))

    def predict(row):
        features = [float(row[name] or mean) for name, mean in means] + zeros
        for name, places in slots:
            if row[name] in places:
                features[places[row[name]]] = 1.0
        scores = score(features)
        return scores.index(max(scores))

    return lambda: [predict(row) for row in rows]


def frame_treegen(training, test):
    tree = _tree(training)
    return lambda: tree.predict(test)


def frame_scikit(training, test):
    pipeline, features = _pipeline(training), test.drop(columns="class")
    return lambda: pipeline.predict(features)


def _treegen_sql(training, engine, plain=False):
    return treegen.generate(
        _tree(training), "sql", dialect=engine, select_from="data", plain=plain
    )


def _orbital_sql(training, engine):
    import orbital

    features = training.drop(columns="class")
    types = orbital.types
    kinds = {
        name: types.DoubleColumnType()
        if series.dtype.kind == "f"
        else types.StringColumnType()
        for name, series in features.items()
    }
    parsed = orbital.parse_pipeline(_pipeline(training), kinds)
    sql = orbital.export_sql("data", parsed, dialect=engine)
    return f"SELECT output_label AS prediction FROM ({sql})"


def in_engine(write_sql, engine):
    def prepare(training, test):
        sql = write_sql(training, engine).strip().rstrip(";")
        if engine == "sqlite":
            database = sqlite3.connect(":memory:")
            test.to_sql("data", database, index=False)
        else:
            import duckdb

            database = duckdb.connect(config={"threads": 1})
            database.from_df(test).create("data")
        answers = [
            label
            for (label,) in database.execute(
                f"SELECT prediction FROM ({sql}\n)"
            ).fetchall()
        ]

        def run():
            database.execute(f"SELECT sum(prediction) FROM ({sql}\n)").fetchall()
            return answers

        return run

    return prepare


def _large_model(training):
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(
        max_leaf_nodes=10_000, max_features=4, random_state=0
    )
    labels = pd.Series(np.random.default_rng(0).integers(2, size=len(training)))
    return model.fit(training.drop(columns="class"), labels)


def generate_treegen(training, test):
    tree = treegen.from_sklearn(_large_model(training))
    return lambda: treegen.generate(tree) and None


def generate_m2cgen(training, test):
    import m2cgen

    sys.setrecursionlimit(100_000)
    model = _large_model(training)
    return lambda: m2cgen.export_to_python(model) and None


SCORERS = {
    "treegen Python": python_treegen,
    "m2cgen Python": python_m2cgen,
    "treegen predict": frame_treegen,
    "scikit-learn pipeline": frame_scikit,
    "treegen DuckDB": in_engine(_treegen_sql, "duckdb"),
    "treegen plain DuckDB": in_engine(partial(_treegen_sql, plain=True), "duckdb"),
    "orbital DuckDB": in_engine(_orbital_sql, "duckdb"),
    "treegen SQLite": in_engine(_treegen_sql, "sqlite"),
    "treegen plain SQLite": in_engine(partial(_treegen_sql, plain=True), "sqlite"),
    "orbital SQLite": in_engine(_orbital_sql, "sqlite"),
    "treegen generate": generate_treegen,
    "m2cgen generate": generate_m2cgen,
}
