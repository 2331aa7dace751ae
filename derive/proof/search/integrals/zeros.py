"""Where a function may vanish in a range of integration, so that the range can be cut there."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, S, pi

from derive.proof.algebra.rational import cancel, factor_list
from derive.proof.kernel.calculus import piecewise
from derive.proof.kernel.calculus.piecewise import whole_values
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.kernel.normal import simplify
from numeric import held


@piecewise.zeros.answer
def zeros(u: Expr, form: IntegrationRange) -> Iterator[Expr]:
    """Real points at which u may vanish."""
    if not form.varies(u) or form.sign(u, by_slope=False):
        return
    for factor in (g for base in form.factored(u).powers for g, _ in factor_list(base)[1]):
        for root in _solve(factor, S.Zero, form) if form.varies(factor) else ():
            root = root if root.is_Atom else simplify(root, form.facts)
            if form.facts.is_real(root):
                yield root


def _solve(u: Expr, value: Expr, form: IntegrationRange) -> Iterator[Expr]:
    """Solutions of u = value, by undoing one operation at a time."""
    x = form.x
    if u == x:
        yield value
    elif isinstance(u, sp.exp):
        yield from _solve(u.args[0], held.log(value), form) if value != 0 else ()
    elif isinstance(u, held.log):
        yield from _solve(u.args[0], sp.exp(value), form)
    elif isinstance(u, held.Abs) or (u.is_Pow and u.exp == 2):
        size = sp.sqrt(value) if u.is_Pow else value
        yield from (root for v in (-size, size) for root in _solve(u.args[0], v, form))
    elif u.is_Pow and not form.varies(u.exp):
        yield from _solve(u.base, value ** (1 / u.exp) if value != 0 else value, form)
    elif isinstance(u, held.sin | held.cos) and value == 0:
        start = pi / 2 if isinstance(u, held.cos) else 0
        for n in whole_values((u.args[0] - start) / pi, form):
            yield from _solve(u.args[0], start + n * pi, form)
    elif u.is_Add or u.is_Mul:
        constant, rest = u.as_independent(x)
        if constant != u.identity:
            yield from _solve(rest, value - constant if u.is_Add else value / constant, form)
            return
        found = form.coefficients(u)
        if found.keys() == {x}:
            yield cancel(value / found[x])
        elif found.keys() == {x, x**2}:
            centre = found[x] / (2 * found[x**2])
            yield from _solve((x + centre) ** 2, value / found[x**2] + centre**2, form)
