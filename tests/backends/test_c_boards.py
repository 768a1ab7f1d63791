"""C on an ATmega328P, where `double` has 32 bits and `int` 16."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.backends.test_ensembles import imported
from tests.backends.test_typed_targets import complaint, output
from tests.engines.servers import program
from tests.learn.test_scorecard import card, loans
from tests.trees import COLUMNS, leaf, number_leaf, tree_of
from treegen.columns.schema import Column, Kind
from treegen.tree.draft import Draft

FLAGS = ("-mmcu=atmega328p", "-Os", "-Wall", "-Wextra", "-pedantic", "-Werror")
# Some round up to 32 bits, some down, some are ties, and some are out of range.
THRESHOLDS = (-1e100, -0.7, -0.1, -1e-50, 0.0, 0.1, 0.3, 0.7, 2.5, 2.0**24 + 3, 1e100)
SKETCH = """
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include "tree.h"

static void send(char letter) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = letter;
}

static void report(predict_row row) {
    send('<');
    send(%s);
    send('\\n');
}

int main(void) {
    UCSR0B = 1 << TXEN0;
    %s
    cli();
    sleep_mode();
}
"""


def on_board(folder, tree, letter, rows, compiler="avr-gcc", **options):
    """The letter that each row gives. A row is the C for its fields."""
    (folder / "tree.h").write_text(treegen.generate(tree, "c", **options))
    calls = [f"{{ predict_row row = {{{row}}}; report(row); }}" for row in rows]
    (folder / "main.c").write_text(SKETCH % (letter, "\n".join(calls)))
    standard = "-std=gnu++11" if compiler == "avr-g++" else "-std=c99"
    output(folder, program(compiler), *FLAGS, standard, "main.c", "-o", "main.elf")
    command = [program("simavr"), "-m", "atmega328p", "-f", "16000000", "main.elf"]
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=60)
    return re.findall(r"<(\w)", (done.stdout + done.stderr).decode())


def cut(threshold=2.5, column=COLUMNS[0], **more):
    root = Draft(column=0, threshold=threshold, children=[leaf(0), leaf(1)])
    return tree_of(root, [column], **more)


@pytest.mark.parametrize("compiler", ["avr-gcc", "avr-g++"])
def test_the_numbers_around_each_threshold_take_its_branches(tmp_path, compiler):
    letters = tuple("abcdefghijkl")
    node = leaf(0, len(letters))
    for at, threshold in enumerate(THRESHOLDS, 1):
        children = [node, leaf(at, len(letters))]
        node = Draft(column=0, threshold=threshold, children=children, missing=at % 2)
    tree = tree_of(node, classes=letters)
    with np.errstate(over="ignore"):
        near = np.array(THRESHOLDS).astype(np.float32)
        sides = [np.nextafter(near, np.float32(end)) for end in (-np.inf, np.inf)]
    values = [*np.concatenate([near, *sides]).tolist(), np.nan]
    rows = [repr(v).replace("inf", "INFINITY").replace("nan", "NAN") for v in values]
    found = on_board(tmp_path, tree, "'a' + predict(&row)", rows, compiler, enums=True)
    assert found == tree.predict({"x": values}).tolist()
    assert len(set(found)) > 10


def test_enums_need_no_text_and_no_long_integers(tmp_path):
    values = ("<=5", ">5", "missing", "Red", "red")
    groups, children = [(0, 2, 4), (1, 3)], [leaf(0), leaf(1)]
    tree = tree_of(
        Draft(column=0, groups=groups, children=children, missing=1),
        [Column("Wire colour", Kind.CATEGORY, values)],
        (7, 2**40),
        "abstain",
    )
    names = ("LE_5", "GT_5", "MISSING_2", "RED", "RED_2", "MISSING", "UNSEEN")
    rows = [f"PREDICT_WIRE_COLOUR_{name}" for name in names]
    letter = "predict(&row) == PREDICT_LABEL_ABSTAIN ? 'x' : 'a' + predict(&row)"
    assert on_board(tmp_path, tree, letter, rows, enums=True) == [*"abababx"]
    assert not re.search(r"\bstr[a-z]*\(|long", (tmp_path / "tree.h").read_text())


def test_text_and_long_labels_work_there_too(tmp_path):
    groups, children = [(0, 1, 2, 3), (4,)], [leaf(0), leaf(1)]
    tree = tree_of(
        Draft(column=0, groups=groups, children=children, fallback=1),
        [Column("city", Kind.CATEGORY, ("a", "b", "z", "é", "other"))],
        (2**40, 7),
    )
    rows = ['" b "', '"é"', '"other"', '"new"', "NULL"]
    letter = "predict(&row) == 1LL << 40 ? 'y' : 'n'"
    assert on_board(tmp_path, tree, letter, rows, proba=True) == [*"yynny"]


@pytest.mark.parametrize(
    ("tree", "enums", "reason"),
    [
        (cut(0.1), False, "again with --enums"),
        (cut(86399.0, COLUMNS[3]), True, "a date's seconds"),
        (cut(column=replace(COLUMNS[0], markers=("-99.9",))), True, "hold -99.9"),
        (tree_of(number_leaf(1e39), classes=()), True, "hold the predictions"),
    ],
)
def test_what_would_be_wrong_does_not_compile(tmp_path, tree, enums, reason):
    (tmp_path / "tree.h").write_text(treegen.generate(tree, "c", enums=enums))
    (tmp_path / "main.c").write_text('#include "tree.h"\n')
    assert reason in complaint(tmp_path, program("avr-gcc"), *FLAGS[:2], "-c", "main.c")
    output(tmp_path, program("gcc"), "-c", "main.c")


def test_an_ensemble_is_refused(tmp_path):
    ensemble, _ = imported("forest")
    with pytest.raises(treegen.TreegenError, match="--enums is for a single tree"):
        treegen.generate(ensemble, "c", enums=True)
    (tmp_path / "main.c").write_text(treegen.generate(ensemble, "c"))
    said = complaint(tmp_path, program("avr-gcc"), FLAGS[0], "-c", "main.c")
    assert "an ensemble needs 64" in said


@pytest.mark.parametrize("points", [None, "600:50:20"])
def test_a_scorecard_gives_its_labels_and_reasons(tmp_path, points):
    frame = loans(0, 2000)[0][["income", "years", "y"]].round()
    model, rows = card(frame, points=points), frame[:60]
    names = [column.name for column in model.columns]
    fields = [", ".join(map(repr, row)) for row in rows[names].to_numpy().tolist()]
    fields = [row.replace("nan", "NAN") for row in fields]
    found = on_board(tmp_path, model, "'0' + predict(&row)", fields, enums=True)
    assert [model.classes[int(at)] for at in found] == model.predict(rows).tolist()
    assert len(set(found)) == 2

    first = "predict_explain(&row).reasons[0]"
    letter = f"{first} ? {first}[0] : 'x'"
    found = on_board(tmp_path, model, letter, fields, enums=True, explain=True)
    toward = model.contributions(rows)[names] * (-1 if model.attribution.falls else 1)
    expected = toward.idxmax(axis=1).str[0].where(toward.max(axis=1) > 0, "x")
    assert found == expected.tolist()
