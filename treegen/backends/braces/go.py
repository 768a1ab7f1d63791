"""The Go target: one file of a package."""

import json
import re
from collections.abc import Sequence

from treegen.backends.braces.ensemble import Arithmetic
from treegen.backends.braces.gofmt import space_operators
from treegen.backends.braces.source import write_source
from treegen.backends.braces.writer import Returns, Syntax, Writer
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.literals import check_integer_labels, escaped
from treegen.backends.lowering.names import checked_name, identifiers, pascal_case
from treegen.backends.program import Program
from treegen.columns.schema import Kind

_KEYWORDS = """
break case chan const continue default defer else fallthrough for func go goto if import
init interface map package range return select struct switch type var
"""
_GIVEN_TYPES = {
    Kind.NUMBER: "float64",
    Kind.CATEGORY: "*string",
    Kind.BOOLEAN: "*bool",
    Kind.DATE: "*time.Time",
}
# By the type of the labels: the type returned, and its zero value.
_ANSWERS = {
    str: ("string", '""'),
    int: ("int64", "0"),
    bool: ("bool", "false"),
    float: ("float64", "0"),
}
_PACKAGES = ("math", "math/bits", "strings", "time")
_TEXT_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|//.*')
_IMPORTS = "\0"


def function_name(program: Program) -> str:
    """Only a name that starts with a capital is exported."""
    name = checked_name(program.options.name or "Predict", "a Go function", ())
    return name[0].upper() + name[1:]


def field_names(program: Program) -> dict[str, str]:
    return identifiers((column.name for column in program.columns), pascal_case, ())


def type_prefix(program: Program) -> str:
    """Under `--name` every name has a prefix, so that models can share a package."""
    return function_name(program) if program.options.name else ""


def emit(program: Program) -> str:
    tree, name, fields = program.original, function_name(program), field_names(program)
    check_integer_labels(tree, 63, "Go")
    own, public = name[0].lower() + name[1:], type_prefix(program)
    syntax = Syntax(
        string=_literal,
        is_nan="math.IsNaN({x})",
        is_null="{x} == " + own + "Missing",
        truth_tests=('{x} == "false"', '{x} == "true"'),
        equals="{x} == {text}",
        contains="{set}[{x}]",
        set_name=lambda words: own + pascal_case(words),
        branch="if {}",
        end="",
        last="return {}",
    )
    writer = Writer(syntax, {column: f"row.{fields[column]}" for column in fields})
    label_type, zero = _ANSWERS[tree.prediction_type]
    shares_type = f"[{len(tree.classes)}]float64"

    def returns(answer: str, nothing: str, part: str) -> Returns:
        found = answer + ", true" * tree.abstains
        return Returns(found, f"{nothing}, false", own + part + "{n}(row)")

    label = returns("{}", zero, "Part")
    shares = returns(shares_type + "{{{}}}", shares_type + "{}", "ProbaPart")
    explanation = returns(own + "Segment({})", public + "Explanation{}", "ExplainPart")
    package = program.options.package or "model"
    usage = f"Set every field of a {public}Row, where nil or NaN is missing:"
    code = write_source(
        program,
        "go.go.j2",
        writer,
        _arithmetic(own),
        _literal,
        (label, shares, explanation),
        header=header(program, usage, lambda c: _GIVEN_TYPES[c.kind].lstrip("*")),
        package=checked_name(package, "a Go package", _KEYWORDS.split(), "package"),
        imports=_IMPORTS,
        name=name,
        own=own,
        public=public,
        fields=fields,
        types=_GIVEN_TYPES,
        literal=_literal,
        label_type=label_type,
        shares_type=shares_type,
        space_operators=space_operators,
    )
    return code.replace(_IMPORTS, _imports(code))


def _imports(code: str) -> str:
    """Go refuses an import that is not used."""
    named = set(re.findall(r"\b([a-z]+)\.[A-Z]", _TEXT_OR_COMMENT.sub("", code)))
    used = [path for path in _PACKAGES if path.split("/")[-1] in named]
    lines = "".join(f'\t"{path}"\n' for path in used)
    return f"\n\nimport (\n{lines})" if used else ""


def _arithmetic(own: str) -> Arithmetic:
    types = {
        **{"int": "int", "word": "uint32", "float": "float32", "double": "float64"},
        **{"ints": "[]int", "ints out": "[]int", "words out": "[]uint32"},
        **{"doubles": "[]float64", "doubles out": "[]float64"},
        **{"row": f"*{own}Cells", "void": ""},
    }

    def function(
        name: str, given: Sequence[tuple[str, str]], returns: str
    ) -> list[str]:
        listed = ", ".join(f"{each} {types[kind]}" for kind, each in given)
        return [f"func {name}({listed}) {types[returns]}".rstrip() + " {"]

    def private(words: str) -> str:
        return own + pascal_case(words)

    # A conversion keeps the compiler from fusing a product with the next sum.
    product = "float64({x} * {y})"
    return Arithmetic(
        types,
        function,
        variable="var {name} {type} = {value}",
        constant="{name} := {value}",
        buffer="{name} := make([]{type}, {size})",
        formulas=Formulas(
            repr, "math.Exp({x})", "math.Abs({x})", "math.Log1p({x})", product
        ),
        bit_position="bits.TrailingZeros32({x})",
        lookup="{table}({x})",
        private=private,
        table=private,
        all_ones="math.MaxUint32",
        float_suffix="",
        add_float="{total} += {x}",
        widen="float64({x})",
        loop="for {i} := {start}; {i} < {end}; {i}++ {{",
        repeat="for {test} {{",
        choice=own + "Either({test}, {yes}, {no})",
        count_if=own + "Either({test}, {x}, 0)",
        operand="{}",
        unpacks_masks=False,
    )


def _literal(value: object) -> str:
    if isinstance(value, str):
        return escaped(value, lambda letter: f"\\U{ord(letter):08x}")
    return json.dumps(value)
