"""Evidence that a step which is no identity was meant as one.

Definitions, constraints, equations to solve and imported results all fail as identities. None of
them has any of the marks sought here, except by coincidence.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim, has_calculus, is_numeral, quantities
from derive.manuscript.context.definitions import Expansion
from derive.manuscript.context.memory import Memory
from derive.manuscript.float_check import Look
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.judging.typos import Repair, counts_in, reordered, repairs, tidied
from derive.notation import to_sympy, tree
from derive.notation.tex.shapes import free_names
from derive.notation.tree import Node
from derive.proof.algebra.rational import cancel
from derive.proof.budget import TooLarge

# Sizes count the symbols and numbers written.
TINY = 5  # an equation this small is one slip from some identity by chance
SHORT = 8
LONG = 14  # a step this large, within a calculation, is not an equation to solve

# A hat or a bar stands for a definition that may be left unsaid, and Sigma for a matrix.
_UNSAID = re.compile("hat|bar|tilde|star|Sigma|Lambda|Omega")
_ZERO = tree.Number("0")


@dataclass
class Setting:
    """Where a step stands, and what the text has said before it."""

    trial: Trial
    memory: Memory
    alone: bool  # it is the only step of its chain
    calculating: bool = False  # it follows a step that was decided or that names the quantity
    posed: bool = False  # the words around it may put it forward as a problem
    special: bool = False  # they give some symbol a value


def evidence(written: WrittenClaim, expansion: Expansion, setting: Setting) -> str | None:
    """Why the step was meant as an identity, once these definitions are put in."""
    claim = expansion.claim
    cites = any(definition.line for definition in expansion.used)
    slight = claim.size <= SHORT and not has_calculus(claim.left)
    if cites and setting.alone and (slight or any(map(is_numeral, written.sides))):
        return None
    redefines = written.defines and len(expansion.used) == 1
    found = list(_repairs(written, expansion, setting))
    for fixed, repair in found:
        sides = (fixed, repair.side)
        left, right = map(expansion.applied_to, sides) if redefines else sides
        if _says_nothing(left, right, written.size, setting):
            return None
    if found:
        return f"It would hold with {min((x for _, x in found), key=Repair.strain)}."
    return None if cites else _by_form(written, claim, setting)


def _repairs(
    written: WrittenClaim, expansion: Expansion, setting: Setting
) -> Iterator[tuple[Node, Repair]]:
    """The changes of a sign, digit or exponent that make an identity, with the other side."""
    functions = sum(isinstance(part, tree.Call | tree.Operator) for part in written.parts())
    too_small = setting.alone and written.size + functions < TINY
    if too_small or not written.quantities or _cannot_cancel(expansion.claim):
        return
    counts = counts_in(*written.sides)
    for fixed, changing in (written.sides, written.sides[::-1]):
        matches = setting.trial.matcher(*map(expansion.applied_to, (fixed, changing)))
        is_result = is_numeral(changing) and not (setting.alone or expansion.used)
        if not (is_numeral(fixed) or is_result) and matches(_ZERO):
            continue  # many changes make a product or a sum vanish
        for repair in repairs(changing, counts):
            if matches(expansion.applied_to(repair.side)):
                yield fixed, repair


def _cannot_cancel(claim: WrittenClaim) -> bool:
    """Is some quantity mentioned only once, and not where a constant would drop out?"""
    once = {name for name, count in claim.quantities.items() if count == 1}
    for part in claim.parts():
        match part:
            case tree.Operator("Var" | "Cov") | tree.Call("Derivative" | "Limit"):
                once -= free_names(part)
    return bool(once)


def _says_nothing(left: Node, right: Node, size: int, setting: Setting) -> bool:
    """No one sets out to write A = A, so the step is an equation, a symmetry or a definition."""
    left, right = tidied(left), tidied(right)
    if setting.alone or size < SHORT:
        return reordered(left) == reordered(right)
    return left == right and size < 2 * LONG


def _by_form(written: WrittenClaim, claim: WrittenClaim, setting: Setting) -> str | None:
    """Evidence for a step with the same symbols on both sides, which nothing ties together."""
    names = quantities(claim.left).keys()
    if not claim.is_explicit or names != quantities(claim.right).keys():
        return None
    if not names:
        return (
            None
            if all(map(is_numeral, claim.sides)) or written.defines
            else "Both sides are numbers."
        )
    if any(map(_UNSAID.search, names)):
        return None
    tied = setting.memory.glossary.concerning(claim) or any(x <= names for x in setting.memory.tied)
    if tied or setting.special or setting.trial.look(claim) is not Look.FALSE:
        return None
    if has_calculus(claim.left) and not has_calculus(claim.right):
        return "The right side is given as the value of the left."
    if written.defines:
        return None
    has_bars = any(isinstance(x, tree.Call) and x.function == "Abs" for x in claim.parts())
    if setting.calculating and written.size >= LONG and not has_bars:  # |A| may be a determinant
        return "It continues a calculation, in the same symbols."
    has_power = any(isinstance(part, tree.Pow) for part in claim.parts())
    if written.size > TINY and has_power and _differ_by_one_term(claim):
        return "The sides differ by one term, which vanishes only if a symbol is 0."
    return None


def _differ_by_one_term(claim: WrittenClaim) -> bool:
    try:
        difference = cancel(to_sympy(claim.left) - to_sympy(claim.right))
    except (InputError, TooLarge):
        return False
    factors = difference.as_numer_denom()[0].as_powers_dict()
    return all(base.is_Symbol or base.is_Rational for base in factors)
