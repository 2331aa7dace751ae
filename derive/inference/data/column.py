"""One column of a table, read as numbers, counts or levels. Each error names its row."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.inference.data.numerals import (
    MISSING,
    decimal_mark,
    is_count,
    is_placeholder,
    number,
    readings,
)

MAX_COUNT = 2**53
SAMPLE = 1000  # cells looked at to tell what a column holds

_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are floats or stripped text, and `rows` are their numbers in the source.

    `total` is the row and the text of this column's cell in a totals row. `mark` is the decimal
    mark that the table as a whole shows.
    """

    source: str
    header: str
    position: int
    cells: pl.Series
    rows: range | np.ndarray
    delimiter: str = ""
    total: tuple[int, str] | None = None
    mark: str | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        return f"column {self.header!r}" if self.header else f"column {self.position}"

    def where(self, i: int) -> str:
        """The place of cell i, as a user would look it up."""
        return f"{self.source}, row {self.rows[i]}"

    def error(self, i: int, message: str) -> InputError:
        """An error that names the row of cell i."""
        return InputError(f"{self.where(i)}: {message}")

    def require(self, allowed: np.ndarray, fault: str, prefix: str = "") -> None:
        """Refuse the first cell that is not allowed: `require(x > 0, "is not positive.")`."""
        if not allowed.all():
            i = int(allowed.argmin())
            raise self.error(i, f"{prefix}{self.text(i)[:40]} {fault}")

    def text(self, i: int) -> str:
        """Cell i as text."""
        return _as_text(self.cells[i])

    def take(self, kept: np.ndarray) -> "Column":
        """The cells where `kept` is true."""
        if kept.all():
            return self
        return replace(self, cells=self.cells.filter(kept), rows=row_array(self.rows)[kept])

    def part(self, kept: np.ndarray) -> "Column":
        """As `take`, but a total is first checked against all the rows, and then let go."""
        if self.total and number(self.total[1]) is not None:
            self.take(~self.missing()).numbers(whole=all(map(is_count, self.sample)))
        return replace(self, total=None).take(kept)

    @cached_property
    def sample(self) -> list[str]:
        """The first cells, less the missing ones."""
        texts = map(_as_text, self.cells.head(SAMPLE).to_list())
        return [text for text in texts if text not in MISSING]

    def mostly(self, test: Callable[[str], bool]) -> bool:
        """Whether half of the sample passes, so that a faulty cell does not hide a column."""
        passing = set(filter(test, set(self.sample)))
        return bool(passing) and 2 * sum(x in passing for x in self.sample) >= len(self.sample)

    @cached_property
    def runs_from(self) -> float | None:
        """The first number of a column that rises by 1 from row to row."""
        first, rows = number(self.text(0)), range(0, len(self), len(self) // 100 + 1)
        if first is None or first % 1:
            return None
        return first if all(number(self.text(i)) == first + i for i in rows) else None

    @property
    def is_distinct(self) -> bool:
        """Whether no cell is repeated."""
        return len(set(self.sample)) == len(self.sample) and not self.cells.is_duplicated().any()

    def missing(self) -> np.ndarray:
        """Which cells are blank, `NA` or the like."""
        is_float = self.cells.dtype == pl.Float64
        return (self.cells.is_nan() if is_float else self.cells.is_in(MISSING)).to_numpy()

    def levels(self) -> tuple[list[str], np.ndarray]:
        """The categories in order of appearance, and the index of each cell among them.

        `Drug` beside `drug` is refused: it may be a slip, or a category of its own.
        """
        texts, codes = self.spellings()
        usual = [" ".join(unicodedata.normalize("NFKC", text).split()) for text in texts]
        index = {level: i for i, level in enumerate(dict.fromkeys(usual))}
        first: dict[str, str] = {}
        for text, level in zip(texts, usual):
            key = level.lower().removesuffix(".")
            is_word = len(key) > 2 and (level.isupper() or level[1:].islower())  # not a genotype
            if is_word and first.setdefault(key, level) != level:
                raise self.error(
                    self.index(text),
                    f"{self} has both {first[key]!r} and {level!r}. Spell them alike if they are "
                    "one category, and further apart if they are two.",
                )
        if len(index) < len(texts):
            codes = np.array([index[level] for level in usual])[codes]
        return list(index), codes.astype(np.intp)

    def spellings(self) -> tuple[list[str], np.ndarray]:
        """The distinct cells in order of appearance, and the index of each cell among them."""
        distinct, codes = self._coded
        return list(map(_as_text, distinct.to_list())), codes

    def tally(self) -> dict[str, int]:
        """How often each distinct cell occurs, in order of appearance."""
        levels, codes = self.spellings()
        blocks = np.array_split(codes, len(codes) // 2**20 + 1)  # bincount widens its input
        totals = np.sum([np.bincount(block, minlength=len(levels)) for block in blocks], axis=0)
        return dict(zip(levels, totals.tolist()))

    def index(self, text: str) -> int:
        """The first cell with this text."""
        levels, codes = self.spellings()
        return int((codes == levels.index(text)).argmax())

    def numbers(self, whole: bool = False) -> np.ndarray:
        """The cells as floats, with TRUE as 1. With `whole`, `1,234` has a thousands mark."""
        values = self._plain_numbers(whole)
        if values is None:
            levels, codes = self.spellings()
            values = self._spelled_numbers(levels, whole)[codes]
        if self.total:
            self._check_total(values, *self.total)
        return values

    def counts(self) -> np.ndarray:
        """The cells as counts."""
        values = self.numbers(whole=True)
        self.require(values >= 0, "is negative.", "the count ")
        self.require(values % 1 == 0, "is not a whole number.", "the count ")
        self.require(values < MAX_COUNT, "is too large.", "the count ")
        return values

    @cached_property
    def _coded(self) -> tuple[pl.Series, np.ndarray]:
        distinct = self.cells.unique(maintain_order=True)
        if self.cells.dtype == pl.Float64:
            order = np.argsort(distinct.to_numpy())
            places = np.searchsorted(distinct.to_numpy()[order], self.cells.to_numpy())
            return distinct, order[places]
        if self.cells.dtype == pl.Categorical:  # by chunks, as a file may have 100 million cells
            known = distinct.to_physical().to_numpy()
            index = np.zeros(known.max(initial=0) + 1, np.min_scalar_type(len(known)))
            index[known] = np.arange(len(known))
            chunks = (chunk.to_physical().to_numpy() for chunk in self.cells.get_chunks())
            return distinct, np.concatenate([index[chunk] for chunk in chunks])
        return distinct, self.cells.cast(pl.Enum(distinct)).to_physical().to_numpy()

    def _plain_numbers(self, whole: bool) -> np.ndarray | None:
        """All the cells at once, if they are spelled alike and with no mark between thousands."""
        cells = self.cells
        if cells.dtype == pl.Categorical:
            distinct, codes = self._coded
            each = replace(self, cells=distinct.cast(pl.String))._plain_numbers(whole)
            return None if each is None else each[codes]
        if cells.dtype == pl.String:
            shown = decimal_mark(map(readings, self.sample[:100]))
            if shown == ",":
                if cells.str.contains(".", literal=True).any():
                    return None
                cells = cells.str.replace(",", ".", literal=True)
            elif not shown and self._may_mark_thousands(whole):
                return None
        values = cells.cast(pl.Float64, strict=False).to_numpy()
        return values if np.isfinite(values).all() else None

    def _may_mark_thousands(self, whole: bool) -> bool:
        is_doubtful = whole or self.delimiter == ";" or self.mark == ","
        return is_doubtful and self.cells.str.contains(r"\.\d{3}$").any()

    def _spelled_numbers(self, levels: list[str], whole: bool) -> np.ndarray:
        if {text.casefold() for text in levels} <= _TRUTH.keys():
            return np.array([_TRUTH[text.casefold()] for text in levels])
        spellings = list(map(readings, levels))
        shown = decimal_mark(spellings) or (None if whole else self.mark)
        usual = "," if self.delimiter == ";" else "."
        values = []
        for text, options in zip(levels, spellings):
            if not options:
                raise self.error(self.index(text), self._not_a_number(text))
            is_settled = usual not in text if whole else self.delimiter != ";" and "," not in text
            if len(set(options.values())) > 1 and not shown and not is_settled:
                small, large = sorted(options.values(), key=abs)
                raise self.error(
                    self.index(text),
                    f"{text} could be {small:g} or {large:g}. Write it with no thousands mark"
                    + (", as a whole number." if whole else ", or with one more decimal."),
                )
            values.append(options.get(shown or usual, next(iter(options.values()))))
        return np.array(values)

    def _not_a_number(self, text: str) -> str:
        if not text:
            return f"{self} is blank."
        advice = " If it is missing, write NA." if is_placeholder(text) else ""
        return f"{self} holds {text[:40]!r}, which is not a number.{advice}"

    def _check_total(self, values: np.ndarray, row: int, text: str) -> None:
        stated, total = readings(text).values(), values.sum()
        if stated and not adds_up(text, values):
            raise InputError(
                f"{self.source}, row {row}: the total is {text}, but {self} adds up to "
                f"{total:.12g}. Correct it or remove the row, or rename it if it is no total."
            )


def adds_up(text: str, values: np.ndarray) -> bool:
    """Whether a numeral is the sum of some values, to the digits that it shows."""
    total = values.sum()
    for mark, stated in readings(text).items():
        decimals = re.search(rf"[{mark}](\d+)$", text)
        rounding = 10.0 ** -len(decimals[1]) * len(values) ** 0.5 if decimals else 0.5
        if abs(stated - total) <= rounding + 1e-14 * abs(total):
            return True
    return False


def row_array(rows: range | np.ndarray) -> np.ndarray:
    """Row numbers, as an array."""
    return np.arange(rows.start, rows.stop, dtype=np.int32) if isinstance(rows, range) else rows


def _as_text(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell
    return "" if cell != cell else repr(cell).removesuffix(".0")
