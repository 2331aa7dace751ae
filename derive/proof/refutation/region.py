"""The points that the assumptions allow."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

import sympy
from flint import fmpq
from sympy import Basic, Expr, Indexed
from sympy.core.function import AppliedUndef

from derive.proof.algebra.rational import cancel
from derive.proof.claims.claim import counting_symbols, ends_of_ranges
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.refutation.points import (
    Formula,
    Point,
    functions_in,
    names_in,
    stand_in,
    to_sympy,
)
from numeric import held

# Where an assumption on an unknown function, such as f(x) > 0, is checked.
ARGUMENTS = [fmpq(n, 4) for n in (-40, -9, -4, -2, -1, 0, 1, 2, 4, 7, 12, 40)]
MAX_INSTANCES = 2000


class Region:
    """The symbols that a claim depends on, directly or through assumptions, and their conditions.

    Symbols that the equalities determine are eliminated, and come back in `describe`.
    """

    def __init__(
        self, sides: Sequence[Basic], facts: Assumptions, divisors: Iterable[Expr]
    ) -> None:
        nonzero = [sympy.Ne(divisor, 0, evaluate=False) for divisor in divisors]
        relations, names = _connected([*sides, *nonzero], facts.relations)
        self.facts = facts
        self.solved = {str(s): value for s, value in facts.solved.items() if str(s) in names}
        everything = sympy.Tuple(*sides, *nonzero, *relations)
        self.data = sorted({str(entry.base) for entry in everything.atoms(Indexed)})
        self.functions = sorted(functions_in([everything]))
        self.integers = _labels(facts.integers) | _counters(everything)
        self.complexes = _labels(facts.complexes)

        # To ask x[i] <= x[i + 1] of every i is safe, even if it was meant of one.
        general = [r for r in relations if names_in(sympy.Tuple(*_indices(r))) & names_in(r)]
        self.general = [Formula(facts.eliminate(r)) for r in general]
        self._whole_functions = any(e.has(AppliedUndef) for e in facts.integers)
        particular = [r for r in relations if r not in facts.entrywise]
        particular += [*nonzero, *self._kinds_of_solved()]
        conditions = dict.fromkeys(map(self._eliminated, particular))
        self.conditions = [Formula(c) for c in conditions if c is not sympy.true]
        indices = names_in(sympy.Tuple(*(i for r in general for i in _indices(r))))
        used = names_in(sympy.Tuple(*sides, *particular))
        self.symbols = sorted((names - (indices - used)) - {*self.data, *self.solved})

    def _eliminated(self, condition: Basic) -> Basic:
        """A condition without the solved symbols."""
        if not self.solved or not isinstance(condition, sympy.Rel):
            return self.facts.eliminate(condition)
        left, right = map(self.facts.eliminate, condition.args)
        if isinstance(condition, sympy.Eq) and cancel(left - right) == 0:
            return sympy.true
        return condition.func(left, right, evaluate=False)

    def _kinds_of_solved(self) -> Iterator[Basic]:
        for name in self.solved:
            symbol = sympy.Symbol(name)
            if name in self.integers:
                yield sympy.Eq(symbol, held.floor(symbol, evaluate=False), evaluate=False)
            if name not in self.complexes:
                yield sympy.Lt(symbol, sympy.oo, evaluate=False)

    def allows(self, point: Point) -> bool:
        """Whether the conditions on the symbols surely hold."""
        values = ((name, point.values[name]) for name in self.symbols)
        if any(name in self.integers and not _is_integer(x) for name, x in values):
            return False
        return not self._whole_functions and all(_meets(c, point) for c in self.conditions)

    def allows_samples(self, point: Point) -> bool:
        """Whether the data that have been read, and the functions, are as assumed throughout."""
        indices = {i for sample in point.samples.values() for key in sample.read for i in key}
        between = range(min(indices, default=1), max(indices, default=0) + 1)
        if between.stop - between.start > MAX_INSTANCES and self.general:
            return False
        for formula in self.general:
            names = sorted(names_in(sympy.Tuple(*_indices(formula.expr))) & {*formula.names})
            values = ARGUMENTS if formula.has_functions else map(fmpq, between)
            instances = list(islice(product(values, repeat=len(names)), MAX_INSTANCES + 1))
            others = (Point(point.values | dict(zip(names, at)), point.shape) for at in instances)
            if len(instances) > MAX_INSTANCES or not all(map(formula.holds, others)):
                return False
        whole = (sample for name, sample in point.samples.items() if name in self.integers)
        return all(_is_integer(sample(*key)) for sample in whole for key in sample.read)

    def describe(self, point: Point) -> dict[str, Expr]:
        """The point in the user's symbols."""
        values = {name: to_sympy(point.values[name]) for name in self.symbols}
        for name, expr in self.solved.items():
            formula = Formula(expr)
            exact = formula.evaluator(point).value(*formula.arguments(point)).exact
            known = {sympy.Symbol(symbol): x for symbol, x in values.items()}
            values[name] = self.facts.eliminate(expr).subs(known) if exact is None else exact
        values = dict(sorted(values.items()))
        for name, sample in point.samples.items():
            for key in sorted(sample.read):
                values[f"{name}{list(key)}"] = to_sympy(sample(*key))
        return values | {name: stand_in(name, arity, point.shape) for name, arity in self.functions}


def _connected(exprs: list[Basic], relations: Sequence[Basic]) -> tuple[list[Basic], set[str]]:
    """The relations that bear on some expressions, and the names in both."""

    def subjects(expr: Basic) -> set[str]:
        return names_in(expr) | {f"{name}()" for name, _ in functions_in([expr])}

    reached = subjects(sympy.Tuple(*exprs))
    waiting = {relation: subjects(relation) for relation in relations}
    while touching := [r for r, names in waiting.items() if names & reached or not names]:
        reached = reached.union(*map(waiting.pop, touching))
    names = {name for name in reached if not name.endswith("()")}
    return [relation for relation in relations if relation not in waiting], names


def _labels(declared: Iterable[Expr]) -> set[str]:
    return {str(getattr(expr, "base", expr)) for expr in declared}


def _indices(expr: Basic) -> list[Expr]:
    """What the data are indexed by, and the functions applied to."""
    indices = [index for entry in expr.atoms(Indexed) for index in entry.indices]
    return indices + [argument for call in expr.atoms(AppliedUndef) for argument in call.args]


def _counters(expr: Basic) -> set[str]:
    """The symbols that count terms or pick entries, and so are integers without saying."""
    places = [index for entry in expr.atoms(Indexed) for index in entry.indices]
    return set(map(str, counting_symbols([*places, *ends_of_ranges(expr)])))


def _is_integer(x: object) -> bool:
    return isinstance(x, fmpq) and x.q == 1


def _meets(condition: Formula, point: Point) -> bool:
    if condition.holds(point):
        return True
    # Balls cannot show that an equality holds at an irrational point.
    if not isinstance(condition.expr, sympy.Eq) or condition.expr.has(Indexed, AppliedUndef):
        return False
    gap = condition.expr.lhs - condition.expr.rhs
    values = {sympy.Symbol(name): point.values[name] for name in condition.names}
    if all(isinstance(x, fmpq) for x in values.values()) or not gap.is_polynomial():
        return False
    return bool(gap.xreplace({s: to_sympy(x) for s, x in values.items()}).expand() == 0)
