from math import isqrt, prod

import pytest
from gmpy2 import is_square, mpz
from hypothesis import given
from hypothesis import strategies as st

import numeric
from numeric.solvers.quadratics.integers import abridged, digit_count, factorize, quadratic_roots
from numeric.solvers.quadratics.norm_equation import NormEquation
from numeric.solvers.quadratics.real_order import RealOrder


def nonsquares(low, high):
    return st.integers(low, high).filter(lambda D: not is_square(D))


def search(D, N, bound):
    squares = ((N + D * y * y, y) for y in range(bound + 1))
    return [(isqrt(square), y) for square, y in squares if square >= 0 and is_square(square)]


def test_chakravala_gives_the_classical_trace_for_61():
    assert list(numeric.chakravala(61)) == [
        (8, 3, 8, 1), (7, -4, 39, 5), (9, -5, 164, 21), (6, 5, 453, 58), (9, 4, 1523, 195),
        (7, -3, 5639, 722), (8, -1, 29718, 3805), (8, -3, 469849, 60158), (7, 4, 2319527, 296985),
        (9, 5, 9747957, 1248098), (6, -5, 26924344, 3447309), (9, -4, 90520989, 11590025),
        (7, 3, 335159612, 42912791), (8, 1, 1766319049, 226153980),
    ]  # fmt: skip


def test_chakravala_gives_the_classical_trace_for_67():
    assert list(numeric.chakravala(67)) == [
        (8, -3, 8, 1), (7, 6, 41, 5), (5, -7, 90, 11), (9, -2, 221, 27), (9, -7, 1899, 232),
        (5, 6, 3577, 437), (7, -3, 9053, 1106), (8, 1, 48842, 5967),
    ]  # fmt: skip


def test_chakravala_breaks_a_tie_with_the_smaller_multiplier():
    assert list(numeric.chakravala(29))[1].p == 3


def test_pell_agrees_with_chakravala_for_every_small_d():
    for D in (D for D in range(2, 600) if not is_square(D)):
        assert numeric.pell(D) == list(numeric.chakravala(D))[-1][2:]


@given(nonsquares(10**5, 10**8))
def test_pell_agrees_with_chakravala_where_it_takes_giant_steps(D):
    *_, last = numeric.chakravala(D)
    assert numeric.pell(D) == (last.x, last.y)


@pytest.mark.parametrize("D", [27261203, 59801802])
def test_the_least_solution_is_found_where_it_lies_between_two_rounds_of_the_search(D):
    *_, last = numeric.chakravala(D)
    assert numeric.pell(D) == (last.x, last.y)


@pytest.mark.parametrize("laps", [2, 3, 4, 6, 7, 31])
def test_a_search_that_goes_round_several_times_changes_no_answer(monkeypatch, laps):
    # The units for 5, 13, 45 and 125 are powers in the field, but not in the order.
    values = [2, 3, 5, 8, 13, 45, 61, 125, 991, 1000099, 27261203]
    others = {(D, N): numeric.pell(D, N) for D in values for N in (-1, 4, -11)}
    search = RealOrder._circuit.func
    monkeypatch.setattr(RealOrder._circuit, "func", lambda order: laps * search(order))
    for D in values:
        *_, last = numeric.chakravala(D)
        assert numeric.pell(D) == (last.x, last.y)
    assert {case: numeric.pell(*case) for case in others} == others


def test_pell_returns_plain_python_integers():
    assert {type(n) for n in numeric.pell(61) + numeric.pell(61, -1) + numeric.pell(2, 4)} == {int}


def test_archimedes_cattle_has_103273_digits_and_prints():
    D = 410286423278424
    x, y = numeric.pell(D)
    assert mpz(x) ** 2 - D * mpz(y) ** 2 == 1
    assert len(str(x)) == len(f"{x}") == 103273
    assert repr((x, y)).startswith("(3765344502")


def test_a_huge_d_with_a_short_solution_is_solved():
    n = 10**100
    assert numeric.pell(n * n + 1) == (2 * n * n + 1, 2 * n)


@given(nonsquares(2, 200), st.integers(-300, 300))
def test_the_least_solution_for_any_right_side_agrees_with_search(D, N):
    found = [(x, y) for x, y in search(D, N, 500) if x and y]
    least = numeric.pell(D, N)
    if found:
        assert least == found[0]
    elif least:
        assert least[1] > 500 and least[0] ** 2 - D * least[1] ** 2 == N


@pytest.mark.parametrize("D", [3, 34, 146, 205])
def test_the_negative_equation_can_be_insoluble(D):
    assert numeric.pell(D, -1) is None


@given(nonsquares(10**6, 10**10), st.integers(1, 10**6), st.integers(1, 30))
def test_a_planted_solution_is_found_on_a_long_cycle(D, x, y):
    equation = NormEquation(D, x * x - D * y * y)
    least = {pair for pair in equation.classes if pair[1] <= 30}
    assert (x, y) in equation.solutions_up_to(30)
    assert all(X * X - D * Y * Y == equation.N for X, Y in equation.classes)
    assert least and least <= equation.solutions_up_to(30)
    assert (x, y) in least or equation.unit[0] < 10**20


@pytest.mark.parametrize(
    ("D", "message"), [(49, "square of 7"), (0, "positive"), (-3, "positive"), (2.5, "integer")]
)
def test_an_unusable_d_is_named(D, message):
    for solver in (numeric.pell, numeric.chakravala):
        with pytest.raises(numeric.NumericError, match=message):
            solver(D)


def test_a_solution_too_large_to_hold_is_refused_with_its_size():
    with pytest.raises(numeric.NumericError, match=r"about \de\+14"):
        numeric.pell(10**30 + 57)


@given(*[st.integers(-64, 64)] * 3, st.integers(1, 2000))
def test_quadratic_roots_are_the_residues_found_by_search(a, b, c, m):
    classes = quadratic_roots(a, b, c, factorize(m))
    listed = sorted(z for residue, period in classes for z in range(residue, m, period))
    assert listed == [z for z in range(m) if (a * z * z + b * z + c) % m == 0]


def test_a_long_number_with_one_large_prime_is_factored():
    factors = {2: 3, 1000003: 2, 2**521 - 1: 1}
    assert factorize(prod(p**k for p, k in factors.items())) == factors


@pytest.mark.parametrize("n", [1, 9, 10, 10**70 - 1, 10**70, -(7**90)])
def test_digits_are_counted_exactly(n):
    assert digit_count(n) == len(str(abs(n)))


def test_a_long_integer_is_abridged_to_its_ends():
    assert abridged(-(10**70 + 42)) == "-1000000000...0000000042 (71 digits)"
