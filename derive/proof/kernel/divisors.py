"""The zeros of written divisors, which a proof excuses and a verdict lists."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy
from sympy import Expr
from sympy.core.function import AppliedUndef

from derive import notation
from derive.proof import budget
from derive.proof.algebra.rational import factor_list
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import BINDERS
from derive.proof.claims.side_conditions import DivisorFamily
from derive.proof.functions import reciprocal_gamma_argument
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import NormalForm, simplify
from numeric import held


@dataclass(frozen=True)
class Excuses:
    """The facts with the divisors non-zero, and what that adds to them, as in "r != 1"."""

    facts: Assumptions
    conditions: list[str] = field(default_factory=list)
    divisors: tuple[Expr, ...] = ()  # those that may vanish, in closed form if there is one
    impossible: str = ""  # why no allowed point is left, if so


def excuse(
    divisors: Iterable[Expr], families: Iterable[DivisorFamily], facts: Assumptions
) -> Excuses:
    """Assume that some divisors, and all members of some families of them, are not zero."""
    excuses = _excuse_each(divisors, facts)
    doubtful = [
        replace(family, member=factor)
        for family in families
        for factor in _factors(family.member)
        if _needs_side_condition(replace(family, member=factor), excuses.facts)
    ]
    ranges = [
        f"{_condition(f.member)} for {f.index} "
        f"from {notation.plain(f.low)} to {notation.plain(f.high)}"
        for f in dict.fromkeys(doubtful)
    ]
    narrower = excuses.facts.dividing_by(*doubtful)
    return replace(excuses, facts=narrower, conditions=excuses.conditions + ranges)


def _needs_side_condition(family: DivisorFamily, facts: Assumptions) -> bool:
    """A denominator becomes a side condition only if it has a non-integer parameter or data.

    So x + k != 0 is assumed, but a term 1/(n - k) at k = n leaves the sum undefined.
    """
    member = facts.without(family.index).eliminate(family.member)
    if not (
        member.has(AppliedUndef, sympy.Indexed)
        or member.free_symbols - facts.integers - {family.index}
    ):
        return False
    return not facts.within(family.index, family.low, family.high).is_nonzero(member)


def _excuse_each(divisors: Iterable[Expr], facts: Assumptions) -> Excuses:
    doubtful = [divisor for divisor in divisors if not facts.is_nonzero(divisor)]
    if not doubtful:
        return Excuses(facts)
    values = [_in_closed_form(divisor, facts) for divisor in doubtful]
    for divisor, value in zip(doubtful, values):
        if _is_zero(value, facts):
            written = notation.plain(divisor)
            return Excuses(facts, impossible=f"It divides by {written:.200}, which is always 0.")
    open_ones = [
        x for x in values if not (facts.is_nonzero(x) or facts.is_nonzero(simplify(x, facts)))
    ]
    factors = (factor for x in open_ones for factor in _factors(x) if not facts.is_nonzero(factor))
    conditions = list(dict.fromkeys(map(_condition, factors)))
    narrower = facts.assuming_nonzero(*doubtful, *values)
    if narrower.is_contradictory():
        return Excuses(facts, impossible=f"No allowed point has {' and '.join(conditions)}.")
    return Excuses(narrower, conditions, tuple(open_ones))


def _in_closed_form(divisor: Expr, facts: Assumptions) -> Expr:
    if not divisor.has(*BINDERS) or divisor.has(sympy.Indexed):
        return divisor
    found = prover.evaluate(facts.eliminate(divisor), facts)
    usable = found.value not in NOT_FINITE and all(map(facts.is_nonzero, found.nonzero))
    return found.value if usable else divisor


def _is_zero(divisor: Expr, facts: Assumptions) -> bool:
    with suppress(budget.TooLarge, ZeroDivisionError):
        return not NormalForm(facts).of(facts.eliminate(divisor))
    return False


def _factors(divisor: Expr) -> Iterator[Expr]:
    """The factors that may vanish. A power or an absolute value vanishes with its base."""
    try:
        signed = [factor ** (1 if power > 0 else -1) for factor, power in factor_list(divisor)[1]]
        factors = [
            x
            for x in signed
            if not (x.is_Pow and x.exp == -1) or reciprocal_gamma_argument(x) is not None
        ]
    except (budget.TooLarge, ZeroDivisionError):
        factors = [divisor]
    for factor in factors:
        if isinstance(factor, held.Abs) or (factor.is_Pow and factor.exp.is_positive):
            yield from _factors(factor.args[0])
        else:
            yield factor


def _condition(factor: Expr) -> str:
    """`r - 1` as "r != 1", `2*p - 1` as "p != 1/2", and `a - b` as "a != b"."""
    constant, rest = factor.as_coeff_Add()
    if rest.is_Add and constant == 0:
        negative = sympy.Add(*(term for term in rest.args if term.could_extract_minus_sign()))
        left, right = rest - negative, -negative
    else:
        scale, left = rest.as_coeff_Mul()
        right = -constant / scale
    return f"{notation.plain(left)} != {notation.plain(right)}"
