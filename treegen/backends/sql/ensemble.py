"""An ensemble in SQL: a subquery adds up its trees, and the query around it answers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from treegen.advice import Placeholder, option
from treegen.backends.lowering.formulas import LARGEST_EXPONENT, Formulas, cutoff_note
from treegen.backends.program import EnsembleProgram
from treegen.backends.rendering import render
from treegen.backends.sql.case import case_lines
from treegen.backends.sql.limits import check_expression
from treegen.backends.sql.predicates import Predicates
from treegen.backends.sql.statement import TABLE_ALIAS, BaseStatement
from treegen.columns.names import unused_name
from treegen.columns.schema import Column, Kind
from treegen.dialects.engines import Dialect, dialect_name
from treegen.dialects.quoting import quote_name, quote_number, quote_table
from treegen.errors import TreegenError
from treegen.tree.answers import as_numbers
from treegen.tree.ensemble import Ensemble
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf


class _Sums(NamedTuple):
    """How an engine adds."""

    # The type whose sums are rounded to 32 bits, and whether it is so in every engine.
    single: str = ""
    is_sure: bool = True
    # The terms of one `a + b + ...`. Brackets would lift this, but change the order.
    most_terms: int = 900
    # Ends a subquery that the engine would otherwise compute again for each use.
    fence: str = ""
    # Planning a long sum of CASEs takes minutes, so each tree is a column, which
    # this leaves out of the result.
    exclusion: str = ""
    # The FROM of a subquery can read the row outside it, at no cost.
    correlates: bool = False
    ln: str = "LN"


_SUMS = {
    "portable": _Sums("REAL", False, fence="LIMIT 9223372036854775807 OFFSET 0"),
    "sqlite": _Sums(fence="LIMIT -1 OFFSET 0", correlates=True),
    "duckdb": _Sums("REAL", exclusion="EXCLUDE"),
    "postgres": _Sums("real", most_terms=3000, fence="OFFSET 0", correlates=True),
    "mysql": _Sums(most_terms=400, fence="LIMIT 18446744073709551615"),
    "spark": _Sums("FLOAT", most_terms=300),
    "clickhouse": _Sums(most_terms=250),
    "trino": _Sums("REAL", most_terms=250),
    "sqlserver": _Sums(ln="LOG"),
}


_TEXTS_ALIAS = "treegen_texts"
# The levels of a parser's stack that the subqueries take from the CASEs.
_LEVELS_TAKEN = 2


class _Predicates(Predicates):
    """These read a category's text from a subquery, where one has cleaned it."""

    def __init__(self, dialect: Dialect, columns: Sequence[Column], qualifier: str):
        shallower = replace(dialect, max_depth=dialect.max_depth - _LEVELS_TAKEN)
        super().__init__(shallower, columns, qualifier)
        self.cleaned: dict[str, str] = {}

    def text(self, x: str, column: Column) -> str:
        return self.cleaned.get(column.name) or super().text(x, column)


def rounding_error(program: EnsembleProgram) -> float:
    """The most by which a score can be off, where the engine adds in 64 bits."""
    ensemble, sums = program.original, _SUMS.get(dialect_name(program.dialect), _Sums())
    if ensemble.precision == 64 or (sums.single and sums.is_sure):
        return 0.0
    terms = len(ensemble.members) * ensemble.width / ensemble.n_scores
    return math.ceil(terms) * float(ensemble.reach().max()) * 2.0**-24


class EnsembleStatement(BaseStatement[EnsembleProgram]):
    def __init__(self, program: EnsembleProgram, qualifier: str = "") -> None:
        super().__init__(program, program.model, qualifier)
        self.ensemble: Ensemble = program.model.one_value_per_leaf().simplified()
        self.sums = _SUMS.get(dialect_name(program.dialect), _Sums())
        self.single = self.sums.single if self.ensemble.precision == 32 else ""
        self.predicates = _Predicates(self.dialect, self.model.columns, self.qualifier)
        self.texts = self._clean_texts(self.predicates.cleaned)
        # An engine can stop at an exponent out of range, even a negative one.
        reach = self.ensemble.reach().max() * abs(self.ensemble.scale)
        reach = reach / self.ensemble.divisor + max(map(abs, self.ensemble.offset))
        spread = self.ensemble.slope * (1 + (self.ensemble.link is Link.SOFTMAX))
        self.may_overflow = bool(reach * spread > LARGEST_EXPONENT)
        least, limit = self._number(-LARGEST_EXPONENT), self._number(LARGEST_EXPONENT)
        exp = (
            f"EXP(CASE WHEN {{x}} < {least} THEN {least} "
            f"WHEN {{x}} > {limit} THEN {limit} ELSE {{x}} END)"
            if self.may_overflow
            else "EXP({x})"
        )
        log1p = f"{self.sums.ln}(1 + {{x}})"
        self.formulas = Formulas(
            self._number, "EXP({x})", "ABS({x})", log1p, bounded_exp=exp
        )

    def _clean_texts(self, cleaned: dict[str, str]) -> dict[str, str]:
        """By a new name, each category's text, which a large ensemble trims once."""
        # SQLite counts the depth of a sum in a subquery twice.
        is_short = (
            2 * len(self.ensemble.members)
            <= self.sums.most_terms * self.ensemble.n_scores
        )
        has_room = (
            is_short if self.sums.correlates else self.sums.exclusion and self.table
        )
        if self.program.is_readable or self.dialect.plain or not has_room:
            return {}
        columns = [c for c in self.ensemble.columns if c.kind is Kind.CATEGORY]
        names = self._new_names("text", len(columns), self.table_columns())
        texts = {}
        for column, name in zip(columns, names, strict=False):
            texts[name] = self.predicates.text(
                self.predicates.names[column.name], column
            )
            cleaned[column.name] = (
                f"{_TEXTS_ALIAS if self.sums.correlates else TABLE_ALIAS}.{name}"
            )
        return texts

    def header(self) -> list[str]:
        lines = super().header()
        if error := rounding_error(self.program):
            engine = "SQLite" if self.sums.single else "This engine"
            lines += [
                "",
                f"{engine} cannot add in 32 bits as the model does, so a score can be",
                f"off by up to {error:.1e}, and a label where the score is that close.",
            ]
        return lines

    def body(self, table: str | None = None) -> str:
        """`table` stands in place of the quoted name of `--select-from`."""
        trees = self._trees()
        if self.table is None:
            return self._expression(trees)
        ensemble, source = self.ensemble, table or quote_table(self.dialect, self.table)
        prediction = self.prediction_name()
        shares = self.share_names(prediction)
        taken = [*self.table_columns(), prediction, *shares]
        names = self._new_names("score", ensemble.n_scores, taken)
        layers, star = [], f"{TABLE_ALIAS}.*"
        if self.sums.exclusion:
            own = self._new_names("tree", len(trees), taken)
            if self.texts:
                layers.append(([star, *_named(self.texts.values(), self.texts)], ""))
            layers.append(([star, *_named(trees, own)], ""))
            star += (
                f" {self.sums.exclusion} (\n  "
                + ",\n  ".join([*self.texts, *own])
                + "\n)"
            )
            trees = [f"{TABLE_ALIAS}.{name}" for name in own]
        sums = [f"{self._sum(trees, at)} AS {name}" for at, name in enumerate(names)]
        layers.append(([star, *sums], self.sums.fence))

        scores = [f"{TABLE_ALIAS}.{name}" for name in names]
        answers = [self._prediction(scores), *(self._shares(scores) if shares else ())]
        items = [
            f"{answer} AS {quote_name(self.dialect, name)}"
            for answer, name in zip(answers, [prediction, *shares], strict=True)
        ]
        layers.append(([f"{TABLE_ALIAS}.*", *items], ""))
        # Indenting would change a name or a literal that holds a line break.
        words = [*taken, *map(str, ensemble.classes)]
        words += [text for c in ensemble.columns for text in (*c.codes, *c.markers)]
        margin = "" if "\n" in "".join(words) else "  "
        text = render(
            "sql_ensemble.sql.j2",
            layers=layers,
            margin=margin,
            table=source,
            alias=TABLE_ALIAS,
        )
        return text.rstrip("\n")

    def _expression(self, trees: Sequence[str]) -> str:
        ensemble = self.ensemble
        clamps = self.may_overflow and ensemble.link is Link.SIGMOID
        reuses = not ensemble.classes and (clamps or ensemble.link is Link.SQUARE)
        if self.program.options.proba or ensemble.n_scores > 1 or reuses:
            raise TreegenError(
                "This ensemble's answers use each sum more than once, so in SQL it "
                f"needs {option('select_from', Placeholder('TABLE'))}."
            )
        return self._prediction([f"(\n{self._sum(trees, 0)}\n)"])

    def _trees(self) -> list[str]:
        """Each member as an expression. The first that tests anything has the guard."""
        ensemble = self.ensemble
        # The guard looks at each test on its own, so one list of all nodes serves.
        whole = Tree(ensemble.nodes, ensemble.columns, "", (), origin=ensemble.origin)
        guard, trees = self.guard(whole), []

        def answer(leaf: Leaf) -> tuple[str, str]:
            return self._number(as_numbers(leaf.answer)[0]), ""

        for tree in ensemble.trees:
            if isinstance(root := tree.nodes[0], Leaf):
                text = answer(root)[0]
            else:
                text = "\n".join(
                    case_lines(tree, self.predicates, answer, preamble=guard)
                )
                guard = []
            trees.append(self._narrowed(text))
        return trees

    def _sum(self, trees: Sequence[str], score: int) -> str:
        ensemble = self.ensemble
        pairs = zip(trees, ensemble.members, strict=True)
        terms = [tree for tree, member in pairs if member.score == score]
        if len(terms) > self.sums.most_terms:
            raise TreegenError(
                f"A score adds {len(terms):,} trees, and SQL for "
                f"{self.dialect.engines} can add {self.sums.most_terms:,}. Train fewer "
                "trees, or compile for another engine or language."
            )
        if ensemble.start[score] or not terms:
            terms.insert(0, self._narrowed(self._number(ensemble.start[score])))
        total = "\n+ ".join(terms)
        check_expression(self.dialect, ensemble, total)
        if self.texts and self.sums.correlates:
            texts = ",\n  ".join(_named(self.texts.values(), self.texts))
            source = f"(SELECT\n  {texts}\n{self.sums.fence}) AS {_TEXTS_ALIAS}"
            total = f"(SELECT {total}\nFROM {source})"
        if self.single:
            total = f"CAST({total} AS {self.dialect.double})"
        elif self.formulas.raw_score(ensemble, "", ""):
            total = f"({total})"
        return self.formulas.raw_score(
            ensemble, total, self._number(ensemble.offset[score])
        )

    def _prediction(self, scores: Sequence[str]) -> str:
        ensemble = self.ensemble
        labels = [self.literal(label) for label in ensemble.classes]
        if not labels:
            return self.formulas.linked(ensemble, scores[0])
        if ensemble.cutoff is None:
            return _first_highest(scores, labels)
        test = self.formulas.above_cutoff(ensemble, scores[ensemble.cutoff.score])
        above, below = (labels[at] for at in ensemble.sides)
        note = "".join(f"  -- {text}\n" for text in [cutoff_note(ensemble)] if text)
        return f"CASE\n{note}  WHEN {test} THEN {above}\n  ELSE {below}\nEND"

    def _shares(self, scores: Sequence[str]) -> Iterator[str]:
        ensemble, linked = self.ensemble, self.formulas.linked
        if len(scores) == 1:
            yield f"{self._number(1)} - {linked(ensemble, scores[0])}"
        for score in scores:
            if ensemble.link is Link.SOFTMAX:
                # Relative to this score, so that no highest one is needed.
                terms = "\n  + ".join(
                    linked(ensemble, other, score) for other in scores
                )
                yield f"{self._number(1)} / (\n  {terms}\n)"
            else:
                yield linked(ensemble, score)

    def _new_names(self, stem: str, count: int, taken: list[str]) -> list[str]:
        stems = [f"{stem}_{at + 1}" for at in range(count)] if count > 1 else [stem]
        names = (unused_name(self.program.styled(own), taken) for own in stems)
        return [quote_name(self.dialect, name) for name in names]

    def _number(self, number: float) -> str:
        return quote_number(self.dialect, float(number))

    def _narrowed(self, term: str) -> str:
        return f"CAST({term} AS {self.single})" if self.single else term


def _named(expressions: Iterable[str], names: Iterable[str]) -> list[str]:
    return [f"{x} AS {name}" for x, name in zip(expressions, names, strict=True)]


def _first_highest(scores: Sequence[str], labels: Sequence[str]) -> str:
    arms = [
        "  WHEN "
        + "\n    AND ".join(f"{score} >= {later}" for later in scores[at + 1 :])
        + f" THEN {labels[at]}"
        for at, score in enumerate(scores[:-1])
    ]
    return "\n".join(["CASE", *arms, f"  ELSE {labels[-1]}", "END"])
