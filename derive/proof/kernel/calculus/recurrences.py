"""Incomplete gamma and beta functions and Bessel functions, reduced by their recurrences.

Members of a family whose parameters differ by integers are all written with the lowest one
present. Sources: DLMF 8.4, 8.17, 10.39.
"""

from collections.abc import Callable, Iterator
from itertools import product

import sympy as sp
from sympy import Expr, S, exp

from derive.proof.claims.binders import BINDERS
from derive.proof.functions import record_of
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from numeric import held
from numeric.held import besseli, besselk, beta, betainc, gamma, lowergamma, uppergamma

FAMILIES = (lowergamma, uppergamma, betainc, held.betainc_regularized, besseli, besselk)
MAX_SHIFT = 30
# The order of a recurrence, and the parameters that it is run down to even if they are not present.
_RECURRENCES = {
    "betainc": (1, (S.One, S.Half)),
    **dict.fromkeys(("besseli", "besselk"), (2, (S.Zero, -S.Half))),
}


def members(expr: Expr) -> list[Expr]:
    """The special functions in an expression, outside its binders."""
    if isinstance(expr, FAMILIES):
        return [expr]
    parts = () if isinstance(expr, BINDERS) else expr.args
    return [*dict.fromkeys(f for part in parts for f in members(part))]


def _rewrite(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    if isinstance(expr, FAMILIES):
        new = rule(expr)
        return expr if new is None else new
    if isinstance(expr, BINDERS) or not expr.has(*FAMILIES):
        return expr
    return expr.func(*(_rewrite(part, rule) for part in expr.args))


def _is_regular(f: Expr, facts: Assumptions) -> bool:
    """Whether the recurrences of the function's family hold for its arguments."""
    if isinstance(f, betainc):
        a, b, start, z = f.args
        inside = facts.is_nonnegative(z) and facts.is_nonnegative(1 - z)
        return start == 0 and inside and facts.is_positive(a) and facts.is_positive(b)
    order, z = f.args[0], f.args[-1]
    is_bessel = isinstance(f, besseli | besselk)
    return facts.is_positive(z) or (not is_bessel and facts.is_positive(order))


def _standard(f: Expr, facts: Assumptions) -> Expr:
    """f in terms of uppergamma, betainc from 0, or a Bessel function, with tidy arguments."""
    *parameters, z = f.args
    parameters, z = [sp.expand(p) for p in parameters], simplify(z, facts)
    if isinstance(f, besselk) and parameters[0].could_extract_minus_sign():
        return besselk(-parameters[0], z)
    if (definition := record_of(f).definition(facts, *parameters, z)) is not None:
        return definition
    if isinstance(f, betainc | held.betainc_regularized):
        a, b, start = parameters
        ends = [betainc(a, b, 0, end) for end in (z, start)]
        if all(_is_regular(end, facts) for end in ends):
            value = _one_tail(ends[0], facts) - _one_tail(ends[1], facts)
            return value if isinstance(f, betainc) else value / beta(a, b)
    return f.func(*parameters, z)


def _one_tail(f: Expr, facts: Assumptions) -> Expr:
    """Of the arguments z and 1 - z, always use the same one."""
    a, b, _, z = f.args
    other = simplify(1 - z, facts)
    if z in (0, 1):
        return z * beta(a, b)
    if z == other and a == b:
        return beta(a, b) / 2
    is_kept = next(sp.ordered([z, other])) == z
    return f if is_kept else beta(a, b) - betainc(b, a, 0, other)


def _is_above(order: Expr, lower: Expr, by: int) -> bool:
    gap = sp.expand(order - lower)
    return bool(gap.is_Integer and by <= gap <= MAX_SHIFT)


def _lowered(f: Expr, present: list[Expr], facts: Assumptions) -> Expr | None:
    """f one step nearer to an elementary function, or to the lowest of its family present."""
    if not _is_regular(f, facts):
        return None
    record, z = record_of(f), f.args[-1]
    if (elementary := record.elementary(*f.args)) is not None:
        return elementary
    kin = [g for g in present if g.func is f.func and g.args[-1] == z and _is_regular(g, facts)]
    order, starts = _RECURRENCES.get(record.name, (1, ()))
    for i, lower in enumerate(record.lowered(*f.args)):
        if any(_is_above(f.args[i], low, order) for low in (*starts, *(g.args[i] for g in kin))):
            return lower
    return None


def reduce_special(expr: Expr, facts: Assumptions) -> Expr:
    """An equal expression with as few of these functions as the recurrences allow."""
    expr = _rewrite(expr, lambda f: _standard(f, facts))
    for _ in range(2 * MAX_SHIFT):
        present = members(expr)
        lowered = {f: _lowered(f, present, facts) for f in present}
        if all(new is None for new in lowered.values()):
            break
        expr = simplify(_rewrite(expr, lowered.get), facts)
    return expr


def as_finite_sums(expr: Expr, facts: Assumptions) -> Iterator[Expr]:
    """The ways to write the functions with whole parameters as Poisson or binomial sums."""
    present = [f for f in members(expr) if _is_regular(f, facts)]
    j = facts.fresh("j", expr)
    choices = [_sums(f, j, facts) for f in present]
    if 0 < len(present) <= 2:
        for choice in product(*choices):
            yield _rewrite(expr, dict(zip(present, choice)).get)


def _sums(f: Expr, j: Expr, facts: Assumptions) -> list[Expr]:
    a, z = f.args[0], f.args[-1]
    if isinstance(f, uppergamma) and facts.is_integer(a) and facts.is_positive(a):
        return [gamma(a) * exp(-z) * held.Sum(z**j / held.factorial(j), (j, 0, a - 1))]
    if isinstance(f, betainc) and facts.is_integer(a) and facts.is_integer(b := f.args[1]):
        n = sp.expand(a + b - 1)
        sums = []
        for k, p, is_tail in ((a, z, True), (b, 1 - z, False)):
            mass = held.binomial(n, j) * p**j * (1 - p) ** (n - j)
            upper, lower = held.Sum(mass, (j, k, n)), held.Sum(mass, (j, 0, k - 1))
            sums += [upper, 1 - lower] if is_tail else [1 - upper, lower]
        return [beta(a, b) * s for s in sums]
    return []
