import json
import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from tests.tables.samples import read, read_column, values_of
from treegen import TreegenError, generate, train
from treegen.columns.dates import to_seconds
from treegen.tables.reader import read_table
from treegen.tables.roles.assignment import assign_roles

MANY = [str(number) for number in range(100, 130)]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", " ", "NA", "Not Available", "?", "-"], [1.5, *[None] * 5]),
        (["0.1", "1e-320", "9007199254740993"], [0.1, 1e-320, 9007199254740992.0]),
        (["1,5", "1,0573E+12", "2"], [1.5, 1.0573e12, 2]),
        (["1,234", "12"], [1234, 12]),
        (["1,23,456.5", "7"], [123456.5, 7]),
        (["1'234.5", "−3"], [1234.5, -3]),
        (["４．５", "1"], [4.5, 1]),
        (["0", "0.5", "007.25"], [0, 0.5, 7.25]),
        (["007", "12"], ["007", "12"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["2WD", "4WD"], ["2WD", "4WD"]),
        (["1_000", "2_000"], ["1_000", "2_000"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["NA", "EU", "None", "", "?"], ["NA", "EU", "None", None, None]),
        (["TRUE", "false", "NA"], ["true", "false", None]),
        (["Yes", "yes", "YES ", "Yes", "no"], ["Yes", "Yes", "Yes", "Yes", "no"]),
        (["hid", "hId", "had", "HAD"], ["hid", "hId", "had", "HAD"]),
        (["a", "A", "b"], ["a", "A", "b"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["it's", "it’s", "l’eau"], ["it's", "it's", "l’eau"]),
    ],
)
def test_cells_become_values(tmp_path, cells, expected):
    assert values_of(read_column(tmp_path, cells)) == expected


def test_markers_are_recorded_and_shared_with_categories_but_not_the_label(tmp_path):
    table = read(tmp_path, "x,c,y\n1,NA,NA\nNA,u,EU\n2,None,EU\n")
    assert table.schema[0].markers == ("", "?", "NA")
    assert values_of(table, 1) == [None, "u", "None"]
    assert assign_roles(table).classes == ("EU", "NA")


def test_the_missing_option_covers_every_kind(tmp_path):
    table = read(tmp_path, "x,c\n-999.0,n/k\n1,u\nn/k,-999\n", missing=["-999", "n/k"])
    assert values_of(table, 0) == [None, 1, None]
    assert values_of(table, 1) == [None, "u", None]


@pytest.mark.parametrize("style", ["{}", "{} km", "${}", "{}.0"])
@pytest.mark.parametrize(
    "odd",
    [
        ["pending"] * 60,
        ["about 12", "130+", "1.2.3", "km", "5 miles", "€5"],
        [f"{low} - {low + 10}" for low in range(100, 107)],
    ],
)
def test_a_few_odd_cells_are_missing_and_listed(tmp_path, style, odd):
    table = read_column(tmp_path, [*map(style.format, MANY * 5), *odd])
    expected = [*map(int, MANY * 5), *[None] * len(odd)]
    if style in ("{}", "{}.0") and "€5" in odd:
        expected[-1], odd = 5, odd[:-1]
    assert values_of(table) == expected
    assert all(repr(text) in table.notes[0] for text in odd)


def test_a_number_without_its_unit_must_be_of_the_same_size(tmp_path):
    table = read_column(tmp_path, [*(f"{n}k" for n in MANY * 2), "110", "950"])
    assert values_of(table)[10] == 110
    assert values_of(table)[-2:] == [110, None]


def test_odd_cells_among_dates_and_times(tmp_path):
    days = [date(2024, 3, day) for day in range(1, 31)]
    table = read_column(tmp_path, [*map(str, days), "soon", "2024-02-31"])
    assert values_of(table) == [*map(to_seconds, days), None, None]
    table = read_column(tmp_path, [*(f"8:{n}" for n in range(10, 40)), "late"])
    assert values_of(table)[-2:] == [8 * 3600 + 39 * 60, None]


def test_many_odd_cells_make_categories_unless_the_user_says_numbers(tmp_path):
    cells = [*MANY, *["130+"] * 5]
    table = read_column(tmp_path, cells)
    assert values_of(table) == cells
    assert "'130+'" in table.notes[0]
    assert values_of(read_column(tmp_path, cells, numeric="x"))[-6:] == [
        129,
        *[None] * 5,
    ]
    assert values_of(read_column(tmp_path, ["5 kg", "6", "1-2"], numeric="x")) == [
        5,
        6,
        None,
    ]
    with pytest.raises(TreegenError, match="such as 'a'"):
        read_column(tmp_path, ["a", "b"], numeric="x")


@pytest.mark.parametrize("rows", [4, 300])
def test_a_time_may_have_any_number_of_decimals(tmp_path, rows):
    moments = [datetime(2024, 3, 1) + timedelta(hours=n) for n in range(rows)]
    cells = [f"{moment}.9999999" for moment in moments]
    assert values_of(read_column(tmp_path, cells)) == list(map(to_seconds, moments))
    labels = ["early"] * (rows // 2) + ["late"] * (rows // 2)
    module = {}
    exec(generate(train({"x": cells, "y": labels}, algorithm="id3")), module)
    assert [module["predict"]({"x": cell}) for cell in cells] == labels


@pytest.mark.parametrize(
    ("cells", "cause", "option", "first"),
    [
        (["1,234", "12"], "--decimal", {"decimal": ","}, 1.234),
        (["1.234", "12"], "--decimal", {"decimal": ","}, 1234),
        (
            ["01/02/2024", "03/04/2024"],
            "--date-format %d/%m/%Y",
            {"date_format": "%m/%d/%Y"},
            to_seconds(date(2024, 1, 2)),
        ),
        (["1.5", "2,5", *MANY], "both decimal", {"categorical": "x"}, "1.5"),
        (["5-", *MANY], "minus sign last", {"missing": "5-"}, None),
    ],
)
def test_an_unclear_column_is_an_error_once_used(tmp_path, cells, cause, option, first):
    table = read_column(tmp_path, cells, delimiter=";")
    with pytest.raises(TreegenError, match=cause):
        assign_roles(table)
    settled = read_column(tmp_path, cells, delimiter=";", **option)
    assert values_of(settled)[0] == first
    assert not settled.doubts


def test_an_unclear_column_may_be_ignored(tmp_path):
    table = read(tmp_path, "d,x,y\n01/02/2024,1,a\n03/04/2024,2,b\n")
    assert [column.name for column in assign_roles(table, ignore="d").columns] == ["x"]


def test_another_column_settles_the_decimal_mark(tmp_path):
    assert values_of(read(tmp_path, "x;z\n1.234;0,5\n12;1,25\n")) == [1234, 12]
    assert values_of(read(tmp_path, "x;z\n1.234;0.5\n12;1.25\n")) == [1.234, 12]


def test_a_date_format_makes_dates_of_digits(tmp_path):
    table = read_column(tmp_path, ["20240131", ""], date_format="%Y%m%d")
    assert values_of(table) == [to_seconds(date(2024, 1, 31)), None]


def test_categorical_keeps_the_text_of_a_file_and_spells_a_table(tmp_path):
    assert values_of(read_column(tmp_path, ["1.0", "2"], categorical=" X")) == [
        "1.0",
        "2",
    ]
    table = read_column(tmp_path, ["1.0", "", "2.5"])
    assert read_table(table) is table
    assert values_of(read_table(table, categorical=["x"])) == ["1", None, "2.5"]


def as_json(folder, numbers):
    return read(folder, "\n".join(json.dumps({"x": n, "y": "a"}) for n in numbers))


HOLDERS = {
    "CSV": lambda folder, numbers: read_column(folder, list(map(str, numbers))),
    "JSON": as_json,
    "pandas": lambda _, numbers: read_table(pd.DataFrame({"x": numbers, "y": "a"})),
    "decimals": lambda _, numbers: read_table(
        pa.table({"x": list(map(Decimal, numbers)), "y": ["a"] * len(numbers)})
    ),
}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("start", [2**53, -(4 * 10**18), 10**19, 10**30])
def test_long_codes_are_kept_apart(tmp_path, holder, start):
    codes = [start + at % 3 for at in range(12)]
    table = HOLDERS[holder](tmp_path, codes)
    assert values_of(table) == list(map(str, codes))


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("count", [30, 6_000])
def test_long_measurements_stay_numbers(tmp_path, holder, count):
    nanoseconds = [1_700_000_000_000_000_001 + at * 999_999_937 for at in range(count)]
    table = HOLDERS[holder](tmp_path, nanoseconds)
    assert values_of(table) == list(map(float, nanoseconds))


@pytest.mark.parametrize("holder", HOLDERS)
def test_long_labels_keep_every_digit(tmp_path, holder):
    labels = [1111111111111111111, 2222222222222222223]
    table = HOLDERS[holder](tmp_path, labels * 3)
    assert assign_roles(table, "x").classes == tuple(map(str, labels))


def test_percentages_are_fractions(tmp_path):
    table = read_column(tmp_path, ["41.3%", "(5 %)", "0", "1,200%", "NA"])
    assert values_of(table) == [0.413, -0.05, 0, 12, None]
    assert "'12'" in read_column(tmp_path, ["41%", "12"]).doubts["x"]


@pytest.mark.parametrize(
    ("cells", "percent", "whole"),
    [
        (["0.2", "-1", ""], True, False),
        (["0", "1"], False, False),
        (["0.2", "7"], False, False),
        (["$0.2", "$0.5"], False, False),
        (["1.200.000", "7.200"], False, True),
        (["1.200,5", "7.200"], False, False),
    ],
)
def test_the_values_shape_the_number_format(tmp_path, cells, percent, whole):
    form = read_column(tmp_path, cells).schema[0].number_format
    assert (form.percent, form.whole) == (percent, whole)


@pytest.mark.parametrize("seed", range(20))
def test_two_digit_years_that_end_by_the_present_get_their_century(tmp_path, seed):
    rng = random.Random(seed)
    last = rng.randint(1968, 2037)
    days = [date(year, 3, 25) for year in range(last - rng.randint(1, 95), last + 1)]
    table = read_column(tmp_path, [day.strftime("%d/%m/%y") for day in days])
    assert values_of(table) == list(map(to_seconds, days))


def test_two_digit_years_that_may_lie_ahead_need_the_option(tmp_path):
    cells = ["25/03/28", "25/03/45"]
    assert "--last-year" in read_column(tmp_path, cells).doubts["x"]
    table = read_column(tmp_path, cells, last_year=2050)
    assert values_of(table)[1] == to_seconds(date(2045, 3, 25))


def test_two_digit_years_in_arff(tmp_path):
    text = "@relation r\n@attribute d date yyMMdd\n@data\n550102\n?\n800102\n"
    first, last = (to_seconds(date(year, 1, 2)) for year in (1955, 1980))
    assert values_of(read(tmp_path, text)) == [first, None, last]


@pytest.mark.parametrize(
    "cells",
    [
        ["<50", ">=50", "<50"],
        ["<1", "1", "2", ">2"],
        ["06:00", "14:00", "22:00"],
        ["58:10", "59:30", "1:02:03", "1:04:00", "1:10:59"],
    ],
)
def test_bands_shifts_and_race_times_stay_categories(tmp_path, cells):
    assert values_of(read_column(tmp_path, cells)) == cells


@pytest.mark.parametrize("delimiter", ",;\t")
def test_lists_of_codes_are_not_taken_for_decimals(tmp_path, delimiter):
    cells = ["1", "2", "4", "1,2", "2,4", "1,3"]
    assert "lists of codes" in read_column(tmp_path, cells, delimiter).doubts["x"]
    assert values_of(read_column(tmp_path, cells, delimiter, decimal=","))[-1] == 1.3
    for amounts in (["1,5", "2,5", "2"], ["1,2", "4,3"], ["3,99", "4,49"]):
        assert read_column(tmp_path, amounts, delimiter).schema[0].kind == "number"


def test_full_width_figures(tmp_path):
    assert values_of(read_column(tmp_path, ["－７９．５", "2.25"])) == [-79.5, 2.25]
