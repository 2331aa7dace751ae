"""The logarithm of a probability, split into functions of the data times those of the parameter."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

import sympy
from flint import fmpq, fmpq_mat
from sympy import Add, Expr, Symbol

from derive.proof import Assumptions
from derive.proof.rational import factor_list, to_rational

Terms = dict[Expr, Expr]  # a function of the parameter, or 1, and what multiplies it


class Logarithms:
    """Expands logarithms of quantities that are positive under the facts."""

    def __init__(self, parameters: Sequence[Symbol], facts: Assumptions) -> None:
        self.parameters = {*parameters, *facts.solved}
        self.facts = facts

    def __call__(self, positive: Expr) -> Terms:
        """The terms of the logarithm. A key still holds data where the two do not separate."""
        terms: Terms = defaultdict(int)
        rest = self._collect(positive, sympy.S.One, terms)
        terms[sympy.S.One] += sympy.log(rest)
        return {key: value for key, value in terms.items() if value != 0}

    def expanded(self, positive: Expr) -> Expr:
        """The logarithm as one sum."""
        return Add(*(key * value for key, value in self(positive).items()))

    def _collect(self, base: Expr, power: Expr, terms: Terms) -> Expr:
        """Add the terms of log(base^power), and return its factor that is free of the parameter."""
        if not (base.free_symbols | power.free_symbols) & self.parameters:
            return base**power
        if isinstance(base, sympy.exp):
            self._add(base.args[0] * power, sympy.S.One, terms)
            return sympy.S.One
        if base.is_Pow:
            return self._collect(base.base, base.exp * power, terms)
        if base.is_Mul:
            return sympy.Mul(*(self._collect(part, power, terms) for part in base.args))
        constant, factors = factor_list(base) if base.is_Add else (sympy.S.One, [(base, 1)])
        if len(factors) > 1 or any(not f.is_Add or n != 1 for f, n in factors) and base.is_Add:
            if power.is_Integer or all(self.sign(f) > 0 for f, _ in factors):
                parts = (self._collect(f, n * power, terms) for f, n in factors)
                return constant**power * sympy.Mul(*parts)
        if base.is_Add and len(factors) == 1 and factors[0][1] == 1:
            sign = self.sign(factors[0][0])
            base, constant = sign * factors[0][0], sign * constant
        else:
            constant = sympy.S.One
        self._add(power, sympy.log(base), terms)
        if power.free_symbols & self.parameters:
            self._add(power, sympy.log(constant), terms)
            return sympy.S.One
        return constant**power

    def _add(self, multiple: Expr, logarithm: Expr, terms: Terms) -> None:
        for term in Add.make_args(sympy.expand(multiple, log=False, power_exp=False)):
            data, key = (term * logarithm).as_independent(*self.parameters, as_Add=False)
            terms[key] += data

    def sign(self, factor: Expr) -> int:
        """The sign of a factor that has no zero inside the model."""
        if known := self.facts.sign(factor):
            return known
        value = self.facts.eliminate(factor).subs(self._inner_point).evalf()
        return -1 if value.is_negative else 1

    @cached_property
    def _inner_point(self) -> dict[Symbol, Expr]:
        return inner_point(self.facts)


def inner_point(facts: Assumptions) -> dict[Symbol, Expr]:
    """A point well inside the linear facts."""
    point = {}
    for x in sorted(set(map(Symbol, facts.names)) - facts.solved.keys(), key=str):
        low, high = facts.bounds(x)
        ends = [(low + high) / 2, low + 1, high - 1, sympy.S.One]
        value = next(end for end in ends if end.is_finite)
        point[x] = sympy.floor(value) if x in facts.integers else value
        facts = facts.assuming(x >= point[x], x <= point[x])
    return point


def dependence(
    columns: Sequence[Mapping[Hashable, Expr]],
) -> tuple[list[int], list[list[sympy.Rational]]]:
    """Which functions are independent of those before them, and each function in terms of those.

    A function is given by its value in each case, and the value may be a formula in the data.
    """
    rows: dict[Hashable, list[fmpq]] = defaultdict(lambda: [fmpq(0)] * len(columns))
    for j, column in enumerate(columns):
        for case, value in column.items():
            for term, multiple in sympy.expand(value, log=False).as_coefficients_dict().items():
                rows[case, term][j] += fmpq(multiple.p, multiple.q)
    if not rows:
        return [], [[] for _ in columns]
    reduced, rank = fmpq_mat(list(rows.values())).rref()
    pivots = [next(j for j in range(len(columns)) if reduced[i, j]) for i in range(rank)]
    return pivots, [[to_rational(reduced[i, j]) for i in range(rank)] for j in range(len(columns))]
