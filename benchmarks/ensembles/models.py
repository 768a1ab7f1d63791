"""The models that are timed, and the rows that they are timed on."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import treegen
from benchmarks.speed.tables import clean_frame

TRAINING_ROWS, TEST_ROWS = 10_000, 2_000


@dataclass
class Case:
    name: str
    # It takes `rows`, which have categories as text.
    model: Any
    rows: pd.DataFrame
    # For peers, which take numbers: a like model that treats codes as numbers.
    on_codes: Any
    codes: np.ndarray

    @cached_property
    def ensemble(self):
        return treegen.import_model(self.model)


def cases(path):
    """Each case's name, and a function that trains it."""
    frame = clean_frame(path).sample(frac=1, random_state=0, ignore_index=True)
    labels = pd.factorize(frame.pop("class"), sort=True)[0][:TRAINING_ROWS]
    texts = list(frame.select_dtypes(exclude="number"))
    # Several peers get blanks wrong, so there are none.
    frame = frame.astype(dict.fromkeys(texts, object)).fillna(
        dict.fromkeys(texts, "none")
    )
    frame = frame.astype({n: "category" if n in texts else float for n in frame})
    frame.columns = [f"x{at}" for at in range(frame.shape[1])]
    texts = list(frame.select_dtypes("category"))
    codes = frame.assign(**{n: frame[n].cat.codes for n in texts}).to_numpy(float)
    training, rows = frame[:TRAINING_ROWS], frame[-TEST_ROWS:]

    def boosted(name, trees, leaves):
        # A low rate keeps the trees full to the last.
        settings = {
            "n_estimators": trees,
            "num_leaves": leaves,
            "learning_rate": 30 / trees,
        }
        own, plain = (
            lightgbm.LGBMClassifier(**settings, n_jobs=1, verbose=-1) for _ in range(2)
        )
        own.fit(training, labels)
        plain = plain.fit(codes[:TRAINING_ROWS], labels) if texts else own
        return Case(name, own, rows, plain, codes[-TEST_ROWS:])

    def forest(name, encoder, trees, depth):
        steps = make_column_transformer((encoder, texts), remainder="passthrough")
        model = RandomForestClassifier(trees, max_depth=depth, random_state=0)
        model = make_pipeline(steps, model).fit(training, labels)
        encoded = np.asarray(model[0].transform(rows), float)
        return Case(name, model, rows, model[-1], encoded)

    ordinal = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    for name, train, *settings in (
        ("LightGBM 300×31", boosted, 300, 31),
        ("LightGBM 2000×31", boosted, 2000, 31),
        ("LightGBM 500×127", boosted, 500, 127),
        ("forest of depth 8", forest, ordinal, 100, 8),
        ("default forest", forest, ordinal, 100, None),
        # orbital cannot write a larger one for SQLite.
        ("small forest", forest, one_hot, 30, 6),
    ):
        yield name, partial(train, name, *settings)
