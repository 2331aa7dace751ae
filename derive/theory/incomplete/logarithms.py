"""The logarithm of a probability, split into functions of the data times those of the parameter."""

import random
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import islice

import sympy
from flint import acb_mat, fmpq, fmpq_mat
from sympy import Add, Expr, Symbol

from derive.proof import Assumptions
from derive.proof.algebra.rational import factor_list, to_rational
from numeric import held
from numeric.exact import evaluate
from numeric.exact.precision import working_precision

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
        terms[sympy.S.One] += held.log(rest)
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
        elif base.is_Pow and not (base.exp.is_odd or self.facts.is_nonnegative(base.base)):
            # The sign of the base is not known: log(b^2) is real where 2 log(b) is not.
            self._add(base.exp * power / 2, held.log(base.base**2), terms)
        elif base.is_Pow:
            return self._collect(base.base, base.exp * power, terms)
        elif len(factors := self._factors(base)) > 1 or factors[0][1] != 1:
            return sympy.Mul(*(self._collect(f, n * power, terms) for f, n in factors))
        else:
            self._add(power, held.log(base), terms)
        return sympy.S.One

    def _factors(self, base: Expr) -> list[tuple[Expr, int]]:
        """Irreducible factors turned to be positive. Those of unknown sign are kept together."""
        if not (base.is_Add or base.is_Mul):
            return [(base, 1)]
        constant, factors = factor_list(base)
        signed, unknown = [], sympy.S.One
        for factor, n in factors:
            sign = 1 if factor.is_Pow or isinstance(factor, sympy.exp) else self._sign(factor)
            if sign := sign or int(not factor.has(*self.parameters)):
                signed.append((sign * factor, n))
                constant *= sympy.Integer(sign) ** n
            else:
                unknown *= factor**n
        if not signed and unknown.is_Mul:
            return [(base, 1)]
        rest = [abs(constant), held.sign(constant) * unknown]
        return [(x, 1) for x in rest if x != 1] + signed

    def _sign(self, factor: Expr) -> int | None:
        """The sign that a factor is proved to have wherever it is not 0."""
        return next((s for s in (1, -1) if self.facts.is_nonnegative(s * factor)), None)

    def _add(self, multiple: Expr, logarithm: Expr, terms: Terms) -> None:
        for term in Add.make_args(sympy.expand(multiple, log=False, power_exp=False)):
            data, key = (term * logarithm).as_independent(*self.parameters, as_Add=False)
            if not data.free_symbols:  # the log(2) of (nu/2)^nu is no part of a statistic
                data, irrational = data.as_coeff_Mul()
                key *= irrational
            terms[key] += data


def sign_inside(factor: Expr, facts: Assumptions) -> int | None:
    """The sign of a factor at one point inside the model. It decides only how a line looks."""
    value = factor.xreplace(facts.solved).xreplace(inner_point(facts))
    if value.is_Rational:
        return int(held.sign(value))
    return evaluate(value, dict.fromkeys(value.free_symbols, 1), digits=1).sign


def oriented(product: Expr, facts: Assumptions, near: Mapping[Symbol, Expr] | None = None) -> Expr:
    """p(1 - p) rather than -p(p - 1). `near` has typical values of other symbols."""
    constant, factors = product.as_coeff_mul()
    turned = []
    for base, power in (factor.as_base_exp() for factor in factors):
        can_turn = base.is_Add and power.is_Integer
        sign = -1 if can_turn and sign_inside(base.xreplace(near or {}), facts) == -1 else 1
        constant *= sympy.Integer(sign) ** power
        turned.append((sign * base) ** power)
    rest = sympy.Mul(*turned)
    return sympy.Mul(constant, rest, evaluate=not rest.is_Add or abs(constant) == 1)


@lru_cache(maxsize=32)
def inner_point(facts: Assumptions) -> dict[Symbol, Expr]:
    """A point well inside the linear facts."""
    point = {}
    symbols = sympy.Tuple(*facts.relations).free_symbols - facts.solved.keys()
    for x in sorted(symbols, key=str):
        low, high = facts.bounds(x)
        ends = [(2 * low + high) / 3, low + 1, high - 1, sympy.S.One]
        value = next(end for end in ends if end.is_finite)
        point[x] = sympy.ceiling(value) if x in facts.integers else value
        if len(point) < len(symbols):
            facts = facts.assuming(x >= point[x], x <= point[x])
    return point


def are_independent(functions: Sequence[Expr], facts: Assumptions) -> bool:
    """Are these and the constant 1 linearly independent? An enclosed determinant shows that."""
    centre, digits, rng = inner_point(facts), 40 + 12 * len(functions), random.Random(0)
    symbols = list(sympy.ordered(sympy.Tuple(*functions).free_symbols | centre.keys()))
    points = (
        {x: centre.get(x, 1) + sympy.Rational(rng.randint(-999, 999), 10**scale) for x in symbols}
        for scale in range(4, 12)
        for _ in range(4 * len(functions) + 4)
    )
    relations = [facts.eliminate(r) for r in facts.relations if not isinstance(r, sympy.Eq)]
    allowed = (
        p
        for p in points
        if all(r.xreplace(p) is sympy.true for r in relations if r.free_symbols <= p.keys())
    )
    columns = [sympy.S.One, *functions]
    rows = [[evaluate(f, p, digits=digits) for f in columns] for p in islice(allowed, len(columns))]
    if len(rows) < len(columns) or not all(
        x.status == "number" and x.rigorous for row in rows for x in row
    ):
        return False
    with working_precision(4 * digits):
        return not acb_mat([[x.ball for x in row] for row in rows]).det().contains(0)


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
