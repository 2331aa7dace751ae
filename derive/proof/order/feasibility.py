"""Showing that no real point meets some sign constraints on polynomials."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from flint import fmpq_mpoly

from derive.proof import budget
from derive.proof.order import cells, linear
from derive.proof.order.linear import Constraint, Signs
from derive.proof.rational import coefficients, constant_term, factorise, variables

NEGATIVE, ZERO, POSITIVE = (frozenset({sign}) for sign in (-1, 0, 1))
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
REAL = NONZERO | ZERO

Choice = Sequence[Sequence[Constraint]]  # at least one of these conjunctions holds

MAX_WORK = 5000


def is_impossible(
    constraints: Sequence[Constraint], choices: Sequence[Choice], integers: Collection[int]
) -> bool:
    """True if there is surely no such point. The variables in `integers` are whole numbers."""
    with suppress(budget.TooLarge):
        return _Search(integers).refutes(list(constraints), choices)
    return False


def times(signs: Signs, sign: int) -> Signs:
    """The signs after multiplying by a number of the given sign."""
    return frozenset(s * sign for s in signs)


class _Search:
    def __init__(self, integers: Collection[int]) -> None:
        self.integers = integers
        self.work = budget.Work(MAX_WORK, "There are too many cases of signs.")

    def refutes(self, constraints: list[Constraint], choices: Sequence[Choice] = ()) -> bool:
        self.work.spend(sum(2 + len(polynomial) // 2 for polynomial, _ in constraints))
        merged = _merged(constraints)
        if merged is None or linear.is_infeasible(merged, self.integers):
            return True
        if choices:
            return all(self.refutes([*merged, *option], choices[1:]) for option in choices[0])
        if (solved := _without_an_equation(merged)) is not None:
            return self.refutes(solved)
        curved = [c for c in merged if c[0].total_degree() > 1 and c[1] != NONZERO]
        if not curved:
            return False
        if _has_positivity_certificate(merged):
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
            if cases := _by_solving(equation, constraints):
                return all(map(self.refutes, cases))
        closed = [c for c in constraints if c[1] in (NONNEGATIVE, NONPOSITIVE)]
        flat = [(p, signs - ZERO) for p, signs in constraints if p.total_degree() == 1]
        if not equations and not linear.is_infeasible(flat):
            # An open set that meets a solid polyhedron meets its interior.
            closed = [c for c in closed if c[0].total_degree() > 1]
        if closed:
            polynomial, signs = closed[0]
            return all(self.refutes([*constraints, (polynomial, s)]) for s in (signs - ZERO, ZERO))
        region = [p if 1 in signs else -p for p, signs in constraints if len(signs - ZERO) == 1]
        if not equations:
            return cells.common_positive_point(region, self.work) is None
        return self._refutes_zero(
            min(equations, key=lambda p: len(variables(p))), region, constraints
        )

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


def _replaced(polynomial: fmpq_mpoly, index: int, value: fmpq_mpoly) -> fmpq_mpoly:
    if polynomial.degrees()[index] <= 0:
        return polynomial
    images = list(polynomial.context().gens())
    images[index] = value
    return polynomial.compose(*images)


def _without_an_equation(constraints: list[Constraint]) -> list[Constraint] | None:
    """Use an equation that gives one variable as a polynomial in the others."""
    for equation, signs in constraints:
        for index in variables(equation) if signs == ZERO else ():
            if (slope := equation.derivative(index)).is_constant():
                value = equation.context().gen(index) - equation / slope
                return [(_replaced(p, index, value), s) for p, s in constraints]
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
    return cases + [[(factor, ZERO)]] * (0 in signs)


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


def _has_positivity_certificate(constraints: list[Constraint]) -> bool:
    """Whether, in the slacks of the linear constraints, some polynomial plainly has the wrong sign.

    This is quick in any number of variables, where cylindrical decomposition is not.
    """
    sided = [
        (polynomial * side, 0 in signs)
        for polynomial, signs in constraints
        for side in (1, -1)
        if -side not in signs
    ]
    slack: dict[int, bool] = {}  # the variables that now stand for slacks, and if each may be 0
    for position in sorted(range(len(sided)), key=lambda i: len(variables(sided[i][0]))):
        polynomial, weak = sided[position]
        index = next(_pivots(polynomial, slack), None) if polynomial.total_degree() == 1 else None
        if index is not None:
            variable, slope = polynomial.context().gen(index), polynomial.derivative(index)
            value = variable + (variable - polynomial) / slope
            sided = [(_replaced(p, index, value), w) for p, w in sided]
            slack[index] = weak
    return any(_is_never_positive(p, slack, strictly=weak) for p, weak in sided)


def _pivots(polynomial: fmpq_mpoly, slack: Collection[int]) -> Iterator[int]:
    """The variables that a linear constraint can replace by its slack, losing nothing known."""
    yield from (index for index in variables(polynomial) if index not in slack)
    rising = [powers for powers, coefficient in polynomial.terms() if coefficient > 0]
    if len(rising) == 1 and any(rising[0]) and len(polynomial) > 1:
        yield rising[0].index(1)


def _is_never_positive(polynomial: fmpq_mpoly, slack: dict[int, bool], strictly: bool) -> bool:
    surely_negative = False
    for powers, coefficient in polynomial.terms():
        if coefficient > 0 or any(e % 2 and i not in slack for i, e in enumerate(powers)):
            return False
        surely_negative |= not any(slack.get(i, True) for i, e in enumerate(powers) if e)
    return surely_negative or not strictly
