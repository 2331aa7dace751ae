"""The header's claim, tried on the exported code against mpmath, at points of the test's own."""

import math
import random
import re
import runpy
from pathlib import Path

import mpmath
import pytest
import sympy

import derive
from derive.notation import read, to_sympy
from numeric.held import release
from numeric.statistical import Defined

FORMULAS = Path(__file__).with_name("formulas.txt").read_text().splitlines()


def draw(chooser, earlier):
    sign, kind = chooser.choice((-1, 1, 1)), chooser.randrange(8)
    if kind == 0:
        return float(chooser.randint(-3, 40))
    if kind == 1:
        return chooser.choice([1.0, *earlier]) * (1 + sign * 10 ** chooser.uniform(-16, 0))
    spread = (1, 1, 3, 16, 40, 300)[kind - 2]
    return sign * 10 ** chooser.uniform(-spread, spread)


def reference(formula):
    expr = release(to_sympy(read(formula)))
    expr = expr.replace(lambda x: isinstance(x, Defined), lambda x: x.definition())
    symbols = sorted(expr.free_symbols, key=str)
    inverse = {"erfcinv": lambda q: mpmath.erfinv(1 - q)}
    return len(symbols), sympy.lambdify(symbols, expr, [inverse, "mpmath"])


def exact_value(function, point, digits):
    with mpmath.workdps(digits):
        try:
            value = function(*map(mpmath.mpf, point))
        except (ZeroDivisionError, ValueError, OverflowError):
            return math.nan
        return float(value) if isinstance(value, mpmath.mpf) else math.nan


def misses(line, path, count, load=lambda path: runpy.run_path(str(path))["f"]):
    """The points in the function's range at which it breaks its header's claim."""
    formula, _, assume = line.partition(";")
    derive.export(formula, path, assume.strip(), name="f")
    rtol, atol = map(float, re.search(r"rtol (\S+) +atol (\S+)", path.read_text()).groups())
    function, (arity, exact), chooser = load(path), reference(formula), random.Random(line)
    found = []
    for _ in range(200 * count):
        point = []
        for _ in range(arity):
            point.append(draw(chooser, point))
        try:
            got = function(*point)
        except (ValueError, ArithmeticError) as error:
            if "needs" in str(error):
                continue
            got = math.nan
        values = (exact_value(exact, point, digits) for digits in (60, 400, 1500))
        for value in values:  # more digits only for what seems to miss
            if is_near := abs(got - value) <= rtol * abs(value) + atol:
                break
            if math.isinf(value) or (math.isnan(value) and not math.isfinite(got)):
                break
        if math.isfinite(value) and not is_near:
            found.append((point, got, value))
        if (count := count - 1) == 0:
            return found
    raise AssertionError("Too few points are in range.")


@pytest.mark.sweep
@pytest.mark.parametrize("line", FORMULAS[::4])
def test_the_claim_holds_at_fresh_points(line, tmp_path):
    assert misses(line, tmp_path / "f.py", 100) == []


def test_the_formula_as_written_would_miss_the_claim(tmp_path):
    def as_written(path):
        return lambda x: math.sqrt(x**2 + 1) - x

    assert misses("sqrt(x^2 + 1) - x", tmp_path / "f.py", 50, as_written)


# Each with points at its mode and far in its tails, where it is narrowest.
DENSITIES = [
    ("exp(-m)*m^k/k! ; m > 0, k nonnegative integer", [(1e14, 1e14 + 3e8), (0, 1e-50), (25, 20.5)]),
    pytest.param(
        "b^a*x^(a-1)*exp(-b*x)/gamma(a) ; a > 0, b > 0, x > 0",
        [(9e7, 0.3, 3.01e8), (9e7, 0.3, 3e8), (1e-50, 2, 1e-60)],
        marks=pytest.mark.sweep,
    ),
    (
        "exp(-(log(x) - m)^2/(2*s^2))/(x*s*sqrt(2*pi)) ; x > 0, s > 0",
        [(-230.1, 1e-4, math.exp(-230.0965)), (7.14, 6.07, 1.1e-100)],
    ),
    pytest.param(
        "x^(a-1)*(1-x)^(b-1)*gamma(a + b)/(gamma(a)*gamma(b)) ; 0 < x < 1, a > 0, b > 0",
        [(3.04e6, 7e6, 0.3), (1e-20, 50, 1e-9), (50, 1, 0.999)],
        marks=pytest.mark.sweep,
    ),
    pytest.param(
        "Phi((log(x) - m)/s) ; x > 0, s > 0",
        [(-230.1, 1e-4, math.exp(-230.1035))],
        marks=pytest.mark.sweep,
    ),
]


@pytest.mark.parametrize(("line", "points"), DENSITIES)
def test_a_density_is_short_plain_code_that_keeps_its_claim(line, points, tmp_path):
    assert misses(line, path := tmp_path / "f.py", 20) == []
    text, function = path.read_text(), runpy.run_path(str(path))["f"]
    rtol = float(re.search(r"rtol (\S+) +atol 1e-290", text)[1])
    exact = reference(line.partition(";")[0])[1]

    assert len(text.splitlines()) < 80
    for point in points:
        assert function(*point) == pytest.approx(exact_value(exact, point, 120), rel=rtol, abs=0)


@pytest.mark.sweep
def test_the_claim_holds_where_one_less_phi_is_too_small_to_subtract(tmp_path):
    derive.export("phi(x)/(1 - Phi(x))", path := tmp_path / "mills.py")

    assert runpy.run_path(str(path))["mills"](1e4) == pytest.approx(1e4 + 1e-4, rel=1e-9)
