"""What differs between SQL engines, as data.

In a format, `{x}` is a column, `{t}` a string literal and `{test}` a condition. `{n}`
is the digits of a number, `{p}` the same with a point, and `{e}` with an exponent.
Other fields are named where a format takes them.
"""

from dataclasses import dataclass

from treegen.errors import TreegenError


@dataclass(frozen=True)
class Strings:
    """How a literal holds a quote, a backslash or a control character."""

    prefix: str = ""
    quote: str = "''"
    # The format for the character with this `code`, and which characters need it.
    escape: str = ""
    special: str = r"[\x00-\x1f]"
    # In place of `prefix`, on a literal that holds an escape or is not ASCII.
    escaped_prefix: str = ""
    unicode_prefix: str = ""
    # For engines where no escape works in every mode: the whole literal, in hex.
    hexadecimal: str = ""


@dataclass(frozen=True)
class Dialect:
    engines: str

    # Names: the quotes, and the escape of the closing one.
    quotes: tuple[str, str, str] = ('"', '"', '""')
    backslash_in_names: bool = False
    bare_plain_names: bool = False
    ignores_name_case: bool = True
    # A name without quotes stands for the name in capitals.
    folds_to_upper: bool = False
    # The engine keeps only so much of a name.
    longest_name_bytes: int | None = None
    # What no name may hold, and what a column's may not hold besides.
    unnameable: str = r"\x00"
    unfit_for_columns: str = r"\x00"

    # Categories.
    strings: Strings = Strings()
    as_text: str = "CAST({x} AS VARCHAR)"
    # A column of words needs `as_text` too, as it may be an enum.
    casts_words: bool = False
    trim: str = "TRIM({x})"
    # Overrules a collation. The engine's default one needs that if it `ignores_case`.
    exactly: str = "{x}"
    ignores_case: bool = False
    # Appended to both sides where `=` ignores trailing spaces.
    sentinel: str = ""
    # True where a column of numbers holds one of some categories, and never for other
    # text. They are listed as `{texts}`, as `{numbers}` and as numbers `{printed}`.
    among_numerals: str = "{x} IN ({texts})"
    # Cast to text, a number has no trailing zeros.
    prints_numbers_short: bool = False
    # A literal is rounded to the column's type, so that '1.5' equals the integer 2.
    rounds_literals: bool = False

    # Numbers: a literal that is a 64-bit float, and a short one to compare with.
    number: str = "{e}"
    threshold: str = "{n}"
    # Beside a column of 32-bit floats, a short literal is rounded to 32 bits.
    narrows_literals: bool = False
    double: str = "DOUBLE"
    # The engine can read a literal one step off.
    rounds_twice: bool = False
    # A column may hold text, such as a blank, where a number or date belongs.
    loosely_typed: bool = False
    # True for a number alone. Empty if a column holds neither NaN nor text.
    is_number: str = ""
    # The same where x is known to exceed zero, if that is shorter.
    is_positive: str = ""
    # Those values pass `x > n`.
    nan_is_greatest: bool = False
    # SQL can read a file's text, such as `NA` or `$1,200`, in a column of numbers.
    parses_text: bool = False

    # Booleans: the tests for false and for true, and the two literals. Where a
    # boolean may be stored as a number or as text, `truth_text` spells it instead.
    truth_tests: tuple[str, str] = ("NOT {x}", "{x}")
    truth_text: str = ""
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    # A column of booleans or of numbers, as numbers.
    as_number: str = "{x}"
    # True where the test is false or NULL.
    negation: str = "{x} IS NULL OR NOT ({test})"

    # Dates: a comparison by `{sign}` with a `{moment}` in UTC, whatever the session's
    # zone. `day` is a shorter form for the midnight that starts a `{day}`.
    moment: str = "{x} {sign} TIMESTAMP '{moment}'"
    day: str = ""
    # Arms of a CASE that give a timestamp in UTC, also from `{text}` in `{formats}`.
    parsed_date: str = ""

    # The guard. `failure` stops the query with the message `{t}`, or gives no answer.
    failure: str = "NULL"
    # By kind of column: a cell that the engine would misread without an error.
    misread_number: str = ""
    misread_date: str = ""
    # The same, where `{digits}` is the cell's text without its unit and separators.
    misread_digits: str = ""
    # It is for several engines, so it can use only what they all have.
    is_portable: bool = False
    # NaN can pass `x <= n` in a Parquet file whose statistics leave it out.
    trusts_statistics: bool = False

    # Queries. `exclusion` leaves columns out of `t.*`.
    exclusion: str = ""
    # The FROM of a subquery can read the row outside it, at no cost.
    correlates: bool = False
    # Ends a step whose columns the engine would otherwise compute again for each use.
    fence: str = ""
    # A label of more than 32 bits, in a type that a negative label shares.
    long_integer: str = "{}"

    # It assumes a clean, typed table, and has no guard. See `plain_form`.
    plain: bool = False

    # Limits: levels of CASE, bytes in a query, and the size of one expression.
    max_depth: int = 32
    max_bytes: int | None = None
    max_comparisons: int | None = None
    max_arms_on_a_path: int | None = None


_BACKTICKS = ("`", "`", "``")
_IS_NOT_TRUE = "({test}) IS NOT TRUE"
_CONTROL_OR_BACKSLASH = r"[\x00-\x1f\\]"
_TO_DOUBLE = "CAST({x} AS DOUBLE)"
_UNICODE_ESCAPE = "\\u{code:04x}"
# DuckDB's TRIM would otherwise also take no-break spaces, which treegen keeps.
_TRIM_SPACES = "TRIM({x}, ' ')"


def _unless_boolean(text: str, number: str) -> str:
    return f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {number} END"


DIALECTS = {
    "portable": Dialect(
        "SQLite, DuckDB and PostgreSQL",
        bare_plain_names=True,
        longest_name_bytes=63,
        # MySQL and Spark, which would misread the tests, have no TEXT and no FLOAT8.
        as_text="CAST({x} AS TEXT)",
        casts_words=True,
        trim=_TRIM_SPACES,
        # Only SQLite drops a collation here. The guard looks for one in the others.
        exactly="{x} || ''",
        rounds_literals=True,
        double="FLOAT8",
        rounds_twice=True,
        loosely_typed=True,
        # SIGN is 0 for NaN and NULL for text. The engines share no infinity.
        is_number="(SIGN({x}) IN (-1, 1) OR {x} = CAST(0 AS FLOAT8))",
        is_positive="SIGN({x}) = 1",
        nan_is_greatest=True,
        parses_text=True,
        truth_text="LOWER(TRIM(CAST({x} AS TEXT)))",
        # PostgreSQL refuses a boolean here. A cast through text would suit it, but
        # would cut SQLite's numbers to 15 digits.
        as_number=_unless_boolean("LOWER(CAST({x} AS TEXT))", "{x}"),
        negation=_IS_NOT_TRUE,
        # The engines share no way to compare times, so each test has two halves:
        # '1' = 1 is false only in SQLite. COALESCE makes the others refuse text.
        day="CASE WHEN '1' = 1 THEN COALESCE({x}, DATE({x})) {sign} '{moment}+00:00' "
        "ELSE DATE({x}) {sign} '{day}' END",
        moment="CASE WHEN '1' = 1 THEN COALESCE({x}, DATE({x})) {sign} "
        "'{moment}+00:00' {for_a_day} ELSE DATE({x}) || "
        "SUBSTR(CAST({x} AS TEXT), 12, 8) {sign} '{day}{clock}' END",
        misread_number="SIGN({x}) IS NULL",
        # A zone makes SQLite work the day out, so that 30 February changes.
        misread_date="'1' <> 1 AND (DATE({x}) IS NULL OR SUBSTR(CAST({x} AS TEXT), 1, "
        "10) <> COALESCE(CAST(DATE(SUBSTR(CAST({x} AS TEXT), 1, 10) || ' 12:00+01:00') "
        "AS TEXT), ''))",
        # Without its sign, digits and point, a number is nothing or an exponent's mark.
        misread_digits="'1' <> 1 AND ABS(CAST({x} AS FLOAT8)) < 1e308 AND "
        "COALESCE(TRIM(LTRIM(TRIM(NULLIF(LTRIM(LOWER({digits}), '+-'), ''), "
        "'0123456789'), '.'), '0123456789'), '?') NOT IN ('', 'e', 'e+', 'e-')",
        is_portable=True,
        trusts_statistics=True,
        fence="LIMIT 9223372036854775807 OFFSET 0",
        # What SQLite 3.40 still parses inside a view, a CTE and a subquery.
        max_depth=10,
    ),
    "sqlite": Dialect(
        "SQLite",
        quotes=_BACKTICKS,
        strings=Strings(escape="' || char({code}) || '"),
        as_text="CAST({x} AS TEXT)",
        exactly="{x} COLLATE BINARY",
        # The plus sign stops SQLite from converting either side.
        among_numerals="+{x} IN ({numbers})",
        number="{p}",
        double="REAL",
        rounds_twice=True,
        loosely_typed=True,
        # The comparison turns text into a number only if all of it is one.
        is_number="{x} = CAST({x} AS NUMERIC)",
        nan_is_greatest=True,
        parses_text=True,
        truth_text="LOWER(TRIM({x}))",
        as_number=_unless_boolean("LOWER({x})", "{x}"),
        negation=_IS_NOT_TRUE,
        day="DATE({x}) {sign} '{day}'",
        moment="DATETIME({x}) {sign} '{moment}'",
        misread_number="{x} <> CAST({x} AS NUMERIC)",
        misread_digits="{x} <> CAST({x} AS NUMERIC) "
        "AND {digits} <> CAST({digits} AS NUMERIC)",
        misread_date="(DATE({x}) IS NULL "
        "OR DATE(SUBSTR({x}, 1, 10), '+0 days') IS NOT SUBSTR({x}, 1, 10))",
        correlates=True,
        fence="LIMIT -1 OFFSET 0",
        max_depth=10,
    ),
    "duckdb": Dialect(
        "DuckDB",
        strings=Strings(escape="' || chr({code}) || '"),
        trim=_TRIM_SPACES,
        exactly="{x} COLLATE C",
        rounds_literals=True,
        narrows_literals=True,
        # isnan would trust a Parquet file's statistics. SIGN is 0 for NaN.
        is_number="(SIGN({x}) IN (-1, 1) OR {x} = 0)",
        is_positive="SIGN({x}) = 1",
        trusts_statistics=True,
        as_number=_TO_DOUBLE,
        # The literal takes the column's type, and COALESCE makes text an error.
        day="COALESCE({x}, DATE({x})) {sign} '{moment}+00:00'",
        moment="(COALESCE({x}, DATE({x})) {sign} '{moment}+00:00' {for_a_day})",
        parsed_date="WHEN TYPEOF({x}) IN ('VARCHAR', 'BIGINT') "
        "THEN STRPTIME({text}, [{formats}]) "
        "WHEN TYPEOF({x}) = 'TIMESTAMP WITH TIME ZONE' "
        "THEN {x}::TIMESTAMPTZ AT TIME ZONE 'UTC' ELSE {x}::TIMESTAMP",
        nan_is_greatest=True,
        parses_text=True,
        negation=_IS_NOT_TRUE,
        failure="ERROR({t})",
        exclusion="EXCLUDE",
    ),
    "postgres": Dialect(
        "PostgreSQL",
        ignores_name_case=False,
        longest_name_bytes=63,
        # Its drivers take a percent sign for a placeholder.
        strings=Strings(
            escape=_UNICODE_ESCAPE, special=r"[\x00-\x1f\\%]", escaped_prefix="E"
        ),
        as_text="{x}::text",
        casts_words=True,
        exactly='{x} COLLATE "C"',
        moment="EXTRACT(EPOCH FROM {x}) {sign} "
        "EXTRACT(EPOCH FROM TIMESTAMP '{moment}')",
        number="{n}::float8",
        double="float8",
        as_number=_unless_boolean("{x}::text", "{x}::text::float8"),
        is_number="{x} <> 'NaN'::float8",
        nan_is_greatest=True,
        parses_text=True,
        negation=_IS_NOT_TRUE,
        correlates=True,
        fence="OFFSET 0",
    ),
    "mysql": Dialect(
        "MySQL and MariaDB",
        quotes=_BACKTICKS,
        unnameable=r"[\x00\U00010000-\U0010ffff]|\s\Z|\A.{65}",
        strings=Strings(
            special=_CONTROL_OR_BACKSLASH,
            unicode_prefix="_utf8mb4",
            hexadecimal="_utf8mb4 X'{digits}'",
        ),
        as_text="CONVERT({x} USING utf8mb4)",
        casts_words=True,
        exactly="CAST({x} AS BINARY)",
        ignores_case=True,
        # Numbers, bits and dates have the character set 'binary'.
        among_numerals="(CHARSET({x}) = 'binary' AND {x} IN ({numbers}))",
        truth_text="LOWER(TRIM(IF(CHARSET({x}) = 'binary', {x} + 0, {x})))",
        day="{x} {sign} DATE '{day}'",
        misread_number="CHARSET({x}) <> 'binary' AND "
        "{x} NOT REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'",
        misread_date="CHARSET({x}) <> 'binary' AND "
        "{x} NOT REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ T][0-9:.]+)?$'",
        negation=_IS_NOT_TRUE,
        fence="LIMIT 18446744073709551615",
    ),
    "spark": Dialect(
        "Spark SQL 4",
        quotes=_BACKTICKS,
        # Spark replaces ${name} anywhere in a query, before it parses it.
        unnameable=r"\x00|\$\{",
        strings=Strings(
            quote="\\'", escape=_UNICODE_ESCAPE, special=r"[\x00-\x1f\\]|\$(?=\{)"
        ),
        as_text="CAST({x} AS STRING)",
        exactly="{x} COLLATE UTF8_BINARY",
        # Beside a whole number, a column of text would be read as whole numbers.
        threshold="{p}",
        moment="{x} {sign} IF(typeof({x}) = 'timestamp', TIMESTAMP '{moment}+00:00', "
        "TIMESTAMP '{moment}')",
        # isnan(NULL) is false here, and would pass NULL off as a number.
        is_number="{x} <> double('NaN')",
        as_number=_TO_DOUBLE,
        nan_is_greatest=True,
        negation=_IS_NOT_TRUE,
        failure="RAISE_ERROR({t})",
        exclusion="EXCEPT",
    ),
    "clickhouse": Dialect(
        "ClickHouse",
        backslash_in_names=True,
        ignores_name_case=False,
        strings=Strings(escape="\\x{code:02x}", special=_CONTROL_OR_BACKSLASH),
        as_text="toString({x})",
        casts_words=True,
        trim="trimBoth({x})",
        number="{p}",
        double="Nullable(Float64)",
        is_number="NOT isNaN(toFloat64({x}))",
        among_numerals="(match(toTypeName({x}), 'Int|Float|Decimal') "
        "AND toString({x}) IN ({printed}))",
        prints_numbers_short=True,
        moment="toDateTime64({x}, 6, 'UTC') {sign} toDateTime64('{moment}', 6, 'UTC')",
        exclusion="EXCEPT",
        long_integer="toInt64({})",
        max_bytes=262_144,
    ),
    "bigquery": Dialect(
        "BigQuery",
        quotes=("`", "`", "\\`"),
        backslash_in_names=True,
        unnameable=r"[\x00-\x1f]",
        strings=Strings(
            quote="\\'", escape=_UNICODE_ESCAPE, special=_CONTROL_OR_BACKSLASH
        ),
        as_text="CAST({x} AS STRING)",
        trim=_TRIM_SPACES,
        exactly="COLLATE({x}, '')",
        number="{p}",
        double="FLOAT64",
        as_number=_unless_boolean(
            "CAST({x} AS STRING)", "CAST(CAST({x} AS STRING) AS FLOAT64)"
        ),
        is_number="NOT IS_NAN({x})",
        negation=_IS_NOT_TRUE,
        unfit_for_columns=r"""[!"$()*,./;?@[\\\]^`{}~]|\A.{301}""",
        among_numerals="""(NOT STARTS_WITH(TO_JSON_STRING({x}), '"') """
        "AND CAST({x} AS STRING) IN ({printed}))",
        prints_numbers_short=True,
        moment="TIMESTAMP({x}) {sign} TIMESTAMP '{moment}'",
        misread_date="TIMESTAMP '2000-01-01' <> TIMESTAMP '2000-01-01 00:00:00+00'",
        failure="ERROR({t})",
        exclusion="EXCEPT",
        max_bytes=1024 * 1024,
    ),
    "snowflake": Dialect(
        "Snowflake",
        folds_to_upper=True,
        moment="DATE_PART(EPOCH_SECOND, {x}) {sign} "
        "DATE_PART(EPOCH_SECOND, '{moment}'::TIMESTAMP_NTZ)",
        ignores_name_case=False,
        unnameable=r"\x00|\A.{256}",
        strings=Strings(escape=_UNICODE_ESCAPE, special=_CONTROL_OR_BACKSLASH),
        exactly="COLLATE({x}, 'utf8')",
        # A literal is a fixed-point NUMBER, even with an exponent.
        number="'{n}'::FLOAT",
        double="FLOAT",
        is_number="{x} <> 'NaN'::FLOAT",
        as_number=_unless_boolean("{x}::VARCHAR", "{x}::VARCHAR::FLOAT"),
        nan_is_greatest=True,
        exclusion="EXCLUDE",
    ),
    "sqlserver": Dialect(
        "SQL Server",
        quotes=("[", "]", "]]"),
        unnameable=r"\x00|\A.{129}",
        strings=Strings(prefix="N", escape="' + NCHAR({code}) + N'"),
        as_text="CAST({x} AS NVARCHAR(4000))",
        casts_words=True,
        trim="LTRIM(RTRIM({x}))",
        exactly="({x} + N'|') COLLATE Latin1_General_100_BIN2",
        ignores_case=True,
        sentinel="|",
        # A column of text would be rounded to the decimals of a bare literal.
        threshold="{e}",
        double="FLOAT",
        truth_tests=("{x} = 0", "{x} = 1"),
        booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        moment="{x} {sign} CAST('{moment}' AS DATETIME2)",
        # It would read blank text as 0, and as the year 1900.
        misread_number="CAST({x} AS NVARCHAR(40)) = N''",
        misread_date="CAST({x} AS NVARCHAR(40)) = N''",
        max_depth=10,
    ),
    "trino": Dialect(
        "Trino",
        strings=Strings(escape="' || chr({code}) || '"),
        trim=_TRIM_SPACES,
        narrows_literals=True,
        is_number="NOT is_nan({x})",
        as_number=_TO_DOUBLE,
        among_numerals="(STRPOS(typeof({x}), 'char') = 0 "
        "AND TRY_CAST({x} AS DOUBLE) IN ({numbers}))",
        moment="{x} {sign} IF(STRPOS(typeof({x}), 'zone') > 0, "
        "TIMESTAMP '{moment} UTC', TIMESTAMP '{moment}')",
        failure="fail({t})",
        max_bytes=1_000_000,
        # An expression becomes one Java method, which holds at most 64 KB.
        max_comparisons=700,
        max_arms_on_a_path=450,
    ),
}

_OTHER_NAMES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "mssql": "sqlserver",
    "databricks": "spark",
}


def dialect_name(name: str | None) -> str:
    """The key in `DIALECTS` for what a user typed."""
    key = "portable" if name is None else str(name).lower()
    key = _OTHER_NAMES.get(key, key)
    if key not in DIALECTS:
        raise TreegenError(
            f"There is no dialect {name!r}. Choose from {', '.join(DIALECTS)}."
        )
    return key


def find_dialect(name: str | None) -> Dialect:
    return DIALECTS[dialect_name(name)]
