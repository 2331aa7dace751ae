"""Evidence that a step which is no identity was meant as one.

Definitions, constraints, equations to solve and imported results all fail as identities. None of
them has any of the marks sought here, except by coincidence.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from derive.errors import InputError
from derive.manuscript.claims import Claim, has_calculus, is_numeral, quantities
from derive.manuscript.definitions import Expansion, Glossary
from derive.manuscript.slips import Repair, reordered, repairs, tidied
from derive.manuscript.trial import Trial
from derive.notation import to_sympy, tree
from derive.proof.rational import cancel

# Sizes count the symbols and numbers written.
TINY = 5  # an equation this small is one slip from some identity by chance
SHORT = 8
LONG = 14  # a step this large, within a calculation, is not an equation to solve

_ZERO = tree.Number("0")


@dataclass
class Setting:
    """Where a step stands, and what the text has said before it."""

    trial: Trial
    glossary: Glossary
    constrained: Sequence[Collection[str]]  # the quantities of each constraint
    alone: bool  # it is the only step of its chain
    calculating: bool = False  # it follows a step that was decided or that names the quantity
    posed: bool = False  # the words around it may put it forward as a problem or a special case


def evidence(written: Claim, expansion: Expansion, setting: Setting) -> str | None:
    """Why the step was meant as an identity, once these definitions are put in."""
    cites = any(definition.line for definition in expansion.used)
    if cites and setting.alone and (written.size < SHORT or any(map(is_numeral, written.sides))):
        return None
    if repair := _repair(written, expansion, setting):
        return f"It would hold with {repair}."
    return None if cites or written.defines else _by_form(written, expansion.claim, setting)


def _repair(written: Claim, expansion: Expansion, setting: Setting) -> Repair | None:
    """One change of a sign, digit or exponent that makes the step an identity."""
    cannot_cancel = 1 in expansion.claim.quantities.values()
    if cannot_cancel or (setting.alone and written.size < TINY):
        return None
    for fixed, changing in (written.sides, written.sides[::-1]):
        other = expansion.applied_to(fixed)
        if not is_numeral(fixed) and setting.trial.is_convincing(Claim(other, "=", _ZERO)):
            continue  # many changes make a product or a sum vanish
        for repair in repairs(changing):
            claim = Claim(other, "=", expansion.applied_to(repair.side))
            if setting.trial.is_convincing(claim):
                mended = claim if written.defines else Claim(fixed, "=", repair.side)
                return None if _says_nothing(mended, written.size, setting) else repair
    return None


def _says_nothing(mended: Claim, size: int, setting: Setting) -> bool:
    """No one sets out to write A = A. Then the step is an equation, a symmetry or a new definition."""
    left, right = map(tidied, mended.sides)
    if setting.alone or size < SHORT:
        return reordered(left) == reordered(right)
    return left == right and size < 2 * LONG


def _by_form(written: Claim, claim: Claim, setting: Setting) -> str | None:
    """Evidence for a step with the same symbols on both sides, which nothing ties together."""
    names = quantities(claim.left).keys()
    if not claim.is_explicit or names != quantities(claim.right).keys():
        return None
    if not names:
        return None if all(map(is_numeral, claim.sides)) else "Both sides are numbers."
    if setting.glossary.concerning(claim) or any(set(x) <= names for x in setting.constrained):
        return None
    if has_calculus(claim.left) != has_calculus(claim.right):
        return "One side is given as the value of the other."
    if setting.calculating and written.size >= LONG:
        return "It continues a calculation, in the same symbols."
    if written.size > TINY and _differ_by_one_term(claim):
        return "The sides differ by one term, which vanishes only if a symbol is 0."
    return None


def _differ_by_one_term(claim: Claim) -> bool:
    try:
        difference = cancel(to_sympy(claim.left) - to_sympy(claim.right))
    except InputError:
        return False
    factors = difference.as_numer_denom()[0].as_powers_dict()
    return all(base.is_Symbol or base.is_Rational for base in factors)
