"""A score or an information whose size depends on the data, summed in one pass over the rows."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from numeric.export.loops import BodyWriter
from numeric.graph import CONDITIONS, Node, node, rewrite


class Place(NamedTuple):
    """A parameter's position in theta.

    One with levels is at the level of the row. For a vector, `loop` is the index of its entries.
    """

    parameter: str
    loop: str = ""


class Scatter(NamedTuple):
    """Where each term of a routine is added, for each value of the index `row` below `length`."""

    row: str
    length: str
    cells: tuple[tuple[Place, ...], ...]


class ScatterWriter:
    """Writes the statements that fill `result`. An information is symmetric."""

    def __init__(self, writer: BodyWriter, scatter: Scatter, theta: Sequence[str]) -> None:
        self.writer, self.scatter, self.domain = writer, scatter, writer.domain
        self.row, self.rank = node("index", value=scatter.row), len(scatter.cells[0])
        lengths = [writer.inputs[self._length(x)] if self._length(x) else "1" for x in theta]
        self.starts = {name: lengths[:i] for i, name in enumerate(theta)}
        self.size = _sum_of(lengths)

    def _length(self, name: str) -> str:
        return str(self.domain.data[name].shape[0]) if name in self.domain.data else ""

    def write(self, result: str, totals: Sequence[Node]) -> None:
        """Add to the result the term of each total, a sum over the rows and the indices."""
        writer = self.writer
        names = {self.scatter.row, *(place.loop for cell in self.scatter.cells for place in cell)}
        terms = rewrite(totals, lambda x: x.args[0] if _is_sum_over(x, names) else None)
        with writer.each(self.row, self.scatter.length, is_row=True):
            writer.share([*self._once_a_row(terms)])
            for loops, group in groupby(zip(self.scatter.cells, terms), lambda x: _loops(x[0])):
                self._add(result, loops, [(cell, term) for cell, term in group])

    def _once_a_row(self, terms: Sequence[Node]) -> Iterator[Node]:
        """The parts of some terms that no inner loop changes. Each is named, unless it is whole."""
        needed = self.writer.surely_needed(terms)
        fixed = {x for x in needed if {y for y in x.free if y.op == "index"} <= {self.row}}
        yield from (term for term in terms if term in fixed)
        for x in (x for x in needed if x not in fixed):
            for y in x.args:
                if y in fixed and y.op not in CONDITIONS:
                    yield from (y, y)

    def _add(
        self, result: str, loops: Sequence[Place], cells: list[tuple[tuple[Place, ...], Node]]
    ) -> None:
        writer = self.writer
        if loops:
            with writer.each(node("index", value=loops[0].loop), self._length(loops[0].parameter)):
                return self._add(result, loops[1:], cells)
        for cell, term in cells:
            places = [*map(self._position, cell)]
            is_mirrored = cell[0].parameter != cell[-1].parameter
            value = writer.named(term, "term") if is_mirrored else writer.result(term)
            for order in (places, places[::-1]) if is_mirrored else (places,):
                writer.add_to(result, order, self.size, value, writer.inputs[self.scatter.length])
        return None

    def _position(self, place: Place) -> str:
        own = str(self.writer.language.first_index)
        if place.loop:
            own = self.writer.place(node("index", value=place.loop))
        elif data := self.domain.data.get(place.parameter):
            code = node("element", node("input", value=data.codes), self.row)
            own = self.writer.place(code - int(self.domain.data[data.codes].range.low))
        return _sum_of([*self.starts[place.parameter], own])


def _loops(cell: tuple[Place, ...]) -> list[Place]:
    return [place for place in cell if place.loop]


def _is_sum_over(x: Node, names: set[str]) -> bool:
    return x.op == "sum" and x.args[3].value in names


def _sum_of(texts: Sequence[str]) -> str:
    """Some whole numbers added, with the literal ones as one."""
    constant = sum(int(x) for x in texts if x.isdigit())
    others = [x for x in texts if not x.isdigit()]
    return " + ".join([*others, str(constant)] if constant or not others else others)
