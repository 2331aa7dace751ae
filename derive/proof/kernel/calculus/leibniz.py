"""The derivative of an integral whose limits or integrand depend on the variable."""

from sympy import Expr, S

from derive.proof.claims.binders import substitute
from derive.proof.kernel.calculus.convergence import exists
from derive.proof.kernel.calculus.differentiate import NotSmooth, Point, depends
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.neighbourhoods import fresh_symbol
from numeric import held


def leibniz_rule(integral: held.Integral, point: Point) -> Expr:
    """The derivative at the point. Raises NotSmooth.

    The integrand must be smooth at each moving end. If it holds the variable too, the range
    must be finite and the integrand smooth in both variables on all of it, ends included.
    """
    if len(integral.limits) > 1 or len(integral.limits[0]) < 3:
        raise NotSmooth(integral)
    t, facts = point.x, point.facts
    bound, lo, hi = integral.limits[0]
    x = fresh_symbol(facts, integral, t, point.at(t))
    f = integral.function.xreplace({bound: x})
    a, b = point.at(lo), point.at(hi)
    result = S.Zero
    if depends(f, t):
        signs = signs_of_gap(a, b, facts)
        if a.is_infinite or b.is_infinite or 1j in signs:
            raise NotSmooth(integral)
        closed = facts if -1 in signs else facts.assuming(a <= x, x <= b)
        inside = Point(t, closed, point.value)
        Point(x, inside.facts_here).derivative(f)
        result = held.Integral(inside.derivative(f), (x, lo, hi))
    elif not exists(held.Integral(f, (x, a, b)), facts):
        raise NotSmooth(integral)
    for end, sign in ((hi, 1), (lo, -1)):
        if depends(end, t):
            speed = point.derivative(end)
            if not point.is_real(end):
                raise NotSmooth(integral)
            Point(x, point.facts_here, point.at(end)).derivative(f)
            result += sign * substitute(f, {x: end}) * speed
    return result
