"""Text with an order is cut by thresholds, in generated code as in `predict`."""

from datetime import date, time, timedelta

import pytest

import treegen
from tests.tables.samples import write
from treegen import TreegenError

DAYS = [date(2020, 1, 1) + timedelta(days=9 * n) for n in range(20)]
# Training cells in rising order, and new cells from the lower and the upper half.
CASES = {
    "times": (
        [f"{hour:02}:15" for hour in range(4, 24)],
        ["0:01", "12:10 AM", "9:59:59.5", time(13)],
        ["19:10", "2:30 pm", time(23, 59, 59)],
    ),
    "dates": (
        [f"{day:%d%b%Y}".upper() for day in DAYS],
        ["31DEC2019", "02feb2020"],
        ["01JAN2021", "2020-06-01"],
    ),
    "moments": (
        [f"{day:%d%b%y}:08:00:00" for day in DAYS],
        ["03JAN20:23:00:00"],
        ["03JUL20:00:00:00"],
    ),
    "limits": (
        ["<0.5", *(f"{n}.25" for n in range(1, 19)), "> 100"],
        ["0.7", "<0.1", "<= 2"],
        [">200", "≥50", "17"],
    ),
    "a limit beside its own value": (
        [*["<2"] * 10, *map(str, range(2, 12))],
        ["<2", "1.9"],
        ["2", ">2", "<=2"],
    ),
}


def learn(tmp_path, cells, **options):
    rows = [
        f"{cell},{'high' if at >= 10 else 'low'}\n" for at, cell in enumerate(cells)
    ]
    return treegen.train(write(tmp_path, "x,y\n" + "".join(rows)), **options)


@pytest.mark.parametrize("name", CASES)
def test_new_values_fall_on_their_side(tmp_path, name):
    cells, low, high = CASES[name]
    treegen.save(learn(tmp_path, cells), tmp_path / "tree.json")
    tree, module = treegen.load(tmp_path / "tree.json"), {}
    exec(treegen.generate(tree), module)
    expected = ["low"] * len(low) + ["high"] * len(high)
    assert tree.predict({"x": low + high}).tolist() == expected
    assert [module["predict"]({"x": cell}) for cell in low + high] == expected
    with pytest.raises(ValueError, match="'soon'"):
        module["predict"]({"x": "soon"})


@pytest.mark.parametrize("name", ["times", "limits"])
def test_every_target_agrees(tmp_path, runner, name):
    cells, low, high = CASES[name]
    rows = [{"x": cell} for cell in (*low, *high, "")]
    runner.assert_agrees(learn(tmp_path, cells), rows)


def test_a_rule_shows_the_time(tmp_path):
    assert "x < 14:00" in treegen.show(learn(tmp_path, CASES["times"][0]))


def test_padded_amounts_are_numbers_on_request(tmp_path):
    cells = [f"{n * 37:05}" for n in range(20)]
    with pytest.raises(TreegenError, match="--numeric x reads it"):
        learn(tmp_path, cells)
    tree = learn(tmp_path, [*cells, "refused"], numeric="x")
    assert tree.predict({"x": ["00001", "00700"]}).tolist() == ["low", "high"]
    tree = learn(tmp_path, [*cells, "about 5"], numeric="x")
    assert "about 5" in tree.columns[0].markers
