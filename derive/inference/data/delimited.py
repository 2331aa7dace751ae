"""Delimited text as columns of stripped cells, one cell for each line."""

import csv
import io
import re
from collections import Counter

import polars as pl

from derive.errors import InputError
from derive.inference.data.numerals import number, readings

MAX_CELLS = 200_000_000
SAMPLE_BYTES = 20_000  # at each end of a file
SHORT_CELL = 6  # bytes; such cells have few spellings, so they are held as codes

_QUOTED = r'"(?:[^"]|"")*"'
_SPACED = re.compile(rf'({_QUOTED}|[^\s,;|"]+)( +({_QUOTED}|[^\s,;|"]+))+')
_SPACED_BY_R = re.compile(rf'{_QUOTED}( +({_QUOTED}|[^\s;|"]+))+')  # it may have decimal commas


def split(text: str, source: str) -> tuple[list[pl.Series], str, bool]:
    """The columns, the delimiter, and whether the rows start with quoted names, as R's do."""
    lines = _filled_lines(text[:SAMPLE_BYTES])
    last = _filled_lines(text[-SAMPLE_BYTES:])[len(text) > SAMPLE_BYTES :]
    delimiter = _delimiter(last[-40:])  # titles are at the top, so the end shows it best
    if delimiter in (",", " ") and _parts_numerals(lines, delimiter, source):
        delimiter = "\t"
    if delimiter == " ":
        text = re.sub(r"(?m)^ +| +$| (?= )", "", text) if _is_padded(text) else text
        lines, last = ([" ".join(line.split()) for line in each] for each in (lines, last))
    elif '"' in text:
        text = text.replace(f'{delimiter} "', f'{delimiter}"')
    width = max((_width(line, delimiter) for line in [*lines, *last]), default=1)
    is_named = all(line.startswith('"') for line in last[-5:])
    content = text.encode()
    del text  # it may be large
    return _columns(content, delimiter, width, source), delimiter, is_named


def _is_padded(text: str) -> bool:
    return text[0] == " " or text[-1] == " " or any(x in text for x in ("  ", " \n", "\n "))


def _filled_lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _width(line: str, delimiter: str) -> int:
    return re.sub(_QUOTED, "", line).count(delimiter) + 1


def _delimiter(lines: list[str]) -> str:
    if _is_spaced([line.strip() for line in lines]):
        return " "
    sample = "\n".join(lines)
    found = [mark for mark in ",;\t|" if mark in sample]
    if len(found) < 2:
        return found[0] if found else "\t"
    import clevercsv

    dialect = clevercsv.Detector().detect(sample, delimiters=found)
    return (dialect and dialect.delimiter) or found[0]


def _is_spaced(lines: list[str]) -> bool:
    """Whether most lines are the same number of cells between spaces, with a number or quotes."""
    rows = [
        re.findall(rf"{_QUOTED}|\S+", line)
        for line in lines
        if _SPACED.fullmatch(line) or _SPACED_BY_R.fullmatch(line)
    ]
    rows = [row for row in rows if any(x[0] == '"' or number(x) is not None for x in row)]
    return 2 * max(Counter(map(len, rows)).values(), default=0) > len(lines)


def _parts_numerals(lines: list[str], mark: str, source: str) -> bool:
    """Whether a mark is inside the numerals of a single column: `height` above `171,2`."""
    start = next((k for k, line in enumerate(lines) if number(line) is not None), 0)
    body = [line.strip() for line in lines[start:] if re.match(r" *[-+]?\d", line)]
    above = [line for line in lines[:start] if line.strip() not in ("NA", '""')]
    if not any(mark in line for line in body) or not all(map(readings, body)):
        return False
    if above and _width(above[-1].strip(), mark) > 1 and all(mark in line for line in body):
        if mark == " " and all(re.search(r" \d{3}\b", line) for line in body):
            return len(above[-1].split()) != _width(body[0], mark)
        return False
    if not all(mark in line for line in body):
        return not above or mark == " " or _width(above[-1], mark) == 1
    heads = [number(line.partition(mark)[0]) for line in body]
    if above and (mark == " " or (len(body) > 1 and heads in _numberings(len(body)))):
        raise InputError(
            f"{source}: {body[0]!r} could be one number, or a row's number and a value. "
            "Write plain numbers with decimal points, or name both columns."
        )
    return bool(above)


def _numberings(size: int) -> list[list[int]]:
    return [list(range(size)), list(range(1, size + 1))]


def _columns(text: bytes, delimiter: str, width: int, source: str) -> list[pl.Series]:
    size = width * (text.count(b"\n") + 1)
    if size > MAX_CELLS:
        raise InputError(f"{source} has over {MAX_CELLS:,} cells. Keep the columns to fit.")
    cells = pl.all()
    if width == 1:  # pandas writes a missing value as "", and an empty line is no row
        cells = cells.replace("", "NA")
    cells = cells.str.strip_chars().fill_null("")
    is_quoted = b'"' in text and re.search(f'(?m)(^|[{delimiter}])"'.encode(), text)
    scan = pl.scan_csv(
        text,
        has_header=False,
        separator=delimiter,
        quote_char='"' if is_quoted else None,
        schema={f"column_{j}": pl.String for j in range(width)},
        missing_columns="insert",
        raise_if_empty=False,
    )
    if len(text) < SHORT_CELL * size:
        cells = cells.cast(pl.Categorical)
    try:
        return scan.select(cells).collect(engine="streaming").get_columns()
    except pl.exceptions.PolarsError:
        return _columns(
            text, delimiter, _true_width(text.decode(), delimiter, width, source), source
        )


def _true_width(text: str, delimiter: str, width: int, source: str) -> int:
    """The width of a file whose longest row is far from its ends, or else its stray quote."""
    reader, widest, row = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True), 0, 0
    try:
        for cells in reader:
            widest, row = max(widest, len(cells)), row + 1
    except csv.Error:
        widest, row = 0, row + 1
    else:
        odd = (k for k, line in enumerate(io.StringIO(text), 1) if line.count('"') % 2)
        row = next(odd, row)
    if widest <= width:
        raise InputError(
            f'{source}, row {row}: a quote is left open. Within a cell, write " twice, '
            "and put the cell in quotes."
        )
    return widest
