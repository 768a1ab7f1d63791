"""What differs between SQL engines, as data.

In a format, `{x}` is a column, `{n}` the digits of a number, `{t}` a string literal
and `{test}` a condition. Other fields are named where a format takes them.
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
    trim: str = "TRIM({x}, ' ')"
    exactly: str = "{x}"
    # Appended to both sides where `=` ignores trailing spaces.
    sentinel: str = ""
    # True where a column of numbers holds one of some categories, and never for other
    # text. They are listed as `{texts}`, as `{numbers}` and as numbers `{printed}`.
    among_numerals: str = "{x} IN ({texts})"
    # Cast to text, a number has no trailing zeros.
    prints_numbers_short: bool = False
    # A literal is rounded to the column's type, so that '1.5' equals the integer 2.
    rounds_literals: bool = False

    # Numbers. The digits get an exponent if there are more than `plain_digits`.
    number: str = "{n}"
    plain_digits: int = 0
    # In place of `number`, for a threshold of up to 15 digits.
    threshold: str = ""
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

    # The guard. `failure` raises an error unless the message `{t}` is NULL.
    failure: str = "CAST({t} AS BOOLEAN)"
    # By kind of column: a cell that the engine would misread without an error.
    misread_number: str = ""
    misread_date: str = ""
    # Text comparisons cannot overrule a column's collation.
    obeys_collation: bool = False
    # SQLite is one of several engines, and needs a guard of its own.
    includes_sqlite: bool = False
    # NaN can pass `x <= n` in a Parquet file whose statistics leave it out.
    trusts_statistics: bool = False

    # The rows of an inline table after its first, which is a SELECT that names the
    # columns: what precedes them, a row, what stands between two, and what follows.
    more_rows: tuple[str, str, str, str] = ("VALUES", "({})", ",", "")
    # A row that an outer join does not match gets zeros, unless a column can be NULL.
    joins_with_defaults: bool = False
    # A label of more than 32 bits, in a type that a negative label shares.
    long_integer: str = "{}"

    # It assumes a clean, typed table, and has no guard. See `plain_form`.
    plain: bool = False

    # Limits: levels of CASE, bytes in a query, and the size of one expression.
    max_depth: int = 32
    max_bytes: int | None = None
    max_comparisons: int | None = None
    max_arms_on_a_path: int | None = None

    @property
    def is_sqlite(self) -> bool:
        return self.engines == "SQLite"


_BACKTICKS = ("`", "`", "``")
_SELECTS = ("", "SELECT {}", " UNION ALL", "")
_IS_NOT_TRUE = "({test}) IS NOT TRUE"
_CONTROL_OR_BACKSLASH = r"[\x00-\x1f\\]"
_TO_DOUBLE = "CAST({x} AS DOUBLE)"
_UNICODE_ESCAPE = "\\u{code:04x}"


def _unless_boolean(text: str, number: str) -> str:
    return f"CASE {text} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {number} END"


DIALECTS = {
    "portable": Dialect(
        "SQLite, DuckDB and PostgreSQL",
        bare_plain_names=True,
        longest_name_bytes=63,
        # Enums, numbers and booleans become text too.
        as_text="{x} || ''",
        rounds_literals=True,
        # The cast makes SQLite compare a text column as numbers. Past 15 digits,
        # DuckDB 1.4 would round a literal without an exponent as a DECIMAL first.
        number="CAST({n} AS DOUBLE PRECISION)",
        plain_digits=15,
        double="DOUBLE PRECISION",
        rounds_twice=True,
        loosely_typed=True,
        # SIGN is 0 for NaN and NULL for text. The engines share no infinity.
        is_number="(SIGN({x}) = 1 OR {x} <= CAST(0 AS DOUBLE PRECISION))",
        is_positive="SIGN({x}) = 1",
        nan_is_greatest=True,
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
        obeys_collation=True,
        includes_sqlite=True,
        # What SQLite 3.40 still parses inside a view, a CTE and a subquery.
        max_depth=10,
    ),
    "sqlite": Dialect(
        "SQLite",
        quotes=_BACKTICKS,
        strings=Strings(escape="' || char({code}) || '"),
        as_text="CAST({x} AS TEXT)",
        trim="TRIM({x})",
        exactly="{x} COLLATE BINARY",
        # The plus sign stops SQLite from converting either side.
        among_numerals="+{x} IN ({numbers})",
        number="CAST({n} AS REAL)",
        plain_digits=99,
        double="REAL",
        rounds_twice=True,
        loosely_typed=True,
        is_number="{x} <= CAST(9e999 AS REAL)",
        nan_is_greatest=True,
        truth_text="LOWER(TRIM({x}))",
        as_number=_unless_boolean("LOWER({x})", "{x}"),
        negation=_IS_NOT_TRUE,
        day="DATE({x}) {sign} '{day}'",
        moment="DATETIME({x}) {sign} '{moment}'",
        # SQLite has no function to raise an error, but it quotes a bad JSON path.
        failure="JSON_EXTRACT(0, {t})",
        misread_number="{x} > CAST(9e999 AS REAL)",
        misread_date="(DATE({x}) IS NULL "
        "OR DATE(SUBSTR({x}, 1, 10), '+0 days') IS NOT SUBSTR({x}, 1, 10))",
        max_depth=10,
    ),
    "duckdb": Dialect(
        "DuckDB",
        strings=Strings(escape="' || chr({code}) || '"),
        exactly="{x} COLLATE C",
        rounds_literals=True,
        # isnan would trust a Parquet file's statistics. SIGN is 0 for NaN.
        is_number="(SIGN({x}) = 1 OR {x} <= 0)",
        is_positive="SIGN({x}) = 1",
        trusts_statistics=True,
        as_number=_TO_DOUBLE,
        # The literal takes the column's type, and COALESCE makes text an error.
        day="COALESCE({x}, DATE({x})) {sign} '{moment}+00:00'",
        moment="(COALESCE({x}, DATE({x})) {sign} '{moment}+00:00' {for_a_day})",
        nan_is_greatest=True,
        negation=_IS_NOT_TRUE,
    ),
    "postgres": Dialect(
        "PostgreSQL",
        ignores_name_case=False,
        longest_name_bytes=63,
        strings=Strings(
            escape=_UNICODE_ESCAPE, special=_CONTROL_OR_BACKSLASH, escaped_prefix="E"
        ),
        as_text="{x}::text",
        exactly='{x} COLLATE "C"',
        moment="EXTRACT(EPOCH FROM {x}) {sign} "
        "EXTRACT(EPOCH FROM TIMESTAMP '{moment}')",
        number="{n}::float8",
        plain_digits=99,
        double="float8",
        as_number=_unless_boolean("{x}::text", "{x}::text::float8"),
        is_number="{x} <> 'NaN'::float8",
        nan_is_greatest=True,
        negation=_IS_NOT_TRUE,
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
        trim="TRIM({x})",
        exactly="CAST({x} AS BINARY)",
        # Numbers, bits and dates have the character set 'binary'.
        among_numerals="(CHARSET({x}) = 'binary' AND {x} IN ({numbers}))",
        truth_text="LOWER(TRIM(IF(CHARSET({x}) = 'binary', {x} + 0, {x})))",
        day="{x} {sign} DATE '{day}'",
        more_rows=_SELECTS,
        # The error for an overflow quotes the expression, and so the message.
        failure="EXP(999 + LENGTH({t}))",
        misread_number="CHARSET({x}) <> 'binary' AND "
        "{x} NOT REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'",
        misread_date="CHARSET({x}) <> 'binary' AND "
        "{x} NOT REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([ T][0-9:.]+)?$'",
        negation=_IS_NOT_TRUE,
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
        trim="TRIM({x})",
        exactly="{x} COLLATE UTF8_BINARY",
        moment="{x} {sign} IF(typeof({x}) = 'timestamp', TIMESTAMP '{moment}+00:00', "
        "TIMESTAMP '{moment}')",
        # isnan(NULL) is false here, and would pass NULL off as a number.
        is_number="{x} <> double('NaN')",
        as_number=_TO_DOUBLE,
        nan_is_greatest=True,
        negation=_IS_NOT_TRUE,
    ),
    "clickhouse": Dialect(
        "ClickHouse",
        backslash_in_names=True,
        ignores_name_case=False,
        strings=Strings(escape="\\x{code:02x}", special=_CONTROL_OR_BACKSLASH),
        as_text="toString({x})",
        trim="trimBoth({x})",
        double="Nullable(Float64)",
        is_number="NOT isNaN(toFloat64({x}))",
        among_numerals="(match(toTypeName({x}), 'Int|Float|Decimal') "
        "AND toString({x}) IN ({printed}))",
        prints_numbers_short=True,
        moment="toDateTime64({x}, 6, 'UTC') {sign} toDateTime64('{moment}', 6, 'UTC')",
        failure="toBool({t})",
        more_rows=("SELECT * FROM values(", "({})", ",", ")"),
        joins_with_defaults=True,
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
        exactly="COLLATE({x}, '')",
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
        more_rows=("SELECT * FROM UNNEST([", "({})", ",", "])"),
        max_bytes=1024 * 1024,
    ),
    "snowflake": Dialect(
        "Snowflake",
        folds_to_upper=True,
        more_rows=("SELECT * FROM VALUES", "({})", ",", ""),
        moment="DATE_PART(EPOCH_SECOND, {x}) {sign} "
        "DATE_PART(EPOCH_SECOND, '{moment}'::TIMESTAMP_NTZ)",
        ignores_name_case=False,
        unnameable=r"\x00|\A.{256}",
        strings=Strings(escape=_UNICODE_ESCAPE, special=_CONTROL_OR_BACKSLASH),
        exactly="COLLATE({x}, 'utf8')",
        # A literal is a fixed-point NUMBER, even with an exponent.
        number="'{n}'::FLOAT",
        plain_digits=99,
        double="FLOAT",
        is_number="{x} <> 'NaN'::FLOAT",
        as_number=_unless_boolean("{x}::VARCHAR", "{x}::VARCHAR::FLOAT"),
        nan_is_greatest=True,
    ),
    "sqlserver": Dialect(
        "SQL Server",
        quotes=("[", "]", "]]"),
        unnameable=r"\x00|\A.{129}",
        strings=Strings(prefix="N", escape="' + NCHAR({code}) + N'"),
        as_text="CAST({x} AS NVARCHAR(4000))",
        trim="LTRIM(RTRIM({x}))",
        exactly="({x} + N'|') COLLATE Latin1_General_100_BIN2",
        sentinel="|",
        double="FLOAT",
        truth_tests=("{x} = 0", "{x} = 1"),
        booleans=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
        moment="{x} {sign} CAST('{moment}' AS DATETIME2)",
        more_rows=_SELECTS,
        failure="CAST({t} AS INT) = 1",
        # It would read blank text as 0, and as the year 1900.
        misread_number="CAST({x} AS NVARCHAR(40)) = N''",
        misread_date="CAST({x} AS NVARCHAR(40)) = N''",
        max_depth=10,
    ),
    "trino": Dialect(
        "Trino",
        strings=Strings(escape="' || chr({code}) || '"),
        is_number="NOT is_nan({x})",
        as_number=_TO_DOUBLE,
        among_numerals="(STRPOS(typeof({x}), 'char') = 0 "
        "AND TRY_CAST({x} AS DOUBLE) IN ({numbers}))",
        moment="{x} {sign} IF(STRPOS(typeof({x}), 'zone') > 0, "
        "TIMESTAMP '{moment} UTC', TIMESTAMP '{moment}')",
        max_bytes=1_000_000,
        # An expression becomes one Java method, which holds at most 64 KB.
        max_comparisons=700,
        max_arms_on_a_path=450,
    ),
}

_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver"}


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
