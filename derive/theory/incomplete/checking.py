"""Check an identity in the parameters that the constraints leave free.

Finite models are full of identities between rational functions and their derivatives. Exact
arithmetic decides those several times faster than the general prover, which gets the rest.
"""

from functools import lru_cache

import sympy
from sympy import Expr

from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import Field, RationalFunction, is_arithmetic
from derive.proof.budget import TooLarge
from numeric import held


def check_equal(left: Expr, right: Expr, facts: Assumptions) -> Verdict:
    """The verdict that two formulas are equal. A derivative moves the symbols that are tied."""
    if left == right or _rational_check(facts).proves(left, right):
        return Verdict("proved", "both sides have the same normal form")
    return verify(left.xreplace(facts.solved), right.xreplace(facts.solved), _unconstrained(facts))


@lru_cache(maxsize=16)
def _unconstrained(facts: Assumptions) -> Assumptions:
    """The facts about the free symbols alone, in which a partial derivative has one meaning."""
    if not facts.solved:
        return facts
    relations = [r.xreplace(facts.solved) for r in facts.relations if not isinstance(r, sympy.Eq)]
    return Assumptions().assuming(*relations, integers=facts.integers)


class NotRational(Exception):
    """A formula has another function in it, or a divisor that may be zero."""


class RationalCheck:
    """Reads formulas as rational functions of the symbols that the constraints leave free."""

    def __init__(self, facts: Assumptions) -> None:
        self.facts, self.field = facts, Field()
        self._known: dict[Expr, RationalFunction] = {}

    def proves(self, left: Expr, right: Expr) -> bool:
        """Whether both sides are the same rational function, and defined everywhere."""
        try:
            return self._read(left) == self._read(right)
        except (NotRational, TooLarge):
            return False

    def _read(self, expr: Expr) -> RationalFunction:
        if expr not in self._known:
            self._known[expr] = self._evaluate(expr)
        return self._known[expr]

    def _evaluate(self, expr: Expr) -> RationalFunction:
        if expr.is_Symbol:
            solved = self.facts.solved.get(expr)
            return self.field(expr) if solved is None else self._read(solved)
        if isinstance(expr, held.Derivative):
            first, *others = expr.variables
            if isinstance(expr.expr, held.log):
                inside = self._nonzero(expr.expr.args[0])
                value = inside.derivative(first) / inside
            else:
                value = self._read(expr.expr).derivative(first)
            for x in others:
                value = value.derivative(x)
            return value
        if not is_arithmetic(expr):
            raise NotRational
        if expr.is_Pow and expr.exp < 0:
            self._nonzero(expr.base)
        return self.field.arithmetic(expr, self._read)

    def _nonzero(self, expr: Expr) -> RationalFunction:
        value = self._read(expr)
        if not self.facts.is_nonzero(expr):
            raise NotRational
        return value


_rational_check = lru_cache(maxsize=4)(RationalCheck)
