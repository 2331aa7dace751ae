"""A likelihood as an optimiser wants it: functions of one vector of parameters, theta."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, Indexed, KroneckerDelta, Symbol

from derive.model import Model
from derive.report.domains import domain_of
from derive.theory.likelihood.writer import label
from numeric.compiler.symbolic.lower import Unsupported
from numeric.export import Domain, Place, Routine, Scatter

RANKS = {"score": 1, "information": 2, "observed_information": 2}
# What each part of a likelihood gives outside its domain, so that an optimiser can step back.
OUTSIDE = {"loglik": -sympy.oo} | dict.fromkeys(RANKS, sympy.nan)


class ExportedLikelihood:
    """The result `loglik` of a model, and its theta. That is empty unless it sums over data."""

    def __init__(self, model: Model) -> None:
        self.model, self.loglik = model, model["loglik"]
        self.domain = domain = domain_of(self.loglik.quantity, self.loglik.facts)
        numbers = [x for x in domain.arguments if x not in domain.data]
        vectors = [x for x, data in domain.data.items() if data.codes or domain.matrix_of(x)]
        self.theta = tuple(map(str, getattr(model, "parameters", ())))
        if not (self.theta and {*self.theta} <= {*numbers, *vectors}):
            self.theta = tuple(x for x in numbers if not domain.ranges[x].is_integer)
        self.theta = self.theta if domain.data else ()

    def note(self) -> str:
        """The order of theta, for a comment."""
        return f"theta is ({', '.join(map(self._part, self.theta))})."

    def _part(self, name: str) -> str:
        if not (data := self.domain.data.get(name)):
            return name
        each = (
            f"level of {data.codes}" if data.codes else f"column of {self.domain.matrix_of(name)}"
        )
        return f"{name} for each {each}"

    def entries(self) -> dict[str, dict[tuple[str, ...], str]]:
        """Where theta has a vector in it, the results that make up `score` and `information`."""
        if not self.domain.data.keys() & {*self.theta}:
            return {}
        found = {}
        for name, rank in RANKS.items():
            cells = [*combinations_with_replacement(self.theta, rank)]
            names = ["_".join([name, *map(label, cell)]) for cell in cells] if cells[1:] else [name]
            if self.model.results.keys() >= {*names}:
                found[name] = dict(zip(cells, names))
        return found

    def whole(self, name: str, assume: str) -> Routine:
        """The vector `score` or the matrix `information`, from the results for their entries."""
        entries = self.entries()[name]
        facts = self.loglik.facts.assuming(assume) if assume else self.loglik.facts
        domain = domain_of(self.loglik.quantity, facts, also=map(Symbol, self.theta))
        (rows,) = {x.limits[-1] for x in _outer_sums(self.loglik.quantity)}
        cells, totals = zip(*(self._total(cell, x, rows) for cell, x in entries.items()))
        notes = [f"{x} = {self.model[x].formula}" for x in entries.values()]
        notes = [f"The {name} for theta, whose entries are:", *notes, "", self.note()]
        scatter = Scatter(rows[0].name, rows[2].name, cells)
        expr = sympy.Tuple(*totals)
        return Routine(name, expr, domain, tuple(notes), self.theta, sympy.nan, scatter)

    def _total(
        self, cell: tuple[str, ...], name: str, rows: tuple[Symbol, Expr, Symbol]
    ) -> tuple[tuple[Place, ...], Expr]:
        """The places of an entry, and the sum of its terms over all the rows and all the places."""
        entry = self.model[name].quantity
        term = _in_one_row(entry[0] if entry.is_Matrix else entry, rows)
        indices = term.free_symbols - self.loglik.quantity.free_symbols - {rows[0]}
        places, limits = list[Place](), []
        left = [*sympy.ordered(x for x in indices if x.is_Symbol)]
        for parameter in cell:
            data = self.domain.data.get(parameter)
            index = next((j for j in left if _picks(j, parameter, term, self.domain)), None)
            if data and index is None and term != 0:
                raise Unsupported(f"{name} does not say which entry of {parameter} it is for")
            left = [j for j in left if j != index]
            if data and index is not None and data.codes:
                deltas = (x for x in term.atoms(KroneckerDelta) if index in x.args)
                term = term.xreplace(dict.fromkeys(deltas, sympy.S.One))
            elif data and index is not None:
                limits.append((index, 1, data.shape[0]))
            has_loop = data and not data.codes
            places.append(Place(parameter, str(index or f"j{len(places)}") if has_loop else ""))
        limits = [*limits, rows] if term.has(rows[0]) else limits
        return tuple(places), sympy.Sum(term, *limits) if limits else term


def _picks(index: Symbol, parameter: str, term: Expr, domain: Domain) -> bool:
    """Whether an index is a level of a parameter's codes, or a column of its matrix."""
    if not (data := domain.data.get(parameter)):
        return False
    uses = term.atoms(KroneckerDelta if data.codes else Indexed)
    owner = data.codes or domain.matrix_of(parameter)
    return any(x.has(index) and owner in {y.base.name for y in x.atoms(Indexed)} for x in uses)


def _outer_sums(expr: Expr) -> Iterator[sympy.Sum]:
    if isinstance(expr, sympy.Sum):
        yield expr
    else:
        yield from (x for arg in expr.args for x in _outer_sums(arg))


def _in_one_row(entry: Expr, rows: tuple[Symbol, Expr, Symbol]) -> Expr:
    """What one row adds to an entry, such as x[i]/s - 1 for Sum(x[i], (i, 1, n))/s - n."""
    count, sums = rows[2], {x: sympy.Dummy() for x in _outer_sums(entry) if x.limits[-1] == rows}
    outline = entry.xreplace(sums)
    one_row = outline.xreplace({count: sympy.S.One})
    if sympy.expand(outline.xreplace({y: count * y for y in sums.values()}) - count * one_row) != 0:
        raise Unsupported("its entries are not sums over the rows")
    inside = {
        y: sympy.Sum(x.function, *x.limits[:-1]) if x.limits[1:] else x.function
        for x, y in sums.items()
    }
    return one_row.xreplace(inside)
