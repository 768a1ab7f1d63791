"""The C target: one C99 header that allocates nothing."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from treegen.advice import option
from treegen.backends.braces import c_narrow
from treegen.backends.braces.c_enums import Enums, EnumWriter
from treegen.backends.braces.ensemble import (
    Arithmetic,
    Lookup,
)
from treegen.backends.braces.source import write_source
from treegen.backends.braces.writer import Returns, Syntax, Writer
from treegen.backends.lowering.comments import header
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.literals import check_integer_labels, escaped
from treegen.backends.lowering.names import checked_name, identifiers, snake_case
from treegen.backends.program import EnsembleProgram, Program
from treegen.columns.schema import Kind
from treegen.errors import TreegenError
from treegen.tree.bins import MISSING_BIN
from treegen.tree.predictor import Prediction

# The keywords of C and C++, and macros in lower case that usual headers define.
_WORDS = """
alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char
class compl complex concept const consteval constexpr constinit continue decltype
default delete do double else enum errno explicit export extern false float for friend
goto i386 if imaginary inline int linux long math_errhandling mutable namespace new
noexcept noreturn not not_eq nullptr operator or or_eq private protected public
register requires restrict return short signed sizeof static static_assert stderr stdin
stdout struct switch template this thread_local throw true try typedef typeid typename
typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq
"""
_RESERVED = frozenset(_WORDS.split())
# What the standard library declares, and compilers know even without its headers.
_MATH = """
acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp
exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb j0
j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan
nearbyint nextafter nexttoward pow remainder remquo rint round scalb scalbln scalbn
significand sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn
"""
_OTHERS = r"""
abort abs at(exit|of|oi|oll?) basename bcmp bcopy bsearch bzero [cm]alloc clock div
(double|float)_t exit f(close|eof|error|flush|open|read|seek|tell|write) ffs free
fpclassify
f?(get|put)(c|char|s) getenv r?index is(alnum|alpha|digit|finite|inf|lower|nan|normal)
is(greater|less)(equal)? is(space|unordered|upper) l+abs mem(chr|cmp|cpy|move|set)
v?(f|s|sn)?(printf|scanf) qsort s?rand(om)? realloc remove rename rewind signal signbit
size_t strn?(case)?(cat|cmp|cpy|dup|len) str(r?chr|coll|error|c?spn|pbrk|sep|str|to\w+)
system time to(lower|upper) va_\w+ INFINITY NAN NULL
"""
_LIBRARY_NAME = re.compile(
    "|".join([*(f"{name}[fl]?" for name in _MATH.split()), *_OTHERS.split()])
)
# Stands for the checksum of the code. No literal or comment can hold it.
_DIGEST = "\0"
_GIVEN_TYPES = {
    Kind.NUMBER: "double; NAN if missing",
    Kind.CATEGORY: "UTF-8 text; NULL if missing",
    Kind.BOOLEAN: "1 or 0; -1 if missing",
    Kind.DATE: "seconds since 1970 in UTC; NAN if missing",
}
_FIELD_TYPES = {
    Kind.NUMBER: "double ",
    Kind.CATEGORY: "const char *",
    Kind.BOOLEAN: "int ",
    Kind.DATE: "double ",
}
# By the type of the labels: the type returned, and the value that abstains.
_ANSWERS = {
    str: ("const char *", "NULL"),
    int: ("long long ", "LLONG_MIN"),
    bool: ("int ", "-1"),
    float: ("double ", "NAN"),
}


def function_name(program: Program) -> str:
    name = program.options.name or "predict"
    taken = [name] if _LIBRARY_NAME.fullmatch(name) else []
    return checked_name(
        name, "a C function", {*_RESERVED, "main", "row", "out", *taken}
    )


def field_names(program: Program) -> dict[str, str]:
    names = (column.name for column in program.columns)
    return identifiers(names, snake_case, _RESERVED)


def enums_of(program: Program) -> Enums | None:
    if not program.options.enums:
        return None
    if isinstance(program, EnsembleProgram):
        program.learned.require_segments(option("enums", True))
    return Enums(program.model, function_name(program), field_names(program))


def emit(program: Program) -> str:
    tree, name, fields = program.original, function_name(program), field_names(program)
    if not program.options.enums:
        check_integer_labels(tree, 63, "C")
    syntax = Syntax(
        string=_string,
        is_nan="isnan({x})",
        is_null="{x} == NULL",
        truth_tests=("{x} == 0", "{x} > 0"),
        equals=name + "_is{exactly}({x}, {text})",
        contains=f"{name}_in{{exactly}}({{x}}, {name.upper()}_SET({name}_{{set}}))",
        reads_row_as_given=True,
    )
    values = {column: f"row->{fields[column]}" for column in fields}
    writer = Writer(syntax, values)
    literal: Callable[[Prediction], str] = _literal
    label_type, abstention = _ANSWERS[tree.prediction_type]
    types = {column.name: _FIELD_TYPES[column.kind] for column in tree.columns}
    given, groups = _GIVEN_TYPES, {}
    if enums := enums_of(program):
        threshold = partial(c_narrow.threshold_literal, f"{name.upper()}_CUT")
        writer = EnumWriter(replace(syntax, threshold=threshold), values, enums)
        types |= {column: f"{enum.type} " for column, enum in enums.columns.items()}
        given, groups = given | {Kind.CATEGORY: "a constant of its enum"}, writer.groups
        if tree.classes:
            label_type, abstention = f"{enums.label.type} ", enums.label.missing
            literal = enums.literal
    label = Returns("{}", abstention, name + "_part{n}(row)")
    shares = Returns(
        name + "_fill(out, {})",
        "false",
        name + "_proba_part{n}(row, out)",
    )
    explanation = Returns(
        name + "_segment({})", name + "_segment(0)", name + "_explain_part{n}(row)"
    )
    usage = f"Set every field of a {name}_row, from these columns:"
    code = write_source(
        program,
        "c.h.j2",
        writer,
        _arithmetic(name),
        literal,
        (label, shares, explanation),
        hash_table=_hash_table,
        digest=_DIGEST,
        header=header(program, usage, lambda c: given[c.kind], ascii_only=True),
        name=name,
        fields=fields,
        field_types=types,
        enums=enums,
        enum_groups=groups,
        narrow_fault=c_narrow.narrow_fault(program),
        moves=enums and c_narrow.has_moving_threshold(program),
        label_type=label_type,
        abstention=abstention,
    )
    # Two trees of one name then clash, where a shared guard would hide the second.
    return code.replace(_DIGEST, f"{zlib.crc32(code.encode()):08X}")


def _arithmetic(name: str) -> Arithmetic:
    types = {
        **{kind: kind for kind in ("int", "float", "double", "void")},
        **{"word": "uint32_t", "words out": "uint32_t *", "row": f"const {name}_row *"},
        **{"ints": "const int *", "ints out": "int *"},
        **{"doubles": "const double *", "doubles out": "double *"},
    }

    def function(own: str, given: Sequence[tuple[str, str]], returns: str) -> list[str]:
        listed = ", ".join(f"{types[t]} {n}".replace("* ", "*") for t, n in given)
        return [f"static inline {types[returns]} {own}({listed or 'void'}) {{"]

    return Arithmetic(
        types,
        function,
        variable="{type} {name} = {value};",
        constant="const {type} {name} = {value};",
        buffer="{type} {name}[{size}];",
        formulas=Formulas(
            repr, "exp({x})", "fabs({x})", "log1p({x})", name + "_product({x}, {y})"
        ),
        bit_position=name + "_bit({x})",
        lookup=f"{name}_find({{x}}, {{trims}}, {name.upper()}_TABLE({{table}}))",
        private=f"{name}_{{}}".format,
        table=f"{name}_{{}}".format,
        all_ones="UINT32_MAX",
        widen="(double){x}",
        unused="(void)row;",
        unpacks_masks=False,
    )


def _hash_table(lookup: Lookup) -> list[str]:
    """Each entry is at the hash that the header computes, or the next free place."""
    bins = dict.fromkeys(lookup.column.missing_texts, MISSING_BIN) | lookup.bins
    entries = [""] * (2 << len(bins).bit_length())
    for text, number in bins.items():
        at = reduce(
            lambda code, byte: (33 * code + byte) % len(entries), text.encode(), 0
        )
        while entries[at]:
            at = (at + 1) % len(entries)
        entries[at] = f"{{{_string(text)}, {len(text.encode())}, {number}}}"
    return [entry or "{NULL, 0, 0}" for entry in entries]


def _literal(value: Prediction) -> str:
    if isinstance(value, str):
        return _string(value)
    return repr(value) if isinstance(value, float) else str(int(value))


def _string(text: str) -> str:
    if "\0" in text:
        raise TreegenError(f"A C string cannot hold the NUL character in {text!r}.")

    def octal(character: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in character.encode())

    # Two question marks could start a trigraph.
    return re.sub(r"(?<=\?)\?", r"\\?", escaped(text, octal, ascii_only=True))
