"""Small models of each library, and the libraries' own answers as the oracle."""

import math
import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from treegen.columns.frames import read_rows
from treegen.importers.building import thresholds_by_column

CITIES = ["Oslo", "it's", "Lima", "a b", "Rome", "Kyiv"]
NUMBERS = ["age", "rate", "debt"]


def table(n_rows=400, seed=0, blanks=True):
    """Rows with decimals, zeros, categories and blanks, and a number to predict."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, n_rows).astype(float),
            "city": pd.Categorical(random.choice(CITIES, n_rows), CITIES),
            "rate": random.normal(size=n_rows).round(3),
            "plan": pd.Categorical(random.choice([7, 30, 365], n_rows), [7, 30, 365]),
            "debt": random.integers(-2, 3, n_rows) * random.random(n_rows).round(2),
        }
    )
    target = (
        frame.age / 30
        + frame.city.isin(["Oslo", "a b"])
        + frame.rate * (frame.plan == 30)
        + np.sign(frame.debt) / 2
        + random.normal(size=n_rows) / 3
    )
    if blanks:
        frame = frame.mask(random.random(frame.shape) < 0.08)
        target += frame.rate.isna()
    return frame, (target - target.min() + 0.1).to_numpy()


def classes_of(target, count):
    return np.searchsorted(np.quantile(target, np.arange(1, count) / count), target)


def lightgbm_model(frame, target, rounds=6, **settings):
    import lightgbm

    data = {"categorical_feature": settings.pop("categorical_feature", "auto")}
    plain = {"verbose": -1, "num_threads": 1, "num_leaves": 6, "min_data_in_leaf": 3}
    plain |= {"min_data_per_group": 3, "cat_smooth": 1}
    return lightgbm.train(
        plain | settings, lightgbm.Dataset(frame, target, **data), rounds
    )


def xgboost_model(frame, target, rounds=6, **settings):
    import xgboost

    data = xgboost.DMatrix(frame, target, enable_categorical=True, nthread=1)
    return xgboost.train({"nthread": 1, "max_depth": 3} | settings, data, rounds)


def catboost_model(frame, target, kind="Regressor", **settings):
    import catboost

    texts = [name for name in frame if frame[name].dtype != float]
    pool = catboost.Pool(frame, target, cat_features=texts)
    plain = {"iterations": 6, "depth": 3, "one_hot_max_size": 255, "thread_count": 1}
    plain |= {"verbose": 0, "allow_writing_files": False}
    return getattr(catboost, f"CatBoost{kind}")(**plain | settings).fit(pool), pool


def with_text(frame):
    """CatBoost takes categories as text, and none missing."""
    texts = {name: frame[name].astype(object).map(str) for name in ("city", "plan")}
    return frame.assign(**texts).replace({"city": {"nan": "Oslo"}})


def hard_rows(ensemble, frame, blanks=True):
    """The table's rows, then some blanked, and some at and beside each threshold."""
    parts = [frame]
    random = np.random.default_rng(0)
    for column, cuts in zip(
        ensemble.columns, thresholds_by_column(ensemble), strict=True
    ):
        if not column.kind.is_ordered:
            continue
        at = np.array([cut for cut in cuts if abs(cut) < 1e38])
        single = at.astype(np.float32)
        values = [at, single, [0.0, -0.0], [math.nan] * 20 * blanks]
        for way in (-np.inf, np.inf):
            values += [np.nextafter(at, way), np.nextafter(single, np.float32(way))]
        values = np.tile(np.concatenate(values), 3)
        if column.missing_numbers == (0,):
            # LightGBM reads these as zero. docs/ensembles.md states the difference.
            values = values[~((values != 0) & (np.abs(values) < 1.1e-35))]
        rows = frame.iloc[random.integers(len(frame), size=len(values))]
        parts.append(rows.assign(**{column.name: values}))
    return pd.concat(parts, ignore_index=True)


def answers(model, rows):
    """The library's raw scores, and its probabilities or numbers."""
    package = type(model).__module__.partition(".")[0]
    if package == "lightgbm":
        return model.predict(rows, raw_score=True), model.predict(rows)
    if package == "xgboost":
        import xgboost

        data = xgboost.DMatrix(rows, enable_categorical=True, nthread=1)
        return model.predict(data, output_margin=True), model.predict(data)
    last = model[-1] if isinstance(model, Pipeline) else model
    linked = getattr(model, "predict_proba", model.predict)(rows)
    if package == "catboost":
        return model.predict(rows, prediction_type="RawFormulaVal"), linked
    if hasattr(last, "decision_function"):
        return model.decision_function(rows), linked
    return (None if getattr(last, "loss", "") == "poisson" else linked), linked


def assert_matches(ensemble, model, frame, blanks=True):
    rows = hard_rows(ensemble, frame, blanks)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        raw, linked = answers(model, rows)
    interpreted = ensemble.interpret(*read_rows(ensemble.columns, rows))
    if raw is not None:
        np.testing.assert_array_equal(ensemble.predict_raw(rows), raw)
        np.testing.assert_array_equal(interpreted.reshape(raw.shape), raw)
    close = (
        {"rtol": 1e-6, "atol": 2e-7}
        if ensemble.precision == 32
        else {"rtol": 1e-12, "atol": 1e-15}
    )
    if not ensemble.classes:
        np.testing.assert_allclose(ensemble.predict(rows), linked, **close)
        return
    shares = np.column_stack([1 - linked, linked]) if linked.ndim == 1 else linked
    np.testing.assert_allclose(ensemble.predict_proba(rows), shares, **close)
    labels = (
        model.predict(rows) if hasattr(model, "classes_") else shares.argmax(axis=1)
    )
    assert ensemble.predict(rows).tolist() == np.ravel(labels).tolist()


@cache
def example(name):
    """A library's model and its table, for tests of what treegen does with it."""
    from sklearn.ensemble import RandomForestClassifier

    frame, target = table()
    two, three = classes_of(target, 2), classes_of(target, 3)
    if name == "forest":
        forest = RandomForestClassifier(4, max_depth=3, random_state=0)
        return forest.fit(frame[NUMBERS], np.array(["no", "yes"])[two]), frame[NUMBERS]
    if name == "catboost":
        model, _ = catboost_model(frame[NUMBERS], three, "Classifier", iterations=3)
        model.set_scale_and_bias(0.7, [0.1, -0.2, 0.3])
        return model, frame[NUMBERS]
    learn, labels, settings = {
        "binary": (lightgbm_model, two, {"objective": "binary", "sigmoid": 0.7}),
        "multiclass": (
            lightgbm_model,
            three,
            {"objective": "multiclass", "num_class": 3},
        ),
        "poisson": (
            lightgbm_model,
            target,
            {"objective": "poisson", "zero_as_missing": True},
        ),
        "xgboost": (xgboost_model, target, {}),
    }[name]
    return learn(frame, labels, 4, **settings), frame
