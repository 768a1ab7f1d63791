"""The rule that leads to each node, in words.

In a full rule, a missing or unseen value meets a condition only where it says so. A
brief rule leaves out the routes that `usual_route` states once for the whole tree.
"""

import math
import re
from functools import cache
from itertools import compress

from treegen.columns.cells import spell
from treegen.columns.dates import date_boundary
from treegen.columns.schema import Column, Kind, spell_number
from treegen.columns.times import time_boundary
from treegen.tree.model import Tree
from treegen.tree.nodes import CategorySplit, Leaf
from treegen.tree.predictor import Label
from treegen.tree.regions import Allowed, Interval, Region, Subset, allowed_at, regions

# Text that would read as part of the rule around it.
_CONFUSING = re.compile(
    r"^$|^ | $|  |[,{}()'\"\\]|(^| )(and|or|in|is|then|[<>=!]+)( |$)|^(missing|unseen)$"
)
_ONLY_UNSEEN = Subset(frozenset(), missing=False, unseen=True)
# Up to this many values are listed even where it is shorter to list the others.
_SHORT_LIST = 6

# Of "missing" and "unseen", those that a condition names if they meet it.
Named = frozenset[str]
_BOTH: Named = frozenset({"missing", "unseen"})


def node_rules(tree: Tree, *, brief: bool = False) -> list[str]:
    """For each node, what is true of a row that ends there.

    A row ends at a split only by abstaining. A split where none can has the rule of
    the rows that pass through it.
    """
    rules = node_conditions(tree, brief=brief, abstaining=tree.abstains)
    return [" and ".join(parts) or "always" for parts in rules]


def node_conditions(
    tree: Tree, *, brief: bool = False, abstaining: bool = False
) -> list[list[str]]:
    """The parts of each node's rule, one for each column on its path."""

    @cache
    def words(column: int, allowed: Allowed, named: Named) -> str:
        return condition(tree.columns[column], allowed, named)

    rules, routes = [], named_routes(tree) if brief else [{}] * len(tree.nodes)
    for (index, region), named in zip(regions(tree), routes, strict=True):
        node = tree.nodes[index]
        if abstaining and isinstance(node, CategorySplit):
            arriving = allowed_at(tree, node.column, region)
            if isinstance(arriving, Subset) and arriving.unseen:
                region = {**region, node.column: _ONLY_UNSEEN}
        parts = [words(at, part, named.get(at, _BOTH)) for at, part in region.items()]
        rules.append([part for part in parts if part])
    return rules


def leaf_rules(tree: Tree) -> tuple[str, ...]:
    """Two trees have the same of these if they have the same tests."""
    return tuple(compress(node_rules(tree), tree.node_is_leaf))


def brief_rule(tree: Tree, region: Region) -> str:
    """It names blanks only where training had some, and unseen values only alone."""
    parts = []
    for at, allowed in region.items():
        column = tree.columns[at]
        named = frozenset(["missing"] if column.blank_share else [])
        parts.append(condition(column, allowed, named))
    return " and ".join(filter(None, parts)) or "always"


def named_routes(tree: Tree) -> list[dict[int, Named]]:
    """By node and column, what a brief rule names: blanks where training had some,
    and any route on the path that is not the usual one."""
    routes: list[dict[int, Named]] = [{}] * len(tree.nodes)
    for index, node in enumerate(tree.nodes):
        if isinstance(node, Leaf):
            continue
        rows = [tree.nodes[child].stats.rows for child in node.children]
        usual = rows.index(max(rows)) if any(rows) else None
        named = set(routes[index].get(node.column, ()))
        if node.missing != usual or tree.columns[node.column].blank_share:
            named.add("missing")
        if isinstance(node, CategorySplit) and node.fallback != usual:
            named.add("unseen")
        below = {**routes[index], node.column: frozenset(named)}
        for child in node.children:
            routes[child] = below
    return routes


def usual_route(tree: Tree) -> str:
    """A note on the blanks and unseen values that brief rules omit, if any."""
    kinds = {column.kind for column in tree.columns}
    cells = ["a missing value"] * any(not c.blank_share for c in tree.columns)
    cells += ["an unseen category"] * (Kind.CATEGORY in kinds and not tree.abstains)
    if not cells or not tree.nodes[0].stats.rows:
        return ""
    return (
        f"Unless a test names it, {' or '.join(cells)} goes the way that most "
        "training rows went, or the first way if tied."
    )


def quoted(value: Label) -> str:
    """A name or value as it is, or in quotes where it could be misread."""
    text = spell(value)
    return text if text.isprintable() and not _CONFUSING.search(text) else repr(text)


def bound(column: Column, threshold: float) -> tuple[str, str, str]:
    """The signs for the left and right of a threshold, and the value that they cut."""
    if column.kind is Kind.DATE:
        moment = date_boundary(threshold).isoformat(" ")
        return "<", ">=", moment.removesuffix(" 00:00:00")
    if column.number_format.time:
        return "<", ">=", time_boundary(threshold)
    number = spell_number(threshold) if abs(threshold) < 1e16 else repr(threshold)
    return "<=", ">", number


def shorter_list(column: Column, codes: frozenset[int]) -> tuple[list[str], bool]:
    """The values with these codes and False, or all the others and True."""
    others = len(codes) > max(_SHORT_LIST, len(column.values) / 2)
    listed = set(range(len(column.values))) - codes if others else codes
    return [column.values[code] for code in sorted(listed)], others


def condition(
    column: Column, allowed: Allowed, named: Named = _BOTH, *, alone: bool = False
) -> str:
    """Empty where every value meets it. One that stands alone needs no brackets."""
    name = quoted(column.name)
    if allowed.is_empty:
        return f"{name} is impossible"
    if isinstance(allowed, Interval):
        if (allowed.low, allowed.high) == (-math.inf, math.inf):
            return "" if allowed.missing else f"{name} is not missing"
        choices = _interval(name, column, allowed)
    else:
        complete = len(allowed.codes) == len(column.values)
        if complete and (allowed.unseen or column.kind is Kind.BOOLEAN):
            return "" if allowed.missing else f"{name} is not missing"
        choices = _subset(name, column, allowed, named)
    if allowed.missing and ("missing" in named or not choices):
        choices.append("missing" if choices else f"{name} is missing")
    text = " or ".join(choices)
    return text if alone or len(choices) == 1 else f"({text})"


def _interval(name: str, column: Column, allowed: Interval) -> list[str]:
    if allowed.low >= allowed.high:
        return []
    if allowed.high == math.inf:
        _, above, low = bound(column, allowed.low)
        return [f"{name} {above} {low}"]
    below, _, high = bound(column, allowed.high)
    if allowed.low == -math.inf:
        return [f"{name} {below} {high}"]
    _, above, low = bound(column, allowed.low)
    return [f"{low} {above.replace('>', '<')} {name} {below} {high}"]


def _subset(name: str, column: Column, allowed: Subset, named: Named) -> list[str]:
    if not allowed.codes:
        return [f"{name} is unseen"] if allowed.unseen else []
    values, others = shorter_list(column, allowed.codes)
    listed = ", ".join(map(quoted, values))
    if others and not values:
        return [f"{name} is a known value"]
    if others and allowed.unseen and len(values) == 1:
        return [f"{name} != {listed}"]
    if others:
        known = "" if allowed.unseen else "is a known value "
        return [f"{name} {known}not in {{{listed}}}"]
    test = f"{name} = {listed}" if len(values) == 1 else f"{name} in {{{listed}}}"
    return [test, "unseen"] if allowed.unseen and "unseen" in named else [test]
