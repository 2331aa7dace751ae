from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from sympy import symbols

from derive.proof.algebra.affine import Affine, Polyhedron, variable

x, y = symbols("x y")
small = st.integers(-3, 3)
lines = st.tuples(small, small, st.integers(-6, 6))
BOX = [(1, 0, 5), (-1, 0, 5), (0, 1, 5), (0, -1, 5)]


def form(line):
    return variable(x) * line[0] + variable(y) * line[1] + line[2]


def height(line, point):
    return line[0] * point[0] + line[1] * point[1] + line[2]


@given(st.lists(lines, max_size=3), lines)
def test_a_region_never_loses_an_integer_point(walls, probe):
    region = Polyhedron().where(*map(form, walls + BOX))
    low, high = region.bounds(form(probe))
    for point in product(range(-5, 6), repeat=2):
        if all(height(wall, point) >= 0 for wall in walls):
            assert not region.is_empty()
            assert low <= height(probe, point) <= high
            assert height(probe, point) != 0 or region.meets(form(probe))


def test_a_strip_between_two_integers_is_empty():
    assert Polyhedron().where(Affine.of(2 * x - 1), Affine.of(1 - 2 * x)).is_empty()
