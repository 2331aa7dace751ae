"""Every value that a held function takes, against mpmath."""

from itertools import product

import mpmath
import pytest
import sympy
from sympy import E, I, Rational, Symbol, oo, pi, sqrt

from numeric import held
from numeric.held import values

x = Symbol("x")
AT = Rational(2, 7)  # the value of x
NUMBERS = [sympy.S(n) for n in (-3, -2, -1, 0, 1, 2, 3, 6, "1/2", "-1/2", "5/2", "1/3", "-3/4")]
ONE = [*NUMBERS, E, I, -I, 2 - 3 * I, sympy.exp(-2), -1 / E, -x, 1 - x, sqrt(3), sqrt(2) - 1]
TWO = list(product(NUMBERS, [*NUMBERS, x, -x]))
ANGLES = {pi * p / q for q in values.DENOMINATORS for p in (*range(q), -q - 1, 2 * q - 1)}
SHIFTED = [x + k * pi / 2 for k in range(-4, 5)]


def binomial(n, k):
    return 0 if k < 0 else mpmath.ff(n, k) / mpmath.factorial(k)


def power(step):
    def by_factors(a, k):
        whole = mpmath.fprod(a + step * i for i in range(int(min(k, 0)), int(max(k, 0))))
        return whole if k >= 0 else 1 / whole

    return by_factors


def recurrence(first, following):
    def term(n, t=1):
        terms = list(first(t))
        while len(terms) <= n:
            terms.append(following(terms, t))
        return terms[int(n)]

    return term


def divisors(n):
    return [d for d in range(1, int(n) + 1) if n % d == 0]


def mobius(n):
    return 1 if n == 1 else -sum(map(mobius, divisors(n)[:-1]))


def partitions(n, most):
    return 1 if n == 0 else sum(partitions(n - k, k) for k in range(1, int(min(n, most)) + 1))


def jacobi(n, a, b, t):
    terms = (
        mpmath.rf(n + a + b + 1, k) * mpmath.rf(a + k + 1, n - k) * ((t - 1) / 2) ** k
        / (mpmath.factorial(k) * mpmath.factorial(n - k))
        for k in range(int(n) + 1)
    )  # fmt: skip
    return mpmath.fsum(terms)


fibonacci_polynomial = recurrence(lambda t: (0, 1), lambda f, t: t * f[-1] + f[-2])
REFERENCE = {
    "Abs": abs,
    "Heaviside": lambda t, h: h if t == 0 else int(t > 0),
    "KroneckerDelta": lambda i, j: int(i == j),
    "LambertW": mpmath.lambertw,
    "Mod": lambda a, m: a - m * mpmath.floor(a / m + mpmath.mpf(10) ** -30),
    "RisingFactorial": power(1),
    "FallingFactorial": power(-1),
    "acot": lambda t: mpmath.atan(1 / t) if t else mpmath.pi / 2,
    "adjoint": mpmath.conj,
    "andre": lambda n: mpmath.diff(lambda t: mpmath.sec(t) + mpmath.tan(t), 0, int(n)),
    "assoc_laguerre": mpmath.laguerre,
    "assoc_legendre": lambda n, m, t: mpmath.legenp(n, m, t),
    "bell": lambda n, t=1: mpmath.bell(n, t) if n else 1,
    "bernoulli": lambda n, t=1: mpmath.bernpoly(n, t),
    "binomial": binomial,
    "catalan": lambda n: binomial(2 * n, n) / (n + 1),
    "ceiling": mpmath.ceil,
    "chebyshevt": mpmath.chebyt,
    "chebyshevu": lambda n, t: recurrence(lambda t: (1, 2 * t), lambda u, t: 2 * t * u[-1] - u[-2])(
        n, t
    ),
    "conjugate": mpmath.conj,
    "divisor_sigma": lambda n, k=1: sum(d**k for d in divisors(n)),
    "elliptic_e": mpmath.ellipe,
    "elliptic_k": mpmath.ellipk,
    "erfcinv": lambda p: mpmath.erfinv(1 - p),
    "euler": lambda n, *t: mpmath.eulerpoly(n, *t) if t else mpmath.eulernum(int(n)),
    "factorial2": mpmath.fac2,
    "fibonacci": lambda n, *t: fibonacci_polynomial(n, *t) if t else mpmath.fib(n),
    "genocchi": lambda n, t=1: 2 * (mpmath.bernpoly(n, t) - 2**n * mpmath.bernpoly(n, (t + 1) / 2)),
    "harmonic": lambda n, *m: (
        sum(mpmath.mpf(k) ** -m[0] for k in range(1, int(n) + 1))
        if m and m != (1,)
        else mpmath.harmonic(n)
    ),
    "hermite": lambda n, t: recurrence(
        lambda t: (1, 2 * t), lambda h, t: 2 * t * h[-1] - 2 * (len(h) - 1) * h[-2]
    )(n, t),
    "hermite_prob": recurrence(lambda t: (1, t), lambda h, t: t * h[-1] - (len(h) - 1) * h[-2]),
    "jacobi": jacobi,
    "laguerre": lambda n, t: mpmath.laguerre(n, 0, t, zeroprec=200),
    "lowergamma": lambda s, t: mpmath.gamma(s) - mpmath.gammainc(s, t),
    "lucas": lambda n: mpmath.fib(n - 1) + mpmath.fib(n + 1),
    "mobius": mobius,
    "partition": lambda n: partitions(n, n),
    "polygamma": mpmath.psi,
    "primepi": lambda n: sum(len(divisors(k)) == 2 for k in range(int(n) + 1)),
    "subfactorial": recurrence(lambda t: (1,), lambda d, t: len(d) * d[-1] + (-1) ** len(d)),
    "totient": lambda n: sum(mobius(d) * n / d for d in divisors(n)),
    "transpose": lambda t: t,
    "tribonacci": recurrence(
        lambda t: (0, 1, t * t), lambda f, t: t * t * f[-1] + t * f[-2] + f[-3]
    ),
    "trigamma": lambda t: mpmath.psi(1, t),
    "uppergamma": mpmath.gammainc,
}


def arguments(name):
    if name == "jacobi":
        return product((0, 1, 4), *[(-1, AT, 2)] * 2, (x,))
    if name in ("gegenbauer", "assoc_laguerre", "assoc_legendre"):
        return product((0, 1, 2, 5), (-2, 1, 3) if name == "assoc_legendre" else (AT, 1, 3), (x,))
    one = [*ONE, *(getattr(held, g)(x) for f, g in values.COMPOSITIONS if f == name)]
    if name in ("sin", "cos", "tan", "cot", "sec", "csc"):
        one += [*ANGLES, *SHIFTED]
    if name in ("asin", "acos", "atan"):
        one += values._angles("tan" if name == "atan" else "sin").keys() - {sympy.zoo}
    counts = getattr(held, name).nargs
    is_unary = 1 in counts and name != "Heaviside"
    return [*([(a,) for a in one] if is_unary else []), *(TWO if 2 in counts else [])]


def number(expr):
    if isinstance(expr, sympy.erfcinv):  # SymPy has no numerical value for it
        return mpmath.erfinv(1 - number(*expr.args))
    return mpmath.mpmathify(held.release(sympy.S(expr)).subs(x, AT).evalf(40)._to_mpmath(140))


def reference(name, args):
    function = REFERENCE.get(name) or getattr(mpmath, name.lower())
    try:
        return function(*map(number, args))
    except (ValueError, ZeroDivisionError):
        return mpmath.inf


def faults(name):
    """The arguments at which the table's value is not mpmath's."""
    function, found = getattr(held, name), []
    for args in arguments(name):
        value = function(*args)
        if value == function(*args, evaluate=False):
            continue
        with mpmath.workdps(40):
            expected = reference(name, args)
            is_pole = not abs(expected) < 1e15
            if value.has(sympy.zoo, oo, -oo, sympy.nan):
                is_right = is_pole
            elif is_pole:  # a reflection may lead from one pole to another
                is_right = value.has(sympy.Function)
            else:
                is_right = abs(number(value) - expected) < 1e-15
        if not is_right:
            found.append((args, value, expected))
    return found


NAMES = {*values.RULES, *values.POINTS, *values.ODD, *values.EVEN}


@pytest.mark.parametrize("name", sorted(NAMES))
def test_values_agree_with_mpmath(name):
    assert not faults(name)


def test_a_false_value_would_be_caught(monkeypatch):
    monkeypatch.setitem(values.POINTS, "airyai", {sympy.S(6): 0})

    assert faults("airyai")


@pytest.mark.parametrize("name", sorted(values.POINTS))
def test_values_at_infinity_are_limits(name):
    for end in {oo, -oo} & values.POINTS[name].keys():
        near, far = (reference(name, [sympy.sign(end) * size]) for size in (10**4, 10**8))
        value = getattr(held, name)(end)
        if value.is_infinite:
            assert int(sympy.sign(value)) * (far - near) > 1
        else:
            assert abs(far - number(value)) < 1e-6


@pytest.mark.parametrize(
    "call",
    [
        "hermite_prob(n, 0)",
        "legendre(n, -1)",
        "polygamma(n, oo)",
        "binomial(-1, n)",
        "polylog(n, 1)",
        "fibonacci(10000, n)",
        "jacobi(1000, n, n, n)",
        "factorial(10**9)",
    ],
)
def test_other_calls_stay(call):
    value = sympy.sympify(call, locals=dict(held.FUNCTIONS))

    assert type(value) is getattr(held, call.partition("(")[0])
