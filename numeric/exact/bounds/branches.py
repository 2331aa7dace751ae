"""Which piece of Abs, Max, floor or Piecewise applies on a stretch of the real line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import sympy
from sympy import Basic, Expr
from sympy.concrete.expr_with_limits import ExprWithLimits

from numeric.exact.arithmetic import SIGNS, ZERO, Number, ball, floor, integer, real
from numeric.exact.body import Body
from numeric.exact.bounds.envelopes import NoBound, possible_signs
from numeric.exact.differentiation import differentiate
from numeric.exact.failures import NoValue
from numeric.exact.frame import Frame

BINDERS = (ExprWithLimits, sympy.Limit, sympy.Subs, sympy.Derivative)
MAX_BRANCHES = 16
MAX_WRITTEN_OUT = 40  # terms of a finite sum or product


@dataclass
class BodyStretch:
    """A set of values of a body's variable, known by what an expression can be on it."""

    frame: Frame
    body: Body
    span: Callable[[Expr], Number]
    signs: Callable[[Expr], set[int]]

    @staticmethod
    def of_ball(frame: Frame, body: Body, x: Number) -> "BodyStretch":
        """The numbers in a real ball."""

        def span(expr: Expr) -> Number:
            return ball(real(body.part(expr, frame, x)))

        return BodyStretch(frame, body, span, lambda expr: possible_signs(span(expr)))

    def branches(self, expr: Basic) -> list[Expr]:
        """Formulas with no pieces, of which one equals the expression at each point."""
        if expr.is_Atom or not self.body.varies(expr):
            return [expr]
        self.frame.spend(20)
        if (options := self.options(expr)) is not None:
            found = [branch for option in options for branch in self.branches(option)]
        elif isinstance(expr, BINDERS):
            return [expr]
        else:
            choices = product(*map(self.branches, expr.args))
            found = [expr if args == expr.args else expr.func(*args) for args in choices]
        if len(found) > MAX_BRANCHES:
            raise NoBound
        return list(dict.fromkeys(found))

    def options(self, call: Basic) -> list[Expr] | None:
        """The pieces of one call that may apply. None if it has none, or too many."""
        if isinstance(call, sympy.Piecewise):
            return list(self._pieces(call))
        if isinstance(call, sympy.Sum | sympy.Product):
            return self._written_out(call)
        if isinstance(call, sympy.Derivative):
            return None if (formula := differentiate(call)) is None else [formula]
        if isinstance(call, sympy.floor | sympy.ceiling | sympy.frac):
            return self._steps(call)
        if isinstance(call, sympy.Max | sympy.Min):
            wins = {0, 1} if isinstance(call, sympy.Max) else {0, -1}
            return [a for a in call.args if all(self.signs(a - b) & wins for b in call.args)]
        if isinstance(call, sympy.KroneckerDelta):
            return [sympy.Integer(int(s == 0)) for s in self.signs(call.args[0] - call.args[1])]
        if isinstance(call, sympy.Abs):
            return [s * call.args[0] for s in self.signs(call.args[0]) - {0} or {0}]
        if isinstance(call, sympy.sign):
            return [sympy.Integer(s) for s in self.signs(call.args[0])]
        if isinstance(call, sympy.Heaviside):
            at_zero = call.args[1] if len(call.args) > 1 else sympy.S.Half
            return [(at_zero, sympy.S.One, sympy.S.Zero)[s] for s in self.signs(call.args[0])]
        return None

    def _pieces(self, call: sympy.Piecewise) -> Iterator[Expr]:
        for piece, condition in (pair.args for pair in call.args):
            if True in (truths := self._truths(condition)):
                yield piece
            if False not in truths:
                return
        raise NoBound

    def _truths(self, condition: Basic) -> set[bool]:
        if isinstance(condition, sympy.Rel):
            return {s in SIGNS[condition.rel_op] for s in self.signs(condition.lhs - condition.rhs)}
        if isinstance(condition, sympy.And | sympy.Or):
            combine = all if isinstance(condition, sympy.And) else any
            return set(map(combine, product(*map(self._truths, condition.args))))
        return {True} if condition is sympy.true else {True, False}

    def _steps(self, call: Expr) -> list[Expr] | None:
        direction = -1 if isinstance(call, sympy.ceiling) else 1
        try:
            x = direction * ball(self.span(call.args[0]))
            low, high = (integer(floor(end)) for end in (x.lower(), x.upper()))
        except NoValue:
            return None
        if low is None or high is None or high - low > 1:
            return None
        reaches = self.signs(direction * call.args[0] - high)
        wholes = {low if s < 0 else high for s in reaches}
        steps = [sympy.Integer(direction * n) for n in sorted(wholes)]
        return [call.args[0] - n for n in steps] if isinstance(call, sympy.frac) else steps

    def _written_out(self, call: ExprWithLimits) -> list[Expr] | None:
        (index, *ends), *others = call.limits
        if others or call.function.has(*BINDERS) or any(map(self.body.varies, ends)):
            return None
        low, high = (integer(self.body.part(end, self.frame, ZERO)) for end in ends)
        if low is None or high is None or not 0 <= high - low + 1 <= MAX_WRITTEN_OUT:
            return None
        terms = (call.function.xreplace({index: sympy.Integer(k)}) for k in range(low, high + 1))
        return [(sympy.Add if isinstance(call, sympy.Sum) else sympy.Mul)(*terms)]
