"""The rules of differentiation, each applied only where its function is differentiable.

Every condition here is open: if it holds at a point it holds nearby. So a derivative found at
a point is the derivative in a neighbourhood of it, and may be differentiated again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil, floor

import sympy as sp
from sympy import Add, Expr, Mul, S
from sympy.core.function import AppliedUndef

from derive.proof import budget
from derive.proof.claims.binders import RANGED, peel, substitute
from derive.proof.functions import branches, breakpoints, formula, gamma_arguments, record_of
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held


class NotSmooth(Exception):
    """An expression was not shown to be differentiable at the point."""


MAX_JUMPS = 20


def depends(expr: Expr, x: Expr) -> bool:
    """Whether the symbol x, or the data that x[j] belongs to, is free in the expression."""
    return (x.base.label if isinstance(x, sp.Indexed) else x) in expr.free_symbols


def is_rebound(x: Expr, body: Expr) -> bool:
    """Whether a sum, product or integral inside the body has a variable of the same name."""
    return any(x in binder.variables for binder in body.atoms(*RANGED))


@dataclass(frozen=True)
class Point:
    """A place to differentiate in x: where x is `value`, or else wherever the facts allow."""

    x: Expr
    facts: Assumptions
    value: Expr | None = None

    def at(self, expr: Expr) -> Expr:
        """The value here of an expression that is continuous here."""
        return expr if self.value is None else substitute(expr, {self.x: self.value})

    @property
    def facts_here(self) -> Assumptions:
        """The facts with x = value. Unlike `at`, this cannot cancel a part, as x*log(a) at 0."""
        return self.facts if self.value is None else self.facts.at({self.x: self.value})

    def has_sign(self, expr: Expr, signs: set[complex]) -> bool:
        """Whether a continuous expression surely has one of these signs here; 1j is "not real"."""
        return self.facts.signs(self.at(expr)) <= signs

    def is_smooth(self, expr: Expr) -> bool:
        """Whether the expression has a continuous derivative here."""
        try:
            self.derivative(expr)
        except NotSmooth:
            return False
        return True

    def derivative(self, expr: Expr) -> Expr:
        """The derivative near here, as an expression in x. Raises NotSmooth."""
        budget.check()
        if expr == self.x:
            return S.One
        if not depends(expr, self.x):
            return S.Zero
        if expr.is_Add:
            return Add(*map(self.derivative, expr.args))
        if expr.is_Mul:
            fs = expr.args
            slopes = enumerate(map(self.derivative, fs))
            return Add(*(Mul(*fs[:i], d, *fs[i + 1 :]) for i, d in slopes if d != 0))
        if record_of(expr).derivative:
            return self._chain_rule(expr)
        if (defined := formula(expr)) is not None:
            return self._by_formula(expr, defined)
        for kind, rule in _RULES:
            if isinstance(expr, kind):
                return rule(self, expr)
        raise NotSmooth(expr)

    def is_real(self, expr: Expr) -> bool:
        """Whether an expression that is smooth here is real nearby, not only at the point."""
        if not depends(expr, self.x):
            return self.facts.is_real(expr)
        if expr.is_Symbol or isinstance(expr, sp.Indexed | AppliedUndef):
            return self.facts.is_real(expr)
        if isinstance(expr, held.Sum | held.Product | held.Integral):
            return self._under(expr).is_real(expr.function)
        if isinstance(expr, held.Piecewise):
            return all(self.is_real(piece) for piece, _ in expr.args)
        has_cut = isinstance(expr, held.log) or (
            expr.is_Pow and not self.facts.is_integer(expr.exp)
        )
        if has_cut and not self.has_sign(expr.args[0], {1}):
            return False
        return all(isinstance(arg, Expr) and self.is_real(arg) for arg in expr.args)

    def _require(self, holds: bool, expr: Expr) -> None:
        if not holds:
            raise NotSmooth(expr)

    def _avoids_cut(self, u: Expr) -> bool:
        """Whether log(u) is smooth: u may run along the negative axis but not across it."""
        if self.is_real(u):
            return self.has_sign(u, {-1, 1})
        parts = self.facts.complex_parts(self.at(u))
        return parts is not None and (
            self.facts.is_positive(parts[0]) or self.facts.is_nonzero(parts[1])
        )

    def _by_formula(self, expr: Expr, defined: Expr) -> Expr:
        # Poles that cancel in the formula leave a jump: binomial(x, x) is 0 at x = -1.
        for u in chain(*gamma_arguments(expr)):
            self._require(not depends(u, self.x) or self.has_sign(u, {1}), expr)
        return self.derivative(defined)

    def _chain_rule(self, expr: Expr) -> Expr:
        record, (*parameters, u) = record_of(expr), expr.args
        inner = self.derivative(u)
        if not record.is_entire:
            margins = record.analytic(*expr.args)
            if margins is None or any(depends(p, self.x) for p in parameters):
                raise NotSmooth(expr)
            self._require(self.is_real(u) and all(self.has_sign(m, {1}) for m in margins), expr)
        assert record.derivative
        return record.derivative(*expr.args) * inner

    def _log(self, expr: Expr) -> Expr:
        u = expr.args[0]
        inner = self.derivative(u)
        self._require(self._avoids_cut(u), expr)
        return inner / u

    def _angle(self, expr: Expr) -> Expr:
        y, x = expr.args
        slope = (x * self.derivative(y) - y * self.derivative(x)) / (x**2 + y**2)
        off_cut = self.has_sign(x, {1}) or self.has_sign(y, {-1, 1})
        self._require(self.is_real(x) and self.is_real(y) and off_cut, expr)
        return slope

    def _power(self, expr: Expr) -> Expr:
        u, p = expr.args
        if depends(p, self.x):
            inner = self.derivative(u)
            self._require(self._avoids_cut(u), expr)
            return expr * (self.derivative(p) * held.log(u) + p * inner / u)
        if isinstance(u, held.Abs) and self.facts.is_positive(p - 1):
            inner = self.derivative(u.args[0])
            self._require(self.is_real(u.args[0]), expr)
            return p * u ** (p - 1) * held.sign(u.args[0]) * inner
        inner = self.derivative(u)
        if self.facts.is_integer(p):
            smooth = self.facts.is_positive(p) or self.has_sign(u, {-1, 1, 1j})
        else:
            smooth = self._avoids_cut(u) or (self.facts.is_nonnegative(p - 1) and self.is_real(u))
        self._require(smooth, expr)
        return p * u ** (p - 1) * inner

    def _off_kink(self, u: Expr, expr: Expr) -> Expr:
        """The derivative of u, which must keep one sign nearby."""
        inner = self.derivative(u)
        self._require(self.is_real(u) and self.has_sign(u, {-1, 1}), expr)
        return inner

    def _abs(self, expr: Expr) -> Expr:
        u = expr.args[0]
        return self._off_kink(u, expr) * (self.facts.sign(self.at(u)) or held.sign(u))

    def _step(self, expr: Expr) -> Expr:
        for u in breakpoints(expr):
            self._off_kink(u, expr)
        return S.Zero

    def _rounded(self, expr: Expr) -> Expr:
        u = expr.args[0]
        lo, hi = self.facts.bounds(self.at(u))
        self._require(bool(hi - lo <= MAX_JUMPS), expr)
        for jump in range(floor(lo), ceil(hi) + 1):
            self._off_kink(u - jump, expr)
        return S.Zero

    def _fails_nearby(self, condition: sp.Basic) -> bool:
        """Whether a comparison is false in a whole neighbourhood of the point."""
        if not (isinstance(condition, sp.Rel) and depends(condition, self.x)):
            return False
        try:
            self._off_kink(condition.lhs - condition.rhs, condition)
        except NotSmooth:
            return False
        return self.facts.implies(~self.at(condition))

    def _piecewise(self, expr: Expr) -> Expr:
        pieces, facts = [], self.facts
        for piece, condition in branches(expr):
            if any(map(replace(self, facts=facts)._fails_nearby, sp.And.make_args(condition))):
                continue
            for relation in condition.atoms(sp.Rel):
                if depends(relation, self.x):
                    replace(self, facts=facts)._off_kink(relation.lhs - relation.rhs, expr)
            here = self.at(condition)
            if facts.implies(here):
                pieces.append((replace(self, facts=facts).derivative(piece), S.true))
                return held.Piecewise(*pieces)
            if not facts.implies(~here):
                inside = replace(self, facts=facts.assuming(here))
                pieces.append((inside.derivative(piece), condition))
                facts = facts.assuming(~here)
        raise NotSmooth(expr)

    def _under(self, binder: Expr) -> Point:
        """The same point, for every value of the binder's variables."""
        facts = self.facts
        for k, lo, hi in reversed(binder.limits):
            self._require(k != self.x and not self.at(self.x).has(k), binder)
            if isinstance(binder, held.Integral):
                facts = facts.without(k)
            else:
                facts = facts.inside(held.Sum(k, (k, lo, hi)))
        return replace(self, facts=facts)

    def _finite(self, binder: Expr) -> tuple[Expr, tuple[Expr, Expr, Expr]]:
        """The body and outermost range of a finite sum or product whose range is fixed."""
        body, (k, lo, hi) = peel(binder)
        self._require(lo.is_finite is not False and hi.is_finite is not False, binder)
        self._require(not depends(hi, self.x) and not depends(lo, self.x), binder)
        if self.x.has(k) or is_rebound(k, body) or sp.Tuple(lo, hi).has(k):
            new = self.facts.fresh(k.name, binder, self.at(self.x))
            body, k = substitute(body, {k: new}), new
        return body, (k, lo, hi)

    def _sum(self, expr: Expr) -> Expr:
        body, (k, lo, hi) = self._finite(expr)
        inside = self._under(held.Sum(k, (k, lo, hi)))
        own_term = S.Zero
        datum, moving = sp.Dummy("x"), sp.Dummy("x")
        if isinstance(self.x, sp.Indexed) and body.has(datum := self.x.base[k]):
            # x[j] is also the x[k] of one term.
            j = self.x.indices[0]
            self._require(len(self.x.indices) == 1 and self.value is None, expr)
            self._require(self.facts.implies((lo <= j) & (j <= hi)), expr)
            self._require(self.facts.is_integer(j) and self.facts.is_real(datum), expr)
            body = body.xreplace({datum: moving})
            known = inside.facts.assuming(moving > 0 if inside.facts.is_positive(datum) else True)
            own_term = Point(moving, known).derivative(body).xreplace({moving: datum})
            own_term = substitute(own_term, {k: j})
        elif not inside.is_smooth(body) and self.facts.is_nonnegative(hi - lo):
            # The first term may be the exception, as x^0 is at x = 0.
            own_term, lo = self.derivative(substitute(body, {k: lo})), lo + 1
            inside = self._under(held.Sum(k, (k, lo, hi)))
        slope = inside.derivative(body).xreplace({moving: datum})
        return own_term + (held.Sum(slope, (k, lo, hi)) if slope != 0 else 0)

    def _product(self, expr: Expr) -> Expr:
        body, limits = self._finite(expr)
        logs = held.Sum(held.log(body, evaluate=False), limits)
        return expr * self._sum(logs)

    def _datum(self, expr: Expr) -> Expr:
        same_data = isinstance(self.x, sp.Indexed) and expr.base == self.x.base
        self._require(same_data, expr)
        gaps = (i - j for i, j in zip(expr.indices, self.x.indices))
        self._require(any(map(self.facts.is_nonzero, gaps)), expr)
        return S.Zero

    def _unspecified(self, expr: Expr) -> Expr:
        """A function that is only named, such as f(x, y), is taken to be smooth."""
        function = expr.expr if isinstance(expr, held.Derivative) else expr
        self._require(isinstance(function, AppliedUndef), expr)
        self._require([a for a in function.args if depends(a, self.x)] == [self.x], expr)
        return expr.diff(self.x)

    def _integral(self, expr: Expr) -> Expr:
        from derive.proof.kernel.calculus.leibniz import leibniz_rule

        return leibniz_rule(expr, self)


_RULES: list[tuple[type | tuple[type, ...], Callable[[Point, Expr], Expr]]] = [
    (sp.Pow, Point._power),
    (held.log, Point._log),
    (held.atan2, Point._angle),
    (held.Abs, Point._abs),
    ((held.sign, held.Heaviside), Point._step),
    ((held.floor, held.ceiling), Point._rounded),
    ((held.Min, held.Max, held.Piecewise), Point._piecewise),
    (held.Sum, Point._sum),
    (held.Product, Point._product),
    (sp.Indexed, Point._datum),
    ((AppliedUndef, held.Derivative), Point._unspecified),
    (held.Integral, Point._integral),
]
