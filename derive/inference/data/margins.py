"""What stands above and below the data on a page: titles, column names, remarks and totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from derive.inference.data.numerals import is_number_like, is_placeholder, number

MAX_MARGIN = 30  # rows

TOTAL = re.compile(
    r"((grand |sub-?)?totals?|totale?|totaal|totalt|sums?|summ[ae]|somme|(ins)?gesamt|yhteensä"
    r"|all|overall|σ|∑)( ?\(.*\)| n| count)?:?",
    re.I,
)
_REMARK = re.compile(r"#+ ?[^\W\d]|# |```|sep=|// |[*†]+ ?[^\W\d]|[^\d:]+:(\s|$)")
_COMMENT = re.compile(r"# |// |(sources?|notes?|nb|n\.b\.|comments?|quelle|ref\w*):", re.I)
_TITLE = re.compile(r"\b(data|report|table|results|survey|study|export)\b", re.I)
_LABELS = re.compile(r"names?|id|label|group|class|country|region|site|subject|sample", re.I)


class Line(NamedTuple):
    """A row that is not empty, with its number."""

    row: int
    cells: tuple[str, ...]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Margins:
    """Reads the first and the last lines of a page. `is_outcome` knows the model's own words."""

    def __init__(self, top: list[Line], is_outcome: Callable[[str], bool], is_spaced: bool) -> None:
        self.top, self.is_outcome, self.is_spaced = top, is_outcome, is_spaced
        data = [line for line in top if any(map(self.is_datum, line.cells))] or top
        self._widest = len(data[-1 if len(data) < 3 else len(data) // 2].filled)
        remarks = [line for line in data if _REMARK.match(line.filled[0])]
        self._has_remarks = len(remarks) < len(data)  # labels may look like remarks: `site: north`
        data = [line for line in data if not self.is_remark(line)]
        self.width = Counter(len(line.filled) for line in reversed(data)).most_common(1)[0][0]

    def is_datum(self, cell: str) -> bool:
        """Whether a cell is a value, or stands in for one."""
        return is_number_like(cell) or is_placeholder(cell) or self.is_outcome(cell)

    def is_remark(self, line: Line) -> bool:
        """Whether a line is marked as a comment, as `# ...` and `Source: ...` are, or is a rule."""
        first = line.filled[0]
        if all(re.fullmatch(r":?[-=_]+:?", cell) for cell in line.filled):
            return len(line.filled) > 1 or len(first) > 2
        is_marked = _REMARK.match(" ".join(line.filled) if self.is_spaced else first)
        values = [cell for cell in line.filled if self.is_datum(cell) and not is_year(cell)]
        if values and not _COMMENT.match(first) and not self.is_spaced:  # `*Ann,171` is data
            return len(line.filled) < self._widest and bool(is_marked) and first not in values
        return self._has_remarks and bool(is_marked) and not self.is_datum(first)

    def heading(self) -> tuple[Line | None, int]:
        """The line of column names, if there is one, and how many lines stand above the data."""
        names, last = None, min(len(self.top) - 1, MAX_MARGIN)
        for k, line in enumerate(self.top[:last]):
            if self.is_remark(line) and not (names is None and self._is_marked_names(k)):
                continue
            is_gap = k == 1 and line.filled == ["NA"] and " " in self.top[0].filled[0]
            if is_gap and self._is_names(2):  # under a title, "" is an empty row of one cell
                names = None
            elif self._is_names(k) and (names is None or self._is_title(names, k)):
                names = k
            elif names is not None or not self._is_title(k, k + 1):
                last = k
                break
        if names is None and last and not any(map(self.is_datum, self.top[last].cells)):
            last = 0
        return None if names is None else self.top[names], last

    def is_footnote(self, line: Line, above: Line) -> bool:
        """Whether a last line is marked as a remark, is a sentence, or is set apart."""
        first, words = line.filled[0], " ".join(line.filled).split()
        if self.is_remark(line):
            return True
        if self.is_datum(first) or (len(line.filled) > 1 and self._has_data_shape(line)):
            return False
        is_apart = line.row > above.row + 1 and not self._is_double_spaced
        is_sentence = words[-1].endswith(".") or (len(words) > 4 and self.width > 1)
        return len(words) > 1 and (is_apart or is_sentence)

    @property
    def _is_double_spaced(self) -> bool:
        return all(b.row > a.row + 1 for a, b in zip(self.top[-3:], self.top[-2:]))

    def _has_data_shape(self, line: Line) -> bool:
        return len(line.filled) <= self.width and any(map(self.is_datum, line.cells))

    def _below(self, k: int, j: int) -> list[str]:
        cells = (line.cells[j] for line in self.top[k + 1 :])
        return [cell for cell in cells if cell]

    def _is_names(self, k: int) -> bool:
        """Whether line k could name the columns: it is as wide as they are, and holds no data."""
        line = self.top[k]
        if len(line.filled) < self.width - 1:
            return False
        if k + 1 == len(self.top):
            return False
        if is_pandas_default(line.cells) and any(self._below(k, 0)):
            return True
        has_label = bool(_LABELS.fullmatch(line.filled[0]))
        for j, cell in enumerate(line.cells):
            below = self._below(k, j)
            is_repeated = any(x.cells == line.cells for x in self.top[k + 1 :])  # tables pasted
            if below.count(cell) > int(is_repeated) and not TOTAL.fullmatch(cell):
                return False
            if cell and self.is_datum(cell) and not _is_letter_name(cell, below):
                is_named = not line.cells[0] or self._heads_numbers(k)
                is_set_off = has_label or (is_named and not any(map(is_year, below)))
                if not (is_year(cell) and is_set_off):
                    return False
        return True

    def _is_marked_names(self, k: int) -> bool:
        """Whether what looks like a remark is the names, as `# x,y` and `Unnamed: 0,y` are."""
        cells = self.top[k].filled
        is_wide = len(cells) == self.width and (self.width > 1 or cells[0].endswith(":"))
        return is_wide and self._is_names(k) and not self._is_names(k + 1) and cells[0] != "#"

    def _heads_numbers(self, k: int) -> bool:
        cells = enumerate(self.top[k].cells)
        words = [j for j, cell in cells if cell and not self.is_datum(cell)]
        return any(all(map(is_number_like, self._below(k, j) or [""])) for j in words)

    def _is_title(self, k: int, following: int) -> bool:
        """Whether line k is a title: it is set apart, or has not the shape of names or data."""
        line, first = self.top[k], self.top[k].filled[0]
        if self.is_datum(first):
            return False
        is_apart = self.top[k + 1].row > line.row + 1 and not self._is_double_spaced
        numbers = [cell for cell in line.filled if self.is_datum(cell)]
        if len(numbers) > 2:
            return False
        if numbers:  # `Blood groups, 1959` must lead to the names, or to a blank line
            ahead = range(following, min(len(self.top) - 1, following + 5))
            is_dated = all(map(is_year, numbers))
            if any(map(self._is_names, ahead)):
                return is_apart or is_dated or len(line.filled) != self.width or self.is_spaced
            return is_dated and (is_apart or len(line.filled) < self.width)
        below = self.top[following]
        if is_apart or len(line.filled) < len(below.filled):
            return True
        if len(line.filled) == 1 < self.width:  # above names that leave the row names unnamed
            return bool(line.cells[0]) and (not below.cells[0] or " " in first)
        if self.is_spaced or self.width > 1:
            return len(line.filled) > self.width or len(first.split()) > 3
        name = below.filled[0]  # under a name and its unit, it would be a cell
        words = 0 if first.endswith((")", "]")) else len(first.split())
        return words > 2 or (words == 2 and bool(_TITLE.search(first) or name in first))


def _is_letter_name(cell: str, below: Sequence[str]) -> bool:
    """Whether `y` or `n` is a name, and not short for yes or no as the cells below would be."""
    return cell in tuple("ynNYtTfF") and not any(len(x) == 1 and x.isalpha() for x in below)


def is_year(cell: str) -> bool:
    """Whether a cell is a year, which may name a column."""
    return cell.isdecimal() and 1800 <= (number(cell) or 0) <= 2100


def is_pandas_default(cells: Sequence[str]) -> bool:
    """Whether cells are the names that pandas gives an index and unnamed columns: `,0,1`."""
    filled = [cell for cell in cells if cell]
    return not cells[0] and filled == list(cells[1 : len(filled) + 1]) == list(
        map(str, range(len(filled)))
    )
