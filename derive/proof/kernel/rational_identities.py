"""Identities between rational functions and their derivatives, by exact arithmetic alone."""

from functools import lru_cache

from sympy import Expr

from derive.proof.algebra.rational import Field, RationalFunction, is_arithmetic
from derive.proof.budget import TooLarge
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held


def holds(left: Expr, right: Expr, facts: Assumptions) -> bool:
    """Whether both sides are defined everywhere, and are the same rational function.

    Derivatives are total: with q = 1 - p, the derivative of p q by p is 1 - 2p.
    """
    reader = _reader(facts)
    try:
        return reader.read(left) == reader.read(right)
    except (_NotRational, TooLarge, ZeroDivisionError):
        return False


class _NotRational(Exception):
    """A formula has another function in it, or a divisor that may be zero."""


class _RationalReader:
    """Reads formulas as rational functions of the symbols that the equalities leave free."""

    def __init__(self, facts: Assumptions) -> None:
        self.facts, self.field = facts, Field()
        self._known: dict[Expr, RationalFunction] = {}

    def read(self, expr: Expr) -> RationalFunction:
        if expr not in self._known:
            self._known[expr] = self._evaluate(expr)
        return self._known[expr]

    def _evaluate(self, expr: Expr) -> RationalFunction:
        if expr.is_Symbol:
            solved = self.facts.solved.get(expr)
            return self.field(expr) if solved is None else self.read(solved)
        if isinstance(expr, held.Derivative):
            return self._derivative(expr)
        if not is_arithmetic(expr):
            raise _NotRational
        if expr.is_Pow and expr.exp < 0:
            self._nonzero(expr.base)
        return self.field.arithmetic(expr, self.read)

    def _derivative(self, expr: held.Derivative) -> RationalFunction:
        for x, order in expr.variable_count:
            if not (x.is_Symbol and order.is_Integer and order > 0) or x in self.facts.solved:
                raise _NotRational
        first, *others = (x for x, order in expr.variable_count for _ in range(order))
        if isinstance(expr.expr, held.log) and self.facts.is_real(expr.expr.args[0]):
            inside = self._nonzero(expr.expr.args[0])
            value = inside.derivative(first) / inside
        else:
            value = self.read(expr.expr).derivative(first)
        for x in others:
            value = value.derivative(x)
        return value

    def _nonzero(self, expr: Expr) -> RationalFunction:
        value = self.read(expr)
        if not self.facts.is_nonzero(expr):
            raise _NotRational
        return value


_reader = lru_cache(maxsize=4)(_RationalReader)
