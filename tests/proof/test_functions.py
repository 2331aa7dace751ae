"""Each field of each function's record, checked against mpmath at many points."""

import math
import random
from dataclasses import fields, replace
from functools import cache
from itertools import pairwise, product

import mpmath
import pytest
import sympy
from sympy import I, Rational, S, Tuple, pi

import derive
from derive.proof import functions
from derive.proof.algebra.sign_sets import SIGNS
from derive.proof.functions import RECORDS, Function, named
from derive.proof.functions.record import always, odd, positive, real
from numeric import held

mp = mpmath.mp.clone()
mp.dps = 30
TINY, HUGE = 1e-24, 1e24  # what stands for 0, and for a pole, after rounding
X = sympy.Symbol("x")

WHOLE = [S(n) for n in (-3, -2, -1, 0, 1, 2, 3, 5)]
FRACTIONS = [Rational(text) for text in "-5/2 -4/3 -1/2 -1/5 1/7 1/2 3/4 3/2 10/3".split()]
COMPLEX = [I, -I, 2 * I, -1 + I / 2, Rational(1, 3) - 2 * I]
TURNS = [pi / 2, -pi / 2, pi, 2 * pi, I * pi / 2, I * pi]
PARAMETERS = [*WHOLE[1:-1], *map(Rational, ("-3/2", "1/2", "7/3")), 1 + I]
PARAMETERS_TRIED = 14


class NoValue(Exception):
    pass


# The reference: mpmath, with the conventions of the evaluator at integers.


def whole(x, least=-math.inf):
    if mp.im(x) or not mp.isint(x) or mp.re(x) < least:
        raise NoValue
    return int(mp.re(x))


def on_reals(f):
    def checked(*args):
        if any(map(mp.im, args)):
            raise NoValue
        return f(*map(mp.re, args))

    return checked


def rising(a, k):
    if not mp.isint(k):
        return mp.gamma(a + k) * mp.rgamma(a)
    k = whole(k)
    return mp.fprod(a + j for j in range(k)) if k >= 0 else 1 / rising(a + k, -k)


def binomial(n, k):
    return 0 if mp.isint(k) and mp.re(k) < 0 else rising(n - k + 1, k) * mp.rgamma(k + 1)


def harmonic(x, m=1):
    if mp.isint(x):
        return mp.fsum(mp.mpf(k) ** -m for k in range(1, whole(x, 0) + 1))
    return mp.harmonic(x) if m == 1 else mp.zeta(m) - mp.zeta(m, x + 1)


def fibonacci_polynomial(n, x):
    return mp.fsum(math.comb(n - 1 - k, k) * x ** (n - 1 - 2 * k) for k in range((n + 1) // 2))


def polynomial(f):
    return lambda n, *x: f(whole(n, 0), *x)


REFERENCE = {
    "Abs": abs,
    "Max": on_reals(max),
    "Min": on_reals(min),
    "Mod": on_reals(lambda x, m: x - m * mp.floor(x / m)),
    "floor": on_reals(mp.floor),
    "ceiling": on_reals(mp.ceil),
    "frac": on_reals(mp.frac),
    "Heaviside": on_reals(lambda x, middle: middle if x == 0 else int(x > 0)),
    "KroneckerDelta": lambda i, j: int(i == j),
    "conjugate": mp.conj,
    "acot": lambda x: mp.acot(x) if x else mp.pi / 2,
    "acoth": lambda x: mp.acoth(x) if x else mp.j * mp.pi / 2,
    "atan2": on_reals(mp.atan2),
    "erf2": lambda x, y: mp.erf(y) - mp.erf(x),
    "erfinv": on_reals(mp.erfinv),
    "erfcinv": on_reals(lambda p: mp.erfinv(1 - p)),
    "Phi": lambda x: mp.erfc(-x / mp.sqrt(2)) / 2 if x.imag else mp.ncdf(x),
    "phi": mp.npdf,
    "Phi_inv": on_reals(lambda p: mp.sqrt(2) * mp.erfinv(2 * p - 1)),
    "expit": mp.sigmoid,
    "logit": lambda p: mp.log(p / (1 - p)),
    "binomial": binomial,
    "RisingFactorial": rising,
    "FallingFactorial": lambda a, k: rising(a - k + 1, k),
    "beta": lambda a, b: mp.gamma(a) * mp.gamma(b) * mp.rgamma(a + b),
    "catalan": lambda n: binomial(2 * n, n) / (n + 1),
    "factorial2": lambda n: mp.fac2(whole(n)),
    "subfactorial": lambda n: mp.nint(mp.factorial(whole(n, 0)) / mp.e) + (n == 0),
    "totient": lambda n: sum(math.gcd(k, whole(n, 1)) == 1 for k in range(abs(whole(n)) or 1)),
    "fibonacci": lambda n, *x: fibonacci_polynomial(whole(n, 1), *x) if x else mp.fibonacci(n),
    "lucas": lambda n: mp.fibonacci(n - 1) + mp.fibonacci(n + 1),
    "harmonic": harmonic,
    "polygamma": polynomial(mp.psi),
    "trigamma": lambda x: mp.psi(1, x),
    "lowergamma": lambda a, x: mp.gamma(a) - mp.gammainc(a, x) if x else mp.gammainc(a, 0, 0),
    "uppergamma": mp.gammainc,
    "betainc_regularized": lambda *args: mp.betainc(*args, regularized=True),
    "elliptic_k": mp.ellipk,
    "elliptic_e": mp.ellipe,
    "bell": polynomial(mp.bell),
    "bernoulli": polynomial(lambda n, x=1: mp.bernpoly(n, x)),
    "euler": polynomial(lambda n, *x: mp.eulerpoly(n, *x) if x else mp.eulernum(n)),
    "legendre": polynomial(mp.legendre),
    "hermite": polynomial(mp.hermite),
    "hermite_prob": polynomial(lambda n, x: mp.hermite(n, x / mp.sqrt(2)) / mp.sqrt(2) ** n),
    "chebyshevt": polynomial(mp.chebyt),
    "chebyshevu": polynomial(lambda n, x: mp.chebyu(n, x, zeroprec=200)),
    "laguerre": polynomial(lambda n, x: mp.laguerre(n, 0, x, zeroprec=200)),
    "Exp1": lambda: +mp.e,
    "GoldenRatio": lambda: +mp.phi,
    "EulerGamma": lambda: +mp.euler,
    "Pi": lambda: +mp.pi,
    "ImaginaryUnit": lambda: mp.j,
    "Add": lambda *terms: mp.fsum(terms),
    "Mul": lambda *factors: mp.fprod(factors),
    "Pow": mp.power,
}


def rounded(value):
    """A number with the rounding errors near integers and near the real line removed."""
    parts = (mp.nint(p) if abs(p - mp.nint(p)) < TINY else p for p in (value.real, value.imag))
    x, y = parts
    return mp.mpc(x, y) if y else x


@cache
def apply(name, *args):
    try:
        value = mp.convert((REFERENCE.get(name) or getattr(mp, name.lower()))(*args))
    except (ArithmeticError, ValueError, mp.NoConvergence):
        raise NoValue from None
    if not mp.isfinite(value):
        raise NoValue
    return value


class Point:
    """Values where x is one number, and the facts that are true there."""

    def __init__(self, x, is_rounded=True):
        self.x, self.is_rounded = x, is_rounded

    def __call__(self, expr):
        expr = S(expr)
        if expr == X:
            return self.x
        if expr.is_Rational:
            return mp.mpf(expr.p) / expr.q
        if expr in (sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
            raise NoValue
        if isinstance(expr, Tuple):
            return tuple(map(self, expr))
        if isinstance(expr, sympy.Piecewise):
            return self(next(value for value, when in expr.args if self.holds(when)))
        return self.call(type(expr).__name__, *expr.args)

    def call(self, name, *args):
        value = apply(name, *map(self, args))
        if self.is_rounded and abs(value) > HUGE:
            raise NoValue
        return rounded(value) if self.is_rounded else value

    def holds(self, condition):
        if isinstance(condition, sympy.Rel):
            return self.signs(condition.lhs - condition.rhs) <= SIGNS[condition.rel_op]
        return all(map(self.holds, condition.args)) if condition.args else bool(condition)

    def signs(self, expr):
        return sign_of(self(expr))

    def is_real(self, expr):
        return self.signs(expr) != {1j}

    def is_positive(self, expr):
        return self.signs(expr) == {1}

    def is_nonnegative(self, expr):
        return self.signs(expr) <= {0, 1}

    def is_nonzero(self, expr):
        return self.signs(expr) != {0}

    def is_integer(self, expr):
        return mp.isint(self(expr))

    def avoids_poles(self, expr):
        return not (self.is_integer(expr) and self(expr) <= 0)


def sign_of(value):
    return frozenset({1j if value.imag else int(mp.sign(value.real))})


def is_close(a, b, tolerance=1e-18):
    return abs(a - b) <= tolerance * (1 + abs(a) + abs(b))


def argument_lists(record):
    """Numbers for the parameters, and then x."""
    if record.name == "hyper":
        a, b, c = Rational(1, 2), Rational(-4, 3), S(2)
        shapes = [([], [a]), ([a], [c]), ([b], [-c]), ([a, b], [c]), ([a, a], [c]), ([a, a], [])]
        return [(Tuple(*above), Tuple(*below), X) for above, below in shapes]
    if record.name.startswith("betainc"):
        shapes = [(2, 3, 0), ("1/2", "7/3", 0), (3, "-1/2", 0), ("-1/2", 2, 0), (1, 2, "1/2")]
        shapes += [("7/3", 1, 0), (1, "7/3", 0), ("1/2", "1/2", 0)]
        return [(*map(Rational, shape), X) for shape in shapes]
    if record.name == "polylog":  # at other orders mpmath is slow, and fails at -1
        return [(S(order), X) for order in (-1, 0, 1, 2, 3)]
    if record.name == "besselk":  # it is slow at whole orders
        return [(Rational(order), X) for order in ("-5/3", "1", "1/2", "7/3")]
    found = []
    for arity in record.arities or (2, 3):
        lists = [(*p, X)[:arity] for p in product(PARAMETERS, repeat=max(arity - 1, 0))]
        found += random.Random(0).sample(lists, min(len(lists), PARAMETERS_TRIED))
    return found


class Call:
    """A function at one point where mpmath gives it a value."""

    def __init__(self, record, args, at):
        self.record, self.args, self.at = record, args, at
        self.value = at.call(record.name, *args)
        flat = [x for arg in args for x in (arg if isinstance(arg, Tuple) else [arg])]
        self.is_real = all(map(at.is_real, flat))

    def moved(self, x):
        return Point(x, is_rounded=False).call(self.record.name, *self.args)

    def agrees(self, form):
        """Whether another form has the same value; None if there is none, or it has no value."""
        try:
            return None if form is None else is_close(self.at(form), self.value)
        except NoValue:
            return None

    def is_analytic(self):
        margins = self.record.analytic(*self.args)
        return self.is_real and margins is not None and all(map(self.at.is_positive, margins))


# One check for each field. It gives None where the field claims nothing.


def signs(c):
    return sign_of(c.value) <= c.record.signs(c.at, *c.args) if c.is_real else None


def complex_signs(c):
    return sign_of(c.value) <= c.record.complex_signs(c.at, *c.args)


def bounds(c):
    if c.is_real and not c.value.imag:
        call = sympy.Function(c.record.name)(*c.args)
        return all(c.at.signs(b.expr) <= b.signs for b in c.record.bounds(c.at, call, *c.args))
    return None


def vanishes_with(c):
    return c.value == 0 if c.at(c.record.vanishes_with(*c.args)) == 0 else None


def is_integer(c):
    return mp.isint(c.value) if c.record.is_integer(c.at, *c.args) else None


def branches(c):
    if c.is_real:
        cases = c.record.branches(*c.args)
        taken = [v for v, when in cases if all(c.at.signs(x - y) <= SIGNS[s] for x, s, y in when)]
        return bool(taken) and all(map(c.agrees, taken))
    return None


def definition(c):
    if is_in_domain(c.record, c.args, c.at):
        form = c.record.definition(c.at, *c.args)
        return None if form is None else bool(c.agrees(form))
    return None


def reflection(c):
    return c.agrees(c.record.reflection(sympy.Function(c.record.name)(-X)))


def inverse_of(c):
    if c.is_real and abs(c.at.x) < 2:
        inner = apply(c.record.inverse_of, c.at.x)
        return is_close(c.moved(inner), c.at.x)
    return None


def gamma_ratio(c):
    above, below = (list(map(c.at, side)) for side in c.record.gamma_ratio(*c.args))
    tops = mp.fprod(apply("gamma", x) for x in above)
    return is_close(tops * mp.fprod(map(mp.rgamma, below)), c.value)


def lowered(c):
    found = [c.agrees(form) for form in c.record.lowered(*c.args)]
    return False not in found if True in found or False in found else None


def derivative(c):
    if c.record.is_entire or c.is_analytic():
        step = mp.mpf(10) ** -9
        slope = (c.moved(c.at.x + step) - c.moved(c.at.x - step)) / (2 * step)
        try:
            return is_close(c.at(c.record.derivative(*c.args)), slope, 1e-12)
        except NoValue:
            return False
    return None


def is_entire(c):
    step = mp.mpf(10) ** -12
    across, up = ((c.moved(c.at.x + h) - c.value) / h for h in (step, step * mp.j))
    return is_close(across, up, 1e-8) and not (c.is_real and c.value.imag)


def analytic(c):
    return not c.value.imag if c.is_analytic() else None


def is_continuous(c):
    if c.is_real and not c.value.imag:
        near = (rounded(c.moved(c.at.x + h)) for h in (mp.mpf(1e-16), mp.mpf(-1e-16)))
        return all(y.imag or is_close(y, c.value, 1e-6) for y in near)
    return None


def is_eventually_monotone(c):
    if not c.is_real or abs(c.at.x) != 3:
        return None
    ray = [Point(c.at.x * (5.01 + mp.mpf(k) / 7), is_rounded=False) for k in range(16)]
    if all(c.record.is_eventually_monotone(at, *c.args) for at in ray):
        values = [c.moved(at.x) for at in ray]
        steps = {mp.sign((b - a).real) for a, b in pairwise(values) if abs(b - a) > TINY * abs(a)}
        return any(rounded(y).imag for y in values) or not {1, -1} <= steps
    return None


def is_asymptotic(c, series, points):
    """Whether the error, over its stated order, stays bounded along some points."""
    if not c.is_real or c.at.x != Point(0)(S.Half):
        return None
    for terms in (1, 3):
        if (found := series(c.at, terms, *c.args)) is None:
            return None
        with mp.workdps(70):
            apply.cache_clear()
            near, far = (Point(mp.mpf(x), is_rounded=False) for x in points)
            errors = [(abs(c.moved(at.x) - at(found[0])), abs(at(found[1]))) for at in (near, far)]
            noise = abs(c.moved(far.x)) * mp.mpf(10) ** -60
        (first, first_order), (second, second_order) = errors
        if second > noise and second > 1.5 * second_order * max(first / (first_order or 1), 1):
            return False
    return True


CHECKS = {
    **{f.__name__: f for f in (signs, complex_signs, bounds, vanishes_with, is_integer, branches)},
    **{f.__name__: f for f in (definition, reflection, gamma_ratio, lowered, derivative)},
    **{
        f.__name__: f
        for f in (inverse_of, is_entire, analytic, is_continuous, is_eventually_monotone)
    },
    "formula": lambda c: c.agrees(c.record.formula(*c.args)),
    "elementary": lambda c: c.agrees(c.record.elementary(*c.args)),
    "limit_form": lambda c: c.agrees(c.record.limit_form(*c.args)),
    "recurrence": lambda c: c.agrees(c.record.recurrence(*c.args)),
    "complement": lambda c: c.agrees(c.record.complement(c.at, *c.args)),
    "at_infinity": lambda c: is_asymptotic(c, c.record.at_infinity, large(c.record)),
    "at_zero": lambda c: is_asymptotic(c, c.record.at_zero, (1e-2, 1e-5)),
}
DOMAIN = {"divisors", "singular", "poles", "requires"}


def large(record):
    return (3, 9) if record.name.startswith("erf") else (12, 90)


def is_in_domain(record, args, at):
    try:
        return (
            record.requires(at, *args)
            and all(map(at.is_nonzero, record.nonzero(*args)))
            and all(map(at.avoids_poles, record.poles(*args)))
        )
    except NoValue:
        return False


def faults(record):
    """Each field that is false at some point, or that no point put to the test."""
    blank = Function("")
    stated = [name for name in CHECKS if getattr(record, name) != getattr(blank, name)]
    untried, found = set(stated), {}
    numbers = WHOLE + FRACTIONS + COMPLEX + (TURNS if record.arities == (1,) else [])
    for args, x in product(argument_lists(record), numbers):
        at = Point(Point(0)(x))
        try:
            call = Call(record, args, at)
        except NoValue:
            if is_in_domain(record, args, at):
                found.setdefault("domain", (args, x))
            continue
        for name in stated:
            try:
                holds = CHECKS[name](call)
            except NoValue:
                continue
            if holds is not None:
                untried.discard(name)
                if not holds:
                    found.setdefault(name, (args, x))
    return found | dict.fromkeys(untried, "never tried")


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_every_field_agrees_with_mpmath(record):
    assert faults(record) == {}


def test_every_field_has_a_check():
    unchecked = {field.name for field in fields(Function)} - CHECKS.keys() - DOMAIN

    assert unchecked == {"name", "arities", "is_readable"}


FALSE_FACTS = [
    ("tan", "domain", {"divisors": lambda x: []}),
    ("gamma", "domain", {"poles": lambda x: [x + 1]}),
    ("erfinv", "domain", {"requires": always}),
    ("loggamma", "signs", {"signs": real}),
    ("cos", "signs", {"signs": positive}),
    ("exp", "complex_signs", {"complex_signs": positive}),
    ("sin", "bounds", {"bounds": named("erf", 1).bounds}),
    ("cos", "vanishes_with", {"vanishes_with": lambda x: x}),
    ("Abs", "is_integer", {"is_integer": always}),
    ("Abs", "branches", {"branches": lambda x: [(x, [(x, ">", 0)]), (-x, [(x, "<", 0)])]}),
    ("sinc", "definition", {"definition": lambda facts, x: held.sin(x) / x}),
    ("acot", "reflection", {"reflection": odd}),
    ("asin", "inverse_of", {"inverse_of": "cos"}),
    ("acosh", "formula", {"formula": lambda x: held.log(x + sympy.sqrt(x**2 - 1))}),
    ("acos", "limit_form", {"limit_form": lambda x: held.asin(sympy.sqrt(1 - x**2))}),
    ("factorial", "gamma_ratio", {"gamma_ratio": lambda n: ([n], [])}),
    ("gamma", "recurrence", {"recurrence": lambda x: held.gamma(x + 1) * x}),
    ("erf", "complement", {"complement": lambda facts, x: held.erf(1 - x)}),
    ("gamma", "elementary", {"elementary": lambda x: x}),
    ("gamma", "lowered", {"lowered": lambda x: [x * held.gamma(x - 1)]}),
    ("Si", "derivative", {"derivative": lambda x: held.sin(x) / x}),
    ("acot", "derivative", {"analytic": lambda x: []}),
    ("Ci", "analytic", {"analytic": lambda x: [x**2]}),
    ("Abs", "is_entire", {"is_entire": True}),
    ("acot", "is_continuous", {"is_continuous": True}),
    ("sinc", "is_eventually_monotone", {"is_eventually_monotone": always}),
    ("loggamma", "at_infinity", {"at_infinity": lambda facts, n, x: (x * held.log(x) - x, 1 / x)}),
    ("Ei", "at_zero", {"at_zero": lambda facts, n, x: (held.log(x), x)}),
]


@pytest.mark.parametrize(("name", "field", "change"), FALSE_FACTS)
def test_a_false_record_is_caught(name, field, change):
    found = faults(replace(named(name, 1), **change))

    assert found.get(field, "never tried") != "never tried"


def test_no_two_records_are_of_one_function():
    keys = [(record.name, arity) for record in RECORDS for arity in record.arities or [None]]

    assert len(keys) == len(set(keys))


def test_a_users_function_does_not_get_the_record_of_its_name():
    assert functions.record_of(sympy.Function("exp")(X)) is functions.OPAQUE
    assert functions.record_of(type("erf", (sympy.Function,), {"__module__": "m"})(X)).name == ""


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("im(subfactorial(x)) = 0", "x > 0"),
        ("factorial2(x) - factorial2(x) = 0", "x > 0"),
        ("totient(x) - totient(x) = 0", "x > 0"),
        ("im(dirichlet_eta(x)) = 0", ""),
        ("im(hyper([1, 1], [], x)) = 0", "0 < x < 1"),
        ("Limit(binomial(x, x), x, -oo) = 1", ""),
    ],
)
def test_what_no_record_states_is_not_proved(claim, assume):
    assert derive.verify(claim, assume=assume).status != "proved"


def test_a_tie_between_losers_is_no_kink_in_a_maximum():
    claim = "Derivative(Max(x, 2*x, 3), x) = 2"

    assert derive.verify(claim, assume="x > 2").status == "proved"
    assert derive.verify(claim, assume="x >= 3/2").status != "proved"
