from fractions import Fraction

import pytest
import sympy
from flint import fmpq, fmpq_mpoly_ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.proof import budget
from derive.proof.algebra.rational import Field, cancel, factor, numerator_denominator
from derive.proof.kernel.facts.cells import common_positive_point

x, y = sympy.symbols("x y")
LEAVES = st.sampled_from([x, y, sympy.gamma(x), sympy.S.One, sympy.Rational(2, 3), x - y])
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda parts: st.builds(
        lambda a, b, how: (a + b, a - b, a * b, a / (b**2 + 1))[how],
        parts,
        parts,
        st.integers(0, 3),
    ),
    max_leaves=8,
)


def at_a_point(expr):
    return expr.xreplace({sympy.gamma(x): sympy.Rational(7, 5)}).subs({x: Fraction(3, 11), y: -2})


@settings(max_examples=40)
@given(EXPRESSIONS)
def test_cancelling_and_factoring_keep_the_value(expr):
    top, bottom = numerator_denominator(expr)

    assert at_a_point(cancel(expr)) == at_a_point(factor(expr)) == at_a_point(expr)
    assert at_a_point(top) / at_a_point(bottom) == at_a_point(expr)


def test_common_factors_cancel_across_opaque_atoms():
    g = sympy.gamma(x)

    assert cancel((g**2 - y**2) / (g - y)) == g + y


def test_values_made_before_the_field_grew_stay_usable():
    field = Field([x])
    early = field(1 / x)
    late = field(sympy.Add(*sympy.symbols("a:t")))

    assert (early * late * field(x)) == late


def test_substituting_a_fraction_composes():
    field = Field([x, y])

    assert field(x**2 + 1 / x).substitute(x, field(1 / y)) == field(1 / y**2 + y)


def test_an_enormous_expansion_is_refused():
    with pytest.raises(budget.TooLarge):
        cancel(sympy.Add(*sympy.symbols("a:z")) ** 40)


def test_a_sliver_between_two_circles_is_found_and_no_more():
    u, v = fmpq_mpoly_ctx.get(("u", "v"), "lex").gens()

    def discs(distance):
        return [1 - u**2 - v**2, 1 - (u - distance) ** 2 - v**2]

    overlapping = discs(2 - fmpq(1, 10**20))
    point = common_positive_point(overlapping)

    assert all(disc(point[0], point[1]) > 0 for disc in overlapping)
    assert common_positive_point(discs(2)) is None
