"""Showing that no real point meets some sign constraints on polynomials."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

from flint import fmpq, fmpq_mpoly

from derive.proof import budget
from derive.proof.algebra import fourier_motzkin
from derive.proof.algebra.fourier_motzkin import Constraint
from derive.proof.algebra.multivariate import (
    coefficients,
    constant_term,
    factorise,
    replaced,
    variables,
)
from derive.proof.algebra.sign_sets import (
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    REAL,
    ZERO,
    times,
)
from derive.proof.kernel.facts import cells, certificates

Choice = Sequence[Sequence[Constraint]]  # at least one of these conjunctions holds

# Allowances of work: for a question asked in passing, and for one that is the claim itself.
QUICK, THOROUGH = 3000, 60_000


def is_impossible(
    constraints: Sequence[Constraint],
    choices: Sequence[Choice],
    integers: Collection[int],
    work: int = QUICK,
) -> bool:
    """True if there is surely no such point. The variables in `integers` are whole numbers."""
    problem = _Problem(
        (_key(constraints), *(tuple(map(_key, choice)) for choice in choices)),
        frozenset(integers),
        work,
        list(constraints),
        choices,
    )
    return _is_refuted(problem)


@dataclass(frozen=True)
class _Problem:
    """The arguments of `is_impossible`, hashable. Facts that differ a little ask the same ones."""

    key: tuple
    integers: frozenset[int]
    work: int
    constraints: list[Constraint] = field(compare=False)
    choices: Sequence[Choice] = field(compare=False)


def _key(constraints: Sequence[Constraint]) -> tuple:
    return tuple((str(polynomial), signs) for polynomial, signs in constraints)


@lru_cache(maxsize=2048)
def _is_refuted(problem: _Problem) -> bool:
    with suppress(budget.TooLarge):
        splitter = _CaseSplitter(problem.integers, problem.work)
        return splitter.refutes(problem.constraints, problem.choices)
    return False


class _CaseSplitter:
    def __init__(self, integers: Collection[int], work: int) -> None:
        self.integers = integers
        self.work = budget.Work(work, "There are too many cases of signs.")

    def refutes(self, constraints: list[Constraint], choices: Sequence[Choice] = ()) -> bool:
        self.work.spend(sum(2 + len(polynomial) // 2 for polynomial, _ in constraints))
        merged = _merged(constraints)
        if merged is None or fourier_motzkin.is_infeasible(merged, self.integers):
            return True
        if choices:
            return all(self.refutes([*merged, *option], choices[1:]) for option in choices[0])
        if (solved := _without_an_equation(merged)) is not None:
            return self.refutes(solved)
        curved = [c for c in merged if c[0].total_degree() > 1 and c[1] != NONZERO]
        if not curved:
            return False
        if certificates.is_absurd(merged):
            return True
        for constraint in curved:
            if cases := _by_first_factor(constraint):
                rest = [c for c in merged if c is not constraint]
                return all(self.refutes(rest + case) for case in cases)
        return self._refutes_irreducible(merged, curved)

    def _refutes_irreducible(self, constraints: list[Constraint], curved: list[Constraint]) -> bool:
        """Reduce to open sets, which `cells` decides, by treating each boundary apart."""
        equations = [polynomial for polynomial, signs in curved if signs == ZERO]
        for equation in equations:
            if self._has_no_integer_root(equation):
                return True
            if cases := _by_solving(equation, constraints):
                return all(map(self.refutes, cases))
        closed = [c for c in constraints if c[1] in (NONNEGATIVE, NONPOSITIVE)]
        flat = [(p, signs - ZERO) for p, signs in constraints if p.total_degree() == 1]
        if not equations and not fourier_motzkin.is_infeasible(flat):
            # An open set that meets a solid polyhedron meets its interior.
            closed = [c for c in closed if c[0].total_degree() > 1]
        if closed:
            polynomial, signs = closed[0]
            return all(self.refutes([*constraints, (polynomial, s)]) for s in (signs - ZERO, ZERO))
        region = [p if 1 in signs else -p for p, signs in constraints if len(signs - ZERO) == 1]
        if not equations:
            point = cells.common_positive_point(region, self.work)
            return point is None or self._refutes_on_integers(point, constraints)
        return self._refutes_zero(
            min(equations, key=lambda p: len(variables(p))), region, constraints
        )

    def _has_no_integer_root(self, irreducible: fmpq_mpoly) -> bool:
        return len(used := variables(irreducible)) == 1 and used[0] in self.integers

    def _refutes_on_integers(self, point: dict[int, fmpq], constraints: list[Constraint]) -> bool:
        """In one integer variable, a solution between two integers can be cut out."""
        if len(point) != 1:
            return False
        ((index, value),) = point.items()
        if index not in self.integers or value.q == 1:
            return False
        above = constraints[0][0].context().gen(index) - value.ceil()
        sides = (above, NONNEGATIVE), (above + 1, NONPOSITIVE)
        return all(self.refutes([*constraints, side]) for side in sides)

    def _refutes_zero(
        self, equation: fmpq_mpoly, region: list[fmpq_mpoly], constraints: list[Constraint]
    ) -> bool:
        """In an open region a polynomial changes sign at a zero, unless its gradient vanishes."""
        index = variables(equation)[0]
        others = [
            p for p, s in constraints if s == ZERO and p is not equation and p.degrees()[index]
        ]
        if all(
            cells.common_positive_point([*region, equation * s], self.work) is not None
            for s in (1, -1)
        ):
            if not others:
                return False
            partner = others[0]
        else:
            partner = equation.derivative(index)
        eliminated = cells.resultant(equation, partner, index, self.work)
        extended = _merged([*constraints, (partner, ZERO), (eliminated, ZERO)])
        return extended is None or len(extended) > len(constraints) and self.refutes(extended)


def _merged(constraints: list[Constraint]) -> list[Constraint] | None:
    """One constraint for each polynomial up to scale, or None if one of them cannot hold."""
    table: dict[str, Constraint] = {}
    for polynomial, signs in constraints:
        if polynomial.is_constant():
            value = constant_term(polynomial)
            if (value > 0) - (value < 0) not in signs:
                return None
            continue
        leading = polynomial.leading_coefficient()
        polynomial, signs = polynomial / leading, signs if leading > 0 else times(signs, -1)
        key = str(polynomial)
        table[key] = polynomial, signs & table[key][1] if key in table else signs
        if not table[key][1]:
            return None
    return [constraint for constraint in table.values() if constraint[1] != REAL]


def _without_an_equation(constraints: list[Constraint]) -> list[Constraint] | None:
    """Use an equation that gives one variable as a polynomial in the others."""
    for equation, signs in constraints:
        for index in variables(equation) if signs == ZERO else ():
            if (slope := equation.derivative(index)).is_constant():
                value = equation.context().gen(index) - equation / slope
                return [(replaced(p, index, value), s) for p, s in constraints]
    return None


def _by_first_factor(constraint: Constraint) -> list[list[Constraint]]:
    """The cases of a reducible constraint, by the sign of its simplest factor."""
    polynomial, signs = constraint
    factors = factorise(polynomial)[1]
    if sum(power for _, power in factors) == 1:
        return []
    factor, power = min(factors, key=lambda pair: pair[0].total_degree())
    rest = polynomial / factor**power
    cases = [[(factor, frozenset({s})), (rest, times(signs, s**power))] for s in (1, -1)]
    return [*cases, [(factor, ZERO)]] if 0 in signs else cases


def _by_solving(equation: fmpq_mpoly, constraints: list[Constraint]) -> list[list[Constraint]]:
    """The cases of a x + b = 0: either x = -b/a, or a and b both vanish."""
    index = next((i for i in variables(equation) if equation.degrees()[i] == 1), None)
    if index is None:
        return []
    b, a = coefficients(equation, index)

    def cleared(polynomial: fmpq_mpoly) -> fmpq_mpoly:
        parts = coefficients(polynomial, index)
        even = len(parts) // 2 * 2  # an even power of a keeps the sign
        return sum(part * (-b) ** i * a ** (even - i) for i, part in enumerate(parts))

    rest = [c for c in constraints if c[0] is not equation]
    return [[(a, NONZERO), *((cleared(p), s) for p, s in rest)], [(a, ZERO), (b, ZERO), *rest]]
