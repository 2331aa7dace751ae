"""The kernel for inputs in known ranges, against mpmath and the double-double tier."""

import ctypes
import math
import os

import mpmath
import numpy as np
import pytest
import sympy
from sympy import exp, log, sqrt

import numeric
from numeric.compiler import engine
from numeric.compiler.certified import Account, Certificate, can_certify, certified_kernel
from numeric.compiler.driver import DOUBLES, INTEGERS, SCALAR
from numeric.compiler.float64 import bounded
from numeric.compiler.ir import LANES, Code
from numeric.compiler.jit import host
from numeric.compiler.kernel import SIGNATURE, Program
from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.graph import node
from tests.compiler.test_fuzz import SYMBOLS, case, misses, truth

FORMULAS = int(os.environ.get("DERIVE_FUZZ_POINTS", "1200")) // 40
x, y, n = SYMBOLS
RANGES = [(0.25, 1), (0, 1), (1, 2), (1, 8), (0.5, 64), (-1, 1), (-4, -1), (-32, 32), (2**-20, 1)]


def certified(expr, ranges, columns, has_edges=False):
    """The values of the certified kernel alone, and the vectors that it vouches for."""
    program = Program([node("input", value=s.name) for s in SYMBOLS], lower([expr]))
    program = program.with_edges_within(ranges) if has_edges else program
    if not can_certify(program.attempts[0]):
        raise Unsupported
    stub = Code(host(), *SIGNATURE)
    stub.parameters[4].store(stub.constant(-1, "i8"))
    stub.leave(stub.constant(1, "i1"))
    general, alarm, certificate = stub.close().compile(0), ctypes.c_int64(), Certificate(program)
    account, certificate.ranges = (
        Account(general.address("main"), 0, ctypes.addressof(alarm)),
        ranges,
    )
    kinds = bytes(
        SCALAR if c.size == 1 else INTEGERS if c.dtype == int else DOUBLES for c in columns
    )
    pointer, count = ctypes.c_void_p, ctypes.c_int64
    kernel = certified_kernel(kinds, certificate, account, host()).compile()
    values = np.empty(len(columns[0]))
    flags = np.empty(len(values) // LANES + 8, np.uint8)
    addresses = (pointer * 4)(*(c.ctypes.data for c in (*columns, values)))
    run = kernel.function("main", ctypes.c_bool, pointer, pointer, count, count, pointer)
    run(addresses, kinds, 0, len(values), flags.ctypes.data)
    return values, flags[:-8] == 0


def wrongly_vouched(seed, run_tier):
    """Each vector repeats one point, so that a doubtful point hides no other."""
    draw, expr = np.random.default_rng(seed), case(seed)[0]
    ranges = [*(RANGES[i] for i in draw.integers(len(RANGES), size=2)), (seed % 2, 8)]
    points = [draw.uniform(low, high, 200) for low, high in ranges[:2]]
    for column, (low, high) in zip(points, ranges):
        near = draw.choice([low, high, (low + high) / 2, 1, 0], 200)
        near = near + draw.choice([-1, 0, 1], 200) * 10 ** draw.uniform(-17, -1, 200)
        np.putmask(column, draw.random(200) < 0.4, near)
    np.putmask(points[1], draw.random(200) < 0.1, points[0] * (1 + 1e-9))
    points.append(draw.integers(-1, 10, 200))
    try:
        columns = [np.repeat(c, LANES) for c in points]
        values, is_vouched = certified(expr, ranges, columns, has_edges=seed % 3 == 0)
    except Unsupported:
        return 0, []
    values, (careful, is_sure) = values[::LANES], run_tier(2, SYMBOLS, expr, points)
    with np.errstate(all="ignore"):
        agrees = is_sure & ((abs(values - careful) <= 1e-12 * abs(careful)) | (values == careful))
    suspects = [
        ([c[i].item() for c in points], values[i]) for i in np.flatnonzero(is_vouched & ~agrees)
    ]
    wrong = [
        (expr, at, value)
        for at, value in suspects[:5]
        if misses(expr, at, value, 1e-12) or (math.isnan(value) and truth(expr, at, 200))
    ]
    return is_vouched.sum(), wrong


def test_what_a_certified_kernel_vouches_for_is_right(run_tier):
    counts, wrong = zip(*(wrongly_vouched(seed, run_tier) for seed in range(FORMULAS)))

    assert not any(wrong)
    assert sum(counts) > 30 * FORMULAS


def test_a_bound_that_is_too_lenient_would_be_caught(run_tier, monkeypatch):
    monkeypatch.setattr(bounded, "TOLERANCE", 1.0)

    assert any(wrongly_vouched(seed, run_tier)[1] for seed in range(100))


@pytest.mark.parametrize("intruder", [0.0, -0.0, -1.0, 0.99, 2.01, 1e300, np.inf, np.nan])
def test_an_input_out_of_range_fails_its_vector(intruder):
    column = np.full(2 * LANES, 1.5)
    column[LANES + 5] = intruder
    columns = [column, np.ones(1), np.ones(2 * LANES, int)]

    assert certified(x * y * n, [(1, 2)] * 3, columns)[1].tolist() == [True, False]


def test_a_function_stays_right_as_its_inputs_leave_each_range(monkeypatch):
    kernels, write = [], engine.certified_kernel
    monkeypatch.setattr(engine, "certified_kernel", lambda *a: kernels.append(a) or write(*a))
    f = numeric.lambdify([x, y], sqrt(x + y) - sqrt(x) + log(1 + exp(-y)))
    for power in range(0, 15, 2):
        xs = np.random.default_rng(power).uniform(1, 2, 5003) * 10.0**power
        for _ in range(3):
            found = f(xs, 30.0)
        with mpmath.workdps(80):
            for at, value in zip(map(mpmath.mpf, xs[::-500]), found[::-500]):
                exact = mpmath.sqrt(at + 30) - mpmath.sqrt(at) + mpmath.log1p(mpmath.exp(-30))
                assert abs(value - exact) <= 1e-12 * exact

    assert 2 <= len(kernels) <= 8


def test_a_certified_kernel_takes_edge_values_that_are_common():
    xs = np.resize([0, 1, 2, 0.5], 4000)
    ys = np.resize([0, 1, 3], 4000)
    f = numeric.lambdify([x, y], (exp(x) - exp(y)) / (1 + 2 / x))
    for _ in range(4):
        found = f(xs, ys)
    ((account, certificate),) = f._entrywise.formulas.engine._accounts.values()

    np.testing.assert_allclose(found, (np.exp(xs) - np.exp(ys)) * xs / (xs + 2), 1e-12)
    assert certificate.program.has_edges and not certificate.is_void and account.credit > 0


def test_zeros_and_infinities_after_ordinary_values():
    f, plain = numeric.lambdify([x], 1 / (1 + 2 / x) + sympy.erfc(x)), np.linspace(1, 2, 4000)
    f(plain)
    for _ in range(3):
        found = f(np.resize([0, np.inf, np.nan, 2], 4000))

    np.testing.assert_allclose(found, np.resize([1, 1, np.nan, 0.5 + math.erfc(2)], 4000), 1e-12)
