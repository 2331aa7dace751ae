"""Arguments that are indexed data."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import sympy

from numeric.compiler.calling.containers import exact_array
from numeric.compiler.calling.entry import Layout, Vector
from numeric.compiler.symbolic.expressions import subexpressions
from numeric.errors import NumericError


class IndexedData:
    """`names` are the arguments that the formulas see, and `ranks` how many indices each takes.

    An entry with literal indices, such as `X[0]` or `X[-1]`, is an argument of its own. It is
    taken as NumPy takes it, so it may be a whole row.
    """

    def __init__(
        self, names: Sequence[str], entries: Sequence[sympy.Basic], bases: Collection[str]
    ) -> None:
        self._given = list(names)
        self.literals: dict[sympy.Basic, str] = {}
        places: dict[str, tuple[int, tuple[int, ...]]] = {}
        ranks: dict[str, int] = {}
        used = {
            x.name for x in subexpressions(entries, sympy.Indexed) if isinstance(x, sympy.Symbol)
        }
        for x in subexpressions(entries):
            if not isinstance(x, sympy.Indexed) or (name := x.base.name) not in names:
                continue
            if all(j.is_Integer for j in x.indices):
                self.literals[x] = label = f"({name}{list(x.indices)})"
                places[label] = self._given.index(name), tuple(map(int, x.indices))
            elif ranks.setdefault(name, x.rank) != x.rank:
                raise NumericError(f"{name} is used with {ranks[name]} and with {x.rank} indices.")
        self._places = list(places.values())
        bases = {x.base.name for x in self.literals}.union(set(bases) - used)
        self._kept = [i for i, name in enumerate(names) if name in ranks or name not in bases]
        self.names = [*(names[i] for i in self._kept), *places]
        self.ranks = [ranks.get(name, 0) for name in self.names]

    def __bool__(self) -> bool:
        return self.names != self._given or any(self.ranks)

    def layout(self, lengths: Sequence[int | None]) -> Layout | None:
        """Where a call with one number for each name has them, if the C entry can read it."""
        if any(self.ranks) or 0 in lengths or any(at[1:] or at[0] < 0 for _, at in self._places):
            return None
        slots = {i: slot for slot, i in enumerate(self._kept)}
        layout: list[int | Vector] = []
        i = 0
        for length in lengths:
            own = range(i, i + (length or 1))
            i = own.stop
            literals = tuple(
                (at[0], slot)
                for slot, (base, at) in enumerate(self._places, len(self._kept))
                if base in own
            )
            if literals and not length and own.start not in slots:
                layout.append(Vector(max(literals)[0] + 1, 2**62, literals))
            elif literals or any(j not in slots for j in own):
                return None
            elif length:
                layout.append(Vector(length, length, tuple(enumerate(slots[j] for j in own))))
            else:
                layout.append(slots[own.start])
        return tuple(layout)

    def without_literals(self, entry: sympy.Basic) -> sympy.Basic:
        """A formula in symbols of these names."""
        return entry.xreplace({x: sympy.Symbol(name) for x, name in self.literals.items()})

    def arguments(self, values: Sequence[Any], is_boxed: bool = True) -> list[Any]:
        """A value for each name. Data are boxed as one element, so that they do not broadcast."""
        take = _boxed if is_boxed else _checked
        kept = [
            take(values[i], self._given[i], rank) if rank else values[i]
            for i, rank in zip(self._kept, self.ranks)
        ]
        data = {i: _table(values[i]) for i in {i for i, _ in self._places}}
        return kept + [_entry(data[i], self._given[i], place) for i, place in self._places]

    def contents(self, arrays: Sequence[np.ndarray]) -> Iterator[Any]:
        """The arguments, with data out of their boxes."""
        return (x.item() if rank else x for x, rank in zip(arrays, self.ranks))


def _table(data: Any) -> Any:
    return data if isinstance(data, dict) else exact_array(data)


def _entry(data: Any, name: str, place: tuple[int, ...]) -> Any:
    if not isinstance(data, dict) and data.ndim < len(place):
        raise _wrong_rank(data, name, len(place))
    try:
        return data[place if len(place) > 1 else place[0]]
    except LookupError:
        return np.nan


def _checked(data: Any, name: str, rank: int) -> Any:
    if not isinstance(data := _table(data), dict) and data.ndim != rank:
        raise _wrong_rank(data, name, rank)
    return data


def _boxed(data: Any, name: str, rank: int) -> np.ndarray:
    box = np.empty((), object)
    box[()] = _checked(data, name, rank)
    return box


def _wrong_rank(data: np.ndarray, name: str, rank: int) -> NumericError:
    indices = "1 index" if rank == 1 else f"{rank} indices"
    return NumericError(f"{name} has {indices} in the formula, but data of the shape {data.shape}.")
