"""The cells that keep a column from being numbers, dates or times."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treegen.columns.times import TIME
from treegen.tables.kinds.dates import looks_like_date
from treegen.tables.kinds.numbers import is_word_unit, unit_of

_FEWEST_VALUES, _WORDS, _SHARE_OF_ROWS = 15, 5, 0.05
# A limit, since generated code lists every odd text.
_MOST_TEXTS = 500


@dataclass(frozen=True)
class Form:
    """The way in which most of a column's texts are written."""

    kind: str  # "numbers", "dates" or "times"
    unit: str = ""
    # A currency sign may be left out. Beside 5k or 5 kg, 500 may be another scale.
    needs_unit: bool = False

    def fits(self, text: str) -> bool:
        if self.kind == "dates":
            return looks_like_date(text)
        if self.kind == "times":
            return bool(TIME.fullmatch(text))
        unit = unit_of(text)
        return unit == self.unit or (unit == "" and not self.needs_unit)


def number_form(texts: Sequence[str], surely: bool = False) -> Form:
    """Numbers with the commonest unit. If `surely`, a cell may leave the unit out."""
    units = Counter(map(unit_of, texts))
    forms = [
        Form("numbers", unit, is_word_unit(unit) and not surely)
        for unit, _ in units.most_common(4)
        if unit
    ]
    return max([Form("numbers"), *forms], key=lambda form: sum(map(form.fits, texts)))


def usual_form(texts: Sequence[str]) -> Form | None:
    """The form of most of these different texts, if there are enough to show one."""
    least = max(_FEWEST_VALUES, len(texts) / 2)
    if sum(any(map(str.isdigit, text)) for text in texts) < least:
        return None
    forms = (Form("dates"), Form("times"), number_form(texts))
    return next((form for form in forms if sum(map(form.fits, texts)) >= least), None)


def are_few(odd: Mapping[str, int], filled_rows: int) -> bool:
    """Whether the odd texts, each with its count of rows, may be read as missing.

    Apart from a few words such as `pending`, they must fill few of the rows.
    """
    words = [rows for text, rows in odd.items() if not any(map(str.isdigit, text))]
    rows = sum(odd.values()) - sum(sorted(words)[-_WORDS:])
    return len(odd) <= _MOST_TEXTS and rows <= max(1, filled_rows * _SHARE_OF_ROWS)
