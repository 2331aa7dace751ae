"""SymPy decides nothing about a held expression, is not changed, and is what users receive."""

import pickle
import subprocess
import sys
from contextlib import suppress

import pytest
import sympy
from sympy import Function, Rational, symbols
from sympy.core.facts import InconsistentAssumptions

import derive
import numeric
from derive import Model, closed_form, verify
from derive.notation import latex, read, to_sympy
from numeric import held
from numeric.exact import Evaluator

i, j, x, y = symbols("i j x y")
FORMULAS = [
    "gamma(x + 1/3)*log(x)/sqrt(1 + sin(x)^2) - Max(x, 1/2) + floor(x) + Heaviside(x)",
    "Sum(2*Sum(Piecewise((x, i < j), (0, True)), (i, 1, 3)), (j, 1, 3))",
    "Derivative(besselj(0, x), x) + hyper([1, 2], [3], x/2) + betainc_regularized(2, 3, 0, x)",
    "Integral(exp(-x*t^2), (t, 0, 1))*Product(1 + x/k, (k, 1, 4))",
]

USER_SCRIPT = """
import sys
import sympy
from sympy import *

def attributes():
    modules = {name: m for name, m in sys.modules.items() if name.startswith("sympy.")}
    owners = {*modules.values(), *(c for m in modules.values() for c in vars(m).values()
              if isinstance(c, type) and c.__module__.startswith("sympy."))}
    return {(owner, name): value for owner in owners for name, value in vars(owner).items()
            if callable(value) or isinstance(value, property)}

def answers():
    i, j = symbols("i j")
    inner = Sum(Piecewise((1, i < j), (0, True)), (i, 1, 3))
    # SymPy asks about signs in a random order, so it is wrong about only some of these.
    tiny = [acos(1 - Rational(1, 10**k)) for k in range(40, 70)]
    try:
        errs = any(Abs(x) != x for x in tiny)
    except sympy.core.facts.InconsistentAssumptions:
        errs = True
    return [piecewise_fold(2 * inner), Sum(2 * inner, (j, 1, 3)).doit(), errs]

alone, before = answers(), attributes()
sympy.core.cache.clear_cache()
import derive
assert derive.verify("Abs(acos(1 - 10^-40)) > 0").status == "proved"
derive.verify("Sum(2*Sum(Piecewise((1, i < j), (0, True)), (i, 1, 3)), (j, 1, 3)) = 6")
assert answers() == alone
assert not [key for key, value in before.items() if vars(key[0]).get(key[1]) is not value]
"""


def is_plain(expr):
    parts = sympy.preorder_traversal(expr)
    return all(type(part).__module__ != held.__name__ for part in parts)


def test_sympy_is_the_same_with_and_without_derive():
    subprocess.run([sys.executable, "-c", USER_SCRIPT], check=True, timeout=120)


@pytest.mark.parametrize("claim", ["sqrt(acos(1 - 10^-41)^2) = 0", "0^acos(1 - 10^-41) = 1"])
def test_a_poisoned_cache_changes_no_verdict(claim):
    tiny = sympy.acos(1 - Rational(1, 10**41))
    with suppress(InconsistentAssumptions):  # SymPy then remembers a sign that it rounded
        sympy.Tuple(sympy.sqrt(tiny**2), 0**tiny)

    assert verify(claim).status == "refuted"


@pytest.mark.parametrize("tiny", ["exp(10^-300) - 1", "sqrt(2) + sqrt(3) - sqrt(5 + 2*sqrt(6))"])
def test_a_constant_that_cancels_is_not_rounded(tiny):
    negative = f"(sqrt({tiny}) - 10^-100)"

    assert verify(f"sqrt({negative}^2) = {negative}").status in ("refuted", "undecided")
    assert verify(f"sqrt({negative}^2) = -{negative}").status != "refuted"


def test_a_tower_of_powers_is_not_rounded():
    assert verify("sqrt((exp(exp(exp(100))) - 3)^2) > 0").status == "proved"


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("Subs(Subs(x + y, x, y), y, 1) = 2", "proved"),
        ("Subs(Subs(x, x, x + 1), x, 2) = 3", "proved"),
        ("Subs(x + 2*y, (x, y), (1, 1)) = 3", "proved"),
        (
            "Subs(Derivative(x, x), (x, y), (0, 0)) = Subs(Derivative(x, y), (x, y), (0, 0))",
            "refuted",
        ),
        ("Integral(exp(-x^2), (x, oo, oo)) > 0", "refuted"),
        ("Sum(2*Sum(Piecewise((1, i < j), (0, True)), (i, 1, 3)), (j, 1, 3)) = 6", "proved"),
    ],
)
def test_binders_keep_their_meaning(claim, status):
    assert verify(claim).status == status


def test_partial_derivatives_at_one_point_are_distinct():
    f = Function("f")(x, y)
    first, second = (held.Subs(held.Derivative(f, v), (x, y), (0, 0)) for v in (x, y))

    assert first - second != 0


@pytest.mark.parametrize("text", FORMULAS)
def test_both_kinds_convert_pickle_and_compute_alike(text):
    expr = to_sympy(read(text))
    plain = held.release(expr)

    assert is_plain(plain)
    assert not is_plain(expr)
    assert held.hold(plain) == expr == pickle.loads(pickle.dumps(expr))
    first, second = (complex(Evaluator(e, [x]).value(Rational(3, 4))) for e in (expr, plain))
    assert first == pytest.approx(second, rel=1e-14)
    assert numeric.lambdify([x], expr)(0.75) == pytest.approx(first.real, rel=1e-11)


def test_release_evaluates_nothing():
    for text in ("hermite_prob(x, 0)", "Abs(acos(1 - 10^-40))", "Subs(Subs(x + y, x, y), y, 1)"):
        expr = to_sympy(read(text))
        assert type(held.release(expr)) is type(expr).__base__
    assert held.release(expr).doit() == 2


def test_users_receive_plain_sympy():
    value, verdict = closed_form("Integral(1/t, (t, 1, x))", "x > 0")
    assert value == sympy.log(x)
    assert all(is_plain(side) for step in verdict.steps for side in (step.left, step.right))

    model = Model("Logs", assume="x > 0")
    result = model.derive("area", "Integral(1/t, (t, 1, x))").equals("log(x)")
    assert result.expr == result.quantity == model.expr("area") == sympy.log(x)
    assert derive.verify(sympy.log(x**2), 2 * result.expr, "x > 0").status == "proved"


def test_the_timeout_covers_reading():
    polynomial = " + ".join(f"{k}*sin(x + {k})^2" for k in range(8000))

    assert "while reading" in verify(polynomial, "1", timeout=0.01).reason


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("1 - Subs(x + 1, x, a)", r"1 - \left. (x + 1) \right\vert_{x=a}"),
        ("x*Subs(x, x, a)", r"x\,\left(\left. x \right\vert_{x=a}\right)"),
        ("Derivative(Subs(x, x, y), y)", r"\left(\left. x \right\vert_{x=y}\right)"),
        ("2^(Sum(k, (k, 1, n))/k)", r"2^{\left(\sum_{k=1}^{n} k\right)/k}"),
    ],
)
def test_a_binder_is_bracketed_where_it_would_take_in_its_neighbours(text, printed):
    assert latex(read(text)).endswith(printed)
