"""The default learner stays accurate and small on public tables."""

import statistics

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import treegen
from tests.support import shared

# By table: the least score, in five folds, and the most leaves. Each floor is a little
# below what was measured, so that chance changes to a tree pass and real losses do not.
ACCURACY = {
    "uci/segment.arff": (0.953, 43),
    "uci/soybean.arff": (0.929, 38),
    "uci/spambase.arff": (0.924, 61),
    "uci/kr-vs-kp.arff": (0.985, 28),
    "uci/adult.arff": (0.846, 18),
}
AUC = {
    "business/Default.csv": (0.934, 18),
    "business/Caravan.csv": (0.729, 26),
    "business/credit_data.csv": (0.798, 55),
    "business/wa_churn.csv": (0.826, 48),
}
R2 = {
    "regression/abalone.arff.gz": (0.464, 30),
    "regression/autompg.arff.gz": (0.772, 23),
    "regression/cal-housing.arff.gz": (0.744, 317),
    "regression/puma8NH.arff.gz": (0.633, 52),
}


def folds(path, **options):
    """For each fold: the tree learned without it, and its rows."""
    table = treegen.read_table(shared(f"data/{path}"))
    label = table.names[-1]
    table = table.take(np.flatnonzero(table.frame[label].notna()))
    places = np.random.RandomState(0).permutation(len(table)) % 5
    for fold in range(5):
        training = table.take(np.flatnonzero(places != fold))
        rows = table.take(np.flatnonzero(places == fold)).frame
        yield (
            treegen.train(training, label=label, **options),
            rows,
            rows[label].to_numpy(),
        )


def accuracy(path):
    for tree, rows, labels in folds(path, task="classification"):
        yield np.mean(tree.predict(rows) == labels), tree.for_labels.n_leaves


def auc(path):
    for tree, rows, labels in folds(path):
        risks = tree.predict_proba(rows)[:, 1]
        yield roc_auc_score(labels == tree.classes[1], risks), tree.n_leaves


def r2(path):
    for tree, rows, labels in folds(path, task="regression"):
        yield r2_score(labels, tree.predict(rows)), tree.n_leaves


@pytest.mark.parametrize(
    ("measure", "path", "limits"),
    [
        pytest.param(measure, path, limits, id=path)
        for measure, floors in ((accuracy, ACCURACY), (auc, AUC), (r2, R2))
        for path, limits in floors.items()
    ],
)
def test_the_score_and_the_size_hold(measure, path, limits):
    score, leaves = map(statistics.fmean, zip(*measure(path), strict=True))
    assert score >= limits[0]
    assert leaves <= limits[1]
