"""The Rust target: one module. It needs `std` only for a link that calls `exp`."""

import json
import re
from collections.abc import Sequence

from treegen.backends.braces.ensemble import OWN_NAMES, Arithmetic
from treegen.backends.braces.source import write_source
from treegen.backends.braces.writer import DATED_BRACE, Returns, Syntax, Writer
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.literals import check_integer_labels, escaped
from treegen.backends.lowering.names import checked_name, identifiers, snake_case
from treegen.backends.program import Program
from treegen.columns.schema import Kind

_KEYWORDS = """
abstract as async await become box break const continue crate do dyn else enum extern
false final fn for gen if impl in let loop macro match mod move mut override priv pub
ref return self static struct super trait true try type typeof unsafe unsized use
virtual where while yield
"""
_OWN_NAMES = re.compile(
    "among|category|either|explain.*|explanation|main|number|read|row|scores|seconds|"
    rf".*_bins|({'|'.join(OWN_NAMES)})\d*"
)
_GIVEN_TYPES = {
    Kind.NUMBER: "f64",
    Kind.CATEGORY: "&'a str",
    Kind.BOOLEAN: "bool",
    Kind.DATE: "i64",
}
_DESCRIPTIONS = {
    Kind.NUMBER: "number",
    Kind.CATEGORY: "text",
    Kind.BOOLEAN: "boolean",
    Kind.DATE: "seconds since 1970 in UTC",
}
_LABEL_TYPES = {str: "&'static str", int: "i64", bool: "bool", float: "f64"}
_OPPOSITES = {"==": "!=", "<=": ">", ">": "<=", "<": ">=", ">=": "<"}
_FUNCTION = re.compile(r"^(?:pub )?fn .*\n(?: .*\n|\n)*", re.MULTILINE)
# rustfmt breaks a line of more than 100 letters, and brackets that hold more than 60.
_LONG_LINE, _LONG_GROUP = 100, re.compile(rb"[(\[].{61,}[)\]]")


def _literal(value: object) -> str:
    if isinstance(value, str):
        return escaped(value, lambda letter: f"\\u{{{ord(letter):x}}}")
    return json.dumps(value)


def _negate(tests: Sequence[str]) -> str:
    """Clippy wants no `!` before a comparison."""

    def opposite(test: str) -> str:
        if found := re.fullmatch(r"(row\.\w+) (\S+) (.*)", test):
            x, sign, value = found.groups()
            or_missing = f" || {x}.is_nan()" * (sign != "==")
            return f"{x} {_OPPOSITES[sign]} {value}{or_missing}"
        return (
            test.replace("is_none()", "is_some()")
            if "is_none()" in test
            else f"!{test}"
        )

    return " && ".join(map(opposite, tests))


_SYNTAX = Syntax(
    string=_literal,
    is_nan="{x}.is_nan()",
    is_null="{x}.is_none()",
    truth_tests=("{x} == Some(false)", "{x} == Some(true)"),
    equals="{x} == Some({text})",
    contains="among({x}, {set})",
    negate=_negate,
    branch="if {}",
    last="{}",
)
_TYPES = {
    **{"int": "usize", "word": "u32", "float": "f32", "double": "f64"},
    **{"ints": "&[usize]", "ints out": "&mut [usize]", "words out": "&mut [u32]"},
    **{"doubles": "&[f64]", "doubles out": "&mut [f64]", "row": "&Cells"},
}


def _function(name: str, given: Sequence[tuple[str, str]], returns: str) -> list[str]:
    listed = ", ".join(f"{own}: {_TYPES[kind]}" for kind, own in given)
    result = "" if returns == "void" else f" -> {_TYPES[returns]}"
    return [f"fn {name}({listed}){result} {{"]


_ARITHMETIC = Arithmetic(
    _TYPES,
    _function,
    variable="let mut {name}: {type} = {value};",
    constant="let {name} = {value};",
    buffer="let {name}: &mut [{type}] = &mut [0; {size}];",
    formulas=Formulas(repr, "f64::exp({x})", "f64::abs({x})", "f64::ln_1p({x})"),
    bit_position="{x}.trailing_zeros() as usize",
    lookup="{table}({x})",
    table=lambda name: name.lower() if name.endswith("_BINS") else name,
    all_ones="u32::MAX",
    float_suffix="_f32",
    widen="f64::from({x})",
    loop="for {i} in {start}..{end} {{",
    repeat="while {test} {{",
    choice="either({test}, {yes}, {no})",
    count_if="{x} * usize::from({test})",
    operand="{}",
    unused="let _ = row;",
    unpacks_masks=False,
)


def function_name(program: Program) -> str:
    name = snake_case(checked_name(program.options.name or "predict", "a function", ()))
    taken = [name] if _OWN_NAMES.fullmatch(name) else []
    return checked_name(name, "a Rust function", [*_KEYWORDS.split(), *taken])


def field_names(program: Program) -> dict[str, str]:
    names = (column.name for column in program.columns)
    return identifiers(names, snake_case, _KEYWORDS.split())


def emit(program: Program) -> str:
    tree, name, fields = program.original, function_name(program), field_names(program)
    check_integer_labels(tree, 63, "Rust")
    writer = Writer(_SYNTAX, {column: f"row.{fields[column]}" for column in fields})

    def returns(answer: str, function: str) -> Returns:
        found = f"Some({answer})" if tree.abstains else answer
        return Returns(found, "None", function + "_part{n}(row)")

    label = returns("{}", name)
    shares = returns("[{}]", f"{name}_proba")
    explanation = returns("explanation({})", "explain")
    usage = "A Row has a field for each of these columns, where None is missing:"
    code = write_source(
        program,
        "rust.rs.j2",
        writer,
        _ARITHMETIC,
        _literal,
        (label, shares, explanation),
        header=header(program, usage, lambda column: _DESCRIPTIONS[column.kind]),
        name=name,
        fields=fields,
        types=_GIVEN_TYPES,
        literal=_literal,
        label_type=_LABEL_TYPES[tree.prediction_type],
    )
    code = DATED_BRACE.sub(_date_inside, code)
    return _FUNCTION.sub(_skipped_if_long, code)


def _date_inside(opening: re.Match[str]) -> str:
    indent, test, note = opening.groups()
    return f"{indent}{test} {{\n{indent}   {note}" if note else opening[0]


def _skipped_if_long(function: re.Match[str]) -> str:
    """A test reads best on one line, so rustfmt is kept from breaking it."""
    lines = function[0].encode().split(b"\n")
    is_long = any(
        len(line) > _LONG_LINE or _LONG_GROUP.search(line) or line.endswith(b"&")
        for line in lines
    )
    return "#[rustfmt::skip]\n" * is_long + function[0]
