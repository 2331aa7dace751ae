"""Random expressions: what the normal form and the sign engine say must hold at every point."""

import random
from contextlib import suppress
from itertools import product

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive import InputError
from derive.notation import read, to_sympy
from derive.proof import Assumptions, budget
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.normal import NormalForm, simplify
from derive.proof.steps import Evaluation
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


SUMMANDS = "1 k k^2 (k+x) 1/(k+1) 1/(k+x) x^k y^k (-1)^k 2^(-k) 1/k! binomial(n,k) (n-k)".split()
SUMMANDS += "harmonic(k) binomial(k+n,k) rf(x,k)/k! Abs(k-2) Max(k,n) floor(k/2) 1/(2*k-3)".split()
OF_T = "1 t t^n t^x (1-t)^y exp(-t) exp(x*t) exp(-t^2) log(t) 1/(1+t^2) 1/(t+x) 1/t sqrt(t)".split()
OF_T += "sin(t) cos(n*t) Abs(t-x) sign(t) atan(t) 1/(1+exp(t)) Min(t,y) (1+x/t)^t floor(t)".split()
BINDER_FORMS = {
    "sum": ("Sum({},(k,{}))", SUMMANDS, "0,n 1,n 0,2*n n,n+3 -n,n 0,oo 1,oo n,oo".split()),
    "integral": ("Integral({},(t,{}))", OF_T, "0,1 0,oo 1,oo -1,1 0,x x,y -oo,oo 0,pi".split()),
    "limit": ("Limit({},t,{})", OF_T, "0 oo 1 x -oo".split()),
}
BINDER_FACTS = ["n >= 0", "n > 0", "x > 0", "0 < x < 1", "x < 0", "y > 0", "x < y", "Abs(y) < 1"]


def disagreements(binder, facts, rng):
    """The allowed points, of a few tried, at which the kernel's value of a binder is wrong."""
    found = prover.evaluate(binder, facts)
    if found.value.has(*BINDERS) or not prover.is_defined(found.value, facts):
        return None
    conditions = sympy.And(*facts.relations, *(sympy.Ne(d, 0) for d in found.nonzero))
    allowed = Evaluator(conditions, SYMBOLS)
    points = [point for point in rng.sample(POINTS, 80) if allowed.holds(*point)][:3]
    sides = [Evaluator(side, SYMBOLS) for side in (binder, found.value)]
    values = {p: [side.value(*p, digits=8, work=8000) for side in sides] for p in points}
    return [point for point, pair in values.items() if differ(*pair)]


def differ(written, closed):
    if closed.status != "number" or written.by_convention:
        return False
    if written.status != "number":
        return written.status != "unknown" and written.rigorous
    return abs(complex(written) - complex(closed)) > 1e-6 * (1 + abs(complex(closed)))


def fuzz_binders(kind, seeds):
    """How many random binders the kernel evaluated. It must be right about each."""
    form, factors, ranges = BINDER_FORMS[kind]
    evaluated = 0
    for rng in map(random.Random, seeds):
        body = "*".join(f"({rng.choice(factors)})" for _ in range(rng.choice((1, 2, 2, 3))))
        text = form.format(body, rng.choice(ranges))
        facts = Assumptions("n integer").assuming(*rng.sample(BINDER_FACTS, 3))
        wrong = None
        with suppress(budget.OutOfTime, budget.TooLarge), budget.time_limit(0.3):
            if not facts.is_contradictory():
                wrong = disagreements(to_sympy(read(text)), facts, rng)
        assert not wrong, (text, facts.relations)
        evaluated += wrong is not None
    return evaluated


@pytest.mark.parametrize("kind", BINDER_FORMS)
def test_closed_forms_of_random_binders_agree_with_evaluation(kind):
    assert fuzz_binders(kind, range(12)) >= 1


@pytest.mark.sweep
@pytest.mark.parametrize("kind", BINDER_FORMS)
def test_closed_forms_of_many_more_binders_agree_with_evaluation(kind):
    assert fuzz_binders(kind, range(10, 60)) >= 8


def test_a_wrong_closed_form_would_be_caught(monkeypatch):
    monkeypatch.setattr(prover, "evaluate", lambda *_: Evaluation(n**2))
    binder = to_sympy(read("Sum(k, (k, 1, n))"))

    assert disagreements(binder, Assumptions("n integer, n > 1"), random.Random(0))


def test_a_change_of_base_that_cancels_no_logarithm_ends():
    k = "((log(log(10)) - log(log(2)))/log(b/a))"
    power = to_sympy(read(f"(b/a*log(2)^(1/{k}))^{k}"))
    reduced = NormalForm(Assumptions("0 < a < b")).of(power).expr()
    value = Evaluator(reduced, ["a", "b"]).enclose(2, 7, bits=64)
    assert float(value) == pytest.approx(2.302585092994046)  # log(10)
