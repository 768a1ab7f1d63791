"""A tree as text: indented, as rules, or in the language of a diagram tool."""

import re
import textwrap

from treegen.tree.answers import as_class
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.rules import node_conditions, quoted
from treegen.tree.statistics import ClassCounts
from treegen.views.colours import tint
from treegen.views.outline import (
    Branch,
    Item,
    leaf_details,
    outline,
    printable,
)
from treegen.wording import counted, percent

_VALUES_ON_AN_EDGE = 24
_EDGE_WIDTH, _NOTE_WIDTH = 30, 80


def indented(tree: Tree, title: str, note: str, depth: int | None) -> str:
    items = outline(tree, depth)
    last = {item.children[-1] for item in items if item.children}
    lines, margins = [], [""]
    for at, item in enumerate(items):
        line = printable(tree.label)
        if item.branch is not None:
            del margins[item.depth :]
            line = margins[-1] + ("└─ " if at in last else "├─ ") + item.branch.test
            margins.append(margins[-1] + ("   " if at in last else "│  "))
        answer = f" → {item.heading}" if item.is_leaf else ""
        counts = f"  ({item.counts})" if at == 0 or not item.children else ""
        lines.append(line + answer + counts)
    return _page(title, "\n".join(lines), note)


def rules(tree: Tree, title: str, note: str) -> str:
    """One rule for each leaf, those that cover the most rows first."""
    total = tree.nodes[0].stats.rows
    pairs = zip(tree.nodes, node_conditions(tree, brief=True), strict=True)
    leaves = [(node, parts) for node, parts in pairs if isinstance(node, Leaf)]
    lines, detail = [], leaf_details(tree)
    for leaf, parts in sorted(leaves, key=lambda pair: -pair[0].stats.rows):
        test = f"if {' and '.join(parts)} then" if parts else "always"
        value = tree.prediction(leaf)
        said = printable(value) if isinstance(value, float) else quoted(value)
        figures = _figures(leaf, total, detail(leaf))
        lines.append(f"{test} {quoted(tree.label)} = {said}  [{figures}]")
    return _page(title, "\n".join(lines), note)


def mermaid(tree: Tree, title: str, note: str, depth: int | None) -> str:
    def label(*lines: str) -> str:
        # An entity code is the one escape that Mermaid has.
        safe = (re.sub(r"[^\w ,.≤≥-]|__", _entities, line) for line in lines)
        return '"' + "<br>".join(safe) + '"'

    items = outline(tree, depth)
    colours = list(dict.fromkeys(item.colour for item in items if item.is_leaf))
    lines = ["flowchart TD"]
    if title:
        lines[:0] = ["---", "title: '" + title.replace("'", "''") + "'", "---"]
    for at, item in enumerate(items):
        text = label(item.heading, item.counts)
        shape = (
            f"({text}):::class{colours.index(item.colour)}"
            if item.is_leaf
            else f"[{text}]"
        )
        lines.append(f"    n{at}{shape}")
    lines += [
        f"    n{parent} -->|{label(*words)}| n{child}"
        for parent, child, words in _edges(items)
    ]
    if wrapped := textwrap.wrap(note, _EDGE_WIDTH):
        lines += [
            f"    note[{label(*wrapped)}]",
            "    style note fill:none,stroke:none",
        ]
    for shown, colour in enumerate(colours):
        style = f"fill:{tint(colour, 0.2)},stroke:{colour},color:#000"
        lines.append(f"    classDef class{shown} {style}")
    return "\n".join(lines) + "\n"


def dot(tree: Tree, title: str, note: str, depth: int | None) -> str:
    def label(*lines: str) -> str:
        # Graphviz reads HTML entities even in a plain string.
        safe = (re.sub(r'["\\]', r"\\\g<0>", x).replace("&", "&amp;") for x in lines)
        return 'label="' + "\\n".join(safe) + '"'

    items = outline(tree, depth)
    lines = [
        'graph [fontname="Helvetica", ordering=out]',
        'node [fontname="Helvetica", shape=box, style="rounded,filled"]',
        'edge [fontname="Helvetica", fontsize=11]',
    ]
    if title:
        lines.append(f"graph [{label(title)}, labelloc=t, fontsize=20]")
    for at, item in enumerate(items):
        colour = item.colour if item.is_leaf else "#999999"
        paint = f'color="{colour}", fillcolor="{tint(colour, 0.2 * item.is_leaf)}"'
        lines.append(f"n{at} [{label(item.heading, item.counts)}, {paint}]")
    lines += [f"n{a} -> n{b} [{label(*words)}]" for a, b, words in _edges(items)]
    if wrapped := textwrap.wrap(note, _EDGE_WIDTH):
        lines.append(f"note [{label(*wrapped)}, shape=plain, style=solid, fontsize=11]")
    return "digraph tree {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _figures(leaf: Leaf, total: float, detail: str) -> str:
    stats = leaf.stats
    if not stats.rows:
        return "no training rows"
    support = f"support {counted(stats.rows)}, {percent(stats.rows / total, 1)}"
    if isinstance(stats, ClassCounts) and (not detail or detail.endswith(" wrong")):
        right = stats.weights[as_class(leaf.answer).label]
        detail = f"confidence {percent(right / stats.rows, 1)}" if right else ""
    return "; ".join(filter(None, (support, detail)))


def _page(title: str, body: str, note: str) -> str:
    parts = (title, body, textwrap.fill(note, _NOTE_WIDTH))
    return "\n\n".join(part for part in parts if part) + "\n"


def _entities(match: re.Match[str]) -> str:
    return "".join(f"#{ord(letter)};" for letter in match[0])


def _edges(items: list[Item]) -> list[tuple[int, int, list[str]]]:
    return [
        (parent, child, _edge_lines(branch))
        for parent, item in enumerate(items)
        for child in item.children
        if (branch := items[child].branch)
    ]


def _edge_lines(branch: Branch) -> list[str]:
    values = branch.values
    listed = ", ".join(values[:_VALUES_ON_AN_EDGE])
    if len(values) > _VALUES_ON_AN_EDGE:
        listed += f" and {len(values) - _VALUES_ON_AN_EDGE:,} more"
    words = " or ".join(filter(None, [listed, *branch.also])) or "nothing"
    return textwrap.wrap(words, _EDGE_WIDTH, break_on_hyphens=False)
