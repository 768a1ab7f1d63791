"""Users' names and values, spelled so that an engine reads back exactly them."""

import math
import re
import struct
from fractions import Fraction

from treegen.advice import option
from treegen.dialects.engines import Dialect
from treegen.dialects.keywords import KEYWORDS
from treegen.errors import TreegenError
from treegen.wording import decimal

# A decimal of so many digits becomes the nearest 64-bit float in every engine.
EXACT_DIGITS = 15

_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|\[([^]]+)\]|([^.]+)')
_DOTTED_NAME = re.compile(rf"(?:{_NAME_PART.pattern})(?:\.(?:{_NAME_PART.pattern}))*")


def is_nameable(dialect: Dialect, name: str) -> bool:
    return bool(name) and re.search(dialect.unnameable, name, re.DOTALL) is None


def fits_a_column(dialect: Dialect, name: str) -> bool:
    unfit = re.search(dialect.unfit_for_columns, name, re.DOTALL)
    return is_nameable(dialect, name) and not unfit


def as_stored(dialect: Dialect, name: str) -> str:
    """What the engine keeps of a name, in a table and in a query alike."""
    return name.encode()[: dialect.longest_name_bytes].decode(errors="ignore")


def quote_name(dialect: Dialect, name: str) -> str:
    """A column or table name."""
    if not is_nameable(dialect, name):
        raise TreegenError(
            f"{name!r} cannot be a name in SQL for {dialect.engines}: it is empty, too "
            "long, or holds a character that names may not. Give another with "
            f"{option('rename')}."
        )
    if dialect.bare_plain_names and _PLAIN_NAME.fullmatch(name):
        return name if name not in KEYWORDS else f'"{name}"'
    opening, closing, escaped = dialect.quotes
    if dialect.backslash_in_names:
        name = name.replace("\\", "\\\\")
    return opening + name.replace(closing, escaped) + closing


def quote_table(dialect: Dialect, table: str) -> str:
    """A table as users type it: `orders`, `sales.orders` or `sales."v1.2"`."""
    if not _DOTTED_NAME.fullmatch(table):
        raise TreegenError(f"{table!r} is not the name of a table.")
    parts = [
        double.replace('""', '"')
        or backticked.replace("``", "`")
        or square
        or (bare.upper() if dialect.folds_to_upper else bare)
        for double, backticked, square, bare in _NAME_PART.findall(table)
    ]
    return ".".join(quote_name(dialect, part) for part in parts)


def quote_text(dialect: Dialect, text: str) -> str:
    if "\0" in text:
        raise TreegenError(f"SQL cannot hold the NUL character in {text!r}.")
    style = dialect.strings
    prefix = style.prefix if text.isascii() else style.unicode_prefix or style.prefix
    if not (style.escape or style.hexadecimal) or not re.search(style.special, text):
        return prefix + "'" + text.replace("'", style.quote) + "'"
    if style.hexadecimal:
        return style.hexadecimal.format(digits=text.encode().hex().upper())

    def escape(match: re.Match[str]) -> str:
        simple = {"'": style.quote, "\\": "\\\\"}
        return simple.get(match[0]) or style.escape.format(code=ord(match[0]))

    body = re.sub(f"'|{style.special}", escape, text)
    return f"{style.escaped_prefix or prefix}'{body}'"


def quote_number(dialect: Dialect, number: float) -> str:
    """A literal that the engine reads as exactly this 64-bit float."""
    return _spelled(dialect.number, _digits(dialect, number))


def bare_number(dialect: Dialect, number: float) -> str:
    """The digits, if they become exactly this float beside another. Otherwise ""."""
    digits = _digits(dialect, number)
    return digits if len(digits) <= EXACT_DIGITS and "e" not in digits else ""


def quote_operand(dialect: Dialect, number: float) -> str:
    """A literal to compute with, or compare with, a 64-bit float."""
    return bare_number(dialect, number) or quote_number(dialect, number)


def quote_threshold(dialect: Dialect, number: float) -> str:
    """A literal to compare with a column of any numeric type."""
    digits = bare_number(dialect, number)
    if dialect.loosely_typed:
        # The cast makes SQLite compare a column of text as numbers.
        digits = digits or _spelled("{e}", _digits(dialect, number))
        return f"CAST({digits} AS {dialect.double})"
    if digits and dialect.threshold:
        (narrowed,) = struct.unpack("f", struct.pack("f", number))
        if narrowed == number or not dialect.narrows_literals:
            return _spelled(dialect.threshold, digits)
    return quote_number(dialect, number)


def _digits(dialect: Dialect, number: float) -> str:
    digits = decimal(number)
    is_unsafe = dialect.rounds_twice and may_round_twice(digits, number)
    return f"{number:.17g}" if is_unsafe else digits


def _spelled(form: str, digits: str) -> str:
    is_whole = digits.lstrip("-").isdigit()
    with_exponent = digits if "e" in digits else digits + "e0"
    return form.format(n=digits, p=digits + ".0" * is_whole, e=with_exponent)


def may_round_twice(digits: str, number: float) -> bool:
    """SQLite 3.40 rounds to 64 bits and then to 53, which can err near a midpoint."""
    if "e" in digits:
        return not 1e-10 < abs(number) < 1e27 or _is_near_midpoint(digits, number, 8)
    return len(digits.partition(".")[2]) > 4 and _is_near_midpoint(digits, number, 11)


def _is_near_midpoint(digits: str, number: float, bits: int) -> bool:
    steps = abs(Fraction(digits) - Fraction(number)) / Fraction(math.ulp(number))
    return steps > 0.5 - 2.0**-bits
