"""Theorems. A verdict is "proved" only if it holds one, and only this module makes them."""

from collections.abc import Callable, Iterable
from dataclasses import InitVar, dataclass, replace
from typing import NamedTuple

from sympy import Expr

from derive.notation import Node
from derive.proof import budget
from derive.proof.algebra.sign_sets import INFINITIES
from derive.proof.claims.claim import Claim
from derive.proof.kernel import dispatch, methods, prover, rational_identities, statements
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.divisors import excuse
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices.shapes import Shapes
from derive.proof.steps import Proof, Step

BOTH_DEFINED = "both sides are defined"
_KEY = object()

dispatch.methods = methods  # `derive.proof` imports this module, so every route has them


@dataclass(frozen=True)
class Theorem:
    """A checked proof, which holds wherever its conditions do."""

    key: InitVar[object]
    reason: str
    steps: tuple[Step, ...]
    conditions: tuple[str, ...]

    def __post_init__(self, key: object) -> None:
        if key is not _KEY:
            raise TypeError("Only the kernel makes a theorem. Call verify, or cite the step.")


def infer(
    axiom: Axiom,
    premises: Iterable[Theorem],
    conditions: Iterable[str] = (),
    shown: Iterable[Step] = (),
) -> Theorem:
    """What a named rule gives from some theorems. It inherits their steps and conditions."""
    premises = list(premises)
    steps = dict.fromkeys([*(step for premise in premises for step in premise.steps), *shown])
    needed = dict.fromkeys([*conditions, *(c for premise in premises for c in premise.conditions)])
    return Theorem(_KEY, axiom.value, tuple(steps), tuple(needed))


class Conjecture:
    """A claim to prove. The zeros of its written divisors are excused, and become conditions."""

    def __init__(self, claim: Claim, facts: Assumptions) -> None:
        self.claim = claim
        self.excuses = excuse(claim.divisors, claim.families, facts)

    def by_arithmetic(self) -> Theorem | None:
        """The theorem, if the sides are one rational function."""
        return self._by(statements.by_arithmetic, self.excuses.conditions)

    def by_any_method(self) -> Theorem | None:
        """The theorem, if any method proves it."""
        return self._by(statements.by_any_method, self.excuses.conditions)

    def wherever_defined(self) -> Theorem | None:
        """The weaker theorem that an equation holds wherever both sides have a value."""
        return self._by(statements.wherever_defined, [BOTH_DEFINED])

    def _by(
        self, method: Callable[[Claim, Assumptions], Proof | None], conditions: list[str]
    ) -> Theorem | None:
        proof = None if self.excuses.impossible else method(self.claim, self.excuses.facts)
        return _theorem(proof.steps, conditions) if proof else None


class ClosedForm(NamedTuple):
    """The theorem that a formula equals its value, which is the right side of `claim`."""

    claim: Claim
    theorem: Theorem


def closed_form(
    claim: Claim, facts: Assumptions, rewrite: Callable[[Expr, Assumptions], Expr]
) -> ClosedForm | None:
    """Evaluate the left side. `rewrite` suggests a tidier form, which is used if proved equal."""
    excuses = excuse(claim.divisors, claim.families, facts)
    found = prover.evaluate(facts.eliminate(claim.left), excuses.facts)
    if found.nonzero:
        excuses = excuse((*claim.divisors, *found.nonzero), claim.families, facts)
    if excuses.impossible:
        budget.missing(excuses.impossible)
        return None
    value, steps = found.value, found.steps
    if value in INFINITIES:
        if not statements.has_finite_parts(claim, excuses.facts):
            return None
    elif statements.is_closed_form(claim, value, excuses.facts):
        tidied = rewrite(value, excuses.facts)
        if tidied != value and statements.is_rewriting(value, tidied, excuses.facts):
            value = tidied
        if value != found.value or not steps:
            steps = (*steps, Step("Simplify", None, value))
    else:
        return None
    equation = replace(claim, sign="=", right=value, divisors=excuses.divisors)
    return ClosedForm(equation, _theorem(steps, excuses.conditions))


def rational_identity(left: Expr, right: Expr, facts: Assumptions) -> Theorem | None:
    """A quick proof for rational functions, their total derivatives and those of their logs."""
    if not rational_identities.holds(left, right, facts):
        return None
    return _theorem([Step("The two sides are the same rational function")], ())


def of_matrices(claim: Node, shapes: Shapes) -> Theorem | None:
    """The theorem that a claim about symbolic matrices holds for all sizes."""
    from derive.proof.kernel.matrices.statements import prove  # scalar claims never load it

    return _theorem(*found) if (found := prove(claim, shapes)) else None


def _theorem(steps: Iterable[Step], conditions: Iterable[str]) -> Theorem:
    steps = tuple(dict.fromkeys(steps)) or (Step("It follows by arithmetic"),)
    reason = steps[0].reason if len(steps) == 1 else f"The proof has {len(steps)} steps"
    return Theorem(_KEY, f"{reason[0].upper()}{reason[1:].rstrip('.')}.", steps, tuple(conditions))
