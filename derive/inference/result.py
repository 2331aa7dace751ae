"""What every fit has in common, and how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from math import isfinite
from typing import Any


@dataclass(frozen=True)
class Block:
    """A small table under a caption. With no rows it is a sentence."""

    caption: str
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()

    def text(self) -> str:
        """The block for a terminal, in aligned columns."""
        lines = [list(map(show, row)) for row in (self.header, *self.rows) if row]
        widths = [max(map(len, column)) for column in zip(*lines)]
        aligned = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
        return "\n  ".join([self.caption, *aligned])

    def html(self) -> str:
        """The block for a notebook."""
        rows = [("th", self.header), *(("td", row) for row in self.rows)]
        body = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(show(cell))}</{tag}>" for cell in row) + "</tr>"
            for tag, row in rows
            if row
        )
        return f"<p>{escape(self.caption)}</p>" + (f"<table>{body}</table>" if body else "")


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit:
    """A model fitted to data. A standard error is None where there is none to give.

    `reading` says which columns and rows were read, and which rows were skipped.
    """

    title: str
    reading: str
    estimate: dict[str, float]
    standard_error: dict[str, float | None]
    notes: tuple[str, ...] = ()

    @property
    def plots(self) -> dict[str, Any]:
        """Plots by name, as data for `derive.report.plots.figure`."""
        return {}

    def as_json(self) -> dict[str, Any]:
        """The fit as plain data, which `derive fit --json` prints."""
        return {
            "model": self.title,
            "read_as": self.reading,
            "estimate": self.estimate,
            "standard_error": self.standard_error,
            "notes": list(self.notes),
        }

    def blocks(self) -> list[Block]:
        """The tables that show the fit."""
        rows = [(name, x, self.standard_error.get(name)) for name, x in self.estimate.items()]
        return [Block(self.title, ("", "estimate", "standard error"), rows)]

    def __str__(self) -> str:
        return "\n\n".join(block.text() for block in self._with_notes())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return "\n".join(block.html() for block in self._with_notes())

    def _with_notes(self) -> list[Block]:
        return [Block(self.reading), *self.blocks(), *map(Block, self.notes)]


def show(value: object) -> str:
    """A cell: at least six digits for a float, a dash for nothing, `a to b` for a pair."""
    if isinstance(value, tuple):
        return " to ".join(map(show, value))
    if isinstance(value, float):
        return f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}"
    return "-" if value is None else str(value)


def finite(data: Any) -> Any:
    """Plain data with None for each number that JSON lacks."""
    if isinstance(data, dict):
        return {key: finite(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(finite, data))
    return None if isinstance(data, float) and not isfinite(data) else data
