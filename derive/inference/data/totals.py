"""Rows that summarise the others. A total is set aside to be checked; the rest are refused."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from derive.errors import InputError
from derive.inference.data.column import Column, adds_up
from derive.inference.data.margins import TOTAL, Line
from derive.inference.data.numerals import is_number_like, number

MAX_SUMMARIES = 8  # rows at the foot of a table

_SUMMARY = (
    r"(mean|average|avg|median|s\.?d\.?|std\.?( ?dev\w*)?|stdev|standard (deviation|error)|sem?"
    r"|variance|minimum|maximum|count|mittelwert|moyenne)( ?\(.*\))?:?"
)
_SUBTOTAL = re.compile(r"(sub-?)?totals?", re.I)  # other labels that recur are categories
_SUMMARY_WORD = re.compile(r"\b((sub)?totals?|sum of|mean|average|median|deviation)\b", re.I)


def is_total(
    last: Line, body: Sequence[Column], is_page: bool, is_outcome: Callable[[str], bool]
) -> bool:
    """Whether the last row is labelled as a total, or has no label and adds up."""
    words = [(c, x) for c, x in zip(body, last.cells) if x and not is_number_like(x)]
    words = [(c, x) for c, x in words if x not in ("NA", "-")]
    if len(words) == 1 and TOTAL.fullmatch(label := words[0][1]) and not is_outcome(label):
        is_wide = len(body[0]) == 1 and len(last.filled) > 2 and not any(c.header for c in body)
        return not is_wide and not (words[0][0].cells == label).any()
    labels = body[0]
    if not is_page:
        return False
    if words or last.cells[0] or len(body) == 1 or labels.missing().any():
        if len(body) == 1 or not is_outcome(last.cells[0]):
            for column, cell in zip(body, last.cells):
                _refuse_unmarked(column, cell, last.row)
        return False
    if any(_is_sum(cell, column) for column, cell in zip(body, last.cells)):
        return True
    if (labels.runs_from is not None or not labels.mostly(is_number_like)) and labels.is_distinct:
        raise InputError(
            f"{labels.source}, row {last.row}: this last row has no label, and is not the total "
            "of those above. Remove it, or label it if it is data."
        )
    return False


def _is_sum(cell: str, column: Column) -> bool:
    if number(cell) is None or not column.mostly(is_number_like):
        return False
    try:
        return adds_up(cell, column.take(~column.missing()).numbers())
    except InputError:  # which is reported if the column is read
        return False


def _refuse_unmarked(column: Column, cell: str, row: int) -> None:
    """A last value of three digits or more is hardly the sum of those above it by chance."""
    if len(re.findall(r"\d", cell.lstrip("0.,"))) < 3:
        return
    first = [number(text) or 0 for text in column.sample[:20]]
    is_possible = len(first) > 2 and min(first) >= 0 and max(first) < (number(cell) or 0)
    if is_possible and sum(first) <= 1.01 * (number(cell) or 0) and _is_sum(cell, column):
        raise InputError(
            f"{column.source}, row {row}: {cell} is the sum of the rows above. Label the row "
            "Total if it is one, or move it up if it is data."
        )


def refuse_summaries(columns: Sequence[Column], is_outcome: Callable[[str], bool]) -> None:
    """A mean, or a total that is not last, would be fitted as one more observation."""
    worded = [column for column in columns[:3] if not column.mostly(is_number_like)]
    for column in dict.fromkeys([columns[0], *worded[:1]]):
        for label in _summary_labels(column, is_label=column in worded):
            is_level = (column.cells == label).sum() > 1 and not _SUBTOTAL.fullmatch(label)
            if not (is_level or is_outcome(label)):
                raise column.error(
                    column.index(label),
                    f"{label!r} looks like a summary of other rows. Remove the row, or rename it "
                    "if it is data.",
                )


def _summary_labels(column: Column, is_label: bool) -> list[str]:
    """Exact names of summaries anywhere, and looser ones, such as `Class total`, at the foot."""
    foot = [column.text(i) for i in range(len(column))[-MAX_SUMMARIES:]]
    found = []
    if is_label:
        cells = column.cells.unique().cast(pl.String)
        found = cells.filter(cells.str.contains(f"(?i)^({TOTAL.pattern}|{_SUMMARY})$")).to_list()
    found += [x for x in foot if re.fullmatch(_SUMMARY, x, re.I) or TOTAL.fullmatch(x)]
    if not _SUMMARY_WORD.search(column.text(0)):
        found += filter(_SUMMARY_WORD.search, foot)
    extremes = [x for x in foot if x.casefold() in ("min", "max")]  # Max alone is a name
    found += extremes if len(set(extremes)) > 1 else []
    return sorted(set(found), key=column.index)
