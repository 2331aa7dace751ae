"""Random expressions: what the normal form and the sign engine say must hold at every point."""

import random
from itertools import product

import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive import InputError
from derive.notation import read, to_sympy
from derive.proof import Assumptions, budget
from derive.proof.kernel import prover
from derive.proof.kernel.normal import NormalForm, simplify
from numeric.exact import Evaluator

SYMBOLS = x, y, n, k = sympy.symbols("x y n k")
LEAVES = "x y n k x y n k 1 2 3 1/2 -1 1-x x+1 n+1 n-k 2*n -x x*y k-1 pi -n".split()
FORMS = [
    *(
        "({0}+{1})",
        "({0}-{1})",
        "({0}*{1})",
        "({0}/{1})",
        "({0}+{1})",
        "({0}*{1})",
        "{0}^2",
        "{0}^{1}",
        "{0}^n",
        "{0}^k",
        "(-1)^{0}",
    ),
    *(
        "sqrt({0})",
        "{0}^(1/3)",
        "{0}^(-3/2)",
        "exp({0})",
        "log({0})",
        "Abs({0})",
        "sign({0})",
        "exp(I*{0})",
        "({0}+I*{1})",
        "(sqrt({0})-{1})",
        "exp(I*atan({0})*{1})",
    ),
    *(
        "gamma({0})",
        "(1/gamma({0}))",
        "factorial({0})",
        "binomial({0},{1})",
        "binomial({0},k)",
        "rf({0},k)",
    ),
    *(
        "ff({0},n)",
        "beta({0},{1})",
        "harmonic({0})",
        "polygamma(0,{0})",
        "polygamma(1,{0})",
        "loggamma({0})",
    ),
    *(
        "sin({0})",
        "cos({0})",
        "tan({0})",
        "tanh({0})",
        "atan({0})",
        "asin({0})",
        "acos({0})",
        "erfc({0})",
    ),
    *(
        "asinh({0})",
        "acosh({0})",
        "atanh({0})",
        "floor({0})",
        "ceiling({0})",
        "Mod({0},{1})",
        "fibonacci(n)",
    ),
    *(
        "Max(x,{0})",
        "Min({0},{1})",
        "Piecewise(({0},x>y),({1},True))",
        "Piecewise(({0},Eq(n,k)),({1},True))",
    ),
]
FACTS = [
    *("x > 0", "x >= 0", "x < 0", "0 < x < 1", "0 <= x <= 1", "x != 0", "y > 0", "y <= 0", "x < y"),
    *("x*y > 0", "x^2 + y^2 <= 4", "n >= 0", "n > 0", "n < 0", "k >= 0", "k <= n", "0 <= k <= 2"),
    *("Abs(x) < 1", "y != 1", "x >= 1"),
]
REALS = [sympy.Rational(v) for v in "-5/2 -2 -1 -1/2 0 1/3 1/2 1 3/2 2 4".split()]
POINTS = list(product(REALS, REALS, range(-3, 5), range(-2, 4)))


def formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES)
    return rng.choice(FORMS).format(*(f"({formula(rng, depth - 1)})" for _ in range(2)))


def draw_case(rng):
    first, second = formula(rng, rng.choice((1, 2, 2, 3))), formula(rng, rng.choice((0, 1, 2)))
    text = f"({first}) {rng.choice('+-*')} ({second})"
    facts = Assumptions("n, k integer").assuming(*rng.sample(FACTS, rng.randrange(5)))
    allowed = Evaluator(sympy.And(*facts.relations), SYMBOLS)
    return text, facts, [point for point in rng.sample(POINTS, 60) if allowed.holds(*point)][:12]


def finite(value):
    return value.status == "number" and value.rigorous and not value.by_convention


def is_finite_throughout(expr, point):
    """Whether each part has a value. One over gamma counts as a single part."""
    if expr.is_Atom:
        return True
    if not finite(Evaluator(expr, SYMBOLS).value(*point, work=3000)):
        return False
    if isinstance(expr, sympy.Piecewise):
        return True
    reciprocal = (
        expr.is_Pow
        and expr.exp.is_Integer
        and expr.exp < 0
        and isinstance(expr.base, sympy.gamma | sympy.factorial)
    )
    return all(
        is_finite_throughout(part, point) for part in (expr.base if reciprocal else expr).args
    )


def check(expr, facts, points):
    form = NormalForm(facts)
    try:
        forms = [form.expr(form.of(expr)), simplify(expr, facts)]
    except (budget.TooLarge, ZeroDivisionError):
        forms = []
    signs, defined, whole = (
        facts.signs(expr),
        prover.is_defined(expr, facts),
        facts.is_integer(expr),
    )
    original = Evaluator(expr, SYMBOLS)
    for point in points:
        value = original.value(*point, work=3000)
        assert not (defined and value.status in ("undefined", "infinite")), ("defined", point)
        if not is_finite_throughout(expr, point):
            continue
        assert value.sign is None or value.sign in signs, ("sign", signs, point)
        assert value.ball.imag.contains(0) or 1j in signs, ("real", point)
        assert not whole or value.ball.real.contains_integer(), ("integer", point)
        for other in forms:
            again = Evaluator(other, SYMBOLS).value(*point, work=3000)
            assert again.status not in ("undefined", "infinite"), ("pole", other, point)
            assert not finite(again) or again.ball.overlaps(value.ball), ("value", other, point)


@settings(max_examples=80, deadline=None)
@given(st.integers(0, 10**9))
def test_normal_forms_signs_and_domains_agree_with_evaluation(seed):
    text, facts, points = draw_case(random.Random(seed))
    try:
        expr = to_sympy(read(text))
    except InputError:
        assume(False)
    assume(points and not expr.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo))

    check(expr, facts, points)
