"""Positivity by inspection, after a change of variables to the slacks of the constraints.

This is quick in any number of variables, where cylindrical decomposition is not.
"""

from collections.abc import Iterator

from flint import fmpq_mpoly

from derive.proof.algebra.fourier_motzkin import Constraint, inequalities
from derive.proof.algebra.multivariate import coefficients, constant_term, replaced, variables

Inequalities = list[tuple[fmpq_mpoly, bool]]
Slacks = dict[int, bool]  # the variables that are now non-negative, and whether each may be 0

MAX_TERMS = 3000


def is_absurd(constraints: list[Constraint]) -> bool:
    """Whether the constraints conflict: one asks a polynomial with no positive term to be > 0."""
    rows, slacks = _in_slacks(inequalities(constraints))
    for index in [None, *slacks]:
        rows = rows if index is None else _unbounded(rows, index)
        if any(_is_never_positive(p, slacks, strictly=weak) for p, weak in rows):
            return True
    return False


def _in_slacks(rows: Inequalities) -> tuple[Inequalities, Slacks]:
    slacks: Slacks = {}
    sizes = [
        (p.total_degree() > 1, len(variables(p)), constant_term(p) > 0, len(p)) for p, _ in rows
    ]
    for position in sorted(range(len(rows)), key=sizes.__getitem__):
        polynomial, weak = rows[position]
        index = next(_pivots(polynomial, slacks), None)
        if index is not None and all(len(p) < MAX_TERMS for p, _ in rows):
            variable = polynomial.context().gen(index)
            value = variable + (variable - polynomial) / polynomial.derivative(index)
            rows, slacks[index] = [(replaced(p, index, value), w) for p, w in rows], weak
    return rows, slacks


def _pivots(polynomial: fmpq_mpoly, slacks: Slacks) -> Iterator[int]:
    """The variables that this constraint's slack can replace, with no known sign lost."""
    linear = [
        index for index in variables(polynomial) if polynomial.derivative(index).is_constant()
    ]
    yield from (index for index in linear if index not in slacks)
    rising = [powers for powers, coefficient in polynomial.terms() if coefficient > 0]
    if len(rising) == 1 and len(polynomial) > 1:
        yield from (index for index in linear if rising[0][index])


def _unbounded(rows: Inequalities, index: int) -> Inequalities:
    """Map a slack v that is below some c to t >= 0, by v = c t/(1 + t): Bernstein's basis."""
    for bound, may_be_reached in rows:
        if (
            variables(bound) == [index]
            and bound.total_degree() == 1
            and constant_term(bound) > 0 > bound.leading_coefficient()
        ):
            t, top = bound.context().gen(index), -constant_term(bound) / bound.leading_coefficient()
            # At v = c only a weak conclusion survives, by continuity. It refutes strict rows alone.
            kept = [
                (p, weak)
                for p, weak in rows
                if len(p) < MAX_TERMS and not (weak and may_be_reached and p.degrees()[index] > 0)
            ]
            return [(_homogenised(p, index, top * t, 1 + t), weak) for p, weak in kept]
    return rows


def _homogenised(
    polynomial: fmpq_mpoly, index: int, above: fmpq_mpoly, below: fmpq_mpoly
) -> fmpq_mpoly:
    parts = coefficients(polynomial, index)
    terms = (part * above**i * below ** (len(parts) - 1 - i) for i, part in enumerate(parts))
    return sum(terms, polynomial * 0)


def _is_never_positive(polynomial: fmpq_mpoly, slacks: Slacks, strictly: bool) -> bool:
    surely_negative = False
    for powers, coefficient in polynomial.terms():
        if coefficient > 0 or any(e % 2 and i not in slacks for i, e in enumerate(powers)):
            return False
        surely_negative |= not any(slacks.get(i, True) for i, e in enumerate(powers) if e)
    return surely_negative or not strictly
