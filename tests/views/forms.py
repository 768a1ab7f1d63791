"""Typing rows into the page's form, and reading its tables."""

from datetime import datetime

import pytest

from treegen.columns.cells import spell
from treegen.views.outline import printable

# Enters each row. Returns the last thing that is lit, the answer, and all that is said.
_ENTER = """rows => rows.map(row => {
  const form = document.getElementById("row");
  form.querySelectorAll("input, select").forEach((field, at) => {
    const texts = [...field.children].map(option => option.textContent);
    if (field.options) field.selectedIndex = texts.indexOf(row[at]);
    else field.value = row[at];
  });
  form.dispatchEvent(new Event("input"));
  const text = selector => document.querySelector(selector)?.textContent ?? null;
  return {
    node: [...document.querySelectorAll(".node.lit")].at(-1)?.id ?? null,
    answer: text("#answer .class"),
    said: text("#answer"),
    terms: [...document.querySelectorAll("#sum td:last-child")].map(td => td.innerText),
  };
})"""


def enter(page, model, rows):
    entries = [[_typed(c, row[c.name]) for c in model.columns] for row in rows]
    return page.evaluate(_ENTER, entries)


def assert_agrees(page, tree, rows):
    answers = [None if a is None else printable(a) for a in tree.predict(rows).tolist()]
    nodes = [f"node-{at}" for at in tree.apply(rows)]
    found = [(each["node"], each["answer"]) for each in enter(page, tree, rows)]
    assert found == list(zip(nodes, answers, strict=True))


def assert_adds_up(page, card, rows):
    """For a card of classes, on the positive class `bad`."""
    expected = card.predict(rows), card.predict_raw(rows), card.predict_proba(rows)
    for found, label, score, shares in zip(
        enter(page, card, rows), *expected, strict=True
    ):
        assert found["answer"] == label
        if label is None:
            assert found["said"].startswith("No answer")
            continue
        *terms, total = (float(text.replace(",", "")) for text in found["terms"])
        assert [sum(terms), total] == pytest.approx([score, score], abs=1e-9)
        risk = float(found["said"].split("probability of bad ")[1].split("%")[0])
        assert risk == pytest.approx(100 * shares[card.classes.index("bad")], abs=0.1)


def table_of(page, selector):
    """A row for each of the table's, by heading."""
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    headings, *rows = page.locator(f"{selector} tr").evaluate_all(cells)
    texts = [[cell.replace("\n", " ") for cell in row] for row in rows]
    return [dict(zip(headings, row, strict=True)) for row in texts]


def _typed(column, value):
    if column.kind.is_ordered:
        if isinstance(value, datetime):
            return value.date().isoformat()
        if isinstance(value, str | None):
            return value or ""
        return repr(max(min(value, 1e308), -1e308))
    if value is None:
        return "(missing)"
    return printable(value) if spell(value) in column.values else "(an unseen value)"
