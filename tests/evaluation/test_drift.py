import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treegen
from tests.support import run
from tests.tables.databases.samples import SMALL, orders

approx = pytest.approx


def customers(n_rows, seed):
    """Spending follows tenure, so a fault in one shows in splits on the other."""
    rng = np.random.default_rng(seed)
    tenure, plan = rng.integers(1, 72, n_rows), rng.choice([*"abc"], n_rows)
    spent = (tenure + rng.normal(0, 12, n_rows)).round()
    risk = np.where(tenure < 24, np.where(spent < 12, 0.9, 0.1), 0.05)
    risk = np.where((plan == "c") & (tenure >= 24), 0.8, risk)
    frame = pd.DataFrame({"tenure": tenure, "spent": spent, "plan": plan})
    frame["spent"] = frame.spent.mask(rng.random(n_rows) < 0.05)
    return frame.assign(churn=np.where(rng.random(n_rows) < risk, "yes", "no"))


@pytest.fixture(scope="module")
def tree():
    return treegen.train(customers(3000, 0), effort="fast")


@pytest.fixture
def saved(tree, tmp_path):
    treegen.save(tree, tmp_path / "tree.json")
    return tmp_path / "tree.json"


def test_fresh_samples_of_any_size_raise_no_alarm(tree):
    sizes = [1, 2, 3, 10, 30, 100, 1000] * 8 + [100_000]
    samples = (customers(size, seed) for seed, size in enumerate(sizes, 1))
    assert [treegen.drift(tree, rows).shifts for rows in samples] == [[]] * len(sizes)


@pytest.mark.parametrize("algorithm", ["id3", "c45"])
def test_an_overfitted_tree_raises_none_either(algorithm):
    def holed(rows):
        return rows.assign(tenure=rows.tenure.mask(rows.index % 3 == 0))

    tree = treegen.train(holed(customers(1500, 0)), algorithm=algorithm, prune=False)
    found = treegen.drift(tree, holed(customers(20_000, 1)))
    assert found.as_dict()["accuracy"] < found.as_dict()["training_accuracy"]
    assert not found.drifted


@pytest.mark.parametrize(
    ("column", "kind", "spoil"),
    [
        ("tenure", "blanks", lambda cells: None),
        ("tenure", "split", lambda cells: cells * 30),
        ("spent", "split", lambda cells: cells / 100),
        ("spent", "blanks", lambda cells: cells.mask(cells.index % 4 == 0)),
        ("plan", "unseen", lambda cells: cells.str.upper()),
        ("plan", "unseen", lambda cells: cells.mask(cells.index % 10 == 0, "d")),
    ],
)
def test_the_column_at_fault_is_named_alone(tree, column, kind, spoil):
    rows = customers(1000, 1)
    found = treegen.drift(tree, rows.assign(**{column: spoil(rows[column])}))
    assert [(shift.column, shift.kind) for shift in found.shifts] == [(column, kind)]


def loans(n_rows, seed, *, odds=1):
    """So few default that accuracy shows nothing."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(2), columns=[*"abc"])
    risk = 1 / (1 + np.exp(4.2 - 1.2 * frame.a - 0.5 * frame.b) / odds)
    return frame.assign(y=np.where(rng.random(n_rows) < risk, "bad", "good"))


def prices(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)).round(2), columns=[*"abc"])
    return frame.assign(y=200 + 50 * frame.a + 20 * frame.b + rng.normal(0, 60, n_rows))


def faults(tree, rows):
    return {shift.kind: shift.description for shift in treegen.drift(tree, rows).shifts}


def test_a_rare_class_whose_rate_or_ranking_decays():
    tree, rows = treegen.train(loans(6000, 0)), loans(6000, 1)
    assert faults(tree, rows) == {}
    assert list(faults(tree, rows.assign(y=rows.y[::-1].to_numpy()))) == ["auc"]
    for odds, way in ((2.2, "low"), (0.4, "high")):
        found = faults(tree, loans(6000, 1, odds=odds))
        assert found == {"rate": f"the probabilities of bad are too {way}"}
    figures = treegen.drift(tree, rows).as_dict()
    risks = tree.predict_proba(rows)[:, 0]
    assert figures["auc"] == approx(roc_auc_score(rows.y == "bad", risks))
    assert figures["rate"] == approx(np.mean(rows.y == "bad"))
    assert figures["predicted_rate"] == approx(risks.mean())


def test_class_weights_are_not_taken_for_a_wrong_rate():
    tree = treegen.train(loans(6000, 0), class_weight="balanced")
    assert faults(tree, loans(20_000, 1)) == {}
    assert "rate" in faults(tree, loans(20_000, 1, odds=3))


def test_numbers_whose_level_or_ranking_decays():
    tree, rows = treegen.train(prices(3000, 0)), prices(3000, 1)
    assert faults(tree, rows) == {}
    assert faults(tree, rows.assign(y=rows.y.mask(rows.index == 0, 1e7))) == {}
    assert faults(tree, rows.assign(y=rows.y * 1.15)) == {
        "mean": "the answers are too low"
    }
    assert "correlation" in faults(tree, rows.assign(y=rows.y[::-1].to_numpy()))
    figures, answers = treegen.drift(tree, rows).as_dict(), tree.predict(rows)
    assert figures["correlation"] == approx(np.corrcoef(answers, rows.y)[0, 1])
    assert figures["predicted_mean"] == approx(answers.mean())
    with pytest.raises(treegen.TreegenError, match="scale the column down"):
        treegen.drift(tree, rows.assign(y=rows.y * 1e200))


def test_labels_that_no_longer_fit_are_named_once(tree):
    rows = customers(1000, 1)
    found = treegen.drift(tree, rows.assign(churn=rows.churn[::-1].to_numpy()))
    assert [shift.kind for shift in found.shifts] == ["accuracy", "auc"]
    assert found.at_fault == ["churn"]


def test_the_figures_are_those_of_the_rows(tree, saved, tmp_path):
    old, rows = customers(3000, 0), customers(400, 1)
    rows.loc[:1, "plan"] = "d"
    rows.to_csv(tmp_path / "rows.csv", index=False)
    result = run("drift", saved, tmp_path / "rows.csv", "--json")
    found = json.loads(result.stdout)
    assert (result.exit_code, found["drifted"], found["rows"]) == (0, False, 400)
    for key, frame in (("accuracy", rows), ("training_accuracy", old)):
        assert found[key] == approx((tree.predict(frame) == frame.churn).mean())
    for key, frame in (("now", rows), ("training", old)):
        segments = tree.node_segments[tree.apply(frame)]
        for each in found["segments"]:
            assert each[key] == approx((segments == each["segment"]).mean())
    columns = {column.pop("name"): column for column in found["columns"]}
    assert columns["plan"] == {"training_blank": 0, "blank": 0, "unseen": 2 / 400}
    assert columns["spent"]["blank"] == rows.spent.isna().mean()
    assert columns["spent"]["training_blank"] == approx(old.spent.isna().mean(), 1e-5)


def test_the_commands_tell_of_a_shift(saved):
    rows = customers(500, 1).drop(columns="churn")
    sound, in_days = (rows.assign(tenure=rows.tenure * n).to_csv() for n in (1, 30))
    result = run("drift", saved, "-", stdin=in_days)
    assert result.exit_code == 1
    assert result.stdout.splitlines()[1].startswith("  tenure: ")
    assert "Accuracy" not in result.stdout
    result = run("predict", saved, "-", stdin=in_days)
    assert result.exit_code == 0
    assert "treegen drift" in result.stderr
    assert "  tenure: " in result.stderr
    assert "drift" not in run("predict", saved, "-", stdin=sound).stderr


def test_a_tree_in_format_1(saved):
    document = json.loads(saved.read_text()) | {"version": 1}
    del document["task"]
    for column in document["columns"]:
        del column["blank_share"]
    saved.write_text(json.dumps(document))
    rows = customers(1000, 1)
    assert not treegen.drift(saved, rows).drifted
    (shift,) = treegen.drift(saved, rows.assign(tenure=None)).shifts
    assert shift.column == "tenure"
    assert "blank in 100.0% of all rows" in shift.description


def test_a_number():
    def sales(seed):
        rows = customers(2000, seed)[["tenure"]]
        noise = np.random.default_rng(seed).standard_t(3, 2000)
        return rows.assign(value=rows.tenure + 3 * noise)

    old, rows = sales(0), sales(1)
    model = DecisionTreeRegressor(max_leaf_nodes=12).fit(old[["tenure"]], old.value)
    tree = treegen.from_sklearn(model, label="value")
    found = treegen.drift(tree, rows)
    errors = model.predict(old[["tenure"]]) - old.value
    assert found.as_dict()["training_rmse"] == approx(np.sqrt((errors**2).mean()))
    assert "mean prediction" in repr(found)
    assert not found.drifted
    assert treegen.drift(tree, rows.assign(value=rows.value * 1.4)).at_fault == [
        "value"
    ]
    assert treegen.drift(tree, rows.assign(tenure=1)).at_fault == ["tenure"]


def test_weights_are_those_of_training():
    old, rows = (customers(2000, seed) for seed in (0, 1))
    old, rows = (f.assign(w=np.where(f.tenure < 24, 9, 1)) for f in (old, rows))
    tree = treegen.train(old, label="churn", weight="w", effort="fast")
    assert not treegen.drift(tree, rows).drifted
    assert treegen.drift(tree, rows.assign(w=1)).drifted
    unweighted = treegen.drift(tree, rows.drop(columns="w"))
    assert not unweighted.drifted
    assert "--weight" in repr(unweighted)


def test_an_imported_tree_with_class_weights_raises_no_alarm():
    rows = customers(3000, 0)
    model = DecisionTreeClassifier(max_depth=2, class_weight="balanced")
    tree = treegen.from_sklearn(model.fit(rows[["tenure", "spent"]], rows.churn))
    assert not treegen.drift(tree, rows).drifted


def test_blanks_are_estimated_past_the_memory_budget(tmp_path):
    orders().to_pandas().to_csv(tmp_path / "orders.csv", index=False)
    tree = treegen.train(tmp_path / "orders.csv", memory=SMALL, effort="fast")
    shares = {column.name: column.blank_share for column in tree.columns}
    assert shares["Net amount"] == approx(0.05, abs=0.02)
    assert not treegen.drift(tree, orders(seed=1)).drifted


def test_mistakes(tree):
    rows = customers(10, 1)
    for table, options, message in [
        (rows[:0], {}, "no rows"),
        (rows.drop(columns="plan"), {}, "no column 'plan'"),
        (rows, {"label": "left"}, "no column 'left'"),
    ]:
        with pytest.raises(treegen.TreegenError, match=message):
            treegen.drift(tree, table, **options)
    with pytest.raises(treegen.TreegenError, match="a tree or its file"):
        treegen.drift(rows, tree)


def card(rows, **options):
    return treegen.train(rows, algorithm="scorecard", effort="fast", **options)


@pytest.mark.parametrize(
    "options", [{}, {"unseen": "abstain"}, {"points": "600:50:20"}]
)
def test_a_scorecard_raises_no_false_alarm_and_names_the_column_at_fault(options):
    model = card(customers(3000, 0), **options)
    for seed, size in enumerate([1, 3, 30, 1000] * 4 + [50_000], 1):
        assert treegen.drift(model, customers(size, seed)).shifts == []
    rows = customers(1000, 1)
    for column, kind, cells in [
        ("tenure", "blanks", None),
        ("tenure", "split", rows.tenure * 30),
        ("spent", "split", rows.spent / 100),
        ("plan", "unseen", rows.plan.mask(rows.index % 10 == 0, "d")),
    ]:
        found = treegen.drift(model, rows.assign(**{column: cells}))
        assert [(shift.column, shift.kind) for shift in found.shifts] == [
            (column, kind)
        ]


def test_the_shares_of_a_scorecard_s_bins(tmp_path):
    old, rows = loans(6000, 0), loans(2000, 1)
    rows["a"] += 0.5
    treegen.save(card(old, interactions=False), tmp_path / "card.json")
    result = run("drift", tmp_path / "card.json", "-", "--json", stdin=rows.to_csv())
    found = json.loads(result.stdout)
    assert (result.exit_code, found["at_fault"]) == (1, ["a"])
    assert len(found["bins"]) > 4
    for each in found["bins"]:
        before, now = (frame.eval(each["bin"]).mean() for frame in (old, rows))
        expected = before, now, (now - before) * np.log(now / before)
        assert (each["training"], each["now"], each["psi"]) == approx(expected)


@pytest.mark.parametrize("options", [{}, {"class_weight": "balanced"}])
def test_a_scorecard_whose_rate_or_ranking_decays(options):
    model, rows = card(loans(6000, 0), **options), loans(6000, 1)
    assert faults(model, rows) == {}
    assert list(faults(model, rows.assign(y=rows.y[::-1].to_numpy()))) == ["auc"]
    assert list(faults(model, loans(6000, 1, odds=2.5))) == ["rate"]
    figures = treegen.drift(model, loans(50_000, 2)).as_dict()
    assert figures["predicted_auc"] == approx(figures["auc"], abs=0.04)


@pytest.mark.parametrize("link", [None, "log"])
def test_a_scorecard_of_numbers_whose_level_or_ranking_decays(link):
    old, rows = (
        frame.assign(y=frame.y + 200) for frame in (prices(3000, 0), prices(3000, 1))
    )
    model = card(old, link=link)
    assert faults(model, rows) == {}
    assert list(faults(model, rows.assign(y=rows.y * 1.1))) == ["mean"]
    assert "correlation" in faults(model, rows.assign(y=rows.y[::-1].to_numpy()))
    if link is None:
        trained = np.sqrt(np.mean((model.predict(old) - old.y) ** 2))
        found = treegen.drift(model, rows).as_dict()
        assert found["predicted_rmse"] == approx(trained, rel=0.02)
        assert "rmse" in faults(
            model, rows.assign(y=rows.y + 150 * (-1) ** np.arange(3000))
        )
