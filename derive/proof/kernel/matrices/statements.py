"""Proofs of whole claims about matrices: each difference reduces to zero, and all has a value."""

from collections.abc import Iterator
from itertools import pairwise

import sympy
from sympy import Expr

from derive.notation import Node, plain, tree
from derive.proof import budget
from derive.proof.algebra.sign_sets import SIGNS
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices import determinants, entries, products
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.checker import Effort
from derive.proof.kernel.matrices.reading import NO_SEARCH, NormalForms
from derive.proof.kernel.matrices.ring import OutOfReach, Polynomial
from derive.proof.kernel.matrices.shapes import SCALAR, Shapes
from derive.proof.kernel.matrices.syntax import normal_parameters
from derive.proof.steps import Step

# For each attempt: the effort on parts, such as the argument of a function, and on the whole.
ATTEMPTS = ((NO_SEARCH, Effort(2, 1_500)), (Effort(2, 1_000), Effort(6, 60_000)))
_SQUARE_IS_ZERO = "A real matrix M is zero if M.T*M is"


def prove(claim: Node, shapes: Shapes) -> tuple[list[Step], list[str]] | None:
    """The steps of a proof for all sizes, and the conditions that it excuses."""
    attempts = [(*efforts, False) for efforts in ATTEMPTS]
    if shapes.has_stated_sizes(claim):
        attempts.insert(1, (*ATTEMPTS[-1], True))
    for on_parts, on_whole, entry_by_entry in attempts:
        try:
            forms = NormalForms(shapes, on_parts, entry_by_entry)
            forms.excuse(claim)
            goals = list(_goals(claim, forms))
            if on_parts.work:
                forms.algebra.divide_where_possible()
            if _holds(forms.algebra, goals, on_whole):
                return _steps(forms.algebra), list(dict.fromkeys(forms.algebra.conditions))
        except OutOfReach as reason:
            budget.missing(str(reason))
    return None


def _goals(claim: Node, forms: NormalForms) -> Iterator[tuple[str, Polynomial]]:
    """Polynomials, each with the relation to zero that it must have."""
    match claim:
        case tree.Group(inner):
            yield from _goals(inner, forms)
        case tree.Logic("&", operands):
            for operand in operands:
                yield from _goals(operand, forms)
        case tree.Relation(sides, signs):
            for sign, (left, right) in zip(signs, pairwise(sides)):
                if sign != "=":
                    forms.algebra.require_real(forms.of(left))
                gap = forms.difference(left, right)
                yield from ((sign, piece) for piece in products.pieces(forms.algebra, gap))
        case tree.Distributed(quantities, given, law):
            mean, covariance = map(forms.of, normal_parameters(law))
            reader, noise = forms.averaging(claim, given)
            if len(quantities) > 1:
                raise OutOfReach("Claim the law of one vector at a time, or of a BlockMatrix.")
            noise.require_affine(p := reader.of(quantities[0]))
            for gap in (noise.mean(p) - mean, noise.covariance(p, p) - covariance):
                yield from (("=", piece) for piece in products.pieces(forms.algebra, gap))
        case _:
            raise OutOfReach(f"No method proves {plain(claim):.200} of matrices.")


def _holds(algebra: Algebra, goals: list[tuple[str, Polynomial]], effort: Effort) -> bool:
    scalars: list[tuple[str, Expr]] = []
    for sign, p in goals:
        if sign != "=":
            scalars.append((sign, algebra.value(p)))
        elif (rest := algebra.ideal.reduced(p, effort)) and not _has_zero_square(algebra, rest):
            scalars += [(sign, x) for x in entries.in_slots(algebra, rest)]
    needed = [x for x in dict.fromkeys(algebra.must_exist) if not x.is_Rational]
    if not (scalars or needed):
        return True
    for square in algebra.squares:
        algebra.assume(sympy.Ge(algebra.value(square), 0, evaluate=False))
    solved, facts = determinants.eliminated(algebra)
    if solved:
        algebra.rules.append(
            "Relate the determinants by the product rule, and Sylvester's and Schur's"
        )
    for sign, expr in scalars:
        with budget.collecting_notes():
            proof = prover.prove_sign(expr.xreplace(solved), SIGNS[sign], facts)
        if not proof:
            return False
        algebra.rules.append("What is left is a claim about scalars, which is proved")
    return all(
        _exists(expr, algebra.facts) or prover.is_defined(expr.xreplace(solved), facts)
        for expr in needed
    )


def _exists(expr: Expr, facts: Assumptions) -> bool:
    with budget.collecting_notes():
        return prover.is_defined(expr, facts)


def _has_zero_square(algebra: Algebra, p: Polynomial) -> bool:
    if p.shape == SCALAR or len(p.terms) > 4 or not algebra.is_real(p):
        return False
    mirror = algebra.ring.transpose(p)
    for pair in ((mirror, p), (p, mirror)):
        if not algebra.reduced(products.times(algebra, *pair)):
            algebra.rules.append(_SQUARE_IS_ZERO)
            return True
    return False


def _steps(algebra: Algebra) -> list[Step]:
    last = "Multiplied out, the two sides agree"
    if algebra.ideal.is_used:
        last += " by the assumptions and the definitions of the inverses"
    return [Step(reason) for reason in dict.fromkeys([*algebra.rules, last])]
