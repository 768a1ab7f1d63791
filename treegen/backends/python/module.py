"""The functions of the generated module."""

import json
import keyword
from functools import partial
from typing import Any

from treegen.backends.lowering.comments import header, leaf_notes, rows_note
from treegen.backends.lowering.names import checked_name, identifiers, snake_case
from treegen.backends.program import EnsembleProgram, Program, TreeProgram, segment
from treegen.backends.python.ensemble import OWN_NAMES, write_ensemble
from treegen.backends.python.formatting import literal, prediction_literal
from treegen.backends.python.writer import Writer
from treegen.backends.rendering import render
from treegen.columns.dates import ISO_FORMATS
from treegen.columns.schema import COMMON_MARKERS, TRUTH_WORDS
from treegen.tree.nodes import Leaf

_RESERVED = frozenset(
    {*keyword.kwlist, "row", "l", "annotations", "date", "datetime", "isnan", "nan"}
    | {"isfinite"}
    | {"ne", "re", "Any", "Integral", "Mapping", "bool", "dict", "float", "getattr"}
    | {"hasattr", "int", "isinstance", "object", "repr", "set", "str", "tuple", "type"}
    | {"KeyError", "OverflowError", "TypeError", "ValueError"}
)


def function_name(program: Program) -> str:
    name = program.options.name or "predict"
    taken = _RESERVED | ({"explain"} if program.options.explain else set())
    if isinstance(program, EnsembleProgram):
        taken |= OWN_NAMES
    return checked_name(name, "a Python function", taken)


def emit(program: Program) -> str:
    name = function_name(program)
    names = [column.name for column in program.original.columns]
    writer = Writer(
        identifiers(names, partial(snake_case, ascii_only=False), _RESERVED)
    )
    if isinstance(program, EnsembleProgram):
        template, body = "python_ensemble.py.j2", write_ensemble(program, name, writer)
    else:
        template, body = "python.py.j2", _write_tree(program, name, writer)
    usage = "A row maps these columns to raw values, as a dict or a pandas row does:"
    heading = program.learned.origin.heading
    return render(
        template,
        header=header(program, usage, lambda column: column.kind.value),
        **body,
        trims_names=any(heading(c.name) != c.name for c in program.columns),
        uses_isnan=writer.uses_isnan,
        helpers=writer.reader.helpers,
        constants=writer.reader.constants.values(),
        common_markers=[json.dumps(text) for text in sorted({"", *COMMON_MARKERS})],
        truth_words=[[literal(word) for word in words] for words in TRUTH_WORDS],
        iso_formats=[literal(form) for form in ISO_FORMATS],
    )


def _write_tree(program: TreeProgram, name: str, writer: Writer) -> dict[str, Any]:
    tree = program.model
    labels = [literal(label) for label in tree.classes]
    label_type = tree.prediction_type.__name__

    def prediction(leaf: Leaf) -> str:
        return prediction_literal(tree.prediction(leaf))

    subject = "label of" if labels else "prediction for"
    functions = [
        writer.function(
            program.label_tree,
            (name, label_type, f"The {subject} one row"),
            prediction,
            leaf_notes(program.label_tree),
        )
    ]
    if program.options.proba:
        head = (
            f"{name}_proba",
            f"dict[{label_type}, float]",
            "The probability of each class",
        )
        shares_of = partial(writer.shares, labels)
        functions.append(
            writer.function(program.proba_tree, head, shares_of, rows_note)
        )
    if program.options.explain:
        head = "explain", "dict[str, Any]", "The row's segment and its rule"
        functions.append(
            writer.function(program.segment_tree, head, _explanation, rows_note)
        )
    rules = [*map(literal, program.rules)] if program.options.explain else []
    return {"functions": functions, "rules": rules}


def _explanation(leaf: Leaf) -> str:
    return f"_explanation({segment(leaf)})"
