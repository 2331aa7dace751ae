"""Derivatives: by the rules where a function is analytic, otherwise by differences."""

from itertools import islice
from math import comb

import sympy
from flint import fmpq
from sympy import Expr

from numeric.exact.arithmetic import Number, ball, epsilon, exponent, magnitude, widen
from numeric.exact.body import Body, is_limiting
from numeric.exact.failures import Diverges, Unknown
from numeric.exact.frame import Frame
from numeric.exact.landmarks import ROUNDING

NOT_SMOOTH = (
    *ROUNDING,
    *(sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Piecewise, sympy.Max, sympy.Min, sympy.Mod),
    *(sympy.re, sympy.im, sympy.arg, sympy.conjugate, sympy.KroneckerDelta),
    sympy.SingularityFunction,
    sympy.asech,  # SymPy's rule has the wrong sign on a branch cut
)
MAX_NODES = 1500  # nodes in an expression that is still differentiated by the rules
MAX_DERIVATIVE = 40


def differentiate(expr: sympy.Derivative) -> Expr | None:
    """The derivative as a formula, if SymPy's rules are safe for it and quick."""
    variables = [variable for variable, _ in expr.variable_count]
    if is_limiting(expr) or any(part.has(*variables) for part in expr.atoms(*NOT_SMOOTH)):
        return None
    result = expr.expr.replace(lambda part: isinstance(part, sympy.Sum | sympy.Product), _renamed)
    for inner in result.atoms(sympy.Derivative):
        if (formula := differentiate(inner)) is None:
            return None
        result = result.xreplace({inner: formula})
    for variable, order in expr.variable_count:
        if not (order.is_Integer and order <= MAX_DERIVATIVE):
            return None
        for _ in range(order):
            if any(True for _ in islice(sympy.preorder_traversal(result), MAX_NODES, None)):
                return None
            result = result.diff(variable)
    return None if result.has(sympy.Derivative) else result


def cuts_crossed(expr: sympy.Derivative) -> list[Expr]:
    """Expressions that are real and not positive where a part may jump, as acot(x) does at 0."""
    found = [call.args[0] ** 2 for call in expr.atoms(sympy.acot)]
    found += [call.args[1] + sympy.I * call.args[0] for call in expr.atoms(sympy.atan2)]
    roots = (power for power in expr.atoms(sympy.Pow) if not power.exp.is_Integer)
    found += [x.args[0] for x in (*expr.atoms(sympy.log), *roots) if x.args[0].has(sympy.I)]
    variables = [variable for variable, _ in expr.variable_count]
    return [x for x in found if x.has(*variables) and x.free_symbols <= expr.free_symbols]


def _renamed(binder: Expr) -> Expr:
    """A sum or product over fresh indices. SymPy would confuse its i with that of x[i] outside."""
    result = binder.function
    for index, *ends in binder.limits:
        fresh = sympy.Dummy(index.name)
        result = binder.func(result.xreplace({index: fresh}), (fresh, *ends))
    return result


def by_differences(frame: Frame, body: Body, x: Number, order: int | None) -> Number:
    """The derivative of an order, if the differences on the left and on the right agree."""
    if order is None or not 0 <= order <= MAX_DERIVATIVE:
        raise Unknown("the order of a derivative is not a small whole number")
    frame.rigorous = False
    shift = frame.bits + max(-exponent(x), 0)
    slope, gap = _quotients(frame, body, x, order, shift)
    size = 1 + magnitude(slope)
    if magnitude(gap) < size * epsilon(frame.bits // 2):
        return widen(slope, 16 * magnitude(gap) + size * epsilon(frame.bits - 16))
    # Under an integral or a limit, x may be nearer to a kink than any step, and yet not at it.
    if body.scope.level == 1 and not body.is_approximate:
        _, finer = _quotients(frame, body, x, order, 4 * shift)
        if finer.abs_lower() > magnitude(gap) / 2:
            raise Diverges("the slopes on the left and on the right differ")
    raise Unknown("a function does not seem to have a derivative at the point")


def _quotients(
    frame: Frame, body: Body, x: Number, order: int, shift: int
) -> tuple[Number, Number]:
    """The difference quotient on the right at a step of 2^-shift, and its excess over the left."""
    step = fmpq(1, 2**shift)
    with frame.precision(frame.bits + order * shift + 16):
        values = {j: ball(body(frame, x + j * step)) for j in range(-order, order + 1)}
        left, right = (
            sum((-1) ** (order - j) * comb(order, j) * values[side * j] for j in range(order + 1))
            / (side * step) ** order
            for side in (-1, 1)
        )
    return right, right - left
