"""The HTML report, in a real browser."""

import math
from datetime import datetime

import pytest

import treegen
from tests.support import DATA
from tests.trees import leaf, mixed_leaf, random_rows, random_tree, tree_of
from tests.views.samples import AWKWARD, awkward_tree, deep_tree, large_tree
from treegen.columns.cells import spell
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft
from treegen.tree.simplify import simplify
from treegen.views.outline import printable

# Enters each row, and returns the node at which the lit path ends with the answer.
ENTER = """rows => rows.map(row => {
  const form = document.getElementById("row");
  form.querySelectorAll("input, select").forEach((field, at) => {
    const texts = [...field.children].map(option => option.textContent);
    if (field.options) field.selectedIndex = texts.indexOf(row[at]);
    else field.value = row[at];
  });
  form.dispatchEvent(new Event("input"));
  const end = [...document.querySelectorAll(".node.lit")].at(-1);
  const answer = document.querySelector("#answer .class");
  return [Number(end.id.slice(5)), answer?.textContent];
})"""


@pytest.fixture
def visit(tab, tmp_path):
    def open_report(tree, **options):
        treegen.show(tree, tmp_path / "report.html", **options)
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    return open_report


def typed(column, value):
    if column.kind.is_ordered:
        if isinstance(value, datetime):
            return value.date().isoformat()
        return "" if value is None else repr(max(min(value, 1e308), -1e308))
    if value is None:
        return "(missing)"
    return printable(value) if spell(value) in column.values else "(a new value)"


def assert_agrees(page, tree, rows):
    shown = simplify(tree)
    entries = [[typed(c, row[c.name]) for c in shown.columns] for row in rows]
    answers = [None if a is None else printable(a) for a in tree.predict(rows).tolist()]
    expected = zip(shown.apply(rows).tolist(), answers, strict=True)
    assert page.evaluate(ENTER, entries) == [list(pair) for pair in expected]


@pytest.mark.parametrize("unseen", ["fallback", "abstain"])
def test_the_form_agrees_with_the_interpreter(visit, unseen):
    for seed in range(10):
        tree = random_tree(seed, classes=("a", "b", "c"), unseen=unseen)
        assert_agrees(visit(tree), tree, random_rows(seed, 25))


def test_the_form_at_the_edge_of_a_threshold_and_on_a_marker(visit):
    column = Column("x", Kind.NUMBER, markers=("", "-999"))
    root = Draft(column=0, threshold=0.1, missing=1, children=[leaf(0), leaf(1)])
    tree = tree_of(root, [column])
    values = [math.nextafter(0.1, 0), 0.1, math.nextafter(0.1, 1), -999.0, -998.0]
    assert_agrees(visit(tree), tree, [{"x": value} for value in values])


def test_typing_a_number_and_a_time(visit):
    noon = Draft(column=3, threshold=43199.0, children=[leaf(0), leaf(1)])
    page = visit(tree_of(Draft(column=0, threshold=5.0, children=[noon, leaf(0)])))
    for moment, answer in (("11:59:59", "no"), ("12:00", "yes")):
        page.get_by_label("day").fill(f"1970-01-01T{moment}")
        assert page.inner_text("#answer .class") == answer
    page.get_by_label("x", exact=True).press_sequentially("6e")
    assert page.inner_text("#answer") == "x is not a number."
    assert page.locator(".node.lit").count() == 0


def test_names_and_values_stay_text(visit):
    tree = awkward_tree()
    page = visit(tree, title=AWKWARD[0])
    rows = [dict.fromkeys(AWKWARD, text) for text in AWKWARD]
    assert_agrees(page, tree, rows)
    assert page.inner_text("h1") == page.title() == AWKWARD[0]
    names = list(map(printable, AWKWARD))
    assert page.locator("#legend bdi").all_text_contents() == names
    assert page.locator("#row label > bdi").all_text_contents() == names
    assert page.text_content("#python pre") == treegen.generate(tree, "python")
    assert page.evaluate("[window.broken, document.images.length]") == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 1400


def test_collapse_search_and_copy(visit):
    tree = treegen.train(DATA / "tennis.csv", algorithm="id3")
    page = visit(tree, dialect="postgres")
    rows = page.locator(".node")
    assert rows.count() == 8
    page.click("#collapse")
    assert rows.count() == 4
    rows.last.click()
    assert rows.count() == 6
    page.keyboard.press("ArrowDown")
    assert "Outlook = Sunny and Humidity = High" in page.inner_text("#detail")
    page.fill("#search", "strong")
    assert page.inner_text("#found") == "1 found"
    assert page.locator(".node .test").all_inner_texts() == [
        *("All rows", "Outlook = Rain", "Wind = Strong"),
        *("Outlook = Sunny", "Humidity = High"),
    ]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.click("#sql .copy")
    page.get_by_text("Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == treegen.generate(tree, "sql", dialect="postgres")
    assert page.locator("#importance tr").count() == 3


@pytest.mark.parametrize("n_leaves", [200, 2500])
def test_a_large_tree(visit, n_leaves):
    tree = large_tree(n_leaves)
    page = visit(tree)
    assert page.locator(".node").count() <= 40
    page.click("#expand")
    page.press("#tree", "End")
    last = page.locator(f"#node-{len(simplify(tree).nodes) - 1}")
    assert last.bounding_box()["y"] < 900
    rows = [
        {c.name: 100.0 * (at * k % 11) for k, c in enumerate(tree.columns)}
        for at in range(11)
    ]
    assert_agrees(page, tree, rows)


def test_a_deep_tree(visit):
    tree = deep_tree(1200)
    assert_agrees(visit(tree), tree, [{"x": -1.0}, {"x": 600.5}])


def selection(page):
    return page.locator('.node[aria-selected="true"]').get_attribute("id")


def test_the_selection_and_the_lit_path_outlast_folding_and_searching(visit):
    page = visit(treegen.train(DATA / "tennis.csv", algorithm="id3"))
    page.get_by_label("Outlook").select_option(label="Sunny")
    page.get_by_label("Humidity").select_option(label="Normal")
    for act in (
        lambda: page.click("#node-2 .toggle"),
        lambda: page.click("#collapse"),
        lambda: page.fill("#search", "overcast"),
        lambda: page.fill("#search", ""),
    ):
        act()
        assert (selection(page), page.locator(".node.lit").count()) == ("node-7", 3)
    page.click("#node-5 .toggle")
    assert selection(page) == "node-5"
    page.press("#tree", "ArrowUp")
    assert selection(page) == "node-2"


def test_finding_leaves_by_class_and_by_value(visit):
    towns = Column("Region", Kind.CATEGORY, tuple(f"town {at}" for at in range(12)))
    inner = Draft(column=1, threshold=1.0, children=[leaf(0), leaf(1)])
    root = Draft(column=0, groups=[(0,), ()], fallback=1, children=[leaf(1), inner])
    page = visit(tree_of(root, [towns, Column("R2", Kind.NUMBER)], ("L", "R")))
    page.fill("#search", "R")
    assert page.inner_text("#found") == "2 found"
    for button, node in (("#next", 1), ("#next", 4), ("#next", 1), ("#previous", 4)):
        page.click(button)
        assert selection(page) == f"node-{node}"
    assert page.inner_text("#found") == "2 of 2"
    page.fill("#search", "town 0")
    assert page.locator(".match .test").all_inner_texts() == [
        "Region = town 0 or missing",
        "Region != town 0",
    ]
    page.locator("#legend button").first.click()
    assert page.locator(".match .class").all_inner_texts() == ["L"]


def test_the_answer_of_the_form(visit):
    columns = [Column("x", Kind.NUMBER), Column("kind", Kind.CATEGORY, ("a", "b"))]
    inner = Draft(column=1, groups=[(0,), (1,)], children=[leaf(0), leaf(1)])
    root = Draft(column=0, threshold=8.0, children=[leaf(0), inner])
    page = visit(tree_of(root, columns, unseen="abstain"))
    x = page.get_by_label("x", exact=True)
    page.get_by_label("kind").select_option(label="(a new value)")
    x.fill("1,500")
    assert page.inner_text("#answer").endswith("Write 1500 or 1.500.")
    x.fill("75")
    assert page.inner_text("#answer").startswith("No answer")
    x.fill("7,5")
    assert "does not test kind" in page.inner_text("#answer")
    page.goto("about:blank")
    page.go_back()
    assert (x.input_value(), page.inner_text("#answer .class")) == ("7,5", "no")
    page.get_by_text("Clear").click()
    assert page.locator("#answer .class, #detail .class, .lit").count() == 0


def test_the_answer_stays_in_sight_on_a_long_form(visit):
    page = visit(large_tree(300, n_columns=60))
    page.locator("#row input").last.fill("3")
    answer, form = (page.locator(part).bounding_box() for part in ("#answer", "#trial"))
    assert form["y"] < answer["y"] < form["y"] + 100


@pytest.mark.parametrize("width", [375, 1280])
@pytest.mark.parametrize("tree", [awkward_tree(), large_tree(150), deep_tree(60)])
def test_nothing_is_cut_off_at_the_side(visit, tree, width):
    page = visit(tree)
    page.set_viewport_size({"width": width, "height": 800})
    page.click("#expand")
    beyond = """() => {
      const edge = document.getElementById("tree").getBoundingClientRect().right;
      return [...document.querySelectorAll(".test, .node .class, .counts, .bar")]
        .filter(part => part.getBoundingClientRect().right > edge
          || part.scrollWidth > part.clientWidth + 1).length;
    }"""
    assert page.evaluate(beyond) == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_paper_gets_every_node_and_all_the_code(visit):
    tree = large_tree(200)
    page = visit(tree)
    page.evaluate("""() => addEventListener("beforeprint", () => {
      window.printed = document.querySelectorAll(".node").length })""")
    page.pdf()
    assert page.evaluate("printed") == len(simplify(tree).nodes)
    assert page.locator(".node").count() <= 40
    page.emulate_media(media="print")
    scrolls = "parts => parts.filter(p => p.scrollHeight > p.clientHeight + 1).length"
    assert page.locator("pre, #tree").evaluate_all(scrolls) == 0


def test_the_page_says_what_the_tree_does_and_where_the_risk_is(visit):
    leaves = [mixed_leaf((78.0, 2.0), 0), mixed_leaf((8.0, 12.0), 1)]
    tree = tree_of(Draft(column=0, threshold=5.0, children=leaves))
    page = visit(tree, proba=True)
    assert page.inner_text("#purpose") == "Predicts label (no or yes) from x."
    assert page.inner_text("#fit b") == (
        "Training accuracy: 90.0%, against 86.0% for always answering no."
    )
    assert page.locator("#risks tbody tr").first.locator("td").all_inner_texts() == [
        *("2", "x > 5", "20", "60.0%", "4.29", "86%")
    ]
    assert "proba_yes" in page.text_content("#sql pre")
