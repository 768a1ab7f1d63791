"""Other forms of a dialect, for columns of which more is known."""

from dataclasses import replace

from treegen.dialects.engines import Dialect


def for_stored_type(dialect: Dialect, stored: str) -> Dialect:
    """`stored` is the column's type in the database that the tree was learned from."""
    if stored == "text":
        return replace(dialect, among_numerals="")
    if stored in ("", "dynamic"):
        return dialect
    typed = replace(dialect, misread_number="", misread_date="", parses_text=False)
    if stored == "decimal":
        # It may have more digits than a float, so it is compared as one.
        return replace(typed, threshold="")
    return _without_nan(typed) if stored == "integer" else typed


def strict_form(dialect: Dialect) -> Dialect:
    """For treegen's own queries, which nobody reads: no collation or type misleads."""
    return replace(
        dialect, casts_words=True, ignores_case=True, threshold="", parses_text=False
    )


def plain_form(dialect: Dialect) -> Dialect:
    """What an analyst would type for a clean, typed table."""
    # SQLite has no typed literals, and SQL Server needs none.
    untyped = dialect.loosely_typed or not dialect.booleans[0].isalpha()
    day, moment = ("", "") if untyped else ("DATE ", "TIMESTAMP ")
    return replace(
        _without_nan(dialect),
        plain=True,
        as_text="{x}",
        trim="{x}",
        exactly="{x}",
        sentinel="",
        among_numerals="",
        loosely_typed=False,
        parses_text=False,
        truth_text="",
        day=f"{{x}} {{sign}} {day}'{{day}}'",
        moment=f"{{x}} {{sign}} {moment}'{{moment}}'",
    )


def _without_nan(dialect: Dialect) -> Dialect:
    """With only ordinary numbers, a bare literal compares rightly."""
    return replace(
        dialect,
        threshold="{n}",
        narrows_literals=False,
        is_number="",
        is_positive="",
        nan_is_greatest=False,
        trusts_statistics=False,
    )
