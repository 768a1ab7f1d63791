"""The Java target: one class, for Java 8 and later."""

import json
from collections.abc import Iterable, Sequence
from functools import partial

from treegen.advice import option
from treegen.backends.braces.ensemble import (
    Arithmetic,
    Lookup,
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
from treegen.backends.lowering.names import (
    camel_case,
    checked_name,
    checked_package,
    identifiers,
)
from treegen.backends.program import EnsembleProgram, Program, TreeProgram
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.tree.ensemble import Model
from treegen.tree.predictor import Prediction

_KEYWORDS = """
abstract assert boolean break byte case catch char class const continue default do
double else enum extends false final finally float for goto if implements import
instanceof int interface long native new null package permits private protected public
record return sealed short static strictfp super switch synchronized this throw throws
transient true try var void volatile while yield
"""
_OWN_NAMES = """
Arrays Boolean Double HashSet IllegalArgumentException Instant Integer LinkedHashMap
LocalDate LocalDateTime Locale Long Map Number Object OffsetDateTime Row Set Sets
String ZoneOffset ZonedDateTime java
"""
# The constructor that reads them must fit in 64 KB.
_MOST_COLUMNS = 1500
_FOR_EXPLAIN = ("Explanation", "ExplainPart", "Rules")
# A class initializer must fit in 64 KB, and so must a string.
_RULES_PER_CLASS, _LONGEST_STRING = 4000, 65_535
_TYPES = {
    str: ("String", "String"),
    int: ("Integer", "int"),
    bool: ("Boolean", "boolean"),
    float: ("Double", "double"),
}
_GIVEN_TYPES = {
    Kind.NUMBER: "Number",
    Kind.CATEGORY: "String",
    Kind.BOOLEAN: "Boolean",
    Kind.DATE: "LocalDate, LocalDateTime, Instant, OffsetDateTime or ZonedDateTime",
}


def _string(text: str) -> str:
    # ASCII reads alike whatever encoding javac assumes.
    return escaped(text, utf16_escape, ascii_only=True)


_SYNTAX = Syntax(
    string=_string,
    is_nan="Double.isNaN({x})",
    is_null="{x} == null",
    truth_tests=("Boolean.FALSE.equals({x})", "Boolean.TRUE.equals({x})"),
    equals="{text}.equals({x})",
    contains="Sets{shelf}.{set}.contains({x})",
)


def class_name(program: Program) -> str:
    name = program.options.name or "Model"
    reserved = (_KEYWORDS + _OWN_NAMES).split()
    if name.rstrip("0123456789") in ("Part", "ProbaPart", "Sets"):
        reserved.append(name)
    if program.options.explain and name.rstrip("0123456789") in _FOR_EXPLAIN:
        reserved.append(name)
    if isinstance(program, EnsembleProgram):
        reserved += ["Float", "HashMap", "Math", "StringTokenizer"]
    return checked_name(name, "a Java class", reserved)


def emit(program: Program) -> str:
    tree = program.original
    check_integer_labels(tree, 63, "Java")
    if len(program.columns) > _MOST_COLUMNS:
        raise TreegenError(
            f"The {tree.noun} tests {len(program.columns):,} columns, and the Java "
            f"class can read {_MOST_COLUMNS:,}. Learn a smaller tree, with "
            f"{option('max_leaves')}."
        )
    rules = (
        program.rules
        if isinstance(program, TreeProgram) and program.options.explain
        else []
    )
    if any(len(rule.encode()) > _LONGEST_STRING for rule in rules):
        raise TreegenError(
            f"A rule is longer than a Java string. Leave out {option('explain', True)}."
        )
    names = (column.name for column in program.columns)
    fields = identifiers(names, camel_case, [*_KEYWORDS.split(), "columns"])
    writer = Writer(_SYNTAX, {column: f"row.{fields[column]}" for column in fields})
    boxed, primitive = _prediction_types(tree)
    label = Returns("{}", "null", "Part{n}.answer(row)")
    shares = Returns("byClass({})", "null", "ProbaPart{n}.answer(row)")
    explanation = Returns("new Explanation({})", "null", "ExplainPart{n}.answer(row)")
    usage = "A row maps these names to values, where null is missing:"
    literal = partial(_literal, primitive)
    arithmetic = _arithmetic("Row" if program.columns else "Object")
    return write_source(
        program,
        "java.java.j2",
        writer,
        arithmetic,
        literal,
        (label, shares, explanation),
        header=header(program, usage, lambda c: _GIVEN_TYPES[c.kind], ascii_only=True),
        package=checked_package(
            program.options.package, "a package", _KEYWORDS.split()
        ),
        name=class_name(program),
        fields=fields,
        literal=_string,
        boxed=boxed,
        rules_per_class=_RULES_PER_CLASS,
        label_type=boxed if tree.abstains else primitive,
        spaced=lambda line: _string(f"{line} "),
        entries=_entries,
        constants=_constants,
    )


def _arithmetic(row: str) -> Arithmetic:
    types = {
        **{kind: kind for kind in ("int", "float", "double", "void")},
        **dict.fromkeys(("ints", "ints out", "words out"), "int[]"),
        **dict.fromkeys(("doubles", "doubles out"), "double[]"),
        **{"word": "int", "row": row},
    }

    def function(
        name: str, given: Sequence[tuple[str, str]], returns: str
    ) -> list[str]:
        listed = ", ".join(f"{types[kind]} {own}" for kind, own in given)
        return [f"private static {types[returns]} {name}({listed}) {{"]

    return Arithmetic(
        types,
        function,
        variable="{type} {name} = {value};",
        constant="{type} {name} = {value};",
        buffer="{type}[] {name} = new {type}[{size}];",
        formulas=Formulas(repr, "Math.exp({x})", "Math.abs({x})", "Math.log1p({x})"),
        bit_position="Integer.numberOfTrailingZeros({x})",
        lookup="{table}.getOrDefault({x}, 1)",
    )


def _entries(lookup: Lookup) -> list[str]:
    lengths = {text: len(text.encode("utf-16-be")) // 2 for text in lookup.bins}
    entries = [_string(f"{n}:{lengths[t]}:{t}") for t, n in lookup.bins.items()]
    return entries or ['""']


def _constants(literals: Iterable[str]) -> list[list[str]]:
    """Runs of literals, each short enough to be joined into one string."""
    runs: list[list[str]] = [[]]
    room = _LONGEST_STRING
    for literal in literals:
        if len(literal) > room and runs[-1]:
            runs.append([])
            room = _LONGEST_STRING
        runs[-1].append(literal)
        room -= len(literal)
    return runs


def _prediction_types(tree: Model) -> tuple[str, str]:
    """The class of a prediction, and its primitive type."""
    if any(isinstance(label, int) and abs(label) >= 2**31 for label in tree.classes):
        return "Long", "long"
    return _TYPES[tree.prediction_type]


def _literal(primitive: str, value: Prediction) -> str:
    if isinstance(value, str):
        return _string(value)
    return json.dumps(value) + "L" * (primitive == "long")
