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

# Meant as a number, though it may not be one: `<0.5`, `6+`, `171 cm`, `10-19`.
_NUMBER_LIKE = re.compile(r"[<>≤≥~≈$€£(]?=? ?[-+−]?[.,]?\d[\d.,]*( ?\D{1,3}|[-–]\d+)?")

MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "<NA>", "NULL", "null", ".")
_NO_VALUE = re.compile(
    r"n\.[ad]\.?|-?inf(inity)?|\?+|#[\w/]+[!?]|missing|unknown|not? [\w ]+ed"
    r"|trace|absent|nd|b[dq]l|lo[dq]",
    re.I,
)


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


def is_number_like(text: str) -> bool:
    """Whether a cell holds a number, or a faulty attempt at one."""
    return bool(_NUMBER_LIKE.fullmatch(text)) or number(text) is not None


def is_placeholder(text: str) -> bool:
    """Whether a filled cell stands where a value should: `NA`, `n.d.`, `#DIV/0!`."""
    return bool(text) and (text in MISSING or bool(_NO_VALUE.fullmatch(text)))


def is_count(text: str) -> bool:
    """Whether a cell can be read as a whole number, 0 or more."""
    return any(value >= 0 and value % 1 == 0 for value in readings(text).values())
