"""Identities as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.proof import budget
from derive.proof.claims.binders import substitute
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.steps import Evaluation, Step


@dataclass(frozen=True, eq=False)
class Rule:
    """An identity, when it holds, and a point that shows why the condition is there.

    Its symbols are real, those in `integers` are integers, and those in `complexes` are free.
    """

    reason: str
    left: Expr
    right: Expr
    requires: Boolean = sympy.true
    fails_at: Mapping[Symbol, Expr | int] = field(default_factory=dict)
    integers: tuple[Symbol, ...] = ()
    complexes: tuple[Symbol, ...] = ()

    def __str__(self) -> str:
        return self.reason

    def apply(self, binding: Mapping[Symbol, Expr], facts: Assumptions) -> Evaluation | None:
        """The right side at these values of the rule's symbols, if its conditions follow."""
        values = {symbol: sympy.sympify(value, strict=True) for symbol, value in binding.items()}
        if unmet := self._unmet(values, facts):
            if unmet != "False":  # then the rule is simply not the one that is needed
                budget.missing(f'The rule "{self.reason}" needs {unmet}, which was not shown.')
            return None
        left, right = substitute(self.left, values), substitute(self.right, values)
        return Evaluation(right, (Step(self.reason, left, right),))

    def _unmet(self, values: Mapping[Symbol, Expr], facts: Assumptions) -> str | None:
        for symbol, value in values.items():
            if symbol in self.integers and not facts.is_integer(value):
                return f"{notation.plain(value)} to be an integer"
            if symbol not in self.complexes and not facts.is_real(value):
                return f"{notation.plain(value)} to be real"
        for requirement in sympy.And.make_args(self.requires):
            condition = substitute(requirement, values)
            if not facts.implies(condition):
                return notation.plain(condition)
        return None
