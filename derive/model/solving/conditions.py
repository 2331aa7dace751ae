"""The conditions on its parameters under which a solution holds."""

from collections.abc import Iterable

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.notation import plain
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import factor_list
from derive.proof.kernel.axioms import Axiom


class Reasoning:
    """The premises of a proof, and the conditions that it has had to assume."""

    def __init__(self, facts: Assumptions) -> None:
        self.given = self.facts = facts
        self.conditions: list[Boolean] = []
        self.premises: list[Verdict] = []

    def require(self, relation: Boolean) -> None:
        """Prove a relation, or else make it a condition."""
        if self.facts.implies(relation):
            return
        verdict = verify(relation, assume=self.facts)
        if verdict.status == "proved":
            self.premises.append(verdict)
            return
        self.facts = self.facts.assuming(relation)
        self.conditions.append(relation)
        if not relation.free_symbols or self.facts.is_contradictory():
            raise InputError(f"this needs {plain(relation)}, which the assumptions do not allow.")

    def require_nonzero(self, expr: Expr) -> None:
        """Require each factor of the numerator to be other than 0."""
        constant, factors = factor_list(expr)
        for part in [f for f, power in factors if power > 0] if constant else [sympy.S.Zero]:
            self.require(sympy.Ne(part, 0, evaluate=False))

    def verdict(self, axiom: Axiom, *more: Verdict, needs: Iterable[Boolean] = ()) -> Verdict:
        """What a rule gives from the premises, under the conditions and some further `needs`."""
        conditions = simplest([*self.conditions, *needs], self.given)
        return Verdict.by(axiom, *self.premises, *more, conditions=map(plain, conditions))


def simplest(relations: list[Boolean], facts: Assumptions) -> list[Boolean]:
    """Few, short relations that imply these: m > 0 and v > 0 for m/v > 0 and m^2/v > 0."""
    known = facts.assuming(*relations)
    gaps = (r.lhs - r.rhs for r in relations if r.is_Relational)
    factors = dict.fromkeys(f for gap in gaps for f, _ in factor_list(gap)[1] if f.free_symbols)
    signs = [_positive(sign * f) for f in factors if (sign := known.sign(f))]
    kept = list(dict.fromkeys([*signs, *relations]))
    for relation in sorted(kept, key=lambda r: (r not in signs, len(plain(r))), reverse=True):
        others = [r for r in kept if r != relation]
        if facts.assuming(*others).implies(relation):
            kept = others
    return kept


def _positive(expr: Expr) -> Boolean:
    """`expr > 0` with no minus signs: m < 1 for 1 - m."""
    below = -sympy.Add(*(t for t in sympy.Add.make_args(expr) if t.could_extract_minus_sign()))
    above = expr + below
    return sympy.Lt(below, above) if above.is_number else sympy.Gt(above, below)
