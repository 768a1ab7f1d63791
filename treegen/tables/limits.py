"""The sizes past which a table is refused."""

from treegen.errors import TreegenError

MAX_COLUMNS = 100_000
MAX_CLASSES = 5_000
MAX_ROW_BYTES = 16_000_000
# From here up, a 64-bit float cannot hold every whole number.
EXACT_INTEGERS = 2**53


def check_width(name: str, n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise TreegenError(
            f"{name} has {n_columns:,} columns. The limit is {MAX_COLUMNS:,}."
        )


# Errors are raised to the fourth power to find the standard error of an RMSE.
LARGEST_LABEL = 1e70
