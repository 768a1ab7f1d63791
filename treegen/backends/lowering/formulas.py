"""The formulas that turn an ensemble's sums into raw scores, labels and shares."""

import math
from collections.abc import Callable
from typing import NamedTuple

from treegen.tree.calibration import Calibration, Sigmoid
from treegen.tree.ensemble import Ensemble
from treegen.tree.links import Link

# exp overflows not far beyond this, where a sigmoid is 0 or 1 to 300 places.
LARGEST_EXPONENT = 700.0


class Formulas(NamedTuple):
    """How a target spells a number, and formats for functions of `{x}`."""

    number: Callable[[float], str]
    exp: str
    abs: str
    log1p: str
    floor: str
    # Also takes `{y}`. The compiler must round it, and not fuse it with the next sum.
    product: str = "{x} * {y}"
    # `exp` with its argument capped, for a target whose `exp` fails on overflow.
    bounded_exp: str = ""
    # Spells arithmetic that is part of a larger expression. Go leaves out its spaces.
    inner: Callable[[str], str] = str

    def raw_score(self, ensemble: Ensemble, total: str, offset: str) -> str:
        """The sum `total`, scaled and offset. Neither it nor `offset` gets brackets."""
        if ensemble.scale != 1:
            total = self.product.format(x=total, y=self.number(ensemble.scale))
        if ensemble.divisor != 1:
            total = f"{self.inner(total)} / {self.number(ensemble.divisor)}"
        return f"{self.inner(total)} + {offset}" if any(ensemble.offset) else total

    def linked(self, ensemble: Ensemble, score: str, highest: str = "") -> str:
        """The link of one score. For softmax, the caller divides by the sum of all."""
        if ensemble.link is Link.SOFTMAX:
            score = f"{score} - {highest}"
            score = score if ensemble.slope == 1 else f"({score})"
        if ensemble.centre:
            score = f"({self.inner(self._plus(score, -ensemble.centre))})"
        if ensemble.link is Link.SIGMOID and ensemble.slope < 0:
            against = f"{self.number(-ensemble.slope)} * {score}"
            return self.sigmoid(against)
        if ensemble.slope != 1:
            score = f"{self.number(ensemble.slope)} * {score}"
        exp, inner = self.bounded_exp or self.exp, self.inner(score)
        return {
            Link.IDENTITY: score,
            Link.SIGMOID: self.sigmoid(f"-{score}"),
            Link.SOFTMAX: exp.format(x=score),
            Link.EXP: self.exp.format(x=score),
            Link.SOFTPLUS: self.log1p.format(x=self.exp.format(x=score)),
            Link.SQUARE: f"{score} * {self.abs.format(x=inner)}",
        }[ensemble.link]

    def sigmoid(self, against: str) -> str:
        """The probability whose log odds are the negative of `against`."""
        exp, one = self.bounded_exp or self.exp, self.number(1.0)
        return f"{one} / ({one} + {exp.format(x=self.inner(against))})"

    def calibrated(self, curve: Calibration, x: str) -> list[tuple[str, str]]:
        """Tests on `x`, each with the probability that follows. The last is empty."""
        number = self.number
        if isinstance(curve, Sigmoid):
            return [("", self.sigmoid(self._plus(f"{number(curve.a)} * {x}", curve.b)))]
        pieces = [(f"{x} <= {number(curve.inputs[0])}", number(curve.outputs[0]))]
        for at, slope in enumerate(curve.slopes):
            share = number(curve.outputs[at])
            if slope:
                run = self.inner(self._plus(x, -curve.inputs[at]))
                share += " + " + self.inner(f"{number(slope)} * ({run})")
            pieces.append((f"{x} < {number(curve.inputs[at + 1])}", share))
        return [*pieces, ("", number(curve.outputs[-1]))]

    def rounded(self, x: str, scale: float) -> str:
        """To the nearest multiple of one over `scale`."""
        scaled = self.inner(f"{x} * {self.number(scale)} + {self.number(0.5)}")
        return f"{self.floor.format(x=scaled)} / {self.number(scale)}"

    def _plus(self, x: str, number: float) -> str:
        return f"{x} {'-' if number < 0 else '+'} {self.number(abs(number))}"

    def above_cutoff(self, ensemble: Ensemble, score: str) -> str:
        assert ensemble.cutoff is not None
        value = ensemble.cutoff.value
        following = math.nextafter(value, math.inf) + 0.0
        if len(repr(following)) < len(repr(value)):
            return f"{score} >= {self.number(following)}"
        return f"{score} > {self.number(value)}"


def cutoff_note(ensemble: Ensemble) -> str:
    """A comment for a cutoff just above 0, where a reader would expect 0 itself."""
    near_zero = ensemble.cutoff is not None and 0 < ensemble.cutoff.value < 1e-6
    return "Up to this score, the probability rounds to one half." * near_zero
