"""The error bound is only as good as the error stated for each primitive: check each on Arb."""

import ctypes
import os

import numpy as np
import pytest
from flint import arb, ctx

from numeric.compiler import factorials, primitives
from numeric.compiler.double_double.doubled import Doubled
from numeric.compiler.ir import LANES, Code
from numeric.compiler.jit import Target, host
from numeric.compiler.primitives import ERROR

POINTS = int(os.environ.get("DERIVE_PRIMITIVE_POINTS", "320"))


def evaluate(primitive, columns, target, doubled=False, is_staged=False):
    """The results at each point as exact balls, and the arguments that they belong to."""
    random = np.random.default_rng(1)
    tails = [x * random.uniform(-1, 1, len(x)) * 2.0**-54 * doubled for x in columns]
    table = np.zeros((8, len(columns[0])))
    table[: 2 * len(columns)] = [row for pair in zip(columns, tails) for row in pair]
    code = Code(target, "void", "ptr")
    code.is_staged = is_staged
    with code.count(0, table.shape[1], LANES) as i:
        rows = [code.parameters[0].offset(i + row * table.shape[1]) for row in range(8)]
        loaded = [row.load("double", LANES) for row in rows]
        args = [Doubled(*loaded[j : j + 2]) if doubled else loaded[j] for j in (0, 2)]
        results = primitive(*args[: len(columns)])
        results = results if isinstance(results, tuple | list) else [results]
        for j, y in enumerate(results):
            rows[2 * j].store(y.head)
            rows[2 * j + 1].store(y.tail if isinstance(y, Doubled) else y.lift(0))
    code.leave()
    code.close().compile().function("main", None, ctypes.c_void_p)(table.ctypes.data)

    def exact(heads, tails):
        return zip(*([arb(h) + arb(t) for h, t in zip(*pair)] for pair in zip(heads, tails)))

    return zip(exact(columns, tails), exact(table[: 2 * len(results) : 2], table[1::2]))


def spread(low, high, signed=False):
    """Half of the points evenly over a range, and half evenly over its logarithm."""
    random = np.random.default_rng(0)
    even, logs = random.uniform(low, high, POINTS // 2), random.uniform(0, 1, POINTS // 2)
    x = np.concatenate([even, low * (high / low) ** logs])
    return [x * random.choice([-1, 1] if signed else [1], POINTS)]


def beyond_the_mean():
    random = np.random.default_rng(0)
    a = np.exp(random.uniform(-5, 4, POINTS) * random.choice([1, 1, 4], POINTS))
    a *= random.choice([1, 1, -1], POINTS)
    shape = np.maximum(a, 0)
    return [a, shape + (1.91 * shape**0.5 + 1.91) * np.exp(random.exponential(0.7, POINTS))]


def power(k):
    return arb(2) ** k


def erfinv_ratio(w):
    x = (-(-w).expm1()).sqrt()
    return ((-w).exp() / (1 + x)).erfcinv() / x


def scaled_uppergamma(a, x):
    with ctx.workprec(2000):
        return x**a * (-x).exp() / x.gamma_upper(a) if abs(a) < 300 else deep_fraction(a, x)


def deep_fraction(a, x):
    tail = arb(0)
    for n in range(700, 0, -1):
        tail = (n * (n - a) / (x + 2 * n + 1 - a - tail)).mid()
    return x + 1 - a - tail


# name: the primitive, its points, (found, true) from arguments and results, the error allowed
BOTH = {
    "exp": (
        primitives.exp_parts,
        spread(1e-9, 5e5, True),
        lambda x, q, k: ((1 + q) * power(k), x.exp()),
        lambda x, y, wide: y * (ERROR["exp"] - 1 + wide * abs(x)),
    ),
    "log": (
        primitives.log_near_one,
        [spread(1e-9, 0.41, True)[0].clip(-0.2929)],
        lambda f, y: (y, f.log1p()),
        lambda f, y, wide: y * ERROR["log"],
    ),
    "sin": (
        lambda x: primitives.sine(x, x.head.lift(0)),
        spread(1e-9, 5e5, True),
        lambda x, y: (y, x.sin()),
        lambda x, y, wide: y * ERROR["sin"] + abs(x) * (wide or 2.0**-50),
    ),
    "cos": (
        lambda x: primitives.sine(x, x.head.lift(1)),
        [np.arange(POINTS) * np.pi / 4],
        lambda x, y: (y, x.cos()),
        lambda x, y, wide: y * ERROR["sin"] + abs(x) * (wide or 2.0**-50),
    ),
    "atan": (
        primitives.atan,
        spread(1e-3, 5, True),
        lambda x, y: (y, x.atan()),
        lambda x, y, wide: y * ERROR["atan"],
    ),
    "erf": (
        primitives.erf,
        spread(1e-5, 7, True),
        lambda x, y: (y, x.erf()),
        lambda x, y, wide: y * ERROR["erf"],
    ),
    "erfc": (
        primitives.erfc_parts,
        spread(1e-2, 700, True),
        lambda x, m, k: (m * power(k), x.erfc()),
        lambda x, y, wide: y * (ERROR["erfc"] + wide * 2 * x * x),
    ),
    "small gamma": (
        primitives.small_gamma,
        spread(1e-5, 8),
        lambda x, y: (y, x.gamma()),
        lambda x, y, wide: y * ERROR["gamma"],
    ),
    "lgamma": (
        primitives.lgamma,
        spread(0.1, 1e4),
        lambda x, y: (y, x.lgamma()),
        lambda x, y, wide: y * ERROR["lgamma"] + ERROR["gamma"],
    ),
    "legendre": (
        primitives.legendre,
        beyond_the_mean(),
        lambda a, x, y: (y, scaled_uppergamma(a, x)),
        lambda x, y, wide: y * ERROR["legendre"] + wide * abs(x),
    ),
}
DOUBLES_ONLY = {
    "expm1": (
        primitives.expm1,
        spread(1e-2, 3, True),
        lambda x, y: (y, x.expm1()),
        lambda x, y, wide: y * ERROR["expm1"],
    ),
    "log1p": (
        primitives.log1p_parts,
        [spread(1e-3, 4)[0] / 1.1 - 0.7],
        lambda x, l, k: (l, x.log1p() - k * arb(2).log()),
        lambda x, y, wide: y * ERROR["log1p"],
    ),
    "erfinv": (
        primitives.erfinv_ratio,
        spread(1e-2, 676),
        lambda w, y: (y, erfinv_ratio(w)),
        lambda x, y, wide: y * ERROR["erfinv"],
    ),
    "large gamma": (
        primitives.large_gamma_parts,
        spread(8, 5e5),
        lambda x, m, k: (m * power(k), x.gamma()),
        lambda x, y, wide: y * (ERROR["gamma"] + x),
    ),
}
CASES = [(name, form) for name in BOTH | DOUBLES_ONLY for form in ("plain", "staged")]
CASES += [(name, "wide") for name in BOTH]
WITHOUT_FMA = Target(host().triple, "generic")


@pytest.mark.parametrize("target", [host(), WITHOUT_FMA], ids=["host", "generic"])
@pytest.mark.parametrize(("name", "form"), CASES)
def test_a_primitive_errs_by_no_more_than_is_stated(name, form, target):
    primitive, points, compare, allowed = (BOTH | DOUBLES_ONLY)[name]
    shares, wide = [], form == "wide"
    with ctx.workprec(300):
        unit = power(-Doubled.precision if wide else -53)
        for args, results in evaluate(primitive, points, target, wide, form == "staged"):
            found, true = compare(*args, *results)
            error = abs(found - true)
            shares.append(
                0.0
                if error.is_zero()
                else float(error / (unit * allowed(args[-1], abs(true), wide)))
            )
    assert np.max(shares) <= 1


def test_every_tabled_factorial_is_within_its_stated_error():
    whole = [np.arange(1.0, factorials.TABLE_SIZE + LANES + 1)]
    with ctx.workprec(100):
        for (x,), (m, k, error) in evaluate(factorials.gamma_parts, whole, host()):
            assert abs(m * power(k) / x.gamma() - 1) < error * 2.0**-53
        for (x,), (y, error) in evaluate(factorials.lgamma, whole, host()):
            assert abs(y - x.lgamma()) <= error * 2.0**-53
