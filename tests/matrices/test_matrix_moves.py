"""Random formulas: each move's line is proved, and its function has the first line's value."""

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import derive

FACTS = "X matrix(n, p), A matrix(p, p), S positive definite matrix(n, n), y vector(n), "
FACTS += "b vector(p), k > 0"
LEAVES = {
    "nn": ["S", "S^-1", "Identity(n)", "diag(y)", "(S + k*Identity(n))^-1", "diag(expit(X*b))"],
    "np": ["X"],
    "pp": ["A", "A.T", "Identity(p)", "(X.T*X + k*Identity(p))^-1", "diag(b)"],
    "n1": ["y", "Ones(n)", "exp(X*b/9)"],
    "p1": ["b"],
    "11": ["k", "2", "Trace(A)", "log(det(S))"],
}


@cache
def formulas(shape, depth):
    if shape not in LEAVES:
        return formulas(shape[::-1], depth).map("({}).T".format)
    if not depth:
        return st.sampled_from(LEAVES[shape])
    same = formulas(shape, depth - 1)
    pairs = [(formulas(shape[0] + m, depth - 1), formulas(m + shape[1], depth - 1)) for m in "np1"]
    products = (st.builds("({})*({})".format, *pair) for pair in pairs)
    return st.one_of(*products, st.builds("{} {} ({})".format, same, st.sampled_from("+-"), same))


def check(formula, move):
    result = getattr(derive.Model("Random", FACTS).derive("result", formula), move)()

    assert result.verdict.status == "proved", (result.formula, result.verdict)
    derive.assert_equal(formula, result.formula, FACTS)  # as printed
    names = [x.name for x in result.symbols]

    def function(X, A, S, y, b, k):
        values = {"X": X, "A": A, "S": S, "y": y, "b": b, "k": k, "n": len(y), "p": len(b)}
        return result.function(*map(values.get, names))

    derive.assert_matches(function, formula, FACTS)


FORMULAS = st.sampled_from(sorted(LEAVES)).flatmap(lambda shape: formulas(shape, 2))
MOVES = st.sampled_from(["expand", "factor", "simplify"])


@pytest.mark.sweep
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(FORMULAS, MOVES)
def test_a_move_keeps_the_value(formula, move):
    if any(name in formula for name in "XASyb"):
        check(formula, move)
