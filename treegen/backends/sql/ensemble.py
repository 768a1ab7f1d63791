"""An ensemble in SQL: steps clean its cells and add up its trees."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from treegen.backends.lowering.comments import comment_text
from treegen.backends.lowering.formulas import LARGEST_EXPONENT, Formulas, cutoff_note
from treegen.backends.program import EnsembleProgram
from treegen.backends.sql.case import tree_case
from treegen.backends.sql.limits import check_expression
from treegen.backends.sql.statement import Statement, needs_table
from treegen.backends.sql.syntax import AND, BREAK, NEWLINE, THEN, block, comment
from treegen.dialects.engines import dialect_name
from treegen.dialects.quoting import quote_number, quote_operand
from treegen.tree.answers import as_numbers
from treegen.tree.links import Link
from treegen.tree.model import Tree
from treegen.tree.nodes import Leaf
from treegen.tree.outputs import Output


class _Sums(NamedTuple):
    """How an engine adds."""

    # The type whose sums are rounded to 32 bits, and whether it is so in every engine.
    single: str = ""
    is_sure: bool = True
    # The most terms of one `a + b + ...`. Brackets would change the order of the sum.
    most_terms: int = 900
    # The terms of each step, where steps can be used and fewer are better.
    step_terms: int = 400
    ln: str = "LN"


_SUMS = {
    # DuckDB takes minutes to plan a long sum of CASEs.
    "portable": _Sums("REAL", False, step_terms=100),
    "duckdb": _Sums("REAL", step_terms=25),
    "postgres": _Sums("real", step_terms=3000),
    "mysql": _Sums(most_terms=400),
    "spark": _Sums("FLOAT", most_terms=300, step_terms=300),
    "clickhouse": _Sums(most_terms=250, step_terms=250),
    "trino": _Sums("REAL", most_terms=250, step_terms=250),
    "sqlserver": _Sums(ln="LOG"),
}


def rounding_error(program: EnsembleProgram) -> float:
    """The most by which a score can be off, where the engine adds in 64 bits."""
    ensemble, sums = program.original, _SUMS.get(dialect_name(program.dialect), _Sums())
    if ensemble.precision == 64 or (sums.single and sums.is_sure):
        return 0.0
    terms = len(ensemble.members) * ensemble.width / ensemble.n_scores
    return math.ceil(terms) * float(ensemble.reach().max()) * 2.0**-24


class EnsembleStatement(Statement[EnsembleProgram]):
    def __init__(self, program: EnsembleProgram, qualifier: str = "") -> None:
        super().__init__(program, qualifier)
        self.ensemble = ensemble = program.model.one_value_per_leaf().simplified()
        self.sums = _SUMS.get(dialect_name(program.dialect), _Sums())
        self.single = self.sums.single if ensemble.precision == 32 else ""
        # An engine can stop at an exponent out of range, even a negative one.
        reach = ensemble.reach().max() * abs(ensemble.scale) / ensemble.divisor
        reach += max(map(abs, ensemble.offset)) + abs(ensemble.centre)
        spread = abs(ensemble.slope) * (1 + (ensemble.link is Link.SOFTMAX))
        self.may_overflow = bool(reach * spread > LARGEST_EXPONENT)
        least, limit = self._number(-LARGEST_EXPONENT), self._number(LARGEST_EXPONENT)
        bounded = (
            f"EXP(CASE WHEN {{x}} < {least} THEN {least} "
            f"WHEN {{x}} > {limit} THEN {limit} ELSE {{x}} END)"
        )
        self.formulas = Formulas(
            self._number,
            "EXP({x})",
            "ABS({x})",
            f"{self.sums.ln}(1 + {{x}})",
            bounded_exp=bounded if self.may_overflow else "",
        )
        self._reading = self.read_once(lambda cell: True)
        self._terms = list(map(self._term, ensemble.trees))

    def header(self, body: str) -> list[str]:
        lines = super().header(body)
        if error := rounding_error(self.program):
            engine = "SQLite" if self.sums.single else "This engine"
            lines += [
                "",
                f"{engine} cannot add in 32 bits as the model does, so a score can be",
                f"off by up to {error:.1e}, and a label where the score is that close.",
            ]
        return lines

    def expression(self, output: Output) -> str:
        ensemble = self.ensemble
        clamps = self.may_overflow and ensemble.link is Link.SIGMOID
        reuses = not ensemble.classes and (clamps or ensemble.link is Link.SQUARE)
        if len(self.outputs) > 1 or ensemble.n_scores > 1 or reuses:
            raise needs_table("This ensemble's answers use each sum more than once")
        score = block("(", [self._score(0, is_guarded=not ensemble.classes)], ")")
        return self._prediction([score], self.guard())

    def answers(self) -> list[str]:
        sums, scores = [], []
        for at in range(self.ensemble.n_scores):
            number = f"_{at + 1}" * (self.ensemble.n_scores > 1)
            name, reference = self.helper(f"{self.prediction}_score{number}")
            sums.append(f"{self._score(at, is_guarded=True)} AS {name}")
            scores.append(reference)
        self.steps["scores"] = sums
        is_nullable = self.dialect.failure == "NULL" and self.guard()
        unanswered = [f"WHEN {scores[0]} IS NULL THEN NULL"] if is_nullable else []

        def answer(output: Output) -> str:
            if output.kind == "prediction":
                return self._prediction(scores, unanswered)
            if output.kind == "probability":
                return self._probability(scores, output.position)
            return scores[output.position]

        return list(map(answer, self.outputs))

    def _score(self, score: int, *, is_guarded: bool) -> str:
        """The raw score. A long sum is carried from step to step, in the same order."""
        ensemble, steps = self.ensemble, dict(self._reading)
        pairs = zip(self._terms, ensemble.members, strict=True)
        terms = [term for term, member in pairs if member.score == score]
        total = self._start(ensemble.start[score], self.guard() * is_guarded)
        has_steps = self.table or self.dialect.correlates
        size = self.sums.step_terms if has_steps else self.sums.most_terms
        if len(terms) > size and not has_steps:
            raise needs_table(f"A score adds more than {size:,} trees")
        for stage, at in enumerate(range(0, len(terms), size)):
            if stage:
                stem = f"{self.prediction}_sum_{score + 1}_{stage}"
                name, reference = self.inner_helper(stem)
                steps[f"sums_{stage}"], total = [f"{total} AS {name}"], reference
            total = f"{NEWLINE}+ ".join([total, *terms[at : at + size]])
            check_expression(self.dialect, ensemble, total)
        total = self.after(steps, total)
        if self.single:
            total = f"CAST({total} AS {self.dialect.double})"
        elif self.formulas.raw_score(ensemble, "", ""):
            total = f"({total})"
        offset = self._number(ensemble.offset[score])
        return self.formulas.raw_score(ensemble, total, offset)

    def _start(self, start: float, guard: Sequence[str]) -> str:
        """The first term. As a float, it makes floats of the bare ones after it."""
        text = self._spelling([start])(start)
        text = block("CASE", [*guard, f"ELSE {text}"], "END") if guard else text
        return f"CAST({text} AS {self.single})" if self.single else self.as_float(text)

    def _term(self, tree: Tree) -> str:
        leaves = [node for node in tree.nodes if isinstance(node, Leaf)]
        literal = self._spelling([as_numbers(leaf.answer)[0] for leaf in leaves])
        splits = (node for node in tree.nodes if not isinstance(node, Leaf))
        tested = dict.fromkeys(tree.columns[split.column].name for split in splits)
        title = ", ".join(tested) if self.program.is_readable else ""
        case = tree_case(
            tree,
            self.cells,
            lambda leaf: (literal(as_numbers(leaf.answer)[0]), ""),
            self.max_depth,
            title=comment_text(title),
        )
        return f"CAST({case} AS {self.single})" if self.single else case

    def _spelling(self, values: Sequence[float]) -> Callable[[float], str]:
        """A decimal would not always become the nearest 32-bit float."""
        return (
            partial(quote_number, self.dialect)
            if self.single
            else self.literals(values)
        )

    def _prediction(self, scores: Sequence[str], guard: Sequence[str]) -> str:
        ensemble = self.ensemble
        if not ensemble.classes:
            return self.formulas.linked(ensemble, scores[0])
        labels = list(map(self.literals(ensemble.classes), ensemble.classes))
        if ensemble.cutoff is None:
            tests = [
                AND.join(f"{score} >= {later}" for later in scores[at + 1 :])
                for at, score in enumerate(scores[:-1])
            ]
        else:
            tests = [
                self.formulas.above_cutoff(ensemble, scores[ensemble.cutoff.score])
            ]
            labels = [labels[at] for at in ensemble.sides]
        notes = map(comment, filter(None, [cutoff_note(ensemble)]))
        arms = (
            f"WHEN {t}{THEN}{label}" for t, label in zip(tests, labels, strict=False)
        )
        return block("CASE", [*guard, *notes, *arms, f"ELSE {labels[-1]}"], "END")

    def _probability(self, scores: Sequence[str], position: int) -> str:
        ensemble, linked = self.ensemble, self.formulas.linked
        if len(scores) == 1:
            return ("" if position else "1 - ") + linked(ensemble, scores[0])
        if ensemble.link is not Link.SOFTMAX:
            return linked(ensemble, scores[position])
        # Relative to this score, so that no highest one is needed.
        terms = (linked(ensemble, other, scores[position]) for other in scores)
        return f"1 / ({f'{BREAK}+ '.join(terms)})"

    def _number(self, number: float) -> str:
        return quote_operand(self.dialect, float(number))
