"""Random formulas at awkward points, against mpmath. DERIVE_FUZZ_POINTS sets how many points."""

import math
import os
import random
import sys

import mpmath
import numpy as np
import pytest
import sympy

import numeric
from numeric import held
from numeric.compiler import engine
from numeric.compiler.data import sums as data_sums
from numeric.compiler.data.passes import TIERS, Summation
from numeric.compiler.float64 import bounded
from numeric.compiler.jit import Target, host
from numeric.compiler.reference import Reference
from numeric.compiler.symbolic.lower import Unsupported

POINTS = int(os.environ.get("DERIVE_FUZZ_POINTS", "1200"))
FIRST_SEED = int(os.environ.get("DERIVE_FUZZ_SEED", "0"))
POINTS_PER_FORMULA = 40
SYMBOLS = x, y, n = sympy.symbols("x y n")
j = sympy.Symbol("j")
mp = mpmath.mp.clone()

# Each function, and the largest argument at which mpmath is asked for it.
FUNCTIONS = {
    sympy.exp: (mp.exp, 1e18),
    sympy.log: (mp.log, mp.inf),
    sympy.Abs: (abs, mp.inf),
    sympy.floor: (mp.floor, 1e300),
    sympy.sin: (mp.sin, 1e300),
    sympy.cos: (mp.cos, 1e300),
    sympy.tan: (mp.tan, 1e300),
    sympy.atan: (mp.atan, 1e300),
    sympy.asin: (mp.asin, 1),
    sympy.acos: (mp.acos, 1),
    sympy.sinh: (mp.sinh, 1e9),
    sympy.cosh: (mp.cosh, 1e9),
    sympy.tanh: (mp.tanh, 1e9),
    sympy.asinh: (mp.asinh, 1e300),
    sympy.acosh: (mp.acosh, 1e300),
    sympy.atanh: (mp.atanh, 1),
    sympy.erf: (mp.erf, 1e9),
    sympy.erfc: (mp.erfc, 1e9),
    sympy.erfinv: (mp.erfinv, 1 - 1e-9),
    sympy.gamma: (mp.gamma, 1e18),
    sympy.factorial: (mp.factorial, 1e18),
    sympy.loggamma: (mp.loggamma, 1e300),
    sympy.LambertW: (mp.lambertw, 1e300),
    sympy.airyai: (mp.airyai, 1e4),
    sympy.Ei: (mp.ei, 1e4),
    sympy.Si: (mp.si, 1e4),
    sympy.zeta: (mp.zeta, 300),
    sympy.besselj: (mp.besselj, 1000),
    sympy.polygamma: (mp.polygamma, 1e4),
    sympy.binomial: (lambda a, k: mp.zero if mp.isint(k) and k < 0 else mp.binomial(a, k), 1e18),
    sympy.beta: (mp.beta, 1e18),
    sympy.lowergamma: (lambda a, z: mp.gammainc(a, 0, z), 300),
    sympy.uppergamma: (mp.gammainc, 300),
    sympy.betainc: (mp.betainc, 300),
    sympy.besseli: (mp.besseli, 1000),
    sympy.atan2: (lambda b, a: mp.atan2(b, a) if a or b else mp.nan, 1e300),
    sympy.Max: (max, mp.inf),
    sympy.Mod: (lambda a, b: a - b * mp.floor(a / b), 1e300),
}
UNARY = list(FUNCTIONS)[: list(FUNCTIONS).index(sympy.airyai)]
HIGHER = [sympy.airyai, sympy.Ei, sympy.Si, sympy.zeta, lambda a: sympy.besselj(1, a)]
FORMS = [
    *[lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / b] * 4,
    lambda a, b: abs(a) ** b,
    lambda a, b: a**n * b,
    lambda a, b: a**3 - b**2,
    lambda a, b: sympy.sqrt(a**2 + b),
    lambda a, b: sympy.exp(a) - 1,
    lambda a, b: sympy.log(1 + a),
    lambda a, b: sympy.exp(a) / (1 + sympy.exp(a)),
    lambda a, b: 1 - (1 - a) ** b,
    lambda a, b: 3 * sympy.log(a) - 7 * sympy.log(b),
    lambda a, b: sympy.log(a * sympy.exp(b)),
    lambda a, b: sympy.log((1 + sympy.erf(a)) / 2),
    lambda a, b: sympy.erf(a) - sympy.erf(b),
    lambda a, b: sympy.exp(-a) * abs(a) ** b / sympy.gamma(b + 1),
    lambda a, b: sympy.gamma(a + 2) / sympy.gamma(a) / (2 * b - 2) * (1 - b),
    lambda a, b: sum(c * a**i * b ** (4 - i) for i, c in enumerate([1, -4, 6, -4, 1])),
    lambda a, b: sympy.Piecewise((a, x < b), (b, y >= 1), (0, True)),
    lambda a, b: sympy.Sum(sympy.binomial(n, j) * a**j * b ** (n - j), (j, 1, n)),
    lambda a, b: sympy.Sum(j * a**j / sympy.factorial(j), (j, 0, n)),
    lambda a, b: sympy.Sum(a / (j + b), (j, 1, n)),
    lambda a, b: sympy.Product(1 + a / j, (j, 1, n)),
    lambda a, b: sympy.polygamma(0, a) + sympy.polygamma(1, b),
    lambda a, b: sympy.betainc(abs(a), abs(b), 0, 1 / (1 + x**2)),
    lambda a, b: n * sympy.log(a) - b - sympy.loggamma(n + 1) + sympy.loggamma(b),
    lambda a, b: sympy.besseli(1, a),
    lambda a, b: sympy.lowergamma(abs(a) + y**2, abs(b)),
    *(sympy.binomial, sympy.beta, sympy.uppergamma, sympy.atan2, sympy.Max, sympy.Mod),
]
LEAVES = [x, x, x, y, y, y, n, n, *sympy.S((1, 2, -3, sympy.S.Half, sympy.S(1) / 3, sympy.pi))]


def formula(draw, depth):
    if depth == 0 or draw.random() < 0.15:
        return draw.choice(LEAVES)
    if draw.random() < 0.3:
        return draw.choice(UNARY)(formula(draw, depth - 1))
    return draw.choice(FORMS)(formula(draw, depth - 1), formula(draw, depth - 1))


def point(draw):
    def real():
        sign = draw.choice([1, 1, 1, -1])
        return sign * draw.choice(
            [
                *(draw.random(), draw.random(), draw.uniform(0, 10), draw.uniform(0, 10)),
                *(draw.uniform(0, 800), 10 ** draw.uniform(-20, 20), 10 ** draw.uniform(-320, 308)),
                *(1 + draw.gauss(0, 1) * 10 ** draw.uniform(-16, -1), draw.randrange(9) / 2),
            ]
        )

    a = real()
    b = a * (1 + 10 ** draw.uniform(-16, -2)) if draw.random() < 0.2 else real()
    return a, b, draw.choice([draw.randrange(-1, 12), draw.randrange(40), draw.randrange(150)])


def case(seed):
    draw = random.Random(seed)
    while True:
        try:
            expr = sympy.S(formula(draw, draw.choice([1, 2, 2, 3, 3, 4])))
        except (ValueError, TypeError, ZeroDivisionError):  # SymPy refused, say, Max(I, x)
            continue
        heavy = sum(
            isinstance(e, sympy.Sum | sympy.Product) for e in sympy.preorder_traversal(expr)
        )
        if (
            expr.free_symbols
            and heavy < 2
            and not expr.has(sympy.I, sympy.zoo, sympy.nan, sympy.oo, -sympy.oo)
        ):
            return expr, [point(draw) for _ in range(POINTS_PER_FORMULA)]


def in_mpmath(expr, values):
    """Raises where a step is not a finite real number, or is too large to ask about."""
    if expr.is_Symbol:
        return mp.mpf(values[expr])
    if expr.is_Atom:
        return mp.mpf(expr.p) / expr.q if expr.is_Rational else mp.mpf(expr.evalf(mp.dps + 5))
    if isinstance(expr, sympy.Piecewise):
        return in_mpmath(next(e for e, condition in expr.args if holds(condition, values)), values)
    if isinstance(expr, sympy.Sum | sympy.Product):
        ((index, first, last),) = expr.limits
        steps = range(int(first), int(in_mpmath(last, values)) + 1)
        parts = [in_mpmath(expr.function, values | {index: i}) for i in steps]
        return sum(parts, mp.zero) if isinstance(expr, sympy.Sum) else mp.fprod(parts)
    args = [in_mpmath(arg, values) for arg in expr.args]
    if expr.is_Add or expr.is_Mul:
        return sum(args) if expr.is_Add else mp.fprod(args)
    function, limit = (mp.power, mp.inf) if expr.is_Pow else FUNCTIONS[type(expr)]
    if max(map(abs, args)) > limit or (expr.is_Pow and abs(args[1]) > 1e18):
        raise ValueError
    if limit < 1e5 and any(0 < abs(arg) < 1e-40 for arg in args):
        raise ValueError
    if {sympy.beta: min(args), sympy.uppergamma: args[-1]}.get(type(expr), 1) <= 0:
        raise ValueError  # at their poles mpmath takes limits
    result = function(*args)
    if not isinstance(result, mp.mpf) or not mp.isfinite(result):
        raise ValueError
    return result


def holds(condition, values):
    if not condition.is_Relational:
        return bool(condition.func(*(holds(part, values) for part in condition.args)))
    return bool(condition.func(int(mp.sign(in_mpmath(condition.lhs - condition.rhs, values))), 0))


def truth(expr, at, bits):
    try:
        with mp.workprec(bits):
            return in_mpmath(expr, dict(zip(SYMBOLS, at)))
    except (ValueError, ZeroDivisionError, KeyError, OverflowError, mp.NoConvergence):
        return None


def misses(expr, at, found, tolerance):
    """Whether mpmath, at each of several precisions, agrees with itself and not with us."""
    values = []
    for bits in (200, 1200, 2500, 5000):
        value = truth(expr, at, bits)
        if value is None or abs(found - value) <= tolerance * abs(value):
            return False
        values.append(value)
        if bits > 200 and abs(value) > sys.float_info.max and math.isinf(found):
            return False
        if bits > 200 and abs(value) < sys.float_info.min and abs(found) < sys.float_info.min:
            return False
    return abs(values[-1] - values[-2]) <= 1e-30 * abs(values[-1])


def is_tame(at):
    return all(1e-3 < abs(value) < 20 for value in at)


SEEDS = range(FIRST_SEED, FIRST_SEED + POINTS // POINTS_PER_FORMULA)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_result_misses(seed):
    expr, points = case(seed)
    function = numeric.lambdify(SYMBOLS, expr)
    results = [*function(*map(np.array, zip(*points))), *(function(*at) for at in points[:4])]
    # Far out, nan may mean that the reference evaluator gave up, which is no silent miss.
    checked = [(at, y) for at, y in zip(points * 2, results) if y == y or is_tame(at)]
    assert not [(at, y) for at, y in checked if misses(expr, at, y, 1e-12)], expr


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
def test_the_first_tier_keeps_a_tolerance_so_tight_that_any_slack_would_show(
    seed, run_tier, monkeypatch
):
    tolerance = [1e-15, 4e-15, 3e-14][seed % 3]
    monkeypatch.setattr(bounded, "TOLERANCE", tolerance)
    expr, points = case(-seed - 1)
    target = Target(host().triple, "generic") if seed % 4 == 0 else host()
    try:
        values, is_vouched = run_tier(1, SYMBOLS, expr, list(zip(*points)), target)
    except Unsupported:
        return
    checked = [(at, y) for at, y, is_good in zip(points, values, is_vouched) if is_good]
    assert not [(at, y) for at, y in checked if misses(expr, at, y, tolerance)], expr


EDGES = [0.0, 0.0, -0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 0.7, math.inf, -math.inf, math.nan]


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_edge_values_agree_with_the_reference_evaluator(seed, monkeypatch):
    monkeypatch.setattr(engine, "PATIENCE", 0)
    expr, draw = case(seed + 10**6)[0], random.Random(seed)
    points = [(*draw.choices(EDGES, k=2), draw.randrange(4)) for _ in range(POINTS_PER_FORMULA)]
    found = numeric.lambdify(SYMBOLS, expr)(*map(np.array, zip(*points)))
    reference = Reference(expr, ["x", "y", "n"], None)
    expected = np.array([reference.at(at, found.dtype) for at in points])
    # At an infinite input the reference may find no value where a stable form finds the limit.
    is_open = np.isnan(expected) & np.isinf(points).any(axis=1)
    is_right = np.isclose(found, expected, rtol=1e-12, atol=1e-307, equal_nan=True) | is_open
    assert not [(points[i], found[i], expected[i]) for i in np.flatnonzero(~is_right)], expr


def derivative_case(seed):
    """A derivative of the kind that likelihoods have, with much to cancel."""
    draw = random.Random(seed)
    u = draw.choice([x, -x, x / 3 + y - n / 9, x * y / 5])
    pool = [y, 1 - y, u, sympy.exp(u), sympy.exp(-u), 1 + sympy.exp(u), 1 + sympy.erf(u / 9)]
    for _ in range(4):
        a, b = draw.sample(pool, 2)
        pool.append(draw.choice([a + b, a - b, a * b, a / b, a / (a + b), y * sympy.log(a**2)]))
    return (pool[-1] + pool[-2]).diff(x, draw.randrange(3)), [point(draw) for _ in range(20)]


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_no_sum_over_data_misses_and_each_tier_keeps_its_bound(seed, monkeypatch):
    expr, points = derivative_case(seed) if seed % 2 else case(seed + 2 * 10**6)
    # Rows that repeat make the same errors, which then add up.
    copies = 1 if expr.has(sympy.Sum, sympy.Product) or seed % 8 != 1 else 600
    points += [(at[1] % 3, at[0] % 3, at[2] % 9) for at in points]
    rows = [(at, truth(expr, at, 2500), truth(expr, at, 1200)) for at in points if is_tame(at[:2])]
    rows = [
        (at, a)
        for at, a, b in rows
        if a and b and 1e-100 < abs(a) < 1e100 and abs(a / b - 1) < 1e-50
    ]
    if not rows:
        return
    data, i = [sympy.IndexedBase(name) for name in "XYN"], sympy.Symbol("i")
    try:
        term = expr.xreplace({s: d[i] for s, d in zip(SYMBOLS, data)})
    except ZeroDivisionError:  # SymPy refused
        return
    centre = sympy.Symbol("c")
    terms = [term, data[0][i] * data[1][i] * term, term - centre]
    with mp.workprec(2500):
        mean = float(mp.fsum(value for _, value in rows) / len(rows) * (1 + 1e-7))
        exact = [
            mp.fsum(value for _, value in rows),
            mp.fsum(value * at[0] * at[1] for at, value in rows),
            mp.fsum(value - mean for _, value in rows),
        ]
        exact = [value * copies for value in exact]
    seen = []
    monkeypatch.setattr(data_sums, "Summation", lambda *args: seen.append(args) or Summation(*args))
    sums = [held.Sum(t, (i, 0, len(rows) * copies - 1)) for t in terms]
    columns = map(np.array, zip(*(at for at, _ in rows * copies)))
    found = numeric.lambdify([*data, centre], sums)(*columns, mean)
    with mp.workprec(2500):
        assert all(abs(a - b) <= 1e-12 * abs(b) for a, b in zip(found, exact)), expr
        for tier in TIERS if seen and len(seen[0][0].numbers) == 3 else ():
            if all(seen[0][0].has(tier, k) for k in range(3)):
                for k, (head, tail, bound) in Summation(*seen[0]).totals(tier).items():
                    assert abs(exact[k] - head - tail) <= bound, (expr, tier)


@pytest.mark.sweep
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 6])
def test_no_higher_function_of_a_formula_misses(seed):
    draw = random.Random(seed)
    expr = HIGHER[seed % len(HIGHER)](x * draw.choice(LEAVES) - y) * y + draw.choice(LEAVES)
    points = [point(draw) for _ in range(POINTS_PER_FORMULA)]
    results = numeric.lambdify(SYMBOLS, expr)(*map(np.array, zip(*points)))
    checked = [(at, y) for at, y in zip(points, results) if y == y or is_tame(at)]
    assert not [(at, y) for at, y in checked if misses(expr, at, y, 1e-12)], expr


@pytest.mark.sweep
@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 3])
def test_each_part_of_a_complex_value_agrees_with_the_reference_evaluator(seed):
    draw = random.Random(seed)
    f, g = draw.choices([sympy.sqrt, *UNARY[:3], *UNARY[4:16]], k=2)
    expr = draw.choice(FORMS[:4])(f(x * draw.choice([1, sympy.I, y])), g(y + x**2))
    pairs = [point(draw)[:2] for _ in range(20 * POINTS_PER_FORMULA)]
    numbers = [complex(*pair) for pair in pairs if all(1e-20 < abs(part) < 9 for part in pair)]
    points = [*zip(numbers, reversed(numbers))][:POINTS_PER_FORMULA]
    found = numeric.lambdify([x, y], expr)(*map(np.array, zip(*points)))
    reference = Reference(expr, ["x", "y"], None)
    expected = np.array([reference.at(at, found.dtype) for at in points])
    np.testing.assert_allclose(found.view(float), expected.view(float), rtol=1e-12, atol=1e-307)


def test_the_check_catches_plain_floating_point():
    expr, at = sympy.log(1 + x), (1e-9, 0.0, 0)
    assert misses(expr, at, math.log(1 + 1e-9), 1e-12)
    assert misses(expr, at, math.nan, 1e-12)
    assert not misses(expr, at, math.log1p(1e-9), 1e-12)
