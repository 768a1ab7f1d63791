import io
import itertools
import random
from xml.etree import ElementTree

import pytest
from PIL import Image

import treegen
from tests.support import DATA, run
from tests.trees import leaf, mixed_leaf, random_tree, tree_of
from tests.views.samples import (
    AWKWARD,
    awkward_card,
    awkward_tree,
    card_for,
    deep_tree,
    large_tree,
    loans,
)
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft
from treegen.views.placement import spread

TEXT_BOXES = """() => [...document.querySelectorAll("text")].map(text => {
  const box = text.getBBox();
  return [box.x, box.y, box.x + box.width, box.y + box.height, text.textContent];
})"""


def texts(svg):
    return [e.text for e in ElementTree.fromstring(svg).findall(".//{*}text")]


def many_categories():
    column = Column("town", Kind.CATEGORY, tuple(f"town {at}" for at in range(900)))
    groups = [tuple(range(at, 900, 60)) for at in range(60)]
    root = Draft(column=0, groups=groups, children=[leaf(at, 60) for at in range(60)])
    return tree_of(root, [column], tuple(range(60)), "abstain")


def test_no_two_nodes_of_a_level_overlap():
    for seed in range(200):
        tree, rng = random_tree(seed), random.Random(seed)
        children = [getattr(node, "children", ()) for node in tree.nodes]
        breadths = [rng.uniform(1, 50) for _ in children]
        centres, level = spread(children, breadths, 3), [0]
        while level:
            assert centres[level[0]] - breadths[level[0]] / 2 > -1e-9
            for a, b in itertools.pairwise(level):
                assert centres[b] - centres[a] > (breadths[a] + breadths[b]) / 2 + 2.999
            level = [child for node in level for child in children[node]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: treegen.train(DATA / "mushrooms.csv", algorithm="id3"),
        lambda: tree_of(leaf(0)),
        lambda: large_tree(220),
        awkward_tree,
        many_categories,
        lambda: card_for(loans),
        awkward_card,
    ],
)
def test_a_browser_finds_no_text_overlapping_or_cut_off(tab, make):
    svg = treegen.show(make(), format="svg", title=" ".join(AWKWARD))
    tab.set_content(svg)
    size = ElementTree.fromstring(svg).attrib
    boxes = tab.evaluate(TEXT_BOXES)
    assert [box[4] for box in boxes] == texts(svg)
    for left, top, right, bottom, _ in boxes:
        assert 0 <= left <= right <= int(size["width"])
        assert 0 <= top <= bottom <= int(size["height"])
    for a, b in itertools.combinations(boxes, 2):
        # The boxes of lines hold some space above and below their letters.
        apart = a[2] <= b[0] or b[2] <= a[0] or a[3] - 2 <= b[1] or b[3] - 2 <= a[1]
        assert apart, (a, b)
    assert tab.evaluate("window.broken") is None


def test_the_picture_has_real_names_and_counts(tmp_path):
    title = "Will Peter Play Golf? $5 or $6"
    for name in ("t.svg", "t.png"):
        result = run(
            "show",
            DATA / "tennis.csv",
            "--algorithm",
            "id3",
            "--title",
            title,
            "-o",
            tmp_path / name,
        )
        assert (result.exit_code, result.stdout) == (0, "")
    shown = set(texts((tmp_path / "t.svg").read_text()))
    assert {title, "Outlook", "Overcast", "14 rows", "Yes (9)"} <= shown
    image = Image.open(tmp_path / "t.png")
    colours = {colour for _, colour in image.getcolors(1 << 20)}
    assert {(0x3B, 0x7D, 0xD8), (0xEE, 0x84, 0x34), (0x1F, 0x27, 0x33)} <= colours


@pytest.mark.filterwarnings("ignore:No installed font")
def test_png_takes_any_text_and_repeats_its_bytes():
    first, second = (treegen.show(awkward_tree(), format="png") for _ in range(2))
    assert first == second
    assert Image.open(io.BytesIO(first)).width > 1000


def test_png_says_which_letters_no_font_has():
    with pytest.warns(UserWarning, match="No installed font has '\U00016a40'"):
        treegen.show(tree_of(leaf(0)), format="png", title="\U00016a40")


def test_a_png_too_large_to_read_is_refused_and_its_top_is_not():
    tree = deep_tree(1200)
    with pytest.raises(treegen.TreegenError, match="--depth"):
        treegen.show(tree, format="png")
    assert treegen.show(tree, format="png", depth=2).startswith(b"\x89PNG")


def test_a_notebook_gets_the_top_of_a_large_tree():
    shown = texts(large_tree(500)._repr_svg_())
    assert len(shown) < 200
    assert any(text.endswith("leaves below") for text in shown)
    assert "yes" in texts(deep_tree(3)._repr_svg_())


@pytest.mark.parametrize("rare", [0, 1])
def test_leaves_with_one_label_are_coloured_by_the_risk_of_a_rare_class(rare):
    def risky(percent, rows):
        counts = [rows * percent / 100, rows * (1 - percent / 100)]
        return mixed_leaf(counts[:: 1 - 2 * rare], 1 - rare)

    inner = Draft(column=0, threshold=2.0, children=[risky(15, 100), risky(40, 100)])
    tree = tree_of(Draft(column=0, threshold=1.0, children=[risky(4, 300), inner]))
    svg = ElementTree.fromstring(treegen.show(tree, format="svg", proba=True))
    cards = [box.get("stroke") for box in svg.findall(".//{*}rect[@rx='7']")]
    low, average, high = (bytes.fromhex(cards[at][1:]) for at in (1, 3, 4))
    redness = [colour[0] - colour[2] for colour in (low, average, high)]
    assert redness[0] < -80 < redness[1] < 80 < redness[2]
