"""Functions that SymPy would evaluate away, against its values and mpmath's, at awkward points."""

from itertools import product

import mpmath
import pytest
import sympy
from sympy import Rational as Q

from numeric.exact import Evaluator

COUNTS, POSITIVE, WHOLE = (0, 1, 2, 5, 8), (1, 2, 8, 9, 360), (-7, -2, 0, 1, 3, 12)
POINTS = (Q(-5, 2), -1, 0, Q(1, 3), 1, 3)
NONZERO, PARAMETERS = (Q(-5, 2), Q(1, 3), 3), (-3, -1, Q(-3, 2), Q(-1, 2), Q(2, 3))
REWRITTEN = {"jn": sympy.besselj, "riemann_xi": sympy.zeta}
CASES = [
    *((name, COUNTS) for name in "tribonacci andre genocchi bell euler".split()),
    *((name, POSITIVE) for name in "reduced_totient primenu primeomega udivisor_sigma".split()),
    *((name, COUNTS, POINTS) for name in "hermite hermite_prob bell euler legendre".split()),
    *((name, (0, 1, 2, Q(1, 2)), NONZERO[1:]) for name in "jn hankel1 hankel2".split()),
    *((name, (0, 1, 2), NONZERO) for name in "jn yn hn1 hn2".split()),
    ("jn", (0, 1), (0,)),
    ("fibonacci", COUNTS[1:], POINTS),
    ("primepi", (-3, 1, 2, Q(29, 2), 1000)),
    ("kronecker_symbol", WHOLE, WHOLE),
    ("jacobi_symbol", WHOLE, (1, 9, 15)),
    ("legendre_symbol", WHOLE, (3, 11)),
    ("LeviCivita", (1, 2, 3), (1, 2, 3), (1, 2, 3)),
    ("assoc_legendre", (2, 3), (-2, -1, 0, 1, 2), POINTS),
    ("assoc_laguerre", (0, 2, 3), PARAMETERS, NONZERO),
    ("jacobi", (0, 2, 3), PARAMETERS, (Q(1, 5),), NONZERO),
    ("chebyshevt_root", (3, 4), (0, 2)),
    ("chebyshevu_root", (3, 4), (0, 2)),
    ("Rem", WHOLE, (-3, 5)),
    ("SingularityFunction", POINTS, (1,), (0, 2)),
    ("Li", (Q(1, 2), 2, 5)),
    ("erf2", POINTS, (Q(1, 2),)),
    ("multigamma", (Q(7, 3), 4), (1, 2, 3)),
    ("riemann_xi", (0, 1, 2, Q(1, 3), -3)),
    ("erf2inv", (0,), (Q(1, 2),)),
    ("adjoint", (2 + sympy.I,)),
    ("transpose", (2 + sympy.I,)),
    ("appellf1", (1,), (2,), (Q(1, 2),), (3,), (Q(1, 4),), (Q(1, 5),)),
    ("stieltjes", (0, 2)),
    ("elliptic_pi", (Q(1, 3), -2), (Q(1, 5), -1)),
    ("elliptic_pi", (Q(1, 3),), (Q(1, 2),), (Q(1, 5),)),
    ("Ynm", (1, 2), (-1, 0, 1), (Q(1, 2),), (2,)),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_a_function_has_the_value_that_sympy_gives_it(case):
    name, *ranges = case
    function = getattr(sympy, name, None) or getattr(sympy.functions.combinatorial.numbers, name)
    symbols = sympy.symbols(f"x:{len(ranges)}")
    evaluator = Evaluator(sympy.Basic.__new__(function, *symbols), symbols)
    for point in product(*ranges):
        if name == "jacobi":  # SymPy's recurrence divides by zero at some parameters
            expected = _jacobi(*point)
        else:
            expected = sympy.expand_func(function(*point)).doit()
            expected = expected.rewrite(REWRITTEN[name]) if name in REWRITTEN else expected
        assert complex(evaluator.value(*point)) == pytest.approx(complex(expected), 1e-12), point


def _jacobi(n, a, b, x):
    """Rodrigues' formula."""
    t = sympy.Symbol("t")
    weight = (1 - t) ** a * (1 + t) ** b
    formula = (weight * (1 - t) ** n * (1 + t) ** n).diff(t, n) / weight
    return formula.subs(t, x) / (-2) ** n / sympy.factorial(n)


def test_gegenbauer_has_a_value_where_its_hypergeometric_form_has_a_pole():
    a, x = sympy.symbols("a x")
    n = sympy.Symbol("n")
    value = Evaluator(sympy.gegenbauer(n, a, x), [n, a, x]).value(2, Q(-1, 2), 3)

    assert value.exact == (2 * a * (a + 1) * x**2 - a).subs({a: Q(-1, 2), x: 3})


def test_a_spherical_bessel_function_of_fractional_order():
    n, x = sympy.symbols("n x")
    expected = mpmath.sqrt(mpmath.pi / 6) * mpmath.bessely(1, 3)

    assert Evaluator(sympy.yn(n, x), [n, x]).double(0.5, 3) == pytest.approx(float(expected), 1e-14)
