"""What a model shows beside its derivations, as data for a report to lay out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from derive.display import Displayed
from derive.notation.tree import Node
from derive.proof import Verdict

Prose = tuple[str | Node, ...]  # words, and formulas set among them


def prose(text: str, read: Callable[[str], Node]) -> Prose:
    """Text in which a formula stands between backticks. What does not read as one stays text."""
    parts: list[str | Node] = []
    pieces = text.split("`")
    for i, piece in enumerate(pieces):
        try:
            parts.append(read(piece) if i % 2 and i + 1 < len(pieces) else piece)
        except ValueError:
            parts.append(piece)
    return tuple(part for part in parts if part != "")


@dataclass(frozen=True)
class Heading:
    title: Prose


@dataclass(frozen=True)
class Paragraph:
    text: Prose


@dataclass(frozen=True)
class Statement:
    """A formula that is laid down, not derived: a law or a definition."""

    formula: Node
    where: tuple[Node, ...] = ()


@dataclass(frozen=True, repr=False)
class Table(Displayed):
    caption: Prose
    header: tuple[Prose, ...]
    rows: tuple[tuple[Prose, ...], ...]

    __repr__ = Displayed.__str__


@dataclass(frozen=True)
class Curve:
    """One series of a plot."""

    label: str
    xs: Iterable[Any]
    ys: Iterable[Any]
    style: Literal["line", "dashed", "points", "bars"] = "line"


@dataclass(frozen=True, repr=False)
class Plot:
    """`curves` is called only when the plot is drawn; `read` makes prose of their labels."""

    caption: Prose
    curves: Callable[[], Iterable[Curve]]
    x: Prose
    y: Prose
    log_x: bool
    log_y: bool
    read: Callable[[str], Prose]

    def __repr__(self) -> str:
        return "<Plot>"

    def _repr_png_(self) -> bytes:
        return Displayed.render(self, "png")


@dataclass(frozen=True)
class Erratum:
    """A printed claim with its refutation, beside the correction with its proof."""

    source: Prose
    printed: Node
    refutation: Verdict
    correct: Node
    proof: Verdict
    remark: Prose
