"""Evidence that a step which is no identity was meant as one.

Definitions, constraints, equations to solve and imported results all fail as identities. None of
them has any of the marks sought here, except by coincidence.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import NamedTuple

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim, has_calculus, is_numeral, quantities
from derive.manuscript.context.definitions import Definition, Expansion, Glossary
from derive.manuscript.context.laws import LawsInForce
from derive.manuscript.context.probability import as_independent
from derive.manuscript.context.scope import TextScope
from derive.manuscript.float_check import Look
from derive.manuscript.judging.prover_calls import Trial
from derive.manuscript.judging.typos import Repair, counts_in, renamings, reordered, repairs, tidied
from derive.manuscript.linear import is_moment, is_unknown
from derive.manuscript.results import HOLDS
from derive.notation import plain, to_sympy, tree
from derive.notation.tex.shapes import free_names, replaced, variable_of
from derive.notation.tex.symbols import has_bold
from derive.notation.tree import Node
from derive.proof.algebra.rational import cancel
from derive.proof.budget import TooLarge

# Sizes count the symbols and numbers written.
TINY = 5  # an equation this small is one slip from some identity by chance
SHORT = 8
LONG = 14  # a step this large, within a calculation, is not an equation to solve

MAX_DISTANCE = 100  # lines from a definition to a step that may be doubted by it

# A hat or a bar stands for a definition that may be left unsaid, and Sigma for a matrix.
_UNSAID = re.compile("hat|bar|tilde|star|Sigma|Lambda|Omega")
_ZERO = tree.Number("0")


@dataclass
class Setting:
    """Where a step stands, and what the text has said before it."""

    trial: Trial
    scope: TextScope
    anywhere: Glossary  # the definitions so far, in scope or not
    alone: bool  # it is the only step of its chain
    calculating: bool = False  # it follows a step that was decided or that names the quantity
    posed: bool = False  # the words around it may put it forward as a problem
    special: bool = False  # they give some symbol a value
    justified: bool = False  # the text gives a reason for it, or cites an equation
    cited: Sequence[Definition] = ()  # what the equations that it cites say
    laws: LawsInForce = field(default_factory=LawsInForce)
    line: int = 0
    nearby: Callable[[], set[str]] = set  # the letters of the formulas around it
    may_hold_matrices: bool = False  # it multiplies letters that are matrices elsewhere


class Evidence(NamedTuple):
    """Why a step seems meant as an identity. Only firm evidence can make it `refuted`."""

    text: str
    is_firm: bool = True


def evidence(written: WrittenClaim, expansion: Expansion, setting: Setting) -> Evidence | None:
    """Why the step was meant as an identity, once these definitions are put in."""
    if _has_an_alibi(expansion, setting) or _redefines_a_function(written, expansion):
        return None
    claim = expansion.claim
    cites = any(definition.line for definition in expansion.used)
    slight = claim.size <= SHORT and not has_calculus(claim.left)
    if cites and setting.alone and (slight or any(map(is_numeral, written.sides))):
        return None
    redefines = written.defines and [type(x) for x in expansion.used].count(Definition) == 1
    found = list(_repairs(written, expansion, setting))
    for fixed, repair in found:
        sides = (fixed, repair.side)
        left, right = map(expansion.applied_to, sides) if redefines else sides
        if _says_nothing(left, right, written.size, setting):
            return None
    if found:
        # Within a calculation the left side came from the line above, so suspect the right first.
        later = [x for fixed, x in found if fixed is written.left and not setting.alone]
        return Evidence(
            f"It would hold with {min(later or [x for _, x in found], key=Repair.strain)}."
        )
    return None if cites or setting.trial.has_matrices(claim) else _by_form(written, claim, setting)


def weak_evidence(written: WrittenClaim, expansion: Expansion, setting: Setting) -> Evidence | None:
    """Grounds to doubt a step of a calculation that no change of one sign or digit repairs."""
    claim = expansion.claim
    evaluates = _evaluates(written)
    is_expected = setting.calculating or evaluates
    if setting.special or _has_an_alibi(expansion, setting):
        return None
    is_telling = not expansion.used and (is_expected or written.size >= SHORT)
    if is_telling and (change := _wrong_letter(written, setting)):
        return Evidence(f"It would hold with {change}.", False)
    if not is_expected:
        return None
    is_gradient = isinstance(written.left, tree.Call) and written.left.function == "Derivative"
    if setting.trial.has_matrices(claim) and not (evaluates and is_gradient):
        return None
    independent = None if expansion.used else as_independent(written)
    if independent and setting.trial.look(independent) is Look.FALSE:
        return Evidence("It fails even if all its variables are independent.", False)
    if written.defines or not claim.is_explicit or setting.trial.look(claim) is not Look.FALSE:
        return None
    names = quantities(claim.left).keys()
    if setting.justified or names != quantities(claim.right).keys() or written.size < SHORT:
        return None
    if any(map(_UNSAID.search, names)) or _has_bars(claim):
        return None
    if evaluates:
        return Evidence("The right side is given as the value of the left.", False)
    if setting.scope.glossary.concerning(claim) or any(x <= names for x in setting.scope.tied):
        return None
    if _lags(claim.left) != _lags(claim.right):
        return None  # a recursion may have been put in
    return Evidence("It continues a calculation, in the same symbols.", False)


def _redefines_a_function(written: WrittenClaim, expansion: Expansion) -> bool:
    """Is it `g(x) = ...`, which fails only by an earlier `g(x) = ...`? `g'(x)` is derived."""
    earlier = (x.quantity for x in expansion.used if isinstance(x, Definition) and x.places)
    left = written.left
    return isinstance(left, tree.Apply) and "prime" not in left.function.text and left in earlier


def _lags(side: Node) -> set[Node]:
    """The elements such as X[t - 1] whose index is a free symbol and a shift."""
    free = free_names(side)
    elements = (x for x in tree.walk(side) if isinstance(x, tree.Index))
    return {x for x in elements if isinstance(x.indices[0], tree.Add) and free_names(x) <= free}


def _has_an_alibi(expansion: Expansion, setting: Setting) -> bool:
    """Does it fail only by a line far above it, or hold if q is the customary 1 - p?"""
    lines = (x.line for x in expansion.used if x.line and x not in setting.cited)
    if any(setting.line - line > MAX_DISTANCE for line in lines):
        return True
    names = expansion.claim.names
    customs: dict[Node, Node] = {
        tree.Name(f"q{name[1:]}"): tree.Add((tree.Number("1"), tree.Neg(tree.Name(name))))
        for name in names
        if name.partition("_")[0] == "p" and f"q{name[1:]}" in names
    }
    usual = expansion.claim.map(lambda side: replaced(side, customs))
    return bool(customs) and setting.trial.look(usual) is Look.TRUE


def _wrong_letter(claim: WrittenClaim, setting: Setting) -> str | None:
    """The symbol that makes an identity if it is written for another on the right side.

    That is once, or throughout for a stray that the left side lacks. A long step with a stray may
    have a second slip.
    """
    trial, (left, right) = setting.trial, map(quantities, claim.sides)
    strays = right.keys() - left.keys()
    if len(strays) > 1 or claim.assigns or trial.has_matrices(claim) or _has_bars(claim):
        return None
    if any(is_unknown(x) and not is_moment(x) for x in claim.parts()):
        return None
    if setting.scope.glossary.concerning(claim) or trial.look(claim) is not Look.FALSE:
        return None
    if not strays and (setting.justified or any(x <= left.keys() for x in setting.scope.tied)):
        return None
    matches = trial.matcher(*claim.sides)

    def mends(side: Node) -> bool:
        is_identity = matches(side) and not matches(_ZERO)
        return is_identity and reordered(tidied(side)) != reordered(claim.left)

    bound = {plain(x) for x in map(variable_of, tree.walk(claim.right)) if x and strays}
    for old, new in product(sorted(strays or right), sorted({*left, *bound})):
        if old.startswith(new) or new.startswith(old):  # as n is to n_1, or mu to muhat
            continue
        for side in renamings(claim.right, old, new, throughout=bool(strays)):
            if mends(side):
                return f"{new} in place of {'' if strays else 'one '}{old}"
            for repair in repairs(side, ()) if strays and claim.size >= 2 * SHORT else ():
                if mends(repair.side):
                    return f"{new} in place of {old}, and {repair}"
    return None


def _evaluates(claim: WrittenClaim) -> bool:
    """Is a sum, integral, limit or derivative given a value? Of data, it may be a constraint."""
    has_data = any(isinstance(x, tree.Index) for x in tree.walk(claim.right))
    is_sum = isinstance(claim.left, tree.Call) and claim.left.function == "Sum"
    return has_calculus(claim.left) and not has_calculus(claim.right) and not (has_data and is_sum)


def may_apply_an_operator(claim: WrittenClaim) -> bool:
    """Does a capital stand before a bracket of symbols, as in `S(Sy + e)`, or before a vector?"""

    def is_operand(node: Node) -> bool:
        is_bracket = isinstance(node, tree.Add | tree.Mul)
        return has_bold(node) or (is_bracket and not any(map(is_numeral, tree.children(node))))

    return any(
        isinstance(first, tree.Name) and re.match("[A-JLP-SU-Z]", first.text) and is_operand(second)
        for part in claim.parts()
        if isinstance(part, tree.Mul)
        for first, second in pairwise(part.factors)
    )


def _has_bars(claim: WrittenClaim) -> bool:
    """|A| may be a determinant."""
    return any(isinstance(x, tree.Call) and x.function == "Abs" for x in claim.parts())


def _repairs(
    written: WrittenClaim, expansion: Expansion, setting: Setting
) -> Iterator[tuple[Node, Repair]]:
    """The changes of a sign, digit or exponent that make an identity, with the other side."""
    functions = sum(isinstance(part, tree.Call | tree.Operator) for part in written.parts())
    too_small = setting.alone and written.size + functions < TINY
    if too_small or not written.quantities or cannot_cancel(expansion.claim):
        return
    if not written.is_explicit and _has_bars(written):
        return  # for positive values, Pr(|Z| > t) would pass for Pr(Z > t)
    of_matrices = setting.trial.has_matrices(expansion.claim)
    if of_matrices and written.size < SHORT and not has_calculus(written.left):
        return
    of_operators = of_matrices or may_apply_an_operator(written)
    counts = counts_in(*written.sides)
    for fixed, changing in (written.sides, written.sides[::-1]):
        matches = setting.trial.matcher(*map(expansion.applied_to, (fixed, changing)))
        is_result = is_numeral(changing) and not (setting.alone or expansion.used)
        if not (is_numeral(fixed) or is_result) and matches(_ZERO):
            continue  # many changes make a product or a sum vanish
        for repair in repairs(changing, counts):
            if of_operators and tree.Pow in (type(repair.new), type(repair.parent)):
                continue  # a matrix may be idempotent or orthogonal
            if not matches(expansion.applied_to(repair.side)):
                continue
            mended = WrittenClaim(fixed, "=", repair.side).map(expansion.applied_to)
            if not of_matrices or setting.trial.prove(mended).status in HOLDS:
                yield fixed, repair


def cannot_cancel(claim: WrittenClaim) -> bool:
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


def _by_form(written: WrittenClaim, claim: WrittenClaim, setting: Setting) -> Evidence | None:
    """Evidence for a step with the same symbols on both sides, which nothing ties together."""
    names = quantities(claim.left).keys()
    if not claim.is_explicit or names != quantities(claim.right).keys():
        return None
    if not names:
        return None if all(map(is_numeral, claim.sides)) or written.defines else Evidence("")
    if any(map(_UNSAID.search, names)):
        return None
    tied = setting.scope.glossary.concerning(claim) or any(x <= names for x in setting.scope.tied)
    if tied or setting.special or setting.trial.look(claim) is not Look.FALSE:
        return None
    if _evaluates(claim):
        return Evidence("The right side is given as the value of the left.")
    if written.defines:
        return None
    has_power = any(isinstance(part, tree.Pow) for part in claim.parts())
    if written.size > TINY and has_power and _differ_by_one_term(claim):
        return Evidence("The sides differ by one term, which vanishes only if a symbol is 0.")
    return None


def _differ_by_one_term(claim: WrittenClaim) -> bool:
    try:
        difference = cancel(to_sympy(claim.left) - to_sympy(claim.right))
    except (InputError, TooLarge):
        return False
    factors = difference.as_numer_denom()[0].as_powers_dict()
    return all(base.is_Symbol or base.is_Rational for base in factors)
