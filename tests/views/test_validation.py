"""`show --test`: its figures against the rows themselves, and against each other."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import treegen
from tests.support import run
from tests.views.forms import table_of
from tests.views.samples import card_for, loans, prices
from treegen.evaluation.validation.show import show

approx = pytest.approx


def sheet(model, rows, **options):
    return pd.read_csv(io.StringIO(show(model, format="csv", test=rows, **options)))


def meeting(rule, frame):
    """The rows that a rule describes, by pandas."""
    query = re.sub(r"(\w+) (?:is missing)", r"\1.isna()", rule)
    query = query.replace("or missing", "or income.isna()")
    query = re.sub(r"job = (\w+)", r"job in {\1}", query)
    query = re.sub(r"\{(.*?)\}", lambda found: repr(found[1].split(", ")), query)
    return frame.query(query)


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
@pytest.mark.parametrize("table", [loans, prices])
def test_each_segment_or_bin_has_the_figures_of_its_rows(table, algorithm):
    old, rows = table(4000, 0), table(1500, 1)
    model = treegen.train(old, algorithm=algorithm, effort="fast")
    rows["given"] = (
        model.predict_proba(rows)[:, 0] if model.classes else model.predict(rows)
    )
    rows["seen"] = rows.y == "bad" if model.classes else rows.y
    lines = sheet(model, rows).rename(columns={"bin": "rule"}).query("rule != 'always'")
    assert len(lines) == model.n_leaves > 4
    for line in lines.itertuples():
        own, before = meeting(line.rule, rows), len(meeting(line.rule, old)) / 4000
        now = len(own) / 1500
        assert (line.test_rows, line.share, line.test_share) == approx(
            (len(own), before, now), rel=1e-5
        )
        assert (line.test_predicted, line.test_observed, line.psi) == approx(
            (own.given.mean(), own.seen.mean(), (now - before) * np.log(now / before)),
            rel=1e-5,
        )
        span = (
            stats.binomtest(own.seen.sum(), len(own)).proportion_ci(method="wilson")
            if model.classes
            else stats.ttest_1samp(own.seen, 0).confidence_interval()
        )
        assert (line.test_low, line.test_high) == approx(
            tuple(span), rel=1e-3, abs=1e-9
        )


def number(text):
    return float(re.match(r"[\d,.]+", text)[0].replace(",", ""))


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
def test_the_figures_of_the_page_agree(visit, algorithm):
    model = treegen.train(loans(4000, 0), algorithm=algorithm, effort="fast")
    rows = loans(1500, 1)
    page, is_bad = visit(model, test=rows), rows.y == "bad"
    text = page.text_content("body")
    auc = roc_auc_score(is_bad, model.predict_proba(rows)[:, 0])
    assert re.findall(r"AUC(?:: | is | |)(0\.\d{4})", text) == [f"{auc:.4f}"] * 4
    accuracy = np.mean(model.predict(rows) == rows.y)
    found = re.findall(r"(?:Test accuracy: |Accuracy is |Accuracy)([\d.]+%)", text)
    assert found == [f"{accuracy:.2%}"] * 3
    parts = table_of(page, "#ledger")
    if algorithm == "scorecard":
        parts = parts[1 : 1 + len(model.members[0].values)]
    lift = table_of(page, ".grid:has-text('Lift for')")
    assert [row["Likeliest"] for row in lift[:4]] == [
        f"Top {n}%" for n in (1, 2, 5, 10)
    ]
    for table, size, rate in (
        (parts, "Test rows", "Test observed"),
        (lift[3:], "Rows", "Observed"),
        (table_of(page, ".grid:has-text('Calibration for')"), "Rows", "Observed"),
    ):
        filled = [(number(x[size]), number(x[rate])) for x in table if x[size] != "0"]
        assert sum(n for n, _ in filled) == 1500
        assert sum(n * share / 100 for n, share in filled) == approx(
            is_bad.sum(), abs=1
        )
    stability = table_of(page, ".grid:has-text('Stability')")[0]
    assert float(stability["PSI"]) == approx(
        sum(float(x["PSI"]) for x in parts), abs=1e-3
    )
    assert (
        page.inner_text("#drift h3") == repr(treegen.drift(model, rows)).split("\n")[0]
    )
    assert page.locator("#plots svg").count() == 4


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
def test_rows_with_no_label_or_no_answer_are_counted_apart(algorithm):
    options = {"algorithm": algorithm, "unseen": "abstain", "effort": "fast"}
    model, rows = treegen.train(loans(4000, 0), **options), loans(600, 1)
    rows.loc[:49, "y"], rows.loc[50:99, "job"] = None, "new"
    unanswered = sum(answer is None for answer in model.predict(rows))
    lines, text = sheet(model, rows), show(model, test=rows)
    total = lines.test_rows.sum() if algorithm == "compact" else lines.test_rows[0]
    assert total == 550 - unanswered < 550
    assert f"{unanswered} rows, counted as wrong" in text
    assert "leave out 50 rows with no label" in text
    assert "job: 8.3% of the rows have a value that training never saw" in text


def test_a_count_stands_for_that_many_rows():
    card, rows = card_for(loans), loans(300, 1)
    counts = 1 + rows.index % 3
    counted = sheet(card, rows.assign(n=counts), count="n")
    pd.testing.assert_frame_equal(
        counted, sheet(card, rows.loc[rows.index.repeat(counts)])
    )


def test_shares_are_compared_only_if_the_rows_are_weighted_as_in_training():
    rows = loans(600, 0).assign(w=lambda frame: frame.age)
    tree = treegen.train(rows, label="y", weight="w", effort="fast")
    assert sheet(tree, rows).psi.sum() == approx(0, abs=1e-9)
    assert sheet(tree, rows.drop(columns="w")).psi.isna().all()


def test_a_segment_with_no_test_rows_has_no_rate_and_a_finite_psi():
    tree, rows = treegen.train(loans(4000, 0), effort="fast"), loans(3, 1)
    empty = sheet(tree, rows).query("test_rows == 0")
    assert empty.test_observed.isna().all()
    assert 0 < empty.psi.sum() < np.inf


def test_the_command(tmp_path):
    saved, table = tmp_path / "card.json", tmp_path / "rows.csv"
    treegen.save(card_for(loans), saved)
    rows = loans(500, 1)
    rows.to_csv(table, index=False)
    renamed = rows.rename(columns={"y": "outcome"}).to_csv(sep="|", index=False)
    options = "--label", "outcome", "--delimiter", "|", "--format", "csv"
    piped = run("show", saved, "--test", "-", *options, stdin=renamed)
    assert piped.stdout == show(card_for(loans), format="csv", test=rows)
    learned = run("show", table, "--test", table, "--effort", "fast").stdout
    assert "The tree above, on rows.csv" in learned
    for words, message in [
        (("--format", "svg"), "no place for the figures of --test"),
        (("--max-depth", 2), "can change nothing"),
        (("--label", "outcome"), "no column 'outcome'"),
        (("--member", 1), "for a whole model"),
        (("-o", table), "is an input"),
    ]:
        result = run("show", saved, "--test", table, *words)
        assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
    with pytest.raises(treegen.TreegenError, match="is for the table of"):
        show(card_for(loans), weight="w")
