"""Numbers as tables spell them: decimal points or commas, and marks between thousands."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite

_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([ '’{other}]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?", re.ASCII
    )
    for mark, other in (".,", ",.")
}


def readings(text: str) -> dict[str, float]:
    """The value of a numeral under each decimal mark that can read it: `1,234` has two."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-").strip()
    values = {}
    for mark, spelling in _SPELLINGS.items():
        if spelling.fullmatch(text) and re.match(r"[-+]?[.,]?\d", text):
            value = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(mark, "."))
            if isfinite(value):
                values[mark] = value
    return values


def number(text: str) -> float | None:
    """The value of a numeral, with a decimal point where both marks can read it."""
    return next(iter(readings(text).values()), None)


def decimal_mark(column: Iterable[dict[str, float]]) -> str | None:
    """The decimal mark that the readings of a column's numerals show, if they agree on one."""
    marks = {mark for values in column if len(values) == 1 for mark in values}
    return marks.pop() if len(marks) == 1 else None
