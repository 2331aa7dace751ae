import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import flint
import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Indexed, IndexedBase, Piecewise, Product, Rational, Sum, binomial, exp, log, sqrt
from sympy.codegen.cfunctions import hypot, log2, log10
from sympy.codegen.numpy_nodes import logaddexp

from derive import verify
from numeric import NumericError, held
from numeric.exact import Evaluator, evaluate
from numeric.exact.functions import FUNCTIONS
from tests.exact.test_functions import CASES

x, y, n, k = sympy.symbols("x y n k")
doubles = st.floats(allow_nan=False, allow_infinity=False)


def test_a_rational_result_is_exact():
    value = evaluate(
        (1 - 2 * x) / 16 + binomial(n, 2) / sympy.gamma(n), {x: Fraction(1, 6), "n": 5}
    )

    assert value.exact == Rational(1, 24) + Rational(10, 24)
    assert value.text() == "11/24"


def test_an_irrational_result_has_the_digits_asked_for():
    value = evaluate(exp(x), {x: 1}, digits=60)

    assert value.exact is None
    assert value.text() == "2.7182818284590452"
    with mpmath.workdps(70):
        assert abs(value.mpmath() - mpmath.e) < mpmath.mpf(10) ** -60


@given(doubles, doubles)
def test_arithmetic_rounds_as_the_hardware_does(a, b):
    assert Evaluator(x * y, [x, y]).double(a, b) == a * b
    assert Evaluator(x - y, [x, y]).double(a, b) == a - b
    assert Evaluator(sqrt(abs(x)), [x]).double(a) == math.sqrt(abs(a))


@pytest.mark.parametrize(
    ("expr", "at", "expected"),
    [
        ((exp(x) - 1 - x) / x**2, 1e-120, 0.5),
        (log(1 + exp(x)), -700.0, math.exp(-700)),
        (exp(x), -745.0, 5e-324),
        (exp(x), 710.0, math.inf),
        (2**2**x, 70, math.inf),
        (-exp(-x), math.inf, 0.0),
        (log(x), 0, -math.inf),
        (sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1, 0.3, 0.0),
        (sympy.sin(sympy.pi * x), 10**20, 0.0),
        (1 / sympy.factorial(x), -3, 0.0),
        (x**x, 0, 1.0),
        (log10(x) + log2(8 * x / 1000) + hypot(x, 0), 1000, 1006.0),
        (logaddexp(x, 0), 800, 800.0),
        (Piecewise((1, sympy.Contains(x, sympy.Interval.Lopen(0, 1))), (2, True)), 0, 2.0),
        (held.floor(sympy.polygamma(1, x)), -0.5, 8.0),
        (held.floor(log(x) / log(2)), 8, 3.0),
        (held.floor(sympy.tanh(x)), 1000, 0.0),
        (held.Mod(x, -3), 7, -2.0),
        (Piecewise((1 / x, x > 0), (5, True)), 0, 5.0),
        (sympy.rf(x, 1) + sympy.rf(x - 2, x), 0, 1.0),
        (x * exp(x**2) * sympy.erfc(x), 1e30, 0.5641895835477563),
    ],
)
def test_hard_points_are_rounded_correctly(expr, at, expected):
    assert Evaluator(expr, [x]).double(at) == expected


@pytest.mark.parametrize(
    ("expr", "at", "status"),
    [
        (1 / x, 0, "undefined"),
        (x * log(x), 0, "undefined"),
        (sympy.gamma(x), -2, "undefined"),
        (x + 1, math.nan, "undefined"),
        (Piecewise((1, x > 0)), -1, "undefined"),
        (Sum(x**k, (k, 0, sympy.oo)), 2, "diverges"),
        (x**x**x**x, 9, "unknown"),
        (sympy.factorial(sympy.factorial(sympy.factorial(x))), 9, "unknown"),
        (Sum(sympy.sin(k), (k, 1, x)), 10**12, "unknown"),
        (sympy.zeta(x * sympy.I), 10**15, "unknown"),
    ],
)
def test_the_reasons_for_having_no_value_are_kept_apart(expr, at, status):
    assert evaluate(expr, {x: at}).status == status
    assert math.isnan(Evaluator(expr, [x]).double(at))


def test_values_off_the_real_domain_are_principal_and_have_no_double():
    root = Evaluator(x ** Rational(1, 3), [x])

    assert complex(root.value(-8)) == complex(1, math.sqrt(3))
    assert math.isnan(root.double(-8))
    assert Evaluator(sqrt(x) * sqrt(y), [x, y]).double(-2, -8) == -4


def test_a_nan_in_a_branch_that_is_not_taken_does_no_harm():
    assert Evaluator(Piecewise((x, y > 0), (y, True)), [x, y]).double(math.nan, -2) == -2


def test_a_tower_of_powers_is_not_written_out():
    assert evaluate(x**x**x, {x: 9}).text(10) == "4.281247732e+369693099"


ARGUMENTS = {
    2: """atan2 RisingFactorial FallingFactorial binomial beta lowergamma uppergamma expint besseli
        besselj besselk bessely polylog elliptic_f hankel1 hankel2 Max Min Mod KroneckerDelta""",
    "whole": """factorial2 bernoulli subfactorial bell euler partition totient mobius lucas
        divisor_sigma""",
    "degree": "polygamma legendre chebyshevt chebyshevu laguerre hermite hermite_prob",
}
OTHERS = [
    sympy.betainc(x, y, Rational(1, 10), Rational(9, 10)),
    sympy.betainc_regularized(x, y, 0, Rational(1, 5)),
    sympy.hyper([x, y], [3], Rational(-1, 2)),
    sympy.hyper([-3, x, 1], [y], 2),
    sympy.meijerg([[x], []], [[y], []], Rational(1, 3)),
    sympy.lerchphi(y, x, x),
    sympy.jacobi(n, x, y, y),
    sympy.gegenbauer(n, x, y),
    sympy.assoc_laguerre(n, x, y),
    sympy.harmonic(n, y) + sympy.zeta(x, y),
    sympy.lowergamma(150 * x, 300 * y) / sympy.uppergamma(150 * x, 300 * y),
]


def calls():
    covered = {type(call).__name__ for expr in OTHERS for call in expr.atoms(sympy.Function)}
    covered |= {case[0] for case in CASES}
    for name in sorted(FUNCTIONS.keys() - covered - {"log1p", "expm1", "erfcinv"}):
        kind = next((kind for kind, names in ARGUMENTS.items() if name in names.split()), 1)
        arguments = {1: [y], 2: [x, y], "whole": [n], "degree": [n, y]}[kind]
        yield getattr(sympy, name)(*arguments)
    yield from (f(x) for f in (sympy.asin, sympy.acos, sympy.atanh, sympy.zeta, sympy.harmonic))
    yield from OTHERS


@pytest.mark.parametrize("expr", list(calls()), ids=str)
def test_functions_agree_with_sympy(expr):
    point = {x: Rational(7, 3), y: Rational(2, 7), n: 6}

    assert complex(evaluate(expr, point)) == pytest.approx(
        complex(expr.subs(point).n(30)), rel=1e-14
    )


def test_nested_sums_and_products_are_exact():
    expr = Sum(Product(x + y, (y, 1, k)) / k, (k, 1, n))
    expected = sum(math.prod(Fraction(1, 3) + j for j in range(1, i + 1)) / i for i in range(1, 9))

    assert evaluate(expr, {x: Fraction(1, 3), n: 8}).exact == expected


def test_a_backward_sum_is_empty_by_convention():
    empty, backward = (evaluate(Sum(k, (k, 5, n)), {n: last}) for last in (4, 2))

    assert (empty.exact, empty.by_convention) == (0, False)
    assert (backward.exact, backward.by_convention) == (0, True)


def test_a_sum_of_millions_of_terms_is_rigorous():
    second_moment = Sum(k**2 * binomial(n, k) * x**k * (1 - x) ** (n - k), (k, 0, n))
    value = Evaluator(second_moment, [n, x]).rounded(2 * 10**6, 0.25)

    assert value.rigorous
    assert float(value) == 375_000 + 500_000**2


def test_pruning_keeps_terms_that_another_factor_makes_large():
    expr = Sum(binomial(n, k) * Piecewise((2**n, k < 1), (1, True)), (k, 0, n))

    assert Evaluator(expr / 2**n, [n]).double(4000) == 2


def test_data_are_sequences_or_mappings():
    data = IndexedBase("d")
    total = Evaluator(Sum(data[k] ** 2, (k, 1, 2)), [data])

    assert total.double([9, 3, 4]) == total.double({1: 3, 2: 4}) == 25
    assert total.value([3, 4]).status == "unknown"
    assert evaluate(Indexed(data, 1, 0), {"d": [[1, 2], [3, 4]]}).exact == 3


def test_a_condition_is_true_false_or_undecided():
    condition = Evaluator((log(x) / log(3) >= 2) & (x < 100), [x])

    assert [condition.holds(at) for at in (9, 8, -1, -1j)] == [True, False, None, None]


def test_shared_subexpressions_are_computed_once():
    expr, expected = x, 0.3
    for _ in range(14):
        expr = sympy.Add(
            sympy.sin(expr, evaluate=False), sympy.cos(expr, evaluate=False), evaluate=False
        )
        expected = math.sin(expected) + math.cos(expected)
    value = Evaluator(expr, [x]).rounded(0.3)

    assert float(value) == pytest.approx(expected)
    assert value.work < 2000


def test_unknown_symbols_and_functions_are_errors():
    with pytest.raises(NumericError, match="has y"):
        Evaluator(x + y, [x])
    with pytest.raises(NumericError, match="f has no numerical definition"):
        Evaluator(sympy.Function("f")(x), [x])


def test_threads_and_the_callers_precision_do_not_interfere():
    f = pickle.loads(pickle.dumps(Evaluator(exp(x) - 1, [x])))
    before = flint.ctx.prec, mpmath.mp.prec
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(f.double, [10.0**-j for j in range(20, 300)]))

    assert results == [10.0**-j for j in range(20, 300)]
    assert (flint.ctx.prec, mpmath.mp.prec) == before


def test_the_evaluator_does_not_import_numpy():
    script = "import sys, numeric.exact; sys.exit('numpy' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_long_sum_is_not_pruned_across_a_jump():
    spike = Piecewise((0, k < 900), (400, k < 901), (0, True))
    total = Sum(sympy.gamma(1 + spike) / 2**k, (k, 0, 99_999))
    expected = Fraction(math.factorial(400), 2**900)
    assert Evaluator(total / 10**500).double() == pytest.approx(float(expected / 10**500))
    assert verify(f"{total} > 3").status != "refuted"


def test_a_long_sum_matches_its_index_by_name():
    twin = sympy.Symbol("k", positive=True)
    total = Sum(2000**twin / sympy.factorial(k), (k, 0, 5000))
    assert Evaluator(total * exp(-2000)).double() == pytest.approx(1)


@pytest.mark.parametrize("small", [1e-20, 1e-29, 1e-40])
def test_mpmath_is_not_given_an_argument_that_has_cancelled(small):
    series = sympy.hyper([1, 2, Rational(1, 3)], [3, 4], -2 * (exp(x) - 1) / x)
    expected = mpmath.hyper([1, 2, mpmath.mpf(1) / 3], [3, 4], -2)
    assert Evaluator(series, [x]).double(small) == pytest.approx(float(expected), rel=1e-14)


def test_an_argument_just_inside_a_domain_has_a_value():
    gap = Fraction(1, 10**60)
    root = evaluate(sympy.erfinv(x), {x: 1 - gap})
    assert float(mpmath.erfc(root.mpmath()) * 10**60) == pytest.approx(1)
    assert evaluate(sympy.erfinv(x), {x: 1 + gap}).status == "undefined"


def test_a_decimal_beyond_the_doubles_is_finite():
    assert float(evaluate(log(x), {x: Decimal("1e400")})) == pytest.approx(400 * math.log(10))
    assert evaluate(log(x), {x: Decimal("inf")}).status == "infinite"


@pytest.mark.parametrize(
    ("integral", "status"),
    [
        ("Integral(1/x, (x, 0, 0))", "proved"),
        ("Integral(erfinv(x), (x, 5, 5))", "undecided"),
        ("Integral(gamma(floor(x)), (x, -3, -3))", "undecided"),
        ("Integral(Sum(x/k, (k, 1, oo)), (x, 1, 1))", "undecided"),
    ],
)
def test_an_integral_of_zero_width_needs_an_integrand(integral, status):
    assert verify(integral, "0").status == status


def test_a_ramp_has_no_slope_at_its_corner():
    slope = Evaluator(sympy.Derivative(sympy.SingularityFunction(x, 0, 1), x), [x])
    assert slope.value(0).status != "number"
    assert slope.double(2) == pytest.approx(1)
