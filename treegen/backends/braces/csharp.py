"""The C# target: one static class, for .NET 6 and later."""

import json
import re
from collections.abc import Sequence

from treegen.backends.braces.ensemble import Arithmetic
from treegen.backends.braces.source import write_source
from treegen.backends.braces.writer import DATED_BRACE, Returns, Syntax, Writer
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.literals import (
    check_integer_labels,
    escaped,
    utf16_escape,
)
from treegen.backends.lowering.names import (
    checked_name,
    checked_package,
    identifiers,
    pascal_case,
)
from treegen.backends.program import Program
from treegen.columns.schema import Kind

_KEYWORDS = """
abstract as base bool break byte case catch char checked class const continue decimal
default delegate do double else enum event explicit extern false finally fixed float for
foreach goto if implicit in int interface internal is lock long namespace new null
object operator out override params private protected public readonly ref return sbyte
sealed short sizeof stackalloc static string struct switch this throw true try typeof
uint ulong unchecked unsafe ushort using virtual void volatile while System
"""
# What every record has.
_MEMBERS = """
Cells Clone Deconstruct EqualityContract Equals Finalize GetHashCode GetType
MemberwiseClone PrintMembers ReadNumber ReadSeconds ReadText
ReferenceEquals Row ToString
"""
_OWN_NAMES = r"""
(Predict(Proba|Raw)?|Explain)(Part\d+)? Read[A-Z]\w+ Tree\d+ \w+Bins Set\w+\d
Array Bin BitOperations Cells Choose Classes DateTime\w* Depths Edges Explanation
HashSet IReadOnlyList Link Log1p Masks Narrow Nodes Offsets Routes Row Rules Score
Segment Starts System Thresholds TimeSpan Values Walk
"""
_GIVEN_TYPES = {
    Kind.NUMBER: "double?",
    Kind.CATEGORY: "string?",
    Kind.BOOLEAN: "bool?",
    Kind.DATE: "DateTime?",
}
_LABEL_TYPES = {str: "string", int: "long", bool: "bool", float: "double"}


def _literal(value: object) -> str:
    return escaped(value, utf16_escape) if isinstance(value, str) else json.dumps(value)


_SYNTAX = Syntax(
    string=_literal,
    is_nan="double.IsNaN({x})",
    is_null="{x} == null",
    truth_tests=("{x} == false", "{x} == true"),
    equals="{x} == {text}",
    contains="{set}.Contains({x})",
    set_name=lambda words: "Set" + pascal_case(words),
)
_TYPES = {
    **{kind: kind for kind in ("int", "float", "double", "void")},
    **{"ints": "int[]", "ints out": "int[]", "word": "uint", "words out": "uint[]"},
    **{"doubles": "double[]", "doubles out": "double[]", "row": "Cells"},
}


def _function(name: str, given: Sequence[tuple[str, str]], returns: str) -> list[str]:
    listed = ", ".join(f"{_TYPES[kind]} {own}" for kind, own in given)
    return [f"private static {_TYPES[returns]} {name}({listed}) {{"]


# In full, since a namespace of the user's may be called Math.
_FORMULAS = Formulas(repr, "System.Math.Exp({x})", "System.Math.Abs({x})", "Log1p({x})")
_ARITHMETIC = Arithmetic(
    _TYPES,
    _function,
    variable="{type} {name} = {value};",
    constant="{type} {name} = {value};",
    buffer="var {name} = new {type}[{size}];",
    formulas=_FORMULAS,
    bit_position="BitOperations.TrailingZeroCount({x})",
    lookup="{table}({x})",
    private=pascal_case,
    table=pascal_case,
    all_ones="uint.MaxValue",
    # Without the cast, the language allows a sum to keep more than 32 bits.
    add_float="{total} = (float)({total} + {x});",
    widen="(double){x}",
    unpacks_masks=False,
)


def class_name(program: Program) -> str:
    name = checked_name(program.options.name or "Model", "a C# class", ())
    # The compiler warns of a type whose name is all in lower case.
    name = name[0].upper() + name[1:]
    is_taken = re.fullmatch("|".join(_OWN_NAMES.split()), name)
    return checked_name(name, "a C# class", [name] if is_taken else [])


def field_names(program: Program) -> dict[str, str]:
    names = (column.name for column in program.columns)
    return identifiers(names, pascal_case, _MEMBERS.split())


def emit(program: Program) -> str:
    tree, fields = program.original, field_names(program)
    check_integer_labels(tree, 63, "C#")
    writer = Writer(_SYNTAX, {column: f"row.{fields[column]}" for column in fields})
    label = Returns("{}", "null", "PredictPart{n}(row)")
    shares = Returns("new[] {{ {} }}", "null", "PredictProbaPart{n}(row)")
    explanation = Returns("Segment({})", "null", "ExplainPart{n}(row)")
    usage = "A Row has a member for each of these columns, where null is missing:"
    code = write_source(
        program,
        "csharp.cs.j2",
        writer,
        _ARITHMETIC,
        _literal,
        (label, shares, explanation),
        header=header(program, usage, lambda c: _GIVEN_TYPES[c.kind].rstrip("?")),
        package=checked_package(
            program.options.package, "a namespace", _KEYWORDS.split()
        ),
        name=class_name(program),
        fields=fields,
        types=_GIVEN_TYPES,
        literal=_literal,
        label_type=_LABEL_TYPES[tree.prediction_type],
    )
    # An opening brace has a line of its own.
    return DATED_BRACE.sub(r"\1\2\3\n\1{", code)
