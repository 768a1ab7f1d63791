"""The JavaScript target: an ES module with JSDoc types."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from treegen.backends.braces.ensemble import (
    OWN_NAMES,
    Arithmetic,
)
from treegen.backends.braces.source import write_source
from treegen.backends.braces.writer import Returns, Syntax, Writer
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.literals import (
    check_integer_labels,
    escaped,
    utf16_escape,
)
from treegen.backends.lowering.names import camel_case, checked_name, identifiers
from treegen.backends.program import EnsembleProgram, Program
from treegen.columns.schema import Column, Kind
from treegen.wording import decimal

_KEYWORDS = """
arguments await break case catch class const continue debugger default delete do else
enum eval export extends false finally for function if implements import in instanceof
interface let new null package private protected public return static super switch
this throw true try typeof undefined var void while with yield
"""
_OWN_NAMES = """
Boolean Date Label Math NaN Number Object Row Set String TypeError CLASSES MISSING
boolean byClass category cell date isBlank number read refuse
"""
_RESERVED = frozenset((_KEYWORDS + _OWN_NAMES).split())
_FOR_EXPLAIN = {"explain", "explanation", "RULES"}
_TYPES = {
    Kind.NUMBER: "number",
    Kind.CATEGORY: "string",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "Date",
}
_LABEL_TYPES = {str: "string", int: "number", bool: "boolean", float: "number"}


def _type_of(column: Column) -> str:
    return "number | boolean" if column.takes_booleans else _TYPES[column.kind]


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return decimal(value) if isinstance(value, float) else json.dumps(value)
    # A name also stands in the JSDoc comment, which it must not end.
    return escaped(value, utf16_escape).replace("*/", "*\\/")


_SYNTAX = Syntax(
    string=_literal,
    is_nan="Number.isNaN({x})",
    is_null="{x} === null",
    truth_tests=("{x} === false", "{x} === true"),
    equals="{x} === {text}",
    contains="{set}.has({x})",
)


_JSDOC_TYPES = {
    **dict.fromkeys(("int", "word", "float", "double"), "number"),
    **dict.fromkeys(("ints", "ints out", "words out"), "Int32Array"),
    **dict.fromkeys(("doubles", "doubles out"), "number[]"),
    "row": "ReturnType<typeof read>",
}


class Declaration(NamedTuple):
    """The head of a function, which JSDoc and TypeScript each spell their way."""

    opening: str
    # Each one's name, type and default.
    parameters: Sequence[tuple[str, str, str]]
    returns: str = ""
    summary: str = ""


Declare = Callable[[Declaration], list[str]]


def _with_jsdoc(function: Declaration) -> list[str]:
    notes = [
        function.summary,
        *(f"@param {{{kind}}} {name}" for name, kind, _ in function.parameters if kind),
        function.returns and f"@returns {{{function.returns}}}",
    ]
    notes = [note for note in notes if note]
    lines = [f"/** {note} */" for note in notes]
    if notes[1:]:
        lines = ["/**", *(f" * {note}" for note in notes), " */"]
    listed = ", ".join(
        name + f" = {default}" * bool(default)
        for name, _, default in function.parameters
    )
    return [*lines, f"{function.opening}({listed}) {{"]


def _function(
    declare: Declare, name: str, given: Sequence[tuple[str, str]], returns: str
) -> list[str]:
    parameters = [(own, _JSDOC_TYPES[kind], "") for kind, own in given]
    return declare(Declaration(f"function {name}", parameters))


_ARITHMETIC = Arithmetic(
    _JSDOC_TYPES,
    partial(_function, _with_jsdoc),
    variable="let {name} = {value};",
    constant="const {name} = {value};",
    buffer="",
    formulas=Formulas(decimal, "Math.exp({x})", "Math.abs({x})", "Math.log1p({x})"),
    bit_position="32 - Math.clz32(({x} - 1) | 0)",
    lookup="({table}.get({x}) ?? 1)",
    float_suffix="",
    add_float="{total} = Math.fround({total} + {x});",
    loop="for (let {i} = {start}; {i} < {end}; {i}++) {{",
    count_if="{x} & -Number({test})",
)
# An ensemble's functions, buffers and tables, whose names are all in capitals.
_FOR_ENSEMBLE = re.compile(
    rf"({'|'.join(OWN_NAMES)})\d*|bins|nodes|words|Map|\w+Array|[A-Z_\d]+"
)


def function_name(program: Program) -> str:
    name = program.options.name or "predict"
    taken = _FOR_EXPLAIN if program.options.explain else set()
    if isinstance(program, EnsembleProgram) and _FOR_ENSEMBLE.fullmatch(name):
        taken = {name}
    return checked_name(name, "a JavaScript function", _RESERVED | taken)


def emit(program: Program) -> str:
    return emit_module(program, _with_jsdoc, typed=False)


def emit_module(program: Program, declare: Declare, *, typed: bool) -> str:
    def head(opening: str, parameters: list[tuple[str, str, str]], *rest: str) -> str:
        return "\n".join(declare(Declaration(opening, parameters, *rest)))

    tree, name = program.original, function_name(program)
    check_integer_labels(tree, 53, "JavaScript")
    fields = identifiers((column.name for column in program.columns), camel_case, ())
    writer = Writer(_SYNTAX, {column: f"row.{fields[column]}" for column in fields})
    label = Returns("{}", "null", name + "Part{n}(row)")
    shares = Returns("byClass([{}])", "null", name + "ProbaPart{n}(row)")
    explanation = Returns("explanation({})", "null", "explainPart{n}(row)")
    usage = "A row is an object with these properties, where null is missing:"
    arithmetic = replace(_ARITHMETIC, function=partial(_function, declare))
    return write_source(
        program,
        "javascript.js.j2",
        writer,
        arithmetic,
        _literal,
        (label, shares, explanation),
        header=header(program, usage, _type_of),
        name=name,
        fields=fields,
        type_of=_type_of,
        literal=_literal,
        head=head,
        typed=typed,
        label_type="Label"
        if typed and tree.classes
        else _LABEL_TYPES[tree.prediction_type],
        shares_type="Record<`${Label}`, number>" if typed else "Record<string, number>",
    )
