"""Generated Python reads raw values as the interpreter does, and passes the linters."""

import enum
import math
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import black
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treegen
from tests.backends import shapes
from tests.backends.strategies import cases, chain, seeded
from tests.support import ROOT, unavailable
from tests.trees import leaf, random_rows, random_tree, tree_of
from treegen import TreegenError
from treegen.backends.generate import emit
from treegen.backends.program import CodeOptions, TreeProgram
from treegen.backends.python.formatting import literal, prediction_literal
from treegen.columns.dates import to_seconds
from treegen.columns.schema import BLANKS, BOOLEAN_VALUES, Column, Kind, NumberFormat
from treegen.tree.draft import Draft
from treegen.verify.checks import check_probes
from treegen.verify.executors.python import PythonExecutor


class Colour(str, enum.Enum):  # noqa: UP042 - this kind prints as its name
    RED = "red"


_EUROS = NumberFormat(",", ".", (("€", ""), ("(", "-"), (")", "")))
COLUMNS = [
    Column("v", Kind.NUMBER),
    Column("v", Kind.NUMBER, markers=(*BLANKS, "-999", "refused")),
    Column("v", Kind.NUMBER, markers=("inf", "1e1")),
    Column("v", Kind.NUMBER, number_format=_EUROS),
    Column("v", Kind.NUMBER, number_format=NumberFormat(",")),
    Column("v", Kind.NUMBER, number_format=NumberFormat(replacements=(("%", ""),))),
    Column("v", Kind.DATE),
    Column("v", Kind.DATE, markers=("never",), date_formats=("%d/%m/%Y",)),
    Column("v", Kind.BOOLEAN, BOOLEAN_VALUES),
    Column("v", Kind.BOOLEAN, BOOLEAN_VALUES, markers=("refused",)),
    Column("v", Kind.CATEGORY, ("red", "none", "NA")),
    Column("v", Kind.CATEGORY, ("red", "blue"), spellings=(("RED", "red"),)),
    Column("v", Kind.CATEGORY, ("None", "nan", "<NA>", "NaT")),
    Column("v", Kind.CATEGORY, ("1", "2.5", "007", "0.1", "inf"), (*BLANKS, "-999")),
    Column("v", Kind.CATEGORY, ("True", "FALSE", "1.0")),
    Column("v", Kind.CATEGORY, ("?", "", "2024-01-15"), markers=(), declared=True),
]
_NOON = datetime(2024, 1, 15, 12)
VALUES = [
    *(None, math.nan, pd.NA, pd.NaT, np.float32("nan"), Decimal("NaN")),
    *(
        "",
        " ",
        "?",
        " ? ",
        "NA",
        "n/a",
        "None",
        "nan",
        "-",
        "refused",
        "never",
        "\u2014",
    ),
    *(0, 1, 7, -999, 1.0, 2.5, 0.1, -999.0, math.inf, 2**53 + 1, 10**400, True, False),
    *(np.int64(1), np.float32(0.1), np.float64(2.5), np.bool_(True), np.str_("red")),
    *(Decimal("0.1"), Decimal("1.0"), Fraction(5, 2), Colour.RED, b"1", (1,), 1j),
    *("1", "1.0", " 2.5 ", "0.1", "007", "-999", "-999.0", "1e1", "10", "inf", "1_0"),
    *("1,5", "1.234,5 €", "(2,5)", "1.5", "12%", "abc", "true", " TRUE ", "False", "0"),
    *(
        "red",
        " red ",
        "RED",
        "\tred",
        "blue",
        "none",
        "<NA>",
        "2024-01-15",
        "15/01/2024",
    ),
    *("2024-01-15 11:59:59.999", "2024-01-15T13:00:00+02:00", "2024-13-01", _NOON),
    *(date(2024, 1, 15), _NOON - timedelta(microseconds=1), _NOON.replace(tzinfo=UTC)),
    *(_NOON.replace(tzinfo=timezone(timedelta(hours=1))), pd.Timestamp(_NOON)),
    *(pd.Timestamp(_NOON, tz="Asia/Tokyo"), np.datetime64(_NOON), np.datetime64("NaT")),
]


def load(code):
    module = {}
    exec(compile(code, "generated.py", "exec"), module)
    return module


def sorters(column):
    """Trees that between them tell apart all that a value can be read as."""
    if column.kind.is_ordered:
        numbers = [-3.0, 0.1, 1.0, 2.5, 12.0, 2.0**53]
        dates = [to_seconds(_NOON) - 1, to_seconds(_NOON.date()) - 1]
        for threshold in [
            *(numbers if column.kind is Kind.NUMBER else dates),
            math.inf,
        ]:
            for missing in (0, 1) if threshold < math.inf else (1,):
                split = Draft(column=0, threshold=threshold, missing=missing)
                split.children = [leaf(0), leaf(1)]
                yield tree_of(split, [column])
        return
    size = len(column.values) + 2
    groups = [*((code,) for code in range(size - 2)), (), ()]
    for missing in (size - 2, size - 1):
        split = Draft(column=0, groups=groups, missing=missing, fallback=size - 1)
        split.children = [leaf(label, size) for label in range(size)]
        yield tree_of(split, [column], tuple(range(size)))


@pytest.mark.parametrize("column", COLUMNS, ids=lambda column: column.kind.value)
def test_every_raw_value_is_read_as_the_interpreter_reads_it(column):
    for tree in sorters(column):
        predict = load(treegen.generate(tree))["predict"]
        for value in VALUES:
            try:
                (expected,) = tree.predict([{"v": value}])
            except TreegenError:
                with pytest.raises(ValueError, match="'v' holds") as refusal:
                    predict({"v": value})
                assert repr(value) in str(refusal.value) or isinstance(value, str)
            else:
                assert predict({"v": value}) == expected, value


def test_every_column_is_checked_whichever_path_a_row_takes():
    inner = Draft(column=1, threshold=1.0, children=[leaf(0), leaf(1)])
    root = Draft(column=0, threshold=1.0, children=[leaf(1), inner])
    predict = load(treegen.generate(tree_of(root, shapes.NUMBERS)))["predict"]
    with pytest.raises(KeyError, match="x1"):
        predict({"x0": 0})
    with pytest.raises(ValueError, match="'x1' holds 'many'"):
        predict({"x0": 0, "x1": "many"})


def test_labels_keep_their_type():
    for classes in [(0, 1), (False, True), ("0", "1")]:
        root = Draft(column=0, threshold=1.0, children=[leaf(0), leaf(1)])
        module = load(treegen.generate(tree_of(root, classes=classes), proba=True))
        assert [repr(module["predict"]({"x": x})) for x in (0, 2)] == [
            *map(repr, classes)
        ]
        assert [*map(repr, module["predict_proba"]({"x": 0}))] == [*map(repr, classes)]


def test_a_pandas_row_goes_straight_in():
    tree, rows = random_tree(5), random_rows(0, 50)
    predict = load(treegen.generate(tree))["predict"]
    assert list(pd.DataFrame(rows).apply(predict, axis=1)) == list(tree.predict(rows))


@seeded(300)
@given(st.text(st.sampled_from("a'\"\\\n\x7f\u200bé{")))
def test_a_string_literal_is_exact_and_as_black_has_it(text):
    code = f"x = {literal(text)}\n"
    assert load(code)["x"] == text
    assert black.format_str(code, mode=black.Mode()) == code


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    """A folder of generated modules that between them hold every construct."""
    trees = [tree for column in COLUMNS for tree in list(sorters(column))[:1]]
    trees += [
        tree_of(leaf(0)),
        chain(0),
        chain(1),
        shapes.deep(40),
        shapes.ladder(14),
        shapes.large_subset(30),
    ]

    @seeded(25)
    @given(cases())
    def collect(case):
        trees.append(case[0])

    collect()
    folder = tmp_path_factory.mktemp("modules")
    for at, tree in enumerate(trees):
        code = treegen.generate(
            tree, proba=at % 2 == 0 and bool(tree.classes), explain=at % 3 == 0
        )
        (folder / f"tree_{at}.py").write_text(code, encoding="utf-8")
    return folder


def test_black_would_change_nothing(modules):
    for path in modules.glob("*.py"):
        code = path.read_text(encoding="utf-8")
        assert black.format_str(code, mode=black.Mode()) == code


@pytest.mark.parametrize(
    "checker",
    [
        ["ruff", "check", "--no-cache", "--isolated"],
        # Users' text can be too long for any line, or look like other letters.
        [
            "ruff",
            "check",
            "--no-cache",
            "--config",
            ROOT / "pyproject.toml",
            "--ignore=E501,RUF001,RUF002",
        ],
        ["mypy", "--strict", "--config-file="],
    ],
    ids=["ruff", "ruff-with-more-rules", "mypy"],
)
def test_linters_find_nothing(modules, checker):
    command = [sys.executable, "-m", *checker, "."]
    done = subprocess.run(
        command, cwd=modules, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_runs_on_python_3_8_with_nothing_installed():
    found = [
        *Path.home().glob(".pyenv/versions/3.8*/bin/python"),
        shutil.which("python3.8"),
    ]
    if found[0] is None:
        unavailable("python3.8 is not installed")

    @seeded(12)
    @given(cases())
    def check(case):
        program = TreeProgram(case[0], CodeOptions(proba=bool(case[0].classes)))
        executor = PythonExecutor(program, emit(program, "python"))
        executor.interpreter = (str(found[0]), "-I", "-S")
        with executor:
            assert not check_probes(executor).first

    check()


def test_the_mushroom_module_is_short_and_needs_no_black():
    script = (
        "import sys, treegen;"
        "tree = treegen.train('data/mushrooms.csv', algorithm='c45');"
        "print(treegen.generate(tree));"
        "assert 'black' not in sys.modules"
    )
    code = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert 'if odor in {"almond", "anise"}:' in code
    assert len(code.splitlines()) < 50


def test_a_large_whole_prediction_has_its_thousands_apart():
    assert [
        prediction_literal(x) for x in (182500.0, -10000.0, 9999.0, 12345.5, 10**6)
    ] == [*("182_500", "-10_000", "9999", "12345.5", "1000000")]
