"""Finding the column for each of LightGBM's lists of categories.

A model has a list for each column of dtype category, in order, but does not say which
columns those are. Usually they are the columns that it splits as categories.
"""

from bisect import bisect
from collections.abc import Collection, Mapping
from typing import Any

from treegen.advice import option
from treegen.columns.cells import spell
from treegen.columns.names import list_names
from treegen.errors import TreegenError
from treegen.importers.options import TRAINING_TABLE, ImportOptions

_UNRECORDED = "The model does not say which column has which categories"


def pair_lists(
    lists: list[list[Any]],
    codes: Mapping[int, Collection[int]],
    ranges: Mapping[int, tuple[float, float]],
    tested: Collection[int],
    names: list[str],
    options: ImportOptions,
) -> dict[int, list[Any]]:
    """The categories of each column that has names for them, by its position.

    `codes` has the codes that training saw in each categorical column, and `ranges`
    the least and greatest value of each other column.
    """
    given = options.given_categories(names)
    if not lists:
        return given
    # The model's own list is better than the same one typed, as it has the types.
    own = {_spelled(categories): categories for categories in lists}
    listed = {at: own[key] for at in given if (key := _spelled(given[at])) in own}
    unnamed = codes.keys() - given.keys()
    table = options.table_columns
    typed = {at for at, name in enumerate(names) if hasattr(table.get(name), "cat")}
    if len(typed) == len(lists):
        return dict(zip(sorted(typed), lists, strict=True)) | given | listed
    inferred = _only_fit(
        lists, dict.fromkeys(given, ()) | {**codes}, ranges, tested, len(names)
    )
    for holders in ({*codes, *given}, {*unnamed, *listed}, {*listed}, inferred):
        if len(holders) == len(lists):
            break
    else:
        categorical = list_names([names[at] for at in sorted(unnamed)]) or "none"
        raise TreegenError(
            f"{_UNRECORDED}: an ordered category is split as a number, and a column of "
            f"integers has no list. Its categorical columns are {categorical}, and its "
            f"lists are {'; '.join(map(list_names, lists[:20]))}. Give each list its "
            f"column with {option('categories')}, or in Python give {TRAINING_TABLE}."
        )
    order = sorted(holders)
    paired = dict(zip(order, lists, strict=True))
    for rival in ranges.keys() - holders:
        after = bisect(order, rival)
        for at in unnamed.intersection(order[max(after - 1, 0) : after + 1]):
            if _could_hold(paired[at], ranges[rival], codes[at], rival in tested):
                raise TreegenError(
                    f"{_UNRECORDED}: the list {list_names(paired[at])} fits both "
                    f"{names[at]!r} and {names[rival]!r}. Give it to the one that had "
                    f"the dtype category, with {option('categories')}."
                )
    for at in sorted(holders - codes.keys() - given.keys()):
        options.on_note(
            f"By its range, {names[at]!r} is the ordered category with the values "
            f"{list_names(paired[at])}. {option('categories')} names another."
        )
    return paired | given | listed


def _only_fit(
    lists: list[list[Any]],
    certain: Mapping[int, Collection[int]],
    ranges: Mapping[int, tuple[float, float]],
    tested: Collection[int],
    n_columns: int,
) -> set[int]:
    """The columns that hold the lists, if their ranges leave one way. Else none.

    `certain` has the codes of the columns that must hold one. An ordered category is
    cut by its codes, so its range is within theirs.
    """

    def fits(categories: list[Any], at: int, *, loosely: bool) -> bool:
        if at in certain or at not in ranges:  # a constant has no range
            return max(certain.get(at, ()), default=0) < len(categories)
        (low, high), last = ranges[at], len(categories) - 1
        if loosely:
            return low % 1 == high % 1 == 0 <= low and high <= last
        if (low, high) in ((0, last), (0, 1)):  # the second is more likely a flag
            return high == last
        return _could_hold(categories, ranges[at], (), at in tested)

    for loosely in (False, True):
        # By the number of lists placed so far: up to two ways to place them.
        ways: list[list[set[int]]] = [[set()], *([] for _ in lists)]
        for at in range(n_columns):
            before, ways = ways, [[] if at in certain else own for own in ways]
            for nth, categories in enumerate(lists):
                if before[nth] and fits(categories, at, loosely=loosely):
                    placed = [way | {at} for way in before[nth]]
                    ways[nth + 1] = [*ways[nth + 1], *placed][:2]
        if len(ways[-1]) == 1:
            return ways[-1][0]
    return set()


def _could_hold(
    categories: list[Any],
    extremes: tuple[float, float],
    codes: Collection[int],
    is_tested: bool,
) -> bool:
    """Whether a column of numbers fits the list as well as the column with `codes`.

    A column of dtype category that `categorical_feature` leaves out is cut by its
    codes, as if they were numbers.
    """
    if categories == list(range(len(categories))):
        return False  # each value is its own code, so the answers are the same
    # If it held text, reading it as numbers would fail, and not answer wrongly. And
    # a list of two fits every column of 0 and 1, which says nothing.
    if any(isinstance(c, str) for c in categories) and (
        is_tested or len(categories) == 2
    ):
        return False
    low, high = extremes
    highest_code = max(codes, default=0)
    return low % 1 == high % 1 == 0 <= low and highest_code <= high < len(categories)


def _spelled(categories: list[Any]) -> tuple[str, ...]:
    return tuple(spell(category).lower() for category in categories)
