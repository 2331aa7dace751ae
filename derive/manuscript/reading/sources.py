"""The text of a manuscript, and the line of the file on which each character stands."""

import json
import re
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from derive.errors import InputError
from derive.files import read_text

MAX_BYTES = 50_000_000
TEX = (".tex", ".ltx", ".latex", ".sty", ".rnw")
SUFFIXES = (*TEX, ".md", ".markdown", ".qmd", ".rmd", ".txt", ".ipynb")


class Source:
    """A LaTeX or Markdown file, or the Markdown cells of a notebook."""

    def __init__(self, path: Path) -> None:
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            raise InputError(
                f"{path}: a manuscript is a .tex, .md, .qmd, .Rmd, .Rnw or .ipynb file."
            )
        if not path.is_file():
            raise InputError(f"{path}: there is no such file.")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: the limit is {MAX_BYTES:,} bytes. Check it in parts.")
        self.path, self.is_tex = path, suffix in TEX
        self.text = read_text(path)
        self._numbers: Sequence[int] = range(1, len(self.text) + 2)
        if suffix == ".ipynb":
            self.text, self._numbers = _markdown_cells(path, self.text)
        self._breaks = [match.end() for match in re.finditer("\n", self.text)]

    def line(self, offset: int) -> int:
        """The line of the file that holds this offset of the text."""
        return self._numbers[bisect_right(self._breaks, offset)]

    def column(self, offset: int) -> int:
        """The place of this offset in its line, from 1."""
        return offset - self.text.rfind("\n", 0, offset)


def _markdown_cells(path: Path, raw: str) -> tuple[str, list[int]]:
    try:
        cells = [cell for cell in json.loads(raw)["cells"] if cell["cell_type"] == "markdown"]
        lines = [line for cell in cells for line in [*"".join(cell["source"]).split("\n"), ""]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: this is not a Jupyter notebook ({error}).") from None
    numbers, position, number = [], 0, 1
    for line in lines:
        opening = re.split(r"[^ -~]", line)[0]  # other characters may be escaped or not
        found = raw.find(json.dumps(opening)[:-1], position) if opening else -1
        if found >= 0:
            number += raw.count("\n", position, found)
            position = found + 1
        numbers.append(number)
    return "\n".join(lines), numbers or [1]
