"""Closures for the expressions that bind a variable."""

import operator
from collections.abc import Callable
from contextlib import suppress

import sympy
from flint import acb, fmpq
from sympy import Expr

from numeric import held
from numeric.errors import NumericError
from numeric.exact import limits, quadrature, series
from numeric.exact.arithmetic import (
    ONE,
    OO,
    ZERO,
    Infinity,
    Number,
    ball,
    difference,
    fit,
    integer,
    narrow,
    real,
    sign,
)
from numeric.exact.body import Body
from numeric.exact.bounds import limiting
from numeric.exact.differentiation import by_differences, cuts_crossed, differentiate
from numeric.exact.failures import Diverges, Exhausted, Imprecise, Undefined, Unknown
from numeric.exact.frame import Frame
from numeric.exact.long_sums import pruned_sum
from numeric.exact.scope import Computation, VariableScope

EXACT_BITS = 3 * 10**7  # shared among the terms of a sum: the longer it is, the sooner it rounds
MAX_COMPONENTS = 6
MIN_PRUNED_TERMS = 500  # terms


def _outermost(expr: Expr, scope: VariableScope) -> tuple[Body, list[Computation]]:
    """The body and the two ends of the last range of a sum, product or integral."""
    *inner, (variable, *ends) = expr.limits
    if len(ends) != 2:
        raise NumericError(f"The integral over {variable} needs both of its limits.")
    function = expr.func(expr.function, *inner) if inner else expr.function
    return Body(function, variable, scope), scope.nodes(ends)


def _index(x: Number) -> int | Infinity:
    if isinstance(x, Infinity):
        return x
    if (n := integer(x)) is not None:
        return n
    failure = Unknown if isinstance(x, fmpq) else Imprecise
    raise failure("a limit of a sum or product is not an integer")


def _accumulate(
    frame: Frame, body: Body, first: int, last: int, combine: Callable[..., Number], result: Number
) -> Number:
    count = last - first + 1
    frame.by_convention |= count < 0
    room = frame.room
    frame.room = max(min(room, EXACT_BITS // max(count, 1)), 8 * frame.bits)
    try:
        is_long = (
            combine is operator.add and count > MIN_PRUNED_TERMS and frame.room == 8 * frame.bits
        )
        if is_long and (total := pruned_sum(frame, body, first, last)) is not None:
            return total
        if count > 2**60 or frame.price(count * body.cost) > frame.work:
            raise Exhausted("a sum or product has too many terms")
        for k in range(first, last + 1):
            result = fit(combine(result, body(frame, fmpq(k))), frame.room)
    finally:
        frame.room = room
    return result


def _infinite_sum(frame: Frame, body: Body, first: int | Infinity, last: int | Infinity) -> Number:
    if first == OO or last == -OO:
        raise Unknown("a sum runs backwards")
    total = limiting.series if frame.proves else series.estimated_sum
    if isinstance(first, int):
        return total(frame, body, first, 1)
    if isinstance(last, int):
        return total(frame, body, last, -1)
    return total(frame, body, 0, 1) + total(frame, body, -1, -1)


def summation(expr: sympy.Sum, scope: VariableScope) -> Computation:
    """A finite sum or a series. A sum with no terms is 0."""
    body, ends = _outermost(expr, scope)

    def run(frame: Frame) -> Number:
        first, last = (_index(end.run(frame)) for end in ends)
        if isinstance(first, int) and isinstance(last, int):
            return _accumulate(frame, body, first, last, operator.add, ZERO)
        return _infinite_sum(frame, body, first, last)

    whole = body.closed(run, ends)
    is_series = any(end.is_infinite for end in expr.limits[-1][1:])
    return _apart_if_mixed(expr, body, whole, scope) if is_series else whole


def product(expr: sympy.Product, scope: VariableScope) -> Computation:
    """A finite product, or an infinite one by the series of its logarithms."""
    body, ends = _outermost(expr, scope)
    if any(end.is_infinite for end in expr.limits[-1][1:]):
        logarithms = held.Sum(held.log(body.expr, evaluate=False), expr.limits[-1])
        return scope.node(sympy.exp(logarithms, evaluate=False))

    def run(frame: Frame) -> Number:
        first, last = (_index(end.run(frame)) for end in ends)
        if isinstance(first, int) and isinstance(last, int):
            return _accumulate(frame, body, first, last, operator.mul, ONE)
        raise Unknown("a product has an infinite limit")

    return body.closed(run, ends)


def integral(expr: sympy.Integral, scope: VariableScope) -> Computation:
    """A definite integral along the real line."""
    body, ends = _outermost(expr, scope)
    if body.expr.has(sympy.DiracDelta):
        raise NumericError("An integral of DiracDelta has no numerical definition.")

    def run(frame: Frame) -> Number:
        with frame.precision(4 * frame.bits):  # the integrand may be singular at an end
            start, end = (node.run(frame) for node in ends)
        start, end = real(start), real(end)
        if not (direction := sign(difference(end, start))):
            return _over_a_point(frame, body, start)
        upwards = limiting.integral if frame.proves else quadrature.integrate
        return (
            upwards(frame, body, start, end) if direction > 0 else -upwards(frame, body, end, start)
        )

    return _apart_if_mixed(expr, body, body.closed(run, ends), scope)


def _over_a_point(frame: Frame, body: Body, x: Number) -> Number:
    """0, if the integrand has a value at the point or, as 1/x has at 0, just beside it."""
    step = fmpq(1, 1009)
    places = [x.sign / step] if isinstance(x, Infinity) else [x, x + step**4, x - step**4]
    for place in places:
        with suppress(Undefined, Diverges, Imprecise):
            if not isinstance(narrow(body(frame, place)), Infinity):
                return ZERO
    raise Unknown("an integrand has no value on a range of zero width")


def _apart_if_mixed(
    expr: Expr, body: Body, whole: Computation, scope: VariableScope
) -> Computation:
    """Take a mixture term by term, if each converges. A narrow peak hides beside a broad one."""
    if body.expr.has(sympy.Sum, sympy.Integral):
        return whole
    factors = sympy.Mul.make_args(body.expr)
    mixtures = [f for f in factors if f.is_Add and any(map(body.varies, _exponents(f)))]
    if len(mixtures) != 1 or len(mixtures[0].args) > MAX_COMPONENTS:
        return whole
    others = [factor for factor in factors if factor is not mixtures[0]]
    terms = (sympy.Mul(term, *others) for term in mixtures[0].args)
    parts = scope.nodes(expr.func(term, expr.limits[-1]) for term in terms)

    def run(frame: Frame) -> Number:
        diverged = frame.diverged
        with suppress(Diverges, Undefined):
            if not isinstance(total := sum(part.run(frame) for part in parts), Infinity):
                return total
        frame.diverged = diverged
        return whole.run(frame)

    return Computation.over([whole, *parts], run)


def _exponents(expr: Expr) -> list[Expr]:
    return [power.exp for power in expr.atoms(sympy.exp, sympy.Pow)]


def substitution(expr: sympy.Subs, scope: VariableScope) -> Computation:
    """An expression at given values of some of its variables."""
    *inner, variable = expr.variables
    if not variable.is_Symbol or any(point.has(variable) for point in expr.point[:-1]):
        return scope.node(expr.expr.subs(zip(expr.variables, expr.point), simultaneous=True))
    function = held.Subs(expr.expr, inner, expr.point[:-1]) if inner else expr.expr
    body, point = Body(function, variable, scope), scope.node(expr.point[-1])
    return body.closed(lambda frame: body(frame, point.run(frame)), [point])


def derivative(expr: sympy.Derivative, scope: VariableScope) -> Computation:
    """A derivative: by the rules where the function is analytic, else by differences."""
    *inner, (variable, order) = expr.variable_count
    by_rules = _differentiated(expr, scope)
    if not variable.is_Symbol:
        if by_rules is None:
            raise NumericError(f"The derivative by {variable} cannot be computed.")
        return by_rules
    body = Body(held.Derivative(expr.expr, *inner) if inner else expr.expr, variable, scope)
    point, count, *cuts = scope.nodes([variable, order, *cuts_crossed(expr)])

    def is_on_a_cut(frame: Frame) -> bool:
        places = (acb(ball(cut.run(frame))) for cut in cuts)
        return any(w.imag.contains(0) and not w.real > 0 for w in places)

    def run(frame: Frame) -> Number:
        x = point.run(frame)
        if is_on_a_cut(frame):
            if frame.proves:
                raise Unknown("a function may jump at the point")
        elif by_rules is not None:
            body(frame, x)  # where the function has no value it has no derivative
            with suppress(Undefined):  # the rules give n x^n / x for x^n
                return by_rules.run(frame)
        method = limiting.derivative if frame.proves else by_differences
        return method(frame, body, x, integer(count.run(frame)))

    return body.closed(run, [point, count, *cuts, *([by_rules] if by_rules else [])])


def _differentiated(expr: sympy.Derivative, scope: VariableScope) -> Computation | None:
    with suppress(NumericError):
        return None if (result := differentiate(expr)) is None else scope.node(result)
    return None


def limit(expr: sympy.Limit, scope: VariableScope) -> Computation:
    """A limit from one side or from both."""
    function, variable, target, direction = expr.args
    body, point = Body(function, variable, scope), scope.node(target)
    sides = [{"+": 1, "-": -1}[side] for side in str(direction)]

    def run(frame: Frame) -> Number:
        if frame.proves:
            return limiting.limit(frame, body, point.run(frame), sides)
        return limits.limit(frame, body, point.run, sides)

    return body.closed(run, [point])
