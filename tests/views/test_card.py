"""The views of a scorecard."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest

import treegen
from tests.support import run
from tests.views.forms import assert_adds_up, enter
from tests.views.samples import as_rows, awkward_card, card_for, loans, prices
from treegen.views.colours import HIGH, LOW, tint

TINTS = [tint(colour, 0.45) for colour in (HIGH, LOW)]


def lines_of(card):
    return list(csv.DictReader(io.StringIO(treegen.show(card, format="csv"))))


def odd_rows():
    rows = as_rows(loans(150, 1))
    return rows + [
        row | {"job": job, "age": None} for row in rows[:9] for job in ("new", None)
    ]


@pytest.mark.parametrize(
    "options", [{}, {"points": "600:50:20"}, {"unseen": "abstain"}], ids=str
)
@pytest.mark.parametrize("threshold", [None, {"bad": 0.2}])
def test_the_form_adds_up_as_predict_does(visit, options, threshold):
    card = treegen.decide(card_for(loans, **options), threshold)
    assert any(" and " in line["column"] for line in lines_of(card))
    assert_adds_up(visit(card), card, odd_rows())


@pytest.mark.parametrize(
    ("table", "options"), [(loans, {}), (loans, {"points": "600:50:20"}), (prices, {})]
)
def test_the_form_gives_the_reasons_of_explain(visit, tmp_path, table, options):
    card, rows = card_for(table, **options), table(100, 1)
    treegen.save(card, tmp_path / "card.json")
    scored = run(
        "predict", tmp_path / "card.json", "-", "--explain", stdin=rows.to_csv()
    )
    lines = csv.DictReader(io.StringIO(scored.stdout))
    for found, line in zip(enter(visit(card), card, as_rows(rows)), lines, strict=True):
        names = filter(None, (line[f"reason_{at}"] for at in (1, 2, 3)))
        assert f": {', '.join(names) or 'none'}." in found["said"].split("Reasons")[1]


@pytest.mark.parametrize("link", [None, "log"])
def test_the_form_gives_a_number(visit, link):
    card, rows = card_for(prices, link=link), odd_rows()
    found = enter(visit(card), card, rows)
    for each, expected in zip(found, card.predict(rows), strict=True):
        *terms, total = (float(text.replace(",", "")) for text in each["terms"])
        assert each["answer"] == each["terms"][-1]
        assert total == pytest.approx(expected, rel=5e-4 if link else 1e-12)
        assert (np.prod if link else sum)(terms) == pytest.approx(total, rel=2e-3)


@pytest.mark.parametrize("options", [{}, {"points": "600:50:20"}], ids=str)
def test_steps_are_to_scale_and_red_where_the_risk_rises(visit, options):
    card = card_for(loans, **options)
    points = np.array([float(line["points"]) for line in lines_of(card)[1:]])
    svg = ElementTree.fromstring(card._repr_svg_())
    bars = [b for b in svg.findall(".//{*}rect[@rx='0']") if b.get("fill") in TINTS]
    widths = np.array([float(bar.get("width")) for bar in bars])
    assert widths / widths.max() == pytest.approx(
        abs(points) / abs(points).max(), abs=0.01
    )
    # In both cards, more points mean that a row is good.
    assert [bar.get("fill") == TINTS[0] for bar in bars] == list(points < 0)
    boxes = "bars => bars.map(bar => bar.getBoundingClientRect().width)"
    on_page = np.array(visit(card).locator(".step i").evaluate_all(boxes))
    assert on_page / on_page.max() == pytest.approx(widths / widths.max(), abs=0.01)


def test_the_workbook_has_the_lines_of_the_csv_file():
    card = card_for(loans)
    book = openpyxl.load_workbook(io.BytesIO(treegen.show(card, format="xlsx")))
    heading, *rows = book["Bins"].values
    for row, line in zip(rows, lines_of(card), strict=True):
        assert (heading, row[:2]) == (tuple(line), (line["column"], line["bin"]))
        assert row[2:] == pytest.approx([float(line[x]) for x in heading[2:]], rel=1e-5)
    assert rows[0][3:] == pytest.approx((4000, np.mean(loans(4000, 0).y == "bad")))
    assert "log odds that y is good" in book["About"]["A2"].value


def test_a_card_in_points_says_how_to_read_its_score():
    card = card_for(loans, points="600:50:20")
    words, rows = " ".join(treegen.show(card).split()), loans(2000, 1)
    # 600 points are odds of 50 to 1, which is 5.64 doublings.
    assert "y is good are even at 487.1, and double with every 20 points more" in words
    assert "the answer from 488 up" in words
    assert list(card.predict(rows) == "good") == list(card.predict_raw(rows) >= 488)


def test_names_and_values_stay_text(visit):
    card = awkward_card()
    page = visit(card)
    page.locator("#row select").first.select_option(index=1)
    assert page.locator("#sum tr").count() == len(card.members) + 2
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("#base th").bounding_box()["width"] > 100
    assert page.evaluate("[window.broken, document.images.length]") == [None, 0]
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


@pytest.mark.parametrize("format", ["text", "csv", "xlsx", "svg", "png", "html"])
def test_a_card_with_no_tests_is_shown(format):
    card = treegen.train(
        prices(50, 0).assign(y=7.5), algorithm="scorecard", task="regression"
    )
    view = treegen.show(card, format=format)
    assert card.n_tests == 0
    assert (
        "7.5" in view if isinstance(view, str) else view.startswith((b"PK", b"\x89PNG"))
    )


@pytest.mark.parametrize("options", [{"format": "dot"}, {"depth": 1}])
def test_what_only_a_tree_has_is_refused(options):
    with pytest.raises(treegen.TreegenError, match="A scorecard is shown whole"):
        treegen.show(card_for(loans), **options)
