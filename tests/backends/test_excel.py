"""Formulas on the cells that sheets really hold, their limits, and workbooks."""

import math
import random
import re
from dataclasses import replace
from datetime import date, datetime, time

import openpyxl
import pytest

import treegen
from tests.backends import shapes
from tests.backends.strategies import chain
from tests.engines.runners import BoundRunner, Runner
from tests.support import DATA, marks_for, run, shared
from tests.trees import leaf, number_leaf, random_tree, tree_of
from treegen import TreegenError
from treegen.columns.dates import to_seconds
from treegen.columns.schema import BLANKS, BOOLEAN_VALUES, Column, Kind, NumberFormat
from treegen.tables.scoring.typed_output import Formula
from treegen.tree.draft import Draft
from treegen.tree.predictor import Origin

CALC = BoundRunner(Runner("excel"), None)
ERROR = "an error value"


def in_calc(test):
    for mark in marks_for("excel"):
        test = mark(test)
    return test


def stump(name="x", threshold=1.5, **more):
    root = Draft(column=0, threshold=threshold, children=[leaf(0), leaf(1)])
    return replace(tree_of(root, [Column(name, Kind.NUMBER)]), **more)


def category(name, *values, markers=BLANKS):
    return Column(name, Kind.CATEGORY, values, markers)


NOON = to_seconds(datetime(2024, 1, 15, 12))
# For each column: its threshold, or else its first value is "low". Then cells.
CELLS = [
    (
        Column("n", Kind.NUMBER, markers=(*BLANKS, "NA", "-999")),
        0.3,
        {
            "low": [0.3, 0, -5],
            "high": [0.1 + 0.2, 7, 1e300],
            "missing": [None, "?", " NA ", "  ", -999, "-999", Formula('=""')],
            ERROR: ["12", "soon", Formula("=1/0")],
        },
    ),
    (
        category("word", "New York", "Oslo"),
        None,
        {
            "low": ["New York", "  New York "],
            "high": ["Oslo", "new york", "New York\xa0", "New*", 0, True],
            "missing": [None, " ? "],
            ERROR: ["New  York", Formula("=NA()")],
        },
    ),
    (
        category("gaps", "a  b", "a b"),
        None,
        {"low": ["a  b", " a  b"], "high": ["a b", "a   b", "A  b"]},
    ),
    (
        category("doors", "2", "5more"),
        None,
        {
            "low": [2, "2"],
            "high": [3, "02", "5more"],
            "missing": [None],
            ERROR: [math.nextafter(2, 3), True],
        },
    ),
    (category("code", "007", "x"), None, {"low": ["007"], "high": ["7"], ERROR: [7]}),
    (
        category("month", "2024-01-01", "x"),
        None,
        {"low": ["2024-01-01"], ERROR: [date(2024, 1, 1)]},
    ),
    (
        Column("paid", Kind.BOOLEAN, BOOLEAN_VALUES),
        None,
        {
            "low": [False, 0, "No", "f"],
            "high": [True, 1, "YES", "true"],
            "missing": [None, "?"],
            ERROR: [2, "maybe"],
        },
    ),
    (
        Column("day", Kind.DATE, markers=(*BLANKS, "9999-12-31")),
        NOON - 1,
        {
            "low": [date(2024, 1, 15), datetime(2024, 1, 15, 11, 59, 59, 999_000)],
            "high": [datetime(2024, 1, 15, 12), Formula("=45306.5-1E-9")],
            "missing": [None, date(9999, 12, 31)],
            ERROR: ["2024-01-15", 20240115, 3],
        },
    ),
    (
        Column("clock", Kind.NUMBER, number_format=NumberFormat(time=True)),
        30_599.0,
        {
            "low": [time(0), time(8, 29, 59)],
            "high": [time(8, 30)],
            "missing": [None],
            ERROR: [30_600, "8:30"],
        },
    ),
]


@in_calc
def test_each_cell_is_read_as_the_tree_reads_it_or_is_an_error():
    """The first column picks the column under test. The others are blank."""
    columns, branches = [column for column, _, _ in CELLS], []
    for at, (_, threshold, _) in enumerate(CELLS, 1):
        low, high, missing = (leaf(label, 3) for label in range(3))
        if threshold is None:
            groups = [(0,), (1,), ()]
            split = Draft(groups=groups, children=[low, high, missing], fallback=1)
            split.missing = 2
        else:
            cut = Draft(column=at, threshold=threshold, children=[low, high])
            split = Draft(threshold=math.inf, children=[cut, missing], missing=1)
        split.column = at
        branches.append(split)
    groups = [(at,) for at in range(len(columns))]
    tree = tree_of(
        Draft(column=0, groups=groups, children=branches),
        [category("which", *(column.name for column in columns)), *columns],
        ("low", "high", "missing"),
    )
    cases = [
        (column.name, cell, label)
        for column, _, labelled in CELLS
        for label, cells in labelled.items()
        for cell in cells
    ]
    rows = [{"which": name, name: cell} for name, cell, _ in cases]
    with CALC.executor(tree) as executor:
        replies = executor.compute(
            [[r.get(c.name) for c in tree.columns] for r in rows]
        )
    for (name, cell, label), row, reply in zip(cases, rows, replies, strict=True):
        assert (ERROR if reply.error else reply.label) == label, (name, cell)
        if label != ERROR and not isinstance(cell, Formula):
            whole = {column.name: row.get(column.name) for column in tree.columns}
            assert tree.predict([whole])[0] == label, (name, cell)


@in_calc
@pytest.mark.parametrize("seed", range(2))
def test_every_form_of_test_on_one_deep_path(seed):
    CALC.assert_agrees(chain(seed, levels=20))


@in_calc
def test_awkward_headings_and_long_text():
    names = ["a[1]", "#", "it's", "@home", 'say "hi"', "a,b (c)", " x ", "名前", "A1"]
    long = 'He said "no". ' * 30 + "_x0041_\n😀"
    node = leaf(0)
    for at in range(len(names)):
        groups, children = [(0,), (1,)], [leaf(at % 2 ^ 1), node]
        node = Draft(column=at, groups=groups, children=children, missing=1, fallback=1)
    columns = [category(n, "a" if at else long, "b") for at, n in enumerate(names)]
    tree = tree_of(node, columns, ("=1+1", long))
    CALC.assert_agrees(tree)
    literals = re.findall(r'"((?:[^"]|"")*)"', treegen.generate(tree, "excel"))
    assert max(len(text.replace('""', '"')) for text in literals) == 255


@in_calc
@pytest.mark.parametrize(("shape", "row"), [(shapes.deep, None), (shapes.bushy, 7)])
def test_the_size_that_a_refusal_advises_runs(shape, row):
    origin = Origin(columns=("id", *(column.name for column in shapes.NUMBERS)))
    with pytest.raises(
        TreegenError, match=r"Excel allows .* --max-leaves \d+"
    ) as error:
        treegen.generate(replace(shape(400), origin=origin), "excel", row=row)
    leaves = int(str(error.value).split()[-1].rstrip("."))
    assert leaves > 40
    CALC.assert_agrees(replace(shape(leaves), origin=origin), row=row)


def test_sixty_four_levels_are_the_most():
    def levels(count):
        node = number_leaf(0.0)
        for at in range(1, count):
            children = [number_leaf(float(at)), node]
            node = Draft(column=0, threshold=-float(at), children=children)
        return tree_of(node, classes=())

    # The guard's IF, an IF for each test, and GESTEP.
    assert treegen.generate(levels(63), "excel").count("IF(") == 63
    with pytest.raises(TreegenError, match="65 levels of nested functions"):
        treegen.generate(levels(64), "excel")


def test_numbers_keep_every_bit_in_literals_of_fifteen_digits():
    rng = random.Random(0)
    for _ in range(300):
        value = rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 30)
        formula = treegen.generate(tree_of(number_leaf(value), classes=()), "excel")
        assert eval(formula[1:]) == value
        for digits in re.findall(r"[\d.]+", formula):
            assert len(digits.replace(".", "").lstrip("0")) <= 15


def test_a_row_gives_cell_references():
    origin = Origin(columns=(*map(str, range(27)), "x"))
    formula = treegen.generate(stump(origin=origin), "excel", row=5)
    assert set(re.findall(r"[A-Z]+\d+", formula)) == {"AB5"}


@pytest.mark.parametrize(
    ("tree", "options", "message"),
    [
        (stump(), {"row": 2}, "does not say where"),
        (stump(), {"row": 0}, "from 1 to"),
        (stump("a\nb"), {}, "--rename"),
        (stump('5" disk'), {}, "--row 2"),
        (stump(origin=Origin(columns=("X", "x"))), {}, "for one name"),
        (stump(classes=(0, 10**15)), {}, "cannot hold the label"),
        (stump(threshold=1e-310), {}, "cannot hold the number"),
        (
            replace(
                shapes.large_subset(1), columns=(category("c", "a\r\nb", "c", "d"),)
            ),
            {},
            "carriage return",
        ),
        (shapes.large_subset(), {}, "characters, and Excel allows 8,192"),
    ],
)
def test_what_excel_cannot_hold_is_refused(tree, options, message):
    with pytest.raises(TreegenError, match=message):
        treegen.generate(tree, "excel", **options)


def test_a_pasted_heading_stays_text():
    code = treegen.generate(stump(), "excel", proba=True, output_column="=A1\tb")
    assert code.split("\n")[0].split("\t") == ["'=A1<U+0009>b", "proba_no", "proba_yes"]


def test_a_workbook_keeps_text_and_reads_amounts(tmp_path):
    lines = [f'=1+{n},00{n},"${n},200",{"ab"[n > 4]}' for n in range(1, 10)]
    table, scored = tmp_path / "t.csv", tmp_path / "scored.xlsx"
    table.write_text("\n".join(["=note,zip,paid,y", *lines]))
    run("compile", table, "--ignore", "=note", "--ignore", "zip", "-o", scored)
    sheet = openpyxl.load_workbook(scored).active
    assert [cell.value for cell in sheet[1]] == [
        "=note",
        "zip",
        "paid",
        "y",
        "prediction",
    ]
    assert [cell.value for cell in sheet[10][:4]] == ["=1+9", "009", 9200, "b"]
    assert [cell.data_type for cell in (sheet["A1"], *sheet[10])] == [*"sssnsf"]
    assert set(re.findall(r"[A-Z]+\d+", sheet["E10"].value)) == {"C10"}


def test_a_workbook_needs_a_table_and_spares_it(tmp_path):
    tree, scored = tmp_path / "tree.json", tmp_path / "scored.xlsx"
    run("train", DATA / "tennis.csv", "-o", tree)
    assert "a saved tree and then a table" in run("compile", tree, "-o", scored).stderr
    assert not scored.exists()
    run("compile", DATA / "tennis.csv", "-o", scored)
    assert "is an input" in run("compile", scored, "-o", scored).stderr
    assert "is an input" in run("compile", tree, scored, "-o", scored).stderr
    assert "only for a workbook" in run("compile", tree, scored).stderr


def test_a_saved_tree_and_a_table_become_a_workbook(tmp_path):
    tree, rows, scored = (tmp_path / name for name in ("t.json", "r.txt", "s.xlsx"))
    treegen.save(stump(), tree)
    rows.write_text("id|x\nfirst|1,25\nsecond|2,5\n")
    result = run("compile", tree, rows, "--decimal", ",", "--plain", "-o", scored)
    assert result.exit_code == 0, result.stderr
    assert list(openpyxl.load_workbook(scored).active.values) == [
        ("id", "x", "prediction"),
        ("first", 1.25, '=IF(B2<=1.5,"no","yes")'),
        ("second", 2.5, '=IF(B3<=1.5,"no","yes")'),
    ]


def test_a_plain_formula_is_what_an_analyst_would_type():
    tree = treegen.train(DATA / "tennis.csv", algorithm="id3")
    formula = treegen.generate(tree, "excel", plain=True)
    assert formula.startswith('=IF([@Outlook]="Overcast","Yes",IF([@Outlook]="Sunny",')


@in_calc
@pytest.mark.parametrize("seed", [20, 21])
def test_a_plain_formula_agrees_on_clean_cells(seed):
    tree = random_tree(seed, unseen=("fallback", "abstain")[seed % 2])
    CALC.assert_agrees(tree, plain=True)


@in_calc
@pytest.mark.parametrize("is_saved", [False, True])
def test_a_workbook_computes_what_predict_writes(tmp_path, is_saved):
    table, tree = shared("data/wild/penguins.csv"), tmp_path / "tree.json"
    options = ("--label", "species", "--algorithm", "c45")
    run("train", table, *options, "-o", tree)
    run("predict", tree, table, "--explain", "-o", tmp_path / "a.xlsx")
    source = (tree, table) if is_saved else (table, *options)
    run("compile", *source, "--explain", "-o", tmp_path / "b.xlsx")
    with CALC.executor(stump()) as calc:
        calc.call([*calc.command, "--convert-to", "xlsx", tmp_path / "b.xlsx"])
        found = openpyxl.load_workbook(calc.folder / "b.xlsx", data_only=True)
    expected = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert found.active.max_row == 345
    assert [row[-3:] for row in found.active.values] == [
        row[-3:] for row in expected.active.values
    ]
