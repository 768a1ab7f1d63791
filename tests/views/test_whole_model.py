"""No view hides a column that an answer depends on, or shows a value that none does."""

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.support import run


@pytest.fixture(scope="module")
def applications():
    """`insured` decides the label, and `minority` only moves the probability."""
    insured, minority = np.indices((2, 2)).reshape(2, -1).repeat(1000, axis=1) == 1
    denied = np.arange(4000) % 100 < np.where(insured, 90, 5 + 25 * minority)
    return pd.DataFrame({"insured": insured, "minority": minority, "denied": denied})


@pytest.fixture(scope="module")
def tree(applications):
    return treegen.train(applications)


@pytest.mark.parametrize(
    "format", ["text", "rules", "mermaid", "dot", "svg", "html", "csv"]
)
def test_every_view_names_a_column_that_only_probabilities_read(tree, format):
    assert "minority" not in treegen.generate(tree)
    assert "minority" in treegen.show(tree, format=format)


def test_so_do_the_summary_the_importances_and_a_view_that_is_cut_short(applications):
    notes = []
    tree = treegen.train(applications, on_note=notes.append)
    assert "Its probabilities also depend on 'minority'." in notes[-1]
    assert '<th scope="row"><bdi>minority' in treegen.show(tree, format="html")
    assert "also tests minority" in " ".join(
        treegen.show(tree, proba=True, depth=0).split()
    )
    assert "merges" not in treegen.show(tree, proba=True)


def test_labels_need_only_the_columns_that_they_read(tree, tmp_path):
    assert tree.predict({"insured": [True, False]}).tolist() == [True, False]
    treegen.save(tree, tmp_path / "tree.json")
    (tmp_path / "rows.csv").write_text("id,insured\n1,true\n")
    words = "predict", tmp_path / "tree.json", tmp_path / "rows.csv"
    assert run(*words).stdout.splitlines()[1] == "1,true,true"
    assert "minority" in run(*words, "--proba").stderr


def test_the_page_holds_only_the_values_that_a_test_names():
    person = np.random.default_rng(0).integers(60, size=3000)
    emails = [f"person{n}@example.com" for n in person]
    tree = treegen.train({"email": emails, "y": person < 2}, keep="email")
    page = treegen.show(tree, format="html")
    assert [n for n in range(60) if f"person{n}@" in page] == [0, 1]
