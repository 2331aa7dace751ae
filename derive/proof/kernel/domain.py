"""Where an expression has a finite value."""

from collections.abc import Callable, Iterator

import sympy
from sympy import Basic, Expr
from sympy.core.function import AppliedUndef

from derive import notation
from derive.proof import budget
from derive.proof.claims.binders import BINDERS, opened
from derive.proof.kernel.facts import constants
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.atoms import reciprocal_gamma_argument
from derive.proof.kernel.facts.conditions import pieces
from derive.proof.kernel.facts.signs import NOT_FINITE
from derive.proof.kernel.normal import NormalForm, simplify
from numeric import held

Table = dict[str, Callable[..., list[Expr]]]

# What each function divides by.
DIVISORS: Table = {
    "tan": lambda x: [held.cos(x)],
    "sec": lambda x: [held.cos(x)],
    "cot": lambda x: [held.sin(x)],
    "csc": lambda x: [held.sin(x)],
    "tanh": lambda x: [held.cosh(x)],
    "sech": lambda x: [held.cosh(x)],
    "coth": lambda x: [x, held.sinh(x)],
    "csch": lambda x: [x, held.sinh(x)],
    "Mod": lambda x, m: [m],
    "log": lambda x, *base: [held.log(b) for b in base],
}
# What must not be zero.
_SINGULAR: Table = DIVISORS | {
    **dict.fromkeys(("log", "Ei", "Ci", "Chi", "asec", "acsc", "arg"), lambda x: [x]),
    **dict.fromkeys(("atanh", "acoth"), lambda x: [1 - x**2]),
    **dict.fromkeys(("atan", "acot"), lambda x: [1 + x**2]),
    **dict.fromkeys(("besselk", "bessely", "expint"), lambda order, x: [x]),
    "atan2": lambda y, x: [x**2 + y**2],
    "zeta": lambda s, *a: [s - 1],
}
# The arguments that must avoid 0, -1, -2, ...
_GAMMA_POLES: Table = {
    **dict.fromkeys(("gamma", "loggamma", "digamma", "trigamma"), lambda x: [x]),
    **dict.fromkeys(("factorial", "subfactorial", "harmonic"), lambda n, *order: [n + 1]),
    "factorial2": lambda n: [n / 2 + 1],
    "catalan": lambda n: [2 * n + 1],
    "polygamma": lambda order, x: [x],
    "beta": lambda a, b: [a, b],
    "zeta": lambda s, *a: list(a),
    "totient": lambda n: [n],
}
_ON_REALS_ONLY = (held.Max, held.Min, held.Heaviside, sympy.floor, sympy.ceiling, sympy.Mod)
_POLYNOMIALS = frozenset(
    "bell bernoulli euler legendre hermite hermite_prob chebyshevt chebyshevu laguerre".split()
)
_ENTIRE = frozenset(
    "exp sin cos sinh cosh sinc asin acos asinh acosh erf erfc erfi erf2 Si Shi Abs sign floor "
    "ceiling frac re im conjugate Heaviside KroneckerDelta fibonacci lucas "
    "airyai airybi fresnels fresnelc".split()
)


def is_defined(expr: Basic, facts: Assumptions) -> bool:
    """Whether every part is finite at each allowed point. Convergence is not examined."""
    try:
        for part, where in _parts(expr, facts):
            if not _is_finite(part, where):
                budget.missing(_complaint(part, where))
                return False
    except (budget.TooLarge, ZeroDivisionError):
        return False
    return True


def _complaint(part: Basic, facts: Assumptions) -> str:
    name, needs = type(part).__name__, []
    if part.is_Pow or name in _SINGULAR:
        needs = [
            f"{notation.plain(x)} != 0"
            for x in ([part.base] if part.is_Pow else _SINGULAR[name](*part.args))
        ]
    elif name in _GAMMA_POLES:
        needs = [
            f"{notation.plain(x)} > 0"
            for x in _GAMMA_POLES[name](*part.args)
            if not facts.avoids_poles(x)
        ]
    elif isinstance(part, held.Sum | held.Product):
        ends = [end for end in opened(part)[2:] if not (end in NOT_FINITE or facts.is_integer(end))]
        needs = [f"{notation.plain(end)} is an integer" for end in ends]
    advice = f", unless {' and '.join(needs):.200}" if needs else ""
    return f"{notation.plain(part):.200} may have no value at an allowed point{advice}."


def _parts(expr: Basic, facts: Assumptions) -> Iterator[tuple[Basic, Assumptions]]:
    """Each part, innermost first, with the facts that hold where it is evaluated."""
    budget.check()
    if isinstance(expr, held.Sum | held.Product):
        body, _, low, high = opened(expr)
        yield from _parts(body, facts.inside(expr))
        inner = [end for end in (low, high) if end not in NOT_FINITE[:2]]
    elif isinstance(expr, BINDERS):
        return  # the methods that evaluate these examine their bodies
    elif isinstance(expr, held.Piecewise):
        for value, condition in pieces(expr):
            if not (where := facts.assuming(condition)).is_contradictory():
                yield from _parts(value, where)
        inner = [condition for _, condition in expr.args]
    elif isinstance(expr, sympy.Rel):
        inner = [side for side in expr.args if side not in NOT_FINITE[:2]]
    elif isinstance(expr, Expr) and (x := reciprocal_gamma_argument(expr)) is not None:
        yield from _parts(x, facts)
        return
    else:
        inner = expr.args
    for part in dict.fromkeys(inner):
        yield from _parts(part, facts)
    yield expr, facts


def _is_finite(expr: Basic, facts: Assumptions) -> bool:
    """Whether the outermost operation is defined, given that its operands are."""
    if expr.is_Atom:
        return expr not in NOT_FINITE
    if expr.is_Pow:
        return (
            facts.is_nonnegative(expr.exp)
            or _is_nonzero(expr.base, facts)
            or _is_guarded(expr, facts)
        )
    if isinstance(expr, held.Piecewise):
        return facts.implies(sympy.Or(*(condition for _, condition in expr.args)))
    if isinstance(expr, held.Sum | held.Product):
        return all(end in NOT_FINITE or facts.is_integer(end) for end in opened(expr)[2:])
    if isinstance(expr, sympy.Rel):
        return isinstance(expr, sympy.Eq | sympy.Ne) or all(
            s in NOT_FINITE or facts.is_real(s) for s in expr.args
        )
    if isinstance(expr, _ON_REALS_ONLY) and not all(_is_real(x, facts) for x in expr.args):
        return False
    if isinstance(expr, held.Max | held.Min):
        return True
    if not isinstance(expr, sympy.Function) or isinstance(expr, AppliedUndef):
        return not isinstance(expr, sympy.AccumBounds)
    name, args = type(expr).__name__, expr.args
    if name in _SINGULAR or name in _GAMMA_POLES:
        zeros = _SINGULAR[name](*args) if name in _SINGULAR else []
        poles = _GAMMA_POLES[name](*args) if name in _GAMMA_POLES else []
        return all(_is_nonzero(x, facts) for x in zeros) and all(map(facts.avoids_poles, poles))
    if name in _ENTIRE or _is_special_function_finite(name, args, facts):
        return True
    return constants.is_constant(expr) and constants.enclose(expr) is not None


def _is_special_function_finite(name: str, args: tuple[Expr, ...], facts: Assumptions) -> bool:
    match name, args:
        case "binomial", (n, k):
            return facts.is_integer(k) or facts.avoids_poles(n + 1)
        case "RisingFactorial", (a, k):
            return facts.is_integer(k) and facts.is_nonnegative(k) or facts.avoids_poles(a + k)
        case "FallingFactorial", (a, k):
            return facts.is_integer(k) and facts.is_nonnegative(k) or facts.avoids_poles(a + 1)
        case "lowergamma", (s, _):
            return facts.is_positive(s)
        case "uppergamma", (s, x):
            return facts.is_positive(s) or facts.is_nonzero(x)
        case "besseli" | "besselj", (order, x):
            return facts.is_nonnegative(order) or facts.is_integer(order) or facts.is_nonzero(x)
        case "betainc" | "betainc_regularized", (a, b, *ends):
            inside = all(facts.is_nonnegative(x * (1 - x)) for x in ends)
            return inside and facts.is_positive(a) and facts.is_positive(b)
        case "polylog", (s, x):
            return facts.is_positive(s - 1) or facts.is_nonzero(x - 1)
        case "LambertW" | "elliptic_e", (_,):
            return True
        case "erfinv" | "erfcinv", (p,):
            return facts.is_positive(1 - p**2 if name == "erfinv" else p * (2 - p))
        case "elliptic_k", (m,):
            return facts.is_nonzero(m - 1)
        case _, (n, *_) if name in _POLYNOMIALS:
            return facts.is_integer(n) and facts.is_nonnegative(n)
        case "hyper", (above, below, x):
            converges = (
                len(above) <= len(below)
                or len(above) == len(below) + 1
                and facts.is_positive(1 - x)
            )
            return converges and all(map(facts.avoids_poles, below))
    return False


def _is_guarded(power: Expr, facts: Assumptions) -> bool:
    """Whether the exponent is not negative at those points where the base is zero."""
    if power.exp.is_Rational:
        return False
    at_zero = facts.assuming(sympy.Eq(power.base, 0, evaluate=False))
    return at_zero.is_contradictory() or at_zero.is_nonnegative(power.exp)


def _is_nonzero(expr: Expr, facts: Assumptions) -> bool:
    if facts.is_nonzero(expr) or facts.is_nonzero(simplify(expr, facts)):
        return True
    form = NormalForm(facts)
    return 0 not in form.signs(form.of(facts.eliminate(expr)))


def _is_real(expr: Expr, facts: Assumptions) -> bool:
    return facts.is_real(expr) or facts.is_real(simplify(expr, facts))
