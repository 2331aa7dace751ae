"""Compiling a result that holds the largest, the smallest or the k-th smallest of some data."""

from collections.abc import Callable, Sequence
from inspect import signature
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Indexed, Symbol

from derive.notation.operators import Maximum, Minimum, RangeStatistic
from derive.proof.claims.binders import fresh
from numeric import lambdify

MAX_TERMS = 10**7  # of a statistic that has no data to limit them


def compiled(symbols: Sequence[Symbol], values: Sequence[Basic]) -> Callable[..., Any]:
    """The function that gives one value, or a tuple of several."""
    found = sympy.ordered(sympy.Tuple(*values).atoms(RangeStatistic))
    if statistics := [x for x in found if x.atoms(Symbol) & x.free_symbols <= {*symbols}]:
        return WithStatistics(symbols, values, statistics)
    return lambdify(list(symbols), tuple(values) if len(values) > 1 else values[0])


class WithStatistics:
    """A compiled function. NumPy finds its order statistics, and passes them as arguments."""

    def __init__(
        self, symbols: Sequence[Symbol], values: Sequence[Basic], statistics: list[RangeStatistic]
    ) -> None:
        names = {x: fresh(f"statistic{k}_", *symbols) for k, x in enumerate(statistics)}
        rest = sympy.Tuple(*values).xreplace(names)
        self.symbols, self.in_rest = symbols, [x for x in symbols if x in rest.free_symbols]
        self.statistics = [_Sorted(x, symbols) for x in statistics]
        self.rest = compiled([*self.in_rest, *names.values()], rest.args)
        self.__signature__ = signature(lambdify(list(symbols), 0))

    def __call__(self, *args: Any, **named: Any) -> Any:
        """The result at these arguments."""
        given = dict(zip(self.symbols, self.__signature__.bind(*args, **named).args))
        return self.rest(*(given[x] for x in self.in_rest), *(f(given) for f in self.statistics))


class _Sorted:
    """One order statistic, as a function of a result's arguments."""

    def __init__(self, statistic: RangeStatistic, symbols: Sequence[Symbol]) -> None:
        body, (index, low, high), *rank = statistic.args
        rank = {Maximum: [high - low + 1], Minimum: [sympy.S.One]}.get(type(statistic), rank)
        ends, i = (low, high, *rank), fresh("index", statistic, *symbols)
        body = body.xreplace({index: i})
        self.data = {x.base.label for x in body.atoms(Indexed)}
        self.in_ends = [x for x in symbols if sympy.Tuple(*ends).has(x)]
        self.in_body = [x for x in symbols if x in body.free_symbols]
        self.ends = compiled(self.in_ends, ends)
        self.terms = compiled([*self.in_body, i], [body])

    def __call__(self, given: dict[Symbol, Any]) -> Any:
        ends = self.ends(*(given[x] for x in self.in_ends))
        low, high, rank = (np.asarray(x, float)[..., None] for x in np.broadcast_arrays(*ends))
        longest = max((len(given[x]) for x in self.data), default=MAX_TERMS)
        is_whole = (low == np.floor(low)) & (high == np.floor(high)) & (rank == np.floor(rank))
        exists = is_whole & (rank >= 1) & (rank <= high - low + 1) & (high - low < longest)
        count = np.where(exists, high - low + 1, 1)
        places = np.arange(count.max(initial=1))  # along a last axis, which is then sorted
        values = (
            given[x] if x in self.data else np.expand_dims(given[x], -1) for x in self.in_body
        )
        terms = np.where(places < count, self.terms(*values, low + places), np.inf)
        is_wanted = places == rank - 1
        chosen = np.where(is_wanted, np.sort(terms), 0).sum(axis=-1)
        return np.where(exists[..., 0] & ~np.isnan(terms).any(axis=-1), chosen, np.nan)[()]
