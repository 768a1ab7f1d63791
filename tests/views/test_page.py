"""The HTML report, in a real browser."""

import math

import pandas as pd
import pytest

import treegen
from tests.support import DATA, shared
from tests.trees import leaf, mixed_leaf, number_leaf, random_rows, random_tree, tree_of
from tests.views.forms import assert_agrees, enter, table_of
from tests.views.samples import AWKWARD, awkward_tree, deep_tree, large_tree
from treegen.columns.schema import Column, Kind, NumberFormat
from treegen.tree.answers import ClassAnswer, NumberAnswer
from treegen.tree.draft import Draft
from treegen.tree.statistics import ClassCounts, Moments
from treegen.views.outline import printable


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
    last = page.locator(f"#node-{len(tree.nodes) - 1}")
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
    for fold in ("#node-5 .toggle", "#node-0 .toggle"):
        page.click(fold)
        assert "Humidity = Normal" in page.inner_text("#detail")
        page.click(fold)
        assert selection(page) == "node-7"
    page.click("#node-5 .toggle")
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
    page.get_by_label("kind").select_option(label="(an unseen value)")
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
    assert page.evaluate("printed") == len(tree.nodes)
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
        "Training accuracy: 90.00%, against 86.00% for always answering no."
    )
    assert table_of(page, "#ledger")[0] == {
        "Segment": "2",
        "Rule": "x > 5",
        "Answer": "yes",
        "Predicted": "60.0%",
        "Training rows": "20",
        "Observed": "60.0% (38.7% to 78.1%)",
        "Lift": "4.29",
        "Captured": "85.7%",
    }
    assert "proba_yes" in page.text_content("#sql pre")


def test_every_part_of_the_page_shows_the_same_tree(visit):
    table = shared("data/wild/telco-churn.csv")
    tree = treegen.train(table, effort="fast")
    assert tree.for_labels.n_leaves < tree.n_leaves
    page = visit(tree)
    page.click("#expand")
    listed = {row["Segment"]: row["Predicted"] for row in table_of(page, "#ledger")}
    assert page.locator(".node .class").count() == len(listed) == tree.n_leaves
    assert page.locator("#row label").count() == len(tree.columns)
    assert page.locator("#importance tr").count() == len(tree.columns)
    assert page.text_content("#python pre") == treegen.generate(tree, proba=True)
    rows = pd.read_csv(table, dtype=str)[:40].to_dict("records")
    segments, risks = tree.node_segments[tree.apply(rows)], tree.predict_proba(rows)
    for found, at, risk in zip(enter(page, tree, rows), segments, risks, strict=True):
        assert listed[str(at)] == f"{risk[1]:.1%}"
        assert f"segment {at}, " in found["said"]
        assert f"probability of Yes {risk[1]:.1%}" in found["said"]


def test_segments_are_ranked_by_their_estimate_and_two_figures_are_explained(visit):
    few = Draft(ClassAnswer(1, (0.45, 0.55)), ClassCounts((0.0, 9.0)))
    inner = Draft(column=0, threshold=9.0, children=[few, mixed_leaf((30.0, 70.0), 1)])
    root = Draft(
        column=0, threshold=5.0, children=[mixed_leaf((900.0, 50.0), 0), inner]
    )
    rows = table_of(visit(tree_of(root)), "#ledger")
    assert [row["Segment"] for row in rows] == ["3", "2", "1"]
    assert rows[1]["Observed"] == "100.0% (70.1% to 100.0%)"

    shrunk = Draft(NumberAnswer((223.8,)), Moments(30.0, 227.9, 2900.0))
    root = Draft(column=0, threshold=5.0, children=[number_leaf(1.0, 9.0, 1.0), shrunk])
    page = visit(tree_of(root, classes=()))
    first = table_of(page, "#ledger")[0]
    assert (first["Predicted"], first["Observed"]) == (
        "223.8",
        "227.9 (207.4 to 248.4)",
    )
    assert "so the estimate can differ" in page.inner_text("#ledger")


EUROS = NumberFormat(",", ".", (("€", ""), ("(", "-"), (")", "")))


@pytest.mark.parametrize(
    ("form", "cut", "texts", "advice"),
    [
        (
            NumberFormat(time=True),
            37799.0,
            ["10:30", "10:29:59", "9:15 pm", "12:05AM", "n/a"],
            {"10": "Write it as 10:30."},
        ),
        (
            NumberFormat(percent=True),
            0.413,
            ["41.3%", "41.31 %", "20%", "0.5", "150%"],
            {"20": "Write 20%."},
        ),
        (
            EUROS,
            3400.0,
            ["3.500,00", "3.500", "3,500", "3.400 €", "3400,01", "(9.000,5)"],
            {"3,5,0": "such as 1.234,5."},
        ),
        (NumberFormat(","), 100.0, ["3,500", "100,5"], {"3.500": "3500 or 3,500."}),
        (NumberFormat(".", ","), 100.0, ["1,500", "1.500"], {"$5": "such as 1,234.5."}),
        (NumberFormat(limits=True), 5.0, ["<5", "> 5", ">=5", "≤5", "6"], {}),
    ],
)
def test_the_form_reads_a_number_as_its_column_writes_it(
    visit, form, cut, texts, advice
):
    root = Draft(column=0, threshold=cut, children=[leaf(0), leaf(1)])
    tree = tree_of(root, [Column("x", Kind.NUMBER, number_format=form)])
    page = visit(tree)
    assert_agrees(page, tree, [{"x": text} for text in texts])
    for text, words in advice.items():
        (found,) = enter(page, tree, [{"x": text}])
        assert found["answer"] is None
        assert found["said"].endswith(words)


def test_paper_gets_the_row_and_its_answer(visit):
    page = visit(large_tree(300, n_columns=60))
    page.emulate_media(media="print")
    assert not page.locator("#trial").is_visible()
    page.emulate_media(media="screen")
    page.locator("#row input").last.fill("3")
    page.emulate_media(media="print")
    assert page.locator("#answer .class").is_visible()
    hidden = "part => part.scrollHeight - part.clientHeight"
    assert [page.locator(x).evaluate(hidden) for x in ("#row", "#trial")] == [0, 0]


@pytest.mark.parametrize("width", [375, 1400])
def test_nothing_covers_the_field_that_has_the_focus(visit, width):
    page = visit(large_tree(300, n_columns=40))
    page.set_viewport_size({"width": width, "height": 700})
    page.locator("#row input").last.fill("3")
    is_on_top = """() => {
      const field = document.activeElement, box = field.getBoundingClientRect();
      return document.elementFromPoint(box.x + 9, box.y + box.height / 2) === field;
    }"""
    for _ in range(page.locator("#row input").count() - 1):
        page.keyboard.press("Shift+Tab")
        assert page.evaluate(is_on_top)


def test_a_phone_shows_a_legend_of_26_classes(visit):
    page = visit(large_tree(100, n_classes=26))
    page.set_viewport_size({"width": 375, "height": 700})
    legend, last = (
        page.locator(x).last.bounding_box() for x in ("#legend", "#legend li")
    )
    assert page.locator("#legend li").count() == 26
    assert last["y"] + last["height"] <= legend["y"] + legend["height"] + 1
