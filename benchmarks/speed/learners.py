"""Each entrant takes a frame to learn from, and returns its model's `predict`.

All start from the same raw frame, so a peer's time includes the encoding that it needs.
"""

from functools import partial

import numpy as np
import pandas as pd

from treegen.parallel import thread_count


def treegen_with(**options):
    def learn(frame):
        import treegen

        return treegen.train(frame, label="class", **options).predict

    return learn


def one_hot(frame, columns=None):
    features = pd.get_dummies(frame.drop(columns="class"))
    return (
        features if columns is None else features.reindex(columns=columns, fill_value=0)
    )


def scikit_with(**options):
    def learn(frame):
        from sklearn.tree import DecisionTreeClassifier

        features = one_hot(frame)
        model = DecisionTreeClassifier(random_state=0, **options)
        model.fit(features, frame["class"])
        return lambda test: model.predict(one_hot(test, features.columns))

    return learn


def scikit_tuned(frame, regression=False):
    """`ccp_alpha` from up to twelve values, by five folds, on every core."""
    import joblib
    from sklearn.model_selection import GridSearchCV, KFold
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    encoded = one_hot(frame)
    features, labels = encoded.to_numpy(np.float32), frame["class"].to_numpy()
    if regression:
        model = DecisionTreeRegressor(min_samples_leaf=5, random_state=0)
    else:
        model = DecisionTreeClassifier(random_state=0)
        classes, labels = np.unique(labels, return_inverse=True)
    alphas = model.cost_complexity_pruning_path(features, labels).ccp_alphas.clip(0)
    grid = {"ccp_alpha": np.unique(np.quantile(alphas, np.linspace(0, 1, 12)))}
    folds = KFold(5, shuffle=True, random_state=0)
    with joblib.parallel_config("threading", n_jobs=thread_count()):
        search = GridSearchCV(model, grid, cv=folds).fit(features, labels)

    def predict(test):
        found = search.predict(one_hot(test, encoded.columns).to_numpy(np.float32))
        return found if regression else classes[found]

    return predict


def lightgbm_tree(frame):
    import lightgbm

    def encode(rows):
        texts = rows.select_dtypes(exclude="number").columns
        return rows.drop(columns="class").astype(dict.fromkeys(texts, "category"))

    settings = {"objective": "binary", "num_leaves": 255, "learning_rate": 1.0}
    settings |= {"num_threads": thread_count(), "verbose": -1}
    model = lightgbm.train(settings, lightgbm.Dataset(encode(frame), frame["class"]), 1)
    return lambda test: model.predict(encode(test)) > 0.5


def ydf_cart(frame):
    import ydf

    ydf.verbose(0)
    learner = ydf.CartLearner(label="class", num_threads=thread_count())
    model = learner.train(frame)
    labels = {str(label): label for label in frame["class"].unique()}
    return lambda test: np.array([labels[c] for c in model.predict_class(test)])


LEARNERS = {
    "treegen": treegen_with(),
    "treegen numbers": treegen_with(task="regression"),
    "treegen c45": treegen_with(algorithm="c45"),
    "treegen fast": treegen_with(effort="fast"),
    "treegen fast 255": treegen_with(effort="fast", max_leaves=255),
    "scikit-learn": scikit_with(),
    "scikit-learn 255": scikit_with(max_leaf_nodes=255),
    "scikit-learn tuned": scikit_tuned,
    "scikit-learn numbers": partial(scikit_tuned, regression=True),
    "LightGBM 255": lightgbm_tree,
    "YDF": ydf_cart,
}
