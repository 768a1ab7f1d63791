"""The Rust target: one module. It needs `std` only to call `exp` or `floor`."""

import re
from collections.abc import Mapping, Sequence

from treegen.backends.braces.ensemble import OWN_NAMES
from treegen.backends.braces.language import Language
from treegen.backends.braces.syntax import Result
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.names import checked_name, snake_case
from treegen.backends.lowering.outputs import PublicFunction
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
_LABEL_TYPES = {str: "&'static str", int: "i64", bool: "bool", float: "f64"}
_OPPOSITES = {"==": "!=", "<=": ">", ">": "<=", "<": ">=", ">=": "<"}


class Rust(Language):
    title, template = "Rust", "rust.rs.j2"
    usage = "A Row has a field for each of these columns, where None is missing:"
    descriptions: Mapping[Kind, str] = {
        Kind.NUMBER: "number",
        Kind.CATEGORY: "text",
        Kind.BOOLEAN: "boolean",
        Kind.DATE: "seconds since 1970 in UTC",
    }
    field_types: Mapping[Kind, str] = {
        Kind.NUMBER: "f64",
        Kind.CATEGORY: "&'a str",
        Kind.BOOLEAN: "bool",
        Kind.DATE: "i64",
    }
    part = "{function}_part{n}(row)"
    is_nan, is_null = "{x}.is_nan()", "{x}.is_none()"
    truth_tests = ("{x} == Some(false)", "{x} == Some(true)")
    equals, contains = "{x} == Some({text})", "among({x}, {set})"
    branch, last = "if {}", "{}"

    types: Mapping[str, str] = {
        "int": "usize",
        "word": "u32",
        "float": "f32",
        "double": "f64",
        "row": "&Cells",
    }
    array, array_out = "&[{}]", "&mut [{}]"
    parameter = "{name}: {type}"
    function = "fn {name}({parameters}){result} {{"
    result, no_result = " -> {}", ""
    variable, constant = "let mut {name}: {type} = {value};", "let {name} = {value};"
    buffer = "let {name}: &mut [{type}] = &mut [0; {size}];"
    formulas = Formulas(
        repr, "f64::exp({x})", "f64::abs({x})", "f64::ln_1p({x})", "f64::floor({x})"
    )
    bit_position = "{x}.trailing_zeros() as usize"
    all_ones, nan = "u32::MAX", "f64::NAN"
    float_suffix = "_f32"
    widen = "f64::from({x})"
    loop = "for {i} in {start}..{end} {{"
    repeat = "while {test} {{"
    choice = "either({test}, {yes}, {no})"
    count_if = "{x} * usize::from({test})"
    operand = "{}"
    unused = "let _ = row;"

    def settle_names(self) -> None:
        given, keywords = self.program.options.name or "predict", _KEYWORDS.split()
        name = snake_case(checked_name(given, "a function", ()))
        taken = [name] if _OWN_NAMES.fullmatch(name) else []
        self.name = checked_name(name, "a Rust function", [*keywords, *taken])
        self.name_fields(snake_case, keywords)
        some = "Some({})" if self.model.abstains else "{}"
        shares = f"[f64; {len(self.model.classes)}]"
        self.results = {
            "label": Result(_LABEL_TYPES[self.model.prediction_type], some, "None"),
            "shares": Result(shares, some.format("[{}]"), "None"),
            "explanation": Result(
                "Explanation", some.format("explanation({})"), "None"
            ),
            "attribution": Result("Explanation", some, "None"),
        }

    def function_name(self, function: PublicFunction) -> str:
        return function.snake_name(self.name)

    def table_name(self, words: str) -> str:
        # A category's bins come from a function.
        return words.lower() if words.endswith("_BINS") else words

    def escape(self, character: str) -> str:
        return f"\\u{{{ord(character):x}}}"

    def negate(self, tests: Sequence[str]) -> str:
        return " && ".join(map(_opposite, tests))


def _opposite(test: str) -> str:
    """Clippy wants no `!` before a comparison."""
    if found := re.fullmatch(r"(row\.\w+) (\S+) (.*)", test):
        x, sign, value = found.groups()
        return f"{x} {_OPPOSITES[sign]} {value}" + f" || {x}.is_nan()" * (sign != "==")
    return test.replace("is_none()", "is_some()") if "is_none()" in test else f"!{test}"


emit = Rust.emit
