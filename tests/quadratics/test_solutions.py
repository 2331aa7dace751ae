import json
import os
import random
from collections import Counter
from fractions import Fraction
from itertools import islice, product, takewhile
from pathlib import Path

import numpy as np
import pytest
import sympy

from derive import InputError, solve_integers
from derive.theory.quadratics.families import Curve, Orbit, size
from numeric import NumericError

CASES = [json.loads(line) for line in (Path(__file__).parent / "diophantine.jsonl").open()]
EQUATIONS = int(os.environ.get("RANDOM_EQUATIONS", 500))
BOX = 60
GRID = np.array(list(product(range(-BOX, BOX + 1), repeat=2))).T
ASSUMPTIONS = {
    "x > 0": lambda x, y: x > 0,
    "x >= -3, y < 2x + 5": lambda x, y: (x >= -3) & (y < 2 * x + 5),
    "x > 0, y > 0, x + y <= 30": lambda x, y: (x > 0) & (y > 0) & (x + y <= 30),
    "x*y != 6, x^2 + y^2 > 50": lambda x, y: (x * y != 6) & (x**2 + y**2 > 50),
    "x^3 - 40x > y": lambda x, y: x**3 - 40 * x > y,
    "x odd, y > 0": lambda x, y: (x % 2 == 1) & (y > 0),
    "Mod(x + y^2, 5) != 1, y even": lambda x, y: ((x + y**2) % 5 != 1) & (y % 2 == 0),
    "Abs(x - y) > 7": lambda x, y: abs(x - y) > 7,
}


def iterated(solutions, bound):
    return list(takewhile(lambda pair: size(pair) <= bound, solutions))


def random_conic(rng):
    """Six coefficients, drawn so that every class is common, and usually with a solution."""
    p, q, r, s, t, u = (rng.randint(-6, 6) for _ in range(6))
    g = rng.choice([1, 1, 1, 2, 3, 4, 6])
    a, b, c, d, e, f = rng.choice(
        [
            [g * p, g * q, g * r, s, t, u],
            [rng.randint(-30, 30) for _ in range(6)],
            [g * p * p, 0, r * rng.choice([1, 4, 9]), 0, 0, u * g * g],
            [g * p * p, 2 * g * p * q, g * q * q, s, t, u],
            [g * p * p, 2 * g * p * q, g * q * q, s * p, s * q, u],
            [p * s, p * t + q * s, q * t, p * u + r * s, q * u + r * t, r * u],
            [0, 0, 0, s, t, u],
        ]
    )
    if rng.random() < 0.5:
        x, y = rng.randint(-15, 15), rng.randint(-15, 15)
        f = -(a * x * x + b * x * y + c * y * y + d * x + e * y)
    return (a, b, c, d, e, f) if any((a, b, c, d, e, f)) else random_conic(rng)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reference_cases_are_solved_completely(case):
    solutions = solve_integers(case["equation"] + " = 0")
    expected = sorted(map(tuple, case["solutions"]))
    assert sorted(solutions.within(case["bound"])) == expected
    assert sorted(iterated(solutions, case["bound"])) == expected
    if "count_within_1e30" in case:
        assert len(solutions.within(10**30)) == case["count_within_1e30"]
        assert iterated(solutions, 10**30) == solutions.within(10**30)


def test_random_equations_of_every_class_agree_with_brute_force():
    rng, seen, (x, y) = random.Random(0), Counter(), GRID
    for _ in range(EQUATIONS):
        a, b, c, d, e, f = random_conic(rng)
        text = f"{a}x^2 + {b}xy + {c}y^2 + {d}x + {e}y + {f} = 0"
        assume = rng.choice(["", "", "", "", *ASSUMPTIONS])
        solves = a * x * x + b * x * y + c * y * y + d * x + e * y + f == 0
        if assume:
            solves &= ASSUMPTIONS[assume](x, y)
        expected = list(map(tuple, GRID.T[solves].tolist()))
        solutions = solve_integers(text, assume)
        in_order = iterated(solutions, BOX)
        assert sorted(solutions.within(BOX)) == sorted(in_order) == expected, (text, assume)
        assert list(map(size, in_order)) == sorted(map(size, expected)), (text, assume)
        if any(isinstance(family, Orbit) for family in solutions.unrestricted):
            assert iterated(solutions, 10**25) == solutions.within(10**25), (text, assume)
        seen[type(solutions.form).__name__, bool(expected)] += 1
    assert len(seen) == 9  # five forms with and without solutions, but one never has any


def test_the_socks_follow_from_one_seed_and_one_recurrence():
    solutions = solve_integers("x/(x+y) * (x-1)/(x+y-1) = 1/2", "x > 0, y > 0")
    assert solutions.families == [Orbit((3, 1), (5, 2, -2, 2, 1, -1), both_ways=False)]
    assert list(islice(solutions, 4)) == [(3, 1), (15, 6), (85, 35), (493, 204)]


def test_assumptions_can_make_an_infinite_set_finite():
    solutions = solve_integers("x/(x+y) * (x-1)/(x+y-1) = 1/2", "x > 0, y > 0, x + y <= 30")
    assert solutions.is_finite and list(solutions) == [(3, 1), (15, 6)] and len(solutions) == 2


def test_the_zeros_of_a_cleared_denominator_are_not_solutions():
    expected = [
        (x, y)
        for x, y in product(range(-45, 46), repeat=2)
        if x and y and Fraction(1, x) + Fraction(1, y) == Fraction(1, 6)
    ]
    assert sorted(solve_integers("1/x + 1/y = 1/6")) == expected


def test_a_divisor_that_cancels_is_still_excluded():
    solutions = solve_integers("(x^2 - y^2)/(x - y) = 2")
    assert (1, 1) not in solutions and (2, 0) in solutions
    assert solutions.within(2) == [(0, 2), (2, 0)]


def test_half_integer_units_give_the_fibonacci_recurrence():
    assert solve_integers("x^2 + xy - y^2 = 1").families[0].step == (1, 1, 0, 1, 2, 0)


def test_a_step_to_the_other_branch_halves_the_seeds():
    families = solve_integers("6x^2 - 7xy - x - 2y^2 - 4y = 2").families
    assert len(families) == 12 and families[0].step.a + families[0].step.e == -2 * 62809633


def test_a_parabola_is_a_few_polynomial_families():
    assert solve_integers("x^2 = 1000000y").families == [Curve((0, 1000, 0), (0, 0, 1))]


def test_pairs_follow_the_alphabet_whatever_the_names():
    assert solve_integers("z^2 - 8y^2 = 1", "y > 0, z > 0").within(20) == [(1, 3), (6, 17)]
    assert solve_integers("men*women = 7", "women > men, men > 0").within(9) == [(1, 7)]
    assert solve_integers("E^2 + 2I^2 = 3", "E > 0, I < 0").within(9) == [(1, -1)]


def test_sympy_equations_and_decimals_are_read_exactly():
    m, n = sympy.symbols("m n")
    assert len(solve_integers(sympy.Eq(m**2 + n**2, 25))) == 12
    assert solve_integers("0.1x + 0.2y = 0.3").within(1) == [(1, 1)]


def test_a_missing_unknown_is_free():
    assert solve_integers("x^2 = 1").within(1) == [(x, y) for x in (-1, 1) for y in (-1, 0, 1)]


def test_small_solutions_are_found_when_the_unit_is_too_large_to_hold():
    D = 10**30 + 57
    solutions = solve_integers(f"x^2 - {D}y^2 = {25 - D * 4}", "x > 0, y > 0")
    assert solutions.within(10**30) == [(5, 2)]
    with pytest.raises(NumericError, match="digits"):
        next(iter(solutions))


def test_a_bound_beyond_the_direct_search_gives_the_same_pairs():
    solutions = solve_integers("x^2 - 61y^2 = 12")
    far = solutions.within(10**1100)
    assert [pair for pair in far if size(pair) <= 10**1000] == solutions.within(10**1000) != far


def test_a_long_stretch_of_a_line_is_counted_without_being_listed():
    solutions = solve_integers("3x + 5y = 10^15", "x > 0, y > 0")
    assert solutions.is_finite and solutions.within(10**12) == []
    with pytest.raises(InputError, match="66666666666666 pairs"):
        list(solutions)


def test_billions_of_pairs_are_refused():
    with pytest.raises(InputError, match="about 2000000000000001 pairs"):
        solve_integers("y = x^2").within(10**30)
    with pytest.raises(InputError, match="infinitely many"):
        list(solve_integers("y = x^2"))


@pytest.mark.parametrize(
    ("equation", "assume", "message"),
    [
        ("x^3 - y^2 = 2", "", "degree 3"),
        ("x^2 + y^2 = z^2", "", r"3 unknowns \(x, y, z\)"),
        ("x^2 + y^2 = 25", "z > 0", "3 unknowns"),
        ("ab = 12", "", "only unknown is ab"),
        ("x + y = y + x", "", "identity"),
        ("x < y", "", "not one equation"),
        ("2^x = y", "", "cannot be used"),
        ("sqrt(2)*x = y", "", "cannot be used"),
        ("x/(y - y) = 1", "", "which is zero"),
        ("(x + y)^1000000 = 1", "", "too large"),
        ("x = 9^9^9 y", "", "too large"),
        ("x = y", "sin(x) > 0", "cannot be used"),
    ],
)
def test_bad_input_is_named(equation, assume, message):
    with pytest.raises(InputError, match=message):
        solve_integers(equation, assume)


@pytest.mark.parametrize("bound", [-1, float("inf"), float("nan"), "ten"])
def test_a_bad_bound_is_named(bound):
    with pytest.raises(InputError, match="bound"):
        solve_integers("x = y").within(bound)
