import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.proof.algebra.polynomials import divide, partial_fractions, solve_linear
from derive.proof.algebra.rational import Field

x, a = sp.symbols("x a")
field = Field([x, a])
FACTORS = [x, 2 * x + 1, a * x - 3, x**2 + a, x**2 + x + 1, x**3 - 2]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(FACTORS), min_size=1, max_size=4), st.integers(0, 5))
def test_partial_fractions_are_proper_and_add_up(factors, degree):
    f = field((x**degree + a + 7) / sp.Mul(*factors))

    fractions, rest = partial_fractions(f, x, max_degree=2)

    assert sum((top / q**order for top, q, order in fractions), rest) == f
    assert all(top.degree(x) < q.degree(x) for top, q, _ in fractions)
    assert field.fraction(rest.denominator).degree(x) == 3 * factors.count(x**3 - 2)


def test_division_leaves_the_value_at_the_root():
    quotient, remainder = divide(field(x**3 + 1), field(x - a), x)

    assert (quotient, remainder) == (field(x**2 + a * x + a**2), field(a**3 + 1))


def test_linear_system_is_solved_only_if_it_is_consistent():
    def solved(*rows):
        return solve_linear([[field(sp.S(entry)) for entry in row] for row in rows])

    assert solved([1, 1, -1], [a, -1, 0]) == [field(1 / (1 + a)), field(a / (1 + a))]
    assert solved([1, 1, -1], [a, a, 0]) is None
