"""An ensemble in SQL: steps clean its cells and add up its trees."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from treegen.advice import option
from treegen.backends.lowering.cards import base_note, tested_names, unseen_conditions
from treegen.backends.lowering.comments import UNSEEN_NOTE, comment_text, rows_note
from treegen.backends.lowering.formulas import LARGEST_EXPONENT, Formulas, cutoff_note
from treegen.backends.program import EnsembleProgram
from treegen.backends.sql.case import tree_case
from treegen.backends.sql.limits import check_expression
from treegen.backends.sql.predicates import predicate
from treegen.backends.sql.reasons import rank, reason
from treegen.backends.sql.statement import Statement, needs_table
from treegen.backends.sql.syntax import AND, BREAK, NEWLINE, THEN, block, comment, noted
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
            "FLOOR({x})",
            bounded_exp=bounded if self.may_overflow else "",
        )
        # For use outside the sum, where no step has cleaned the cells.
        self._abstaining_unread = self._abstentions()
        self._reading = self.read_once(lambda cell: True)
        self._terms = [self._term(tree, self.single) for tree in ensemble.trees]
        self._abstaining = self._abstentions()
        attribution = program.original.attribution if program.options.explain else None
        self._contributing = [
            (column, self._term(tree, ""))
            for column, tree in (attribution.trees() if attribution else ())
        ]

    def header(self, body: str) -> list[str]:
        lines = super().header(body)
        if self.program.is_card:
            lines += ["", base_note(self.ensemble).removeprefix("The base. ")]
        if error := rounding_error(self.program):
            engine = "SQLite" if self.sums.single else "This engine"
            lines += [
                "",
                f"{engine} cannot add in 32 bits as the model does, so a score can be",
                f"off by up to {error:.1e}, and a label where the score is that close.",
            ]
        return lines

    def expression(self, output: Output) -> str:
        ensemble, is_label = self.ensemble, output.kind == "prediction"
        if self.program.options.explain:
            raise needs_table(f"{option('explain', True)} compares sums")
        is_label &= bool(ensemble.classes)
        clamps = self.may_overflow and ensemble.link is Link.SIGMOID
        reuses = clamps or ensemble.link is Link.SQUARE or bool(ensemble.calibration)
        if ensemble.n_scores > 1 or (reuses and not is_label):
            raise needs_table("This ensemble's answers use each sum more than once")
        if not is_label:
            return self._answer(output, [block("(", [self._score(0)], ")")], [])
        score = block("(", [self._score(0, is_guarded=False)], ")")
        return self._prediction([score], [*self.guard(), *self._abstaining_unread])

    def answers(self) -> list[str]:
        ensemble, program = self.ensemble, self.program
        sums = {}
        for at in range(ensemble.n_scores):
            number = f"_{at + 1}" * (ensemble.n_scores > 1)
            sums[f"score{number}"] = self._score(at)
        names = [column.name for column in program.learned.columns]
        for at, name in enumerate(names if program.options.explain else ()):
            terms = [term for column, term in self._contributing if column == at]
            total = self._sum(self._start(0.0), terms, f"part_{at + 1}")
            if scale := program.original.attribution.roundings.get(at):
                total = self.formulas.rounded(block("(", [total], ")"), scale)
            sums[f"from_{name}"] = total
        references = self._step("scores", sums)
        scores, parts = references[: ensemble.n_scores], references[ensemble.n_scores :]
        if ensemble.calibration and program.options.proba:
            linked = self.formulas.linked(ensemble, scores[0])
            scores += self._step("linked", {"uncalibrated": linked})
        ranks = []
        if parts:
            falls = program.original.attribution.falls
            places = {f"rank_{n}": rank(parts, at, falls) for at, n in enumerate(names)}
            ranks = self._step("ranks", places)
        is_nullable = self._abstaining or (
            self.dialect.failure == "NULL" and self.guard()
        )
        unanswered = [f"WHEN {scores[0]} IS NULL THEN NULL"] if is_nullable else []

        def answer(output: Output) -> str:
            if output.kind == "reason":
                texts = list(map(self.literals(names), names))
                return reason(output.position + 1, ranks, texts, unanswered)
            if output.kind == "base":
                base = program.original.attribution.base
                value = self.as_float(self.literals([base])(base))
            elif output.kind == "contribution":
                value = parts[output.position]
            else:
                return self._answer(output, scores, unanswered)
            return f"CASE {unanswered[0]} ELSE {value} END" if unanswered else value

        return list(map(answer, self.outputs))

    def _abstentions(self) -> list[str]:
        return [
            noted(
                f"WHEN {predicate(self.cells[c.column.name], c)}{THEN}NULL", UNSEEN_NOTE
            )
            for c in unseen_conditions(self.ensemble)
        ]

    def _step(self, name: str, added: dict[str, str]) -> list[str]:
        """Add a step with these columns, and say how later steps refer to each."""
        helpers = [self.helper(f"{self.prediction}_{stem}") for stem in added]
        pairs = zip(added.values(), helpers, strict=True)
        self.steps[name] = [f"{value} AS {own}" for value, (own, _) in pairs]
        return [reference for _, reference in helpers]

    def _answer(self, output: Output, scores: list[str], guard: Sequence[str]) -> str:
        """Under a calibration, the one score is followed by what its link gives."""
        if output.kind == "prediction":
            return self._prediction(scores, guard)
        if output.kind == "score":
            return scores[output.position]
        if not self.ensemble.calibration:
            return self._probability(scores, output.position)
        *pieces, (_, last) = self.formulas.calibrated(
            self.ensemble.calibration, scores[1]
        )
        arms = [f"WHEN {test}{THEN}{share}" for test, share in pieces]
        share = block("CASE", [*guard, *arms, f"ELSE {last}"], "END") if arms else last
        return ("" if output.position else "1 - ") + share

    def _score(self, score: int, *, is_guarded: bool = True) -> str:
        ensemble = self.ensemble
        pairs = zip(self._terms, ensemble.members, strict=True)
        terms = [term for term, member in pairs if member.score == score]
        guard = [*self.guard(), *self._abstaining] if is_guarded else []
        start = self._start(ensemble.start[score], guard, self.single)
        total = self._sum(start, terms, f"sum_{score + 1}")
        if self.single:
            total = f"CAST({total} AS {self.dialect.double})"
        elif self.formulas.raw_score(ensemble, "", ""):
            total = f"({total})"
        offset = self._number(ensemble.offset[score])
        return self.formulas.raw_score(ensemble, total, offset)

    def _sum(self, total: str, terms: list[str], stem: str) -> str:
        """A long sum is carried from step to step, in the same order."""
        steps, text = {}, "".join([total, *terms])
        for name, items in self._reading.items():
            if used := [item for item in items if item.rpartition(" AS ")[2] in text]:
                steps[name] = used
        has_steps = self.table or self.dialect.correlates
        size = self.sums.step_terms if has_steps else self.sums.most_terms
        if len(terms) > size and not has_steps:
            raise needs_table(f"A score adds more than {size:,} trees")
        for stage, at in enumerate(range(0, len(terms), size)):
            if stage:
                name, reference = self.inner_helper(f"{self.prediction}_{stem}_{stage}")
                steps[f"sums_{stage}"], total = [f"{total} AS {name}"], reference
            total = f"{NEWLINE}+ ".join([total, *terms[at : at + size]])
            check_expression(self.dialect, self.ensemble, total)
        return self.after(steps, total)

    def _start(self, start: float, guard: Sequence[str] = (), single: str = "") -> str:
        """The first term. As a float, it makes floats of the bare ones after it."""
        text = self._spelling([start], single)(start)
        text = block("CASE", [*guard, f"ELSE {text}"], "END") if guard else text
        return f"CAST({text} AS {single})" if single else self.as_float(text)

    def _term(self, tree: Tree, single: str) -> str:
        """`single` is the type of a 32-bit sum, if the term is part of one."""
        leaves = [node for node in tree.nodes if isinstance(node, Leaf)]
        literal = self._spelling(
            [as_numbers(leaf.answer)[0] for leaf in leaves], single
        )
        is_card = self.program.is_card
        case = tree_case(
            tree,
            self.cells,
            lambda leaf: (
                literal(as_numbers(leaf.answer)[0]),
                rows_note(leaf) * is_card,
            ),
            self.max_depth,
            title=comment_text(tested_names(tree)) * self.program.is_readable,
            rising=is_card,
        )
        return f"CAST({case} AS {single})" if single else case

    def _spelling(self, values: Sequence[float], single: str) -> Callable[[float], str]:
        """A decimal would not always become the nearest 32-bit float."""
        return partial(quote_number, self.dialect) if single else self.literals(values)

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
