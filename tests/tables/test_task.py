import numpy as np
import pytest

import treegen
from tests.support import DATA
from treegen import TreegenError
from treegen.tables.reader import read_table
from treegen.tables.roles.assignment import assign_roles

N = 1500
RNG = np.random.RandomState(3)
X = RNG.randn(3, N)
NOISE = RNG.randn(N)


def roles(y, columns=X, **options):
    table = {f"x{at}": column for at, column in enumerate(columns)}
    return assign_roles(read_table(table | {"y": y}), **options)


def coded(n_classes):
    codes = RNG.randint(n_classes, size=N)
    return codes, RNG.randn(6, n_classes)[:, codes] + RNG.randn(6, N)


@pytest.mark.parametrize(
    "y",
    [
        X[0] + NOISE,
        np.round(200_000 + 50_000 * NOISE),
        np.round(10 + 2 * X[0] + NOISE),
        np.round(40 + 8 * NOISE),
        np.argsort(np.argsort(X[0] + NOISE)) * 20 // N,
        np.round(2 * X[1] + NOISE) / 2,
    ],
    ids=["fractions", "prices", "rings", "unexplained ages", "even grades", "halves"],
)
def test_a_quantity_is_a_number_to_predict(y):
    examples = roles(y)
    assert examples.classes == ()
    assert examples.labels.dtype == np.float64
    np.testing.assert_array_equal(examples.labels, y)
    assert examples.notes[0].startswith("Label: 'y', the last column: a number.")


@pytest.mark.parametrize("n_classes", [3, 10, 26, 60])
def test_codes_are_classes(n_classes):
    assert roles(*coded(n_classes)).classes == tuple(range(n_classes))


def test_money_is_a_number_to_predict():
    amounts = RNG.randint(200, 230, size=N)
    assert roles([f"${n}" for n in amounts]).labels.tolist() == amounts.tolist()
    claims = np.where(np.arange(N) < 30, RNG.randint(5000, 5200, size=N), 0)
    assert roles(claims).labels.tolist() == claims.tolist()
    assert assign_roles(read_table({"x": X[0], "UnitPrice": amounts})).classes == ()
    for name in ("price_code", "welfare"):
        with pytest.raises(TreegenError, match="amounts or codes"):
            assign_roles(read_table({"x": X[0], name: amounts}))


def test_a_strong_but_inexact_predictor_of_a_number_is_no_leak():
    assert len(roles(np.exp(X[0] + NOISE / 4)).notes) == 1


@pytest.mark.parametrize("code", [-200, -9, 999])
def test_a_number_that_may_mean_missing_is_pointed_out(code):
    sizes = np.round(50 + 10 * X[0])
    coded = np.where(np.arange(N) % 20, sizes, code)
    for examples in (roles(coded, X[1:]), roles(NOISE, [coded])):
        assert examples.notes[-1].endswith(f"give --missing {code}.")
    for honest in (
        sizes,
        np.where(coded == code, 0, sizes),
        np.minimum(sizes + 40, 99),
    ):
        assert len(roles(NOISE, [honest]).notes) == 1


def test_without_evidence_the_user_is_asked():
    codes, columns = coded(26)
    scattered = RNG.choice(9000, 26, replace=False)[codes]
    for y, x in ((codes, X), (scattered, columns)):
        with pytest.raises(TreegenError, match="--task regression"):
            roles(y, x)
        assert len(roles(y, x, task="classification").classes) == 26
        assert roles(y, x, task="regression").labels.tolist() == y.tolist()


@pytest.mark.parametrize("task", [None, "regression", "classification"])
def test_an_infinite_label_is_refused(task):
    with pytest.raises(TreegenError, match="holds -inf"):
        roles(np.append(NOISE[1:], -np.inf), task=task)


def test_a_number_to_predict_may_be_blank_but_not_text():
    options = {"columns": [[1, 2, 2]], "label": "y", "task": "regression"}
    assert roles(["$1,200.50", "NA", "$3"], **options).labels.tolist() == [1200.5, 3]
    with pytest.raises(TreegenError, match="'high', which is not a number"):
        roles(["1", "high", "3"], **options)


def test_identifiers_and_leaks_are_found_beside_a_number():
    y = np.exp(X[0] + NOISE)
    examples = roles(y, [np.arange(N), X[0], y * 1.2])
    assert [column.name for column in examples.columns] == ["x1", "x2"]
    assert examples.notes[-1].startswith("'x2' alone")


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_the_classic_learners_refuse_a_number(algorithm):
    with pytest.raises(TreegenError, match="--algorithm compact"):
        treegen.train(DATA / "diabetes.csv", algorithm=algorithm)
