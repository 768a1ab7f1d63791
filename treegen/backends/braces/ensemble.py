"""An ensemble in a language in the style of C.

templates/braces_ensemble.j2 has the arithmetic once, for every language. A language
adds an `Arithmetic` record, and a template for its tables and its public functions.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from treegen.backends.braces.writer import Returns, Writer
from treegen.backends.lowering.choices import lower
from treegen.backends.lowering.conditions import Among, Missing
from treegen.backends.lowering.formulas import Formulas, cutoff_note
from treegen.backends.lowering.names import identifiers, snake_case
from treegen.backends.lowering.tables import (
    MOST_MASKS,
    TREES_AT_ONCE,
    build_walk,
    category_bins,
    flips,
    packed,
    score_edges,
)
from treegen.backends.program import EnsembleProgram
from treegen.columns.schema import Column, Kind
from treegen.tree.answers import as_numbers
from treegen.tree.bins import FIRST_CODE_BIN, MISSING_BIN, Bins
from treegen.tree.ensemble import Ensemble
from treegen.tree.masks import build_masks, masks_pay
from treegen.tree.predictor import Prediction

# What the shared template names. `tree` is followed by a number.
OWN_NAMES = ("bin", "choose", "link", "narrow", "score", "tree", "walk")
_WORD_BITS = 32
# Compilers use vector instructions on a loop of a multiple of this many words.
_WORDS_AT_ONCE = 8
_COLUMNS_AT_ONCE = 4


@dataclass(frozen=True)
class Arithmetic:
    """Formats for statements, and the spelling of each type that they take."""

    # By int, word (32 bits), float and double; by `ints`, `words` and `doubles` for an
    # array that is read, and with ` out` for one that is written; and by row and void.
    types: Mapping[str, str]
    # The lines that open a private function, from its name, its parameters as pairs of
    # type and name, and the type that it returns.
    function: Callable[[str, Sequence[tuple[str, str]], str], list[str]]
    # These take `{type}`, `{name}` and `{value}`.
    variable: str
    constant: str
    # A local array of `{size}` of `{type}`. Empty if the template declares them once.
    buffer: str
    formulas: Formulas
    # The position of the one bit of `{x}`, or 32 if it has none.
    bit_position: str
    # The bin of the category `{x}`, from `{table}`. It also takes `{trims}`.
    lookup: str
    # The name of a function or of a table.
    private: Callable[[str], str] = str
    table: Callable[[str], str] = str
    all_ones: str = "-1"
    float_suffix: str = "f"
    # Adds `{x}` to the float `{total}`, and rounds to 32 bits.
    add_float: str = "{total} += {x};"
    widen: str = "{x}"
    loop: str = "for (int {i} = {start}; {i} < {end}; {i}++) {{"
    repeat: str = "while ({test}) {{"
    choice: str = "{test} ? {yes} : {no}"
    # A choice as part of a sum.
    operand: str = "({})"
    # `{x}` where the test holds, else 0. It should compile to no branch.
    count_if: str = "{test} ? {x} : 0"
    # A statement that stops a warning about an unused row.
    unused: str = ""
    # Masks are written as changes, which the template undoes when the code is loaded.
    unpacks_masks: bool = True


class Table(NamedTuple):
    name: str
    # int, word, float or double.
    type: str
    literals: list[str]
    note: str


class Lookup(NamedTuple):
    """The bins of a category column."""

    name: str
    column: Column
    bins: dict[str, int]


def write_ensemble(
    program: EnsembleProgram,
    writer: Writer,
    arithmetic: Arithmetic,
    literal: Callable[[Prediction], str],
) -> dict[str, Any]:
    """What the templates are given, besides the header and the names."""
    ensemble = program.model
    own = _EnsembleWriter(ensemble, writer, arithmetic)
    if program.is_readable:
        form = own.branches()
    elif masks_pay(ensemble, _WORD_BITS, MOST_MASKS):
        form = own.masks()
    else:
        form = own.walk()
    return {
        **writer.shared(ensemble, literal),
        **form,
        "proba": program.options.proba,
        "s": arithmetic,
        "real": own.real,
        "tables": own.tables,
        "lookups": own.lookups,
        "cutoff_note": cutoff_note(ensemble),
        "packed": packed,
        "is_nan": writer.syntax.is_nan,
    }


class _EnsembleWriter:
    def __init__(self, ensemble: Ensemble, writer: Writer, arithmetic: Arithmetic):
        self.ensemble, self.writer, self.arithmetic = ensemble, writer, arithmetic
        self.real = "float" if ensemble.precision == 32 else "double"
        self.tables: list[Table] = []
        self.lookups: list[Lookup] = []

    def branches(self) -> dict[str, Any]:
        ensemble, formulas = self.ensemble, self.arithmetic.formulas
        scalar = ensemble.one_value_per_leaf().simplified()
        trees = [
            self.writer.lines(
                lower(tree),
                Returns("{}", "", ""),
                lambda leaf: self._term(as_numbers(leaf.answer)[0]),
                lambda leaf: "",
            )
            for tree in scalar.trees
        ]
        sums = [
            (
                self._term(ensemble.start[score]),
                [n for n, m in enumerate(scalar.members, 1) if m.score == score],
                formulas.number(ensemble.offset[score]),
            )
            for score in range(ensemble.n_scores)
        ]
        return {"form": "branches", "trees": trees, "sums": sums, "buffers": []}

    def masks(self) -> dict[str, Any]:
        masks = build_masks(self.ensemble, _WORD_BITS)
        spare = -len(masks.scores) % _WORDS_AT_ONCE
        masks = replace(masks, table=np.pad(masks.table, ((0, 0), (0, spare))))
        n_words, n_columns = masks.table.shape[1], len(masks.bins)
        if self.arithmetic.unpacks_masks:
            gaps, bits = flips(masks)
            pairs = np.column_stack([gaps, bits.view(np.int32)]).ravel().tolist()
            note = "Where a row of masks differs from the last: each gap, and its bits."
            self._add("FLIPS", "int", pairs, note)
        else:
            note = (
                f"{n_words} words for each bin, with a bit for each leaf it can reach."
            )
            self._add("MASKS", "word", masks.table.ravel().tolist(), note)
        note = "The leaf of each bit of each word, then zero for a word with no bit."
        self._add_sums(masks.values.ravel().tolist(), masks.scores, note)
        bit = self.arithmetic.bit_position.format(x="words[at]")
        columns = [*range(n_columns), *[0] * (-n_columns % _COLUMNS_AT_ONCE)]
        return {
            "form": "masks",
            "bins": self._bins(masks.bins, masks.first_rows),
            "buffers": [("int", "bins", n_columns), ("word", "words", n_words)],
            "n_words": n_words,
            "n_masks": masks.table.size,
            "groups": np.reshape(columns, (-1, _COLUMNS_AT_ONCE)).tolist(),
            "n_terms": len(masks.scores),
            "leaf": f"{_WORD_BITS + 1} * at + {bit}",
        }

    def walk(self) -> dict[str, Any]:
        walk = build_walk(self.ensemble)
        note = "For each node: its slot, its first bit of ROUTES, and its first child."
        self._add("NODES", "int", walk.nodes, note)
        self._add("ROUTES", "int", walk.routes, "A bit is set for the second child.")
        note = f"The depth of each group of {TREES_AT_ONCE} trees."
        self._add("DEPTHS", "int", walk.depths, note)
        self._add_sums(
            walk.values, walk.scores, "The value of each node that is a leaf."
        )
        n_slots, n_trees = max(2 * len(walk.bins), 1), len(walk.scores)
        return {
            "form": "walk",
            "bins": self._bins(walk.bins, [0] * len(walk.bins)) or [str(MISSING_BIN)],
            "buffers": [("int", "bins", n_slots), ("int", "nodes", n_trees)],
            "top": walk.top,
            "n_groups": len(walk.depths),
            "group": TREES_AT_ONCE,
            "n_terms": n_trees,
            "leaf": "nodes[at]",
        }

    def _term(self, value: float) -> str:
        suffix = self.arithmetic.float_suffix * (self.real == "float")
        return f"{np.float32(value)!s}{suffix}" if suffix else repr(value)

    def _add(self, name: str, kind: str, numbers: Sequence[Any], note: str) -> None:
        if kind == "float":
            # A table of floats rounds its entries, so the short form is exact there.
            literals = [str(number) for number in np.array(numbers, np.float32)]
        else:
            literals = list(map(repr, numbers))
        self.tables.append(Table(name, kind, literals, note))

    def _add_sums(self, values: list[float], scores: list[int], note: str) -> None:
        ensemble = self.ensemble
        self._add("VALUES", self.real, values, note)
        self._add("STARTS", self.real, ensemble.start, "Where each sum starts.")
        if any(ensemble.offset):
            self._add("OFFSETS", "double", ensemble.offset, "Added to each sum last.")
        if ensemble.width < ensemble.n_scores:
            edges = score_edges(scores, ensemble.n_scores)
            self._add("EDGES", "int", edges, "The first term of each score.")

    def _bins(self, every: list[Bins], first_rows: list[int]) -> list[str]:
        """For each column, the expression for its bin, counted from its first row."""
        style, writer = self.arithmetic, self.writer
        names = identifiers((own.column.name for own in every), snake_case, ())
        thresholds: list[float] = []
        expressions = []
        for own, first in zip(every, first_rows, strict=True):
            column = own.column
            x, cases = writer.values[column.name], {}
            if column.kind is Kind.CATEGORY:
                name = f"{names[column.name].upper()}_BINS"
                self.lookups.append(Lookup(name, column, category_bins(column)))
                table, trims = style.table(name), str(column.trims).lower()
                found = style.lookup.format(x=x, table=table, trims=trims)
            elif column.kind is Kind.BOOLEAN:
                found = str(MISSING_BIN)
                cases = {
                    writer.test(Among(column, (code,), False, True)): FIRST_CODE_BIN
                    + code
                    for code in (0, 1)
                }
            else:
                count = len(own.thresholds) + 1
                found = f"{style.private('bin')}({x}, {len(thresholds)}, {count})"
                thresholds += own.thresholds.tolist()
                if column.missing_numbers and writer.syntax.reads_row_as_given:
                    cases = {writer.test(Missing(column)): MISSING_BIN}
            for test, number in cases.items():
                found = style.choice.format(test=test, yes=number, no=found)
                found = style.operand.format(found)
            expressions.append(f"{first} + {found}" if first else found)
        if any(own.column.kind.is_ordered for own in every):
            note = "Those of each number column in turn, in rising order."
            self._add("THRESHOLDS", "double", thresholds or [0.0], note)
        return expressions
