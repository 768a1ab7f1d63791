"""The C target: one C99 header that allocates nothing."""

import re
import zlib
from collections.abc import Mapping
from functools import reduce

from treegen.advice import option
from treegen.backends.braces import c_narrow
from treegen.backends.braces.c_enums import Enums, EnumWriter
from treegen.backends.braces.language import Language
from treegen.backends.braces.syntax import Result
from treegen.backends.braces.writer import Writer
from treegen.backends.lowering.formulas import Formulas
from treegen.backends.lowering.names import checked_name, snake_case
from treegen.backends.lowering.outputs import PublicFunction
from treegen.backends.lowering.tables import BinnedColumn
from treegen.backends.program import EnsembleProgram
from treegen.columns.schema import Column, Kind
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


class C(Language):
    title, template = "C", "c.h.j2"
    descriptions: Mapping[Kind, str] = {
        Kind.NUMBER: "double; NAN if missing",
        Kind.CATEGORY: "UTF-8 text; NULL if missing",
        Kind.BOOLEAN: "1 or 0; -1 if missing",
        Kind.DATE: "seconds since 1970 in UTC; NAN if missing",
    }
    ascii_only = reads_row_as_given = True
    field = "row->{}"
    is_nan, is_null = "isnan({x})", "{x} == NULL"
    truth_tests = ("{x} == 0", "{x} > 0")
    # Stands for the checksum of the code. No literal or comment can hold it.
    digest = "\0"
    enums: Enums | None = None

    array, array_out = "const {} *", "{} *"
    function = "static inline {result} {name}({parameters}) {{"
    constant = "const {type} {name} = {value};"
    buffer = "{type} {name}[{size}];"
    all_ones, nan = "UINT32_MAX", "NAN"
    widen = "(double){x}"
    unused = "(void)row;"

    def settle_names(self) -> None:
        program, model = self.program, self.model
        name = program.options.name or "predict"
        taken = {*_RESERVED, "main", "row", "out"}
        if _LIBRARY_NAME.fullmatch(name):
            taken.add(name)
        self.name, upper = checked_name(name, "a C function", taken), name.upper()
        self.name_fields(snake_case, _RESERVED)
        self.usage = f"Set every field of a {name}_row, from these columns:"
        self.equals = name + "_is{exactly}({x}, {text})"
        self.contains = f"{name}_in{{exactly}}({{x}}, {upper}_SET({name}_{{set}}))"
        self.lookup = f"{name}_find({{x}}, {{trims}}, {upper}_TABLE({{table}}))"
        self.bit_position = name + "_bit({x})"
        product = name + "_product({x}, {y})"
        self.formulas = Formulas(
            repr, "exp({x})", "fabs({x})", "log1p({x})", "floor({x})", product
        )
        self.types = {"word": "uint32_t", "row": f"const {name}_row *"}
        self.field_types = {c.name: _FIELD_TYPES[c.kind] for c in program.columns}

        label_type, abstention = _ANSWERS[model.prediction_type]
        if program.options.enums:
            if isinstance(program, EnsembleProgram) and not program.is_card:
                raise TreegenError(
                    f"{option('enums', True)} is for a single tree or a scorecard, and "
                    f"this is {program.description}."
                )
            self.enums = enums = Enums(model, name, self.fields)
            self.field_types |= {c: f"{e.type} " for c, e in enums.columns.items()}
            if model.classes:
                label_type, abstention = f"{enums.label.type} ", enums.label.missing
        segment = name + "_segment({})"
        self.results = {
            "label": Result(label_type, "{}", abstention),
            "shares": Result("bool ", name + "_fill(out, {})", "false"),
            "explanation": Result(f"{name}_explanation ", segment, segment.format(0)),
            "attribution": Result(f"{name}_explanation ", "{}", "unanswered"),
        }
        self.narrow_fault = c_narrow.narrow_fault(program)
        self.has_narrow_cuts = self.enums and c_narrow.has_moving_threshold(program)

    def writer(self) -> Writer:
        return EnumWriter(self, self.enums) if self.enums else Writer(self)

    def function_name(self, function: PublicFunction) -> str:
        return self.private(function.suffix) if function.suffix else self.name

    def part_call(self, function: PublicFunction, number: int) -> str:
        arguments = "row, out" if function.returns == "shares" else "row"
        return f"{self.function_name(function)}_part{number}({arguments})"

    def private(self, words: str) -> str:
        return f"{self.name}_{words}"

    def set_name(self, words: str) -> str:
        return words

    def describe(self, column: Column) -> str:
        if self.enums and column.kind is Kind.CATEGORY:
            return "a constant of its enum"
        return super().describe(column)

    def declare(self, name: str, parameters: Mapping[str, str], returns: str) -> str:
        head = super().declare(name, parameters, returns)
        return head.replace("* ", "*").replace("()", "(void)")

    def escape(self, character: str) -> str:
        return "".join(f"\\{byte:03o}" for byte in character.encode())

    def string(self, text: str) -> str:
        if "\0" in text:
            raise TreegenError(f"A C string cannot hold the NUL character in {text!r}.")
        # Two question marks could start a trigraph.
        return re.sub(r"(?<=\?)\?", r"\\?", super().string(text))

    def literal(self, label: Prediction) -> str:
        if self.enums and self.model.classes:
            return self.enums.label.constants[self.model.classes.index(label)]
        return super().literal(int(label) if isinstance(label, bool) else label)

    def threshold(self, number: float) -> str:
        if self.enums:
            return c_narrow.threshold_literal(f"{self.name.upper()}_CUT", number)
        return repr(number)

    def hash_table(self, binned: BinnedColumn) -> list[str]:
        """Each entry is at the hash that the header computes, or the next free one."""
        missing = dict.fromkeys(binned.column.missing_texts, MISSING_BIN)
        bins = missing | binned.categories
        size = 2 << len(bins).bit_length()
        entries = [""] * size
        for text, number in bins.items():
            at = reduce(lambda code, byte: (33 * code + byte) % size, text.encode(), 0)
            while entries[at]:
                at = (at + 1) % size
            entries[at] = f"{{{self.string(text)}, {len(text.encode())}, {number}}}"
        return [entry or "{NULL, 0, 0}" for entry in entries]

    def source(self) -> str:
        code = super().source()
        # Two trees of one name then clash, where a shared guard would hide the second.
        return code.replace(self.digest, f"{zlib.crc32(code.encode()):08X}")


emit = C.emit
