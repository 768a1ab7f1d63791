"""An ensemble in a language in the style of C.

templates/braces_ensemble.j2 has the arithmetic once, for every language. Each language
adds a template for its tables and its public functions.
"""

from functools import partial
from typing import Any

import numpy as np

from treegen.backends.braces.syntax import Result, Syntax
from treegen.backends.braces.writer import Line, Writer
from treegen.backends.lowering.cards import base_note, blocks
from treegen.backends.lowering.choices import lower
from treegen.backends.lowering.conditions import Among, Missing
from treegen.backends.lowering.formulas import cutoff_note
from treegen.backends.lowering.tables import (
    TREES_AT_ONCE,
    BinnedColumn,
    Plan,
    Table,
    packed,
    plan_tables,
    sum_tables,
    sum_type,
)
from treegen.backends.program import EnsembleProgram
from treegen.columns.schema import Kind
from treegen.tree.answers import as_numbers
from treegen.tree.bins import FIRST_CODE_BIN, MISSING_BIN
from treegen.tree.ensemble import Ensemble
from treegen.tree.nodes import Leaf

# The private functions of the shared template. `tree` is followed by a number.
OWN_NAMES = ("bin", "choose", "link", "narrow", "score", "tree", "walk")
_WORD_BITS = 32
# Compilers use vector instructions on a loop of a multiple of this many words.
_WORDS_AT_ONCE = 8
_DTYPES = {"int": "int32", "word": "uint32", "float": "float32", "double": "float64"}


def write_ensemble(program: EnsembleProgram, writer: Writer) -> dict[str, Any]:
    """What an ensemble's templates are given, besides what every template is."""
    ensemble, as_flips = program.model, writer.language.unpacks_masks
    plan = plan_tables(
        program, _WORD_BITS, words_at_once=_WORDS_AT_ONCE, as_flips=as_flips
    )
    has_one = ensemble.n_scores == 1
    shared = {
        "real": sum_type(ensemble),
        "cutoff_note": cutoff_note(ensemble),
        # The variable for what the link takes, and how to get that from the raw scores.
        "raw": "score" if has_one else "scores",
        "pick": "[0]" if has_one else "",
        "label_lines": partial(_label_lines, ensemble, writer.language),
        "packed": packed,
        "literals": _literals,
    }
    if plan:
        return shared | _tables(ensemble, plan, writer)
    form = _card(ensemble, writer) if program.is_card else _branches(ensemble, writer)
    return shared | form | {"buffers": [], "tables": [], "lookups": []}


def _label_lines(ensemble: Ensemble, language: Syntax, chosen: str) -> list[Line]:
    """What returns the prediction. With several scores, the call `chosen` gives it."""
    if ensemble.n_scores > 1:
        return [Line(0, "", chosen, "")]
    if not ensemble.classes:
        return [Line(0, "", language.formulas.linked(ensemble, "score"), "")]
    test = language.formulas.above_cutoff(ensemble, "score")
    above, below = (language.literal(ensemble.classes[at]) for at in ensemble.sides)
    note = cutoff_note(ensemble)
    if above == "true":
        return [Line(0, "", test, note)]
    return [Line(0, test, "", ""), Line(1, "", above, ""), Line(0, "", below, note)]


def _card(card: Ensemble, writer: Writer) -> dict[str, Any]:
    lowered = blocks(card, writer.language.formulas.number, ascii_only=True)
    return {
        "form": "card",
        "base_note": base_note(card, ascii_only=True),
        "blocks": [
            (
                heading,
                ["    " * depth + writer.chain_line(step) for depth, step in steps],
            )
            for heading, steps in lowered
        ],
    }


def _branches(ensemble: Ensemble, writer: Writer) -> dict[str, Any]:
    language, scalar = writer.language, ensemble.one_value_per_leaf().simplified()
    suffix = language.float_suffix if ensemble.precision == 32 else ""

    def term(value: float) -> str:
        return f"{np.float32(value)!s}{suffix}" if suffix else repr(value)

    def answer(leaf: Leaf) -> str:
        return term(as_numbers(leaf.answer)[0])

    trees = [writer.lines(lower(tree), Result(""), answer) for tree in scalar.trees]
    sums = [
        (
            term(ensemble.start[score]),
            [n for n, member in enumerate(scalar.members, 1) if member.score == score],
            language.formulas.number(ensemble.offset[score]),
        )
        for score in range(ensemble.n_scores)
    ]
    return {"form": "branches", "trees": trees, "sums": sums}


def _tables(ensemble: Ensemble, plan: Plan, writer: Writer) -> dict[str, Any]:
    thresholds: list[float] = []
    bins = []
    for binned in plan.columns:
        bins.append(_bin(binned, len(thresholds), writer))
        thresholds += binned.thresholds
    tables = [*plan.tables, *sum_tables(ensemble, plan.scores)]
    if any(column.kind.is_ordered for column in ensemble.columns):
        note = "Those of each number column in turn, in rising order."
        tables.append(Table("THRESHOLDS", "double", np.array(thresholds or [0]), note))
    buffers = [("int", "bins", len(bins)), ("word", "words", plan.n_words)]
    if plan.form == "walk":
        n_slots, n_trees = max(2 * len(bins), 1), len(plan.scores)
        buffers = [("int", "bins", n_slots), ("int", "nodes", n_trees)]
    return {
        "form": plan.form,
        "plan": plan,
        "bins": bins or [MISSING_BIN],
        "buffers": buffers,
        "tables": tables,
        "lookups": [own for own in plan.columns if own.column.kind is Kind.CATEGORY],
        "group": TREES_AT_ONCE,
    }


def _bin(binned: BinnedColumn, first_threshold: int, writer: Writer) -> str:
    """The expression for a column's bin."""
    language, column = writer.language, binned.column
    x, cases = writer.value(column), {}
    if column.kind is Kind.CATEGORY:
        table, trims = language.table_name(binned.name), str(column.trims).lower()
        found = language.lookup.format(x=x, table=table, trims=trims)
    elif column.kind is Kind.BOOLEAN:
        found = str(MISSING_BIN)
        for code in (0, 1):
            test = writer.test(Among(column, (code,), False, True))
            cases[test] = FIRST_CODE_BIN + code
    else:
        count = len(binned.thresholds) + 1
        found = f"{language.private('bin')}({x}, {first_threshold}, {count})"
        if column.missing_numbers and language.reads_row_as_given:
            cases[writer.test(Missing(column))] = MISSING_BIN
    for test, number in cases.items():
        found = language.choice.format(test=test, yes=number, no=found)
        found = language.operand.format(found)
    return f"{binned.first} + {found}" if binned.first else found


def _literals(table: Table) -> list[str]:
    numbers = table.numbers.ravel().astype(_DTYPES[table.type])
    # A table of floats rounds its entries, so the short form is exact there.
    return list(map(str, numbers if table.type == "float" else numbers.tolist()))
