"""The Python target: a module that reads raw rows."""

import json
import keyword
from functools import partial

from treegen.backends.lowering.comments import header
from treegen.backends.lowering.names import checked_name, identifiers, snake_case
from treegen.backends.lowering.outputs import public_functions
from treegen.backends.program import EnsembleProgram, Program
from treegen.backends.python.ensemble import OWN_NAMES, write_ensemble
from treegen.backends.python.formatting import literal
from treegen.backends.python.writer import Writer
from treegen.backends.rendering import render
from treegen.columns.dates import ISO_FORMATS
from treegen.columns.schema import COMMON_MARKERS, TRUTH_WORDS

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
    if program.scores:
        taken |= OWN_NAMES
    return checked_name(name, "a Python function", taken)


def emit(program: Program) -> str:
    names = [column.name for column in program.original.columns]
    taken = _RESERVED | (
        {"contributions", "leaves", "math", "score"} if program.scores else set()
    )
    variables = identifiers(names, partial(snake_case, ascii_only=False), taken)
    writer = Writer(program.model, function_name(program), variables)
    if isinstance(program, EnsembleProgram):
        template, body = "python_ensemble.py.j2", write_ensemble(program, writer)
    else:
        functions = [
            writer.tree_function(program, f) for f in public_functions(program)
        ]
        template, body = "python.py.j2", {"functions": functions}
    usage = "A row maps these columns to raw values, as a dict or a pandas row does:"
    heading = program.learned.origin.heading
    return render(
        template,
        header=header(program, usage, lambda column: column.kind.value),
        **body,
        model=program.model,
        rules=list(map(literal, program.rules)),
        trims_names=any(heading(c.name) != c.name for c in program.columns),
        uses_isnan=writer.uses_isnan,
        helpers=writer.reader.helpers,
        constants=writer.reader.constants.values(),
        common_markers=[json.dumps(text) for text in sorted({"", *COMMON_MARKERS})],
        truth_words=[[literal(word) for word in words] for words in TRUTH_WORDS],
        iso_formats=[literal(form) for form in ISO_FORMATS],
    )
