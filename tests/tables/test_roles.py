import random

import pytest

from treegen import TreegenError
from treegen.tables.reader import read_table
from treegen.tables.roles.assignment import assign_roles
from treegen.tables.weighing import Weighing

N = 200
RNG = random.Random(0)
NOISE = [RNG.choice("ab") for _ in range(N)]
FLAG = [RNG.choice("uv") for _ in range(N)]
COUNT = list(range(1, N + 1))
SORTED = ["a"] * (N // 2) + ["b"] * (N // 2)


def roles(columns, categorical=(), **options):
    return assign_roles(read_table(columns, categorical=categorical), **options)


def used(columns, **options):
    return [column.name for column in roles(columns, **options).columns]


def test_the_label_is_named_or_last():
    assert roles({" Target": NOISE, "x": FLAG}).label == " Target"
    assert roles({"class": NOISE, "label": NOISE, "x": FLAG}).label == "x"
    assert roles({"a": NOISE, "b": FLAG, "c": COUNT}, ignore="c").label == "b"
    examples = roles({"y": NOISE, "Y": NOISE, "x": FLAG}, label="Y")
    assert examples.notes[0] == "Label: 'Y': 2 classes. Choose another with --label."


@pytest.mark.parametrize(
    ("cells", "classes", "labels"),
    [
        (["b", "NA", "None"], ("NA", "None", "b"), [2, 0, 1]),
        (["10", "9.0", "-1"], (-1, 9, 10), [2, 1, 0]),
        ([10**12, 1, 1], (1, 10**12), [1, 0, 0]),
        (["True", "false", "TRUE"], (False, True), [1, 0, 1]),
        ([0.5, 1.0, 0.5], ("0.5", "1"), [0, 1, 0]),
        (["Yes", "yes ", "yes"], ("yes",), [0, 0, 0]),
        (["01", "02", "01"], ("01", "02"), [0, 1, 0]),
    ],
)
def test_label_types(cells, classes, labels):
    examples = roles({"x": [1, 2, 2], "y": cells})
    assert repr(examples.classes) == repr(classes)
    assert examples.labels.tolist() == labels


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        (["", *NOISE[1:]], "is blank in 1 row"),
        ([f"name {n}" for n in COUNT], "is an identifier"),
        (COUNT, "counts the rows"),
    ],
)
def test_a_doubtful_guess_is_refused_with_candidates(last, reason):
    with pytest.raises(TreegenError, match=f"{reason}.*Candidates: 'flag'"):
        roles({"flag": FLAG, "last": last})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "y", "weighing": Weighing(weight="y")}, "also the --weight"),
        ({"label": "flg"}, "Did you mean 'flag'"),
        ({"label": "y", "ignore": ["y"]}, "also in --ignore"),
        ({"ignore": ["flag,price"]}, "no column left"),
        ({"ignore": ["flag"], "keep": ["flag"]}, "both"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(TreegenError, match=message):
        roles({"flag": FLAG, "price": [n / 7 for n in COUNT], "y": NOISE}, **options)


def test_too_many_classes():
    with pytest.raises(TreegenError, match="the limit is 5,000"):
        roles(
            {"x": [0] * 5001, "y": list(range(5001))}, label="y", task="classification"
        )


def test_rows_without_a_label_are_left_out_and_counted():
    examples = roles({"x": [1, 2, 3, 3], "y": [1, None, 0, None]}, label="y")
    assert examples.arrays[0].tolist() == [1, 3]
    assert "Left out 2 rows with no label." in examples.notes


@pytest.mark.parametrize(
    ("name", "cells", "labels"),
    [
        ("PassengerId", COUNT, SORTED),
        ("Unnamed: 0", [n - 1 for n in COUNT], SORTED),
        ("column_1", COUNT, SORTED),
        ("Row No.", COUNT, SORTED),
        ("entry", COUNT, NOISE),
        ("account_number", RNG.sample(range(10**9), N), NOISE),
        ("who", [f"person {n}" for n in COUNT], NOISE),
        ("remark", [f"it was a fine day for number {n % 120}" for n in COUNT], NOISE),
    ],
)
def test_identifiers_are_left_out_unless_kept(name, cells, labels):
    columns = {name: cells, "flag": FLAG, "y": labels}
    assert used(columns) == ["flag"]
    assert repr(name) in roles(columns).notes[1]
    assert used(columns, keep=[name.upper()]) == [name, "flag"]
    assert used(columns, categorical=[name]) == [name, "flag"]


@pytest.mark.parametrize(
    ("name", "cells", "labels"),
    [
        ("x", COUNT, SORTED),
        ("x", COUNT, ["ab"[n // 5 % 2] for n in COUNT]),
        ("x", COUNT[:10], list("aaaaabbbbb")),
        ("income", RNG.sample(range(10**6), N), NOISE),
        ("paid", RNG.sample(range(10**6), N), NOISE),
        ("body mass index", [n / 7 for n in COUNT], NOISE),
        ("store_id", [n % 20 for n in COUNT], NOISE),
        ("city", list("pqrstu"), list("aaabbb")),
    ],
)
def test_real_predictors_are_kept(name, cells, labels):
    assert used({name: cells, "flag": FLAG[: len(cells)], "y": labels}) == [
        name,
        "flag",
    ]


def test_the_only_column_is_learned_from_whatever_its_name():
    assert used({"id": COUNT[:40], "y": ["ab"[n // 10 % 2] for n in range(40)]}) == [
        "id"
    ]


def test_a_name_may_hold_commas_or_be_a_list():
    columns = {"a,b": FLAG, "a": FLAG, "b": FLAG, "c": FLAG, "y": NOISE}
    assert used(columns, ignore=["a,b"]) == ["a", "b", "c"]
    assert used(columns, ignore=["A, c"]) == ["a,b", "b"]


@pytest.mark.parametrize(
    "leak",
    [
        [label.upper() for label in NOISE],
        [n / 7 + 100 * (label == "a") for n, label in enumerate(NOISE)],
        [n / 7 if label == "a" else None for n, label in enumerate(NOISE)],
    ],
)
def test_a_column_that_gives_the_label_away_is_pointed_out(leak):
    examples = roles({"flag": FLAG, "leak": leak, "y": NOISE})
    assert examples.notes[-1].startswith("'leak' alone nearly decides the label")
    assert examples.notes[-1].endswith("try --ignore leak.")
    assert len(examples.columns) == 2


def test_a_leak_need_not_be_perfect_nor_its_class_common():
    labels = ["left" if n % 50 == 0 else "stayed" for n in range(5000)]
    reason = [f"r{n % 7}" if n % 50 == 0 < n % 3000 else "" for n in range(5000)]
    examples = roles({"flag": FLAG * 25, "exit reason": reason, "y": labels})
    assert "by being blank or not" in examples.notes[-1]
    assert "--ignore 'exit reason'" in examples.notes[-1]


def test_a_column_that_is_filled_in_for_one_of_several_classes_is_pointed_out():
    labels = [["sold", "lost", "stolen"][n % 8] if n % 8 < 3 else "kept" for n in COUNT]
    buyer = [n % 11 if label == "sold" else None for n, label in enumerate(labels)]
    note = roles({"flag": FLAG, "buyer": buyer, "y": labels}).notes[-1]
    assert note.startswith("'buyer' is seldom filled in unless the label is 'sold'.")
    sparse = [n % 11 if n % 7 == 0 else None for n in COUNT]
    assert len(roles({"flag": FLAG, "x": sparse, "y": labels}).notes) == 1


def test_a_useful_column_or_a_sorted_file_is_no_leak():
    useful = [(label == "a") + RNG.gauss(0, 0.7) for label in SORTED]
    assert len(roles({"same": ["k"] * N, "x": useful, "y": SORTED}).notes) == 1


def test_an_identifier_may_have_a_blank():
    ids = [None, *RNG.sample(range(10**9), N - 1)]
    assert used({"VisitorID": ids, "flag": FLAG, "y": NOISE}) == ["flag"]


@pytest.mark.parametrize("cells", [[f"0{n}:30" for n in range(6)], [*"12345", ">5"]])
def test_times_and_limits_keep_their_spelling_as_classes(cells):
    assert roles({"x": FLAG[:18], "y": cells * 3}).classes == tuple(cells)
