"""Dot products of weights and columns over a block, with bounds on their errors.

A running total is four vectors, LANES apart: three limbs and an error bound.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import reduce
from itertools import accumulate
from operator import add

from numeric.compiler.data.block import ERROR, HEAD, LOW, PARTS, TAIL, line
from numeric.compiler.data.inline import DOUBLED_BITS, TRIPLED_BITS
from numeric.compiler.double_double.doubled import two_product, two_sum
from numeric.compiler.double_double.expansions import UNIT, bounded, normalised, total
from numeric.compiler.ir import LANES, Value, Variable
from numeric.compiler.stages import register_width

TOTAL = PARTS * LANES


def add_plainly(
    rows: Value,
    weight: Value,
    a: Value,
    others: Callable[[], AbstractContextManager[tuple[Value, Value]]],
) -> None:
    """Add weight * a * b in float64, for each line b and running total that a loop yields."""
    code = rows.code
    width = register_width(code.target)
    # So many vectors are added in pairs, and then to a compensated total. They fill half of the
    # registers. A weight is rounded by its two products and by each level of the pairs.
    size = width
    roundings = 2 + math.log2(size)
    with code.count(0, rows, size * width) as start:

        def group(place: Value) -> list[Value]:
            first = place.offset(start)
            return [first.offset(j * width).load("double", width) for j in range(size)]

        heads, radii, factors = group(weight), group(line(weight, ERROR)), group(a)
        w = [head * x for head, x in zip(heads, factors)]
        e = [abs(y).fma(roundings * UNIT, r * abs(x)) for y, r, x in zip(w, radii, factors)]
        with others() as (second, place):
            b, (head, tail, _, error) = group(second), load_total(place, width, LANES)
            head, carry = two_sum(head, _pairwise_dot(w, b))
            # The total comes in last, as the next group has to wait for it.
            bound = e[0] * abs(b[0])
            for radius, x in zip(e[1:], b[1:]):
                bound = radius.fma(abs(x), bound)
            error += bound
            # The rounding of the tail is of the second order.
            for k, part in ((0, head), (1, tail + carry), (3, error)):
                place.offset(k * LANES).store(part)


def _pairwise_dot(x: Sequence[Value], y: Sequence[Value]) -> Value:
    if len(x) == 2:
        return x[0].fma(y[0], x[1] * y[1])
    half = len(x) // 2
    return _pairwise_dot(x[:half], y[:half]) + _pairwise_dot(x[half:], y[half:])


def add_precisely(
    rows: Value, weight: Value, factors: Sequence[Value], place: Value, limbs: int
) -> None:
    """Add a weight times one or two lines. The bound stays 0 as long as nothing is rounded."""
    code = rows.code
    width, tolerance = register_width(code.target), 0.5 ** (DOUBLED_BITS, TRIPLED_BITS)[limbs - 2]
    *sums, error = map(Variable, load_total(place, width, LANES))
    with code.count(0, rows, width) as at:
        radius, *w = (
            line(weight.offset(at), k).load("double", width)
            for k in (ERROR, HEAD, TAIL, LOW)[: limbs + 1]
        )
        factor = [x.offset(at).load("double", width) for x in factors]
        factor = list(two_product(*factor)) if factor[1:] else factor
        term = total([bounded(w, 1.0) * bounded(factor, 1.0)], tolerance)
        is_rounded = reduce(add, map(abs, [*w[1:], *factor[1:]])) > 0
        radius = abs(w[0]).where(is_rounded, 0).fma(term.error, radius)
        new, rounding = _merged([x.get() for x in sums[:limbs]], [x.value for x in term.limbs])
        for variable, part in zip(sums, new):
            variable.set(part)
        error.set(error.get() + radius.fma(abs(factor[0]), rounding))
    store_total(place, [x.get() for x in (*sums, error)], LANES)


def _merged(x: Sequence[Value], y: Sequence[Value]) -> tuple[list[Value], Value]:
    """The sum of two numbers with equally many limbs, and a bound on its error."""
    limbs: list[Value] = []
    carries: list[Value] = []
    for limb, other in zip(x[:-1], y):
        terms, carries = [other, *carries], []
        for term in terms:
            limb, carry = two_sum(limb, term)
            carries.append(carry)
        limbs.append(limb)
    partial_sums = list(accumulate([y[len(limbs)], *carries, x[-1]]))[1:]
    return [*limbs, partial_sums[-1]], reduce(add, map(abs, partial_sums)) * UNIT


def added_up(first: Value, count: Value | int, step: Value | int, spacing: int) -> list[Value]:
    """The limbs and bound of a sum of scalar totals, `step` apart, whose parts have this spacing.

    If it is infinite or nan, its other limbs are 0.
    """
    code = first.code
    *sums, rounding, error = (Variable(code.constant(0)) for _ in range(PARTS + 1))
    with code.count(0, count) as i:
        *limbs, radius = load_total(first.offset(i * step), 1, spacing)
        limbs, lost = _merged([x.get() for x in sums], limbs)
        for variable, part in zip(sums, limbs):
            variable.set(part)
        rounding.set(rounding.get() + lost)
        error.set(error.get() + radius)
    head, *_ = limbs = [x.get() for x in sums]
    is_finite = abs(head) < math.inf
    limbs = [limb.value for limb in normalised(limbs).limbs]
    limbs = [x.where(is_finite, y) for x, y in zip(limbs, (head, 0, 0))]
    return [*limbs, error.get() + rounding.get().where(is_finite, 0)]


def load_total(place: Value, width: int, spacing: int) -> list[Value]:
    """The limbs and the error bound of a total."""
    return [place.offset(k * spacing).load("double", width) for k in range(PARTS)]


def store_total(place: Value, parts: Sequence[Value], spacing: int) -> None:
    """The reverse of `load_total`."""
    for k, part in enumerate(parts):
        place.offset(k * spacing).store(part)
