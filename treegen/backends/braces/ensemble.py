"""An ensemble in a language in the style of C.

templates/braces_ensemble.j2 has the arithmetic once, for every language. Each language
adds a template for its tables and its public functions.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from treegen.backends.braces.syntax import Result, Syntax
from treegen.backends.braces.writer import Line, Writer
from treegen.backends.lowering.cards import (
    Chain,
    base_note,
    contribution_chains,
    score_chains,
    unseen_conditions,
)
from treegen.backends.lowering.choices import lower
from treegen.backends.lowering.comments import UNSEEN_NOTE
from treegen.backends.lowering.conditions import Among, Missing
from treegen.backends.lowering.formulas import cutoff_note
from treegen.backends.lowering.tables import (
    BinnedColumn,
    Table,
    packed,
    path_tables,
    plan_tables,
    sum_tables,
    sum_type,
)
from treegen.backends.program import EnsembleProgram
from treegen.columns.schema import Kind
from treegen.tree.answers import as_numbers
from treegen.tree.attribution import N_REASONS
from treegen.tree.bins import FIRST_CODE_BIN, MISSING_BIN
from treegen.tree.ensemble import Ensemble
from treegen.tree.nodes import Leaf

# The private functions of the shared template. `tree` is followed by a number.
OWN_NAMES = (
    *("abstains", "bin", "calibrate", "choose", "contribute", "link", "locate"),
    *("narrow", "rank", "score", "tree", "walk"),
)
_TREES_AT_ONCE = 16
_DTYPES = {"int": "int32", "word": "uint32", "float": "float32", "double": "float64"}


def write_ensemble(program: EnsembleProgram, writer: Writer) -> dict[str, Any]:
    """What an ensemble's templates are given, besides what every template is."""
    ensemble, language = program.model, writer.language
    has_one = ensemble.n_scores == 1
    unseen = [writer.test(condition) for condition in unseen_conditions(ensemble)]
    shared = {
        "real": sum_type(ensemble),
        "cutoff_note": cutoff_note(ensemble),
        # The variable for what the link takes, and how to get that from the raw scores.
        "raw": "score" if has_one else "scores",
        "pick": "[0]" if has_one else "",
        "label_lines": partial(_label_lines, ensemble, language),
        "abstention": partial(_abstention, ensemble, language),
        "unseen": unseen and _returns([*((t, "true") for t in unseen), ("", "false")]),
        "calibration": ensemble.calibration
        and _returns(language.formulas.calibrated(ensemble.calibration, "x")),
        "attribution": program.options.explain and program.original.attribution,
        "column_names": [language.string(c.name) for c in program.learned.columns],
        "n_reasons": N_REASONS,
        "packed": packed,
        "literals": _literals,
    }
    if not program.is_readable:
        return shared | _tables(program, writer)
    form = _card(program, writer) if program.is_card else _branches(ensemble, writer)
    return shared | form | {"buffers": {}, "tables": [], "lookups": []}


def _returns(pieces: Iterable[tuple[str, str]], note: str = "") -> list[Line]:
    """Each value is returned where its test holds, or where it has no test."""
    lines = []
    for test, value in pieces:
        lines += [Line(0, test, "", "")] * bool(test)
        lines.append(Line(int(bool(test)), "", value, note))
    return lines


def _abstention(ensemble: Ensemble, language: Syntax, shape: str, x: str) -> list[Line]:
    """What leaves a public function with no answer, where the number `x` is NaN."""
    piece = language.is_nan.format(x=x), language.results[shape].abstention
    return _returns([piece] * ensemble.abstains, UNSEEN_NOTE)


def _label_lines(ensemble: Ensemble, language: Syntax, chosen: str) -> list[Line]:
    """What returns the prediction. With several scores, the call `chosen` gives it."""
    if ensemble.n_scores > 1:
        return [Line(0, "", chosen, "")]
    answer = language.results["label"].answer.format
    lines = _abstention(ensemble, language, "label", "score")
    if not ensemble.classes:
        return lines + _returns(
            [("", answer(language.formulas.linked(ensemble, "score")))]
        )
    test = language.formulas.above_cutoff(ensemble, "score")
    above, below = (language.literal(ensemble.classes[at]) for at in ensemble.sides)
    if above == "true":
        return lines + _returns([("", answer(test))], cutoff_note(ensemble))
    lines += _returns([(test, answer(above))])
    return lines + _returns([("", answer(below))], cutoff_note(ensemble))


def _card(program: EnsembleProgram, writer: Writer) -> dict[str, Any]:
    def spelled(chains: Iterable[Chain]) -> list[tuple[str, list[str]]]:
        return [
            (heading, ["    " * depth + writer.chain_line(s) for depth, s in steps])
            for heading, steps in chains
        ]

    card, number = program.model, writer.language.formulas.number
    form = {
        "form": "card",
        "base_note": base_note(card, ascii_only=True),
        "blocks": spelled(score_chains(card, number, ascii_only=True)),
    }
    if program.options.explain:
        total = "contributions[{}]".format
        chains = contribution_chains(
            program.original, writer.language.formulas, total, ascii_only=True
        )
        form["contribution_blocks"] = spelled(chains)
    return form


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


def _tables(program: EnsembleProgram, writer: Writer) -> dict[str, Any]:
    ensemble = program.model
    plan = plan_tables(ensemble, as_flips=writer.language.unpacks_masks)
    thresholds: list[float] = []
    bins = []
    for binned in plan.columns:
        bins.append(_bin(binned, len(thresholds), writer))
        thresholds += binned.thresholds
    tables = [*plan.tables, *sum_tables(ensemble, plan.scores)]
    if program.options.explain:
        tables += path_tables(ensemble, plan)
    if any(column.kind.is_ordered for column in ensemble.columns):
        note = "Those of each number column in turn, in rising order."
        tables.append(Table("THRESHOLDS", "double", np.array(thresholds or [0]), note))
    buffers = {"bins": ("int", len(bins)), "words": ("word", plan.n_words)}
    if plan.form == "walk":
        n_slots, n_trees = max(2 * len(bins), 1), len(plan.scores)
        buffers = {"bins": ("int", n_slots), "nodes": ("int", n_trees)}
    return {
        "form": plan.form,
        "plan": plan,
        "bins": bins or [MISSING_BIN],
        "buffers": buffers,
        "tables": tables,
        "group": _TREES_AT_ONCE,
        "lookups": [own for own in plan.columns if own.column.kind is Kind.CATEGORY],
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
