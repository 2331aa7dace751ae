"""Whether a mean exists.

A sum that converges only because its terms alternate has a value, and so has an iterated integral
whose inner part cancels by symmetry. Neither is a mean: that needs E[|g|] to be finite.
"""

from collections.abc import Callable

import sympy
from sympy import Expr, oo

from derive.model.space import Space
from derive.model.variables import Continuous, Ranged
from derive.notation import plain
from derive.proof import Assumptions, Verdict, closed_form
from numeric import held

_WAVES = (held.sin, held.cos, held.tan, held.sinc, held.besselj, held.binomial, sympy.I)
_SAWS = (held.Mod, held.frac, held.floor, held.ceiling)


def existence(g: Expr, mean: Callable[[Expr], Expr], space: Space, facts: Assumptions) -> Verdict:
    """The verdict that the sums and integrals of `mean(g)`, if they converge, are the mean of g."""
    full = space.expanded(g)
    ranged = [v for v in space.sources(g) if isinstance(v, Ranged)]
    if not any(isinstance(v, Continuous) or v.high - v.low == oo for v in ranged):
        return Verdict("proved")
    known = space.supported(facts, g)
    if (len(ranged) == 1 and not _oscillates(full, space, known)) or _has_one_sign(full, known):
        return Verdict("proved")

    def is_finite(h: Expr) -> bool:
        value, verdict = closed_form(mean(h), facts)
        return verdict.status == "proved" and not value.has(oo, -oo)

    def is_integrable(term: Expr) -> bool:
        factors = sympy.Mul.make_args(term)
        h = sympy.Mul(
            *(f for f in factors if f.free_symbols & space.random and not _is_unit(f, known))
        )
        if all(end.is_finite for end in known.bounds(h)):
            return True
        if _has_one_sign(h, known):
            return is_finite(h)
        return known.is_real(h) and (is_finite(h**2) or is_finite(held.Abs(h, evaluate=False)))

    terms = sympy.Add.make_args(sympy.expand(full, power_exp=False, log=False))
    if all(map(is_integrable, terms)) or (len(terms) > 1 and is_integrable(full)):
        return Verdict("proved")
    return Verdict(
        "undecided",
        f"The mean of {plain(g)} exists only if that of its absolute value is finite, "
        "which was not shown.",
    )


def _has_one_sign(g: Expr, facts: Assumptions) -> bool:
    return facts.is_nonnegative(g) or facts.is_nonnegative(-g)


def _oscillates(g: Expr, space: Space, facts: Assumptions) -> bool:
    """Might it change sign infinitely often?"""
    powers = (power for power in g.atoms(sympy.Pow) if power.exp.free_symbols & space.random)
    return g.has(*_WAVES, *_SAWS) or not all(facts.is_nonnegative(power.base) for power in powers)


def _is_unit(factor: Expr, facts: Assumptions) -> bool:
    """Is its absolute value at most 1?"""
    base, exponent = factor.as_base_exp()
    if isinstance(factor, sympy.exp):
        return facts.is_real(exponent / sympy.I)
    if isinstance(base, held.sin | held.cos):
        return facts.is_real(base.args[0]) and facts.is_nonnegative(exponent)
    small = not exponent.is_number and facts.is_nonnegative(1 - base**2) and facts.is_real(base)
    return small and facts.is_nonnegative(exponent)
