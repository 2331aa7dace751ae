"""The balls of two and three doubles that sums over data use, against Arb."""

import ctypes
import os
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx

from numeric.compiler.data.inline import DOUBLED_BITS, TRIPLED_BITS, Inline
from numeric.compiler.ir import Code
from numeric.compiler.jit import Target, host

POINTS = int(os.environ.get("DERIVE_PRIMITIVE_POINTS", "320"))
# Each function of x/3 and y, in balls and in Arb, and the range of x and y.
CASES = {
    "product": (lambda ar, x, y: ar.mul(ar.add(x, y), x), lambda x, y: (x + y) * x, -9, 9),
    "quotient": (lambda ar, x, y: ar.div(y, ar.add(x, y)), lambda x, y: y / (x + y), 1e-9, 9),
    "exp": (lambda ar, x, y: ar.exp(ar.add(x, y)), lambda x, y: (x + y).exp(), -90, 90),
    "log": (lambda ar, x, y: ar.log(ar.mul(x, y)), lambda x, y: (x * y).log(), 1e-9, 4),
    "sqrt": (lambda ar, x, y: ar.sqrt(x), lambda x, y: x.sqrt(), 1e-9, 1e9),
    "erfc": (lambda ar, x, y: ar.erfc(ar.add(x, y)), lambda x, y: (x + y).erfc(), -9, 9),
}


def balls(function, xs, ys, precision, target):
    """The centre and radius at each point; None where the result is unknown."""
    table = np.zeros((6, len(xs)))
    table[:2] = xs, ys
    code = Code(target, "void", "ptr")
    ar = Inline(code, 4, precision)
    with code.count(0, len(xs), 4) as i:
        rows = [code.parameters[0].offset(i + row * len(xs)) for row in range(6)]
        x, y = (ar.exact(row.load("double", 4)) for row in rows[:2])
        result = function(ar, ar.mul(x, ar.constant(Fraction(1, 3))), y)
        *parts, is_known = ar.unscaled(result, 2.0**500)
        for row, part in zip(rows[2:], parts):
            row.store(part.where(is_known, np.nan))
    code.leave()
    code.close().compile().function("main", None, ctypes.c_void_p)(table.ctypes.data)
    return [
        (arb(head) + tail + low, radius) if head == head else None
        for head, radius, tail, low in table[2:].T.tolist()
    ]


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("precision", [DOUBLED_BITS, TRIPLED_BITS])
@pytest.mark.parametrize(
    "target", [host(), pytest.param(Target(host().triple, "generic"), marks=pytest.mark.sweep)]
)
def test_the_radius_holds_and_is_small(name, precision, target):
    function, exact, low, high = CASES[name]
    random = np.random.default_rng(0)
    xs, ys = random.uniform(low, high, (2, POINTS)) * random.choice([1, 1, 1e-3], (2, POINTS))
    if low < 0:  # sums that cancel, by every number of bits
        ys[::3] = -xs[::3] / 3 * (1 + 2.0 ** -random.uniform(0, 60, len(ys[::3])))
    with ctx.workprec(400):
        for x, y, (centre, radius) in zip(xs, ys, balls(function, xs, ys, precision, target)):
            value = exact(arb(x) / 3, arb(y))
            assert abs(centre - value) <= radius <= (abs(value) + 1) * 2.0 ** (14 - precision)


@pytest.mark.parametrize("name", ["quotient", "exp", "log", "erfc"])
def test_what_is_out_of_range_is_unknown(name):
    xs, ys = [np.nan, np.inf, -1e300, 3], [1, 1, 1, 999 if name in ("exp", "erfc") else -1]
    assert balls(CASES[name][0], xs, ys, DOUBLED_BITS, host()) == [None] * 4
