"""Several ways to compute one formula, the plainest first. Measurement chooses among them."""

from collections.abc import Callable, Iterator
from itertools import product

import sympy
from sympy import Expr

from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.export import helpers
from numeric.graph import (
    HALF,
    ONE,
    ZERO,
    Node,
    add,
    base_and_power,
    call,
    coefficient,
    factors,
    mul,
    node,
    rewrite,
    select,
    terms,
)
from numeric.rewriting.stable import in_log_space, stabilise, with_positive_bases

LARGEST_FACTORED = 300  # operations

_BY_HELPER = {
    "lowergamma": helpers.lower_gamma,
    "uppergamma": helpers.upper_gamma,
    "betainc": helpers.incomplete_beta,
    "besseli": helpers.bessel_i,
}
_HYPERGEOMETRIC = {(1, 3): helpers.kummer, (2, 4): helpers.gauss}


def forms(expr: Expr) -> list[Node]:
    """Graphs that equal an expression, at least where its powers have positive bases."""
    found: list[Node] = []
    for variant in _variants(expr.replace(sympy.harmonic, _harmonic)):
        plain = _applied(_portable, lower([variant])[0])
        shifted = _applied(_merged_powers, _applied(_shifted, plain))
        for start in (plain, _applied(_log_near_one, _applied(_without_cancellation, shifted))):
            stable = stabilise([start])
            positive = with_positive_bases(stable)
            (logarithmic,) = in_log_space(positive)
            found += [*stable, *positive, logarithmic, _applied(_paired_gammas, logarithmic)]
    for rule in (_safe_at_edges, _ordered_sum):
        found += [_applied(rule, x) for x in dict.fromkeys(found)]
    return list(dict.fromkeys(found))


def _harmonic(n: Expr, order: Expr = sympy.S.One) -> Expr:
    """A harmonic number by the polygamma function, and exactly 0 at 0."""
    if not (order.is_Integer and order > 0):
        return sympy.harmonic(n, order)
    change = sympy.polygamma(order - 1, n + 1) - sympy.polygamma(order - 1, 1)
    value = (-1) ** (order - 1) * change / sympy.factorial(order - 1)
    return sympy.Piecewise((0, sympy.Eq(n, 0)), (value, True))


def _variants(expr: Expr) -> Iterator[Expr]:
    yield expr
    is_small = expr.count_ops() <= LARGEST_FACTORED and len(expr.free_symbols) <= 4
    is_rational = not expr.has(sympy.Function, sympy.Sum, sympy.Product)
    powers = (power.exp for power in expr.atoms(sympy.Pow))
    if is_small and is_rational and all(n.is_Integer and abs(n) <= 16 for n in powers):
        yield sympy.factor(expr)


def _applied(rule: Callable[[Node], Node | None], x: Node) -> Node:
    return rewrite([x], rule)[0]


def _portable(x: Node) -> Node | None:
    """An operation in terms of those that all three languages have."""
    if x.op in _BY_HELPER:
        return _BY_HELPER[x.op](*x.args)
    if x.op == "polygamma":
        return helpers.polygamma(int(x.args[0].value))(x.args[1])
    if x.op == "mod":
        return x.args[0] - x.args[1] * call("floor", x.args[0] / x.args[1])
    if x.op == "hyper" and (shape := (x.value, len(x.args))) in _HYPERGEOMETRIC:
        return _HYPERGEOMETRIC[shape](*x.args)
    if x.op == "element":
        raise Unsupported("indexed data cannot be an argument")
    if x.op in ("hyper", "erfinv", "erfcinv", "lambertw"):
        raise Unsupported(f"{x.op} is not in the standard libraries")
    return None


def _exponent(x: Node) -> Node | None:
    """The y for which x is exp(y), if it is an exponential or 1."""
    return ZERO if x is ONE else x.args[0] if x.op == "exp" else None


def _shifted(x: Node) -> Node | None:
    """Take the largest exponential out of a sum of them, so that none overflows."""
    exponents = [y for term in terms(x) if (y := _exponent(term))]
    if x.op != "add" or len(exponents) < len(x.args):
        return None
    top = node("max", *exponents)
    if len(exponents) == 2:
        return call("exp", top) * (1 + call("exp", -call("abs", exponents[1] - exponents[0])))
    return call("exp", top) * add(*(call("exp", y - top) for y in exponents))


def _merged_powers(x: Node) -> Node | None:
    """exp(y)^n as exp(n y), so that a divisor underflows rather than overflows."""
    if x.op != "mul":
        return None
    powers = [(factor, *base_and_power(factor)) for factor in x.args]
    return mul(*(call("exp", n * b.args[0]) if b.op == "exp" else f for f, b, n in powers))


def _log_near_one(x: Node) -> Node | None:
    """The logarithm of a ratio of sums by log1p, where the ratio is near 1."""
    powers = [base_and_power(factor) for factor in factors(x.args[0])] if x.op == "log" else []
    below = mul(*(base**-n for base, n in powers if n < 0))
    if below is ONE or any(base.op not in ("add", "input", "const") for base, _ in powers):
        return None
    excess = (mul(*(base**n for base, n in powers if n > 0)) - below) / below
    return select(node("lt", call("abs", excess), HALF), call("log1p", excess), x)


def _without_cancellation(x: Node) -> Node | None:
    """A difference of two exponentials by expm1, and one with a square root by its conjugate."""
    if x.op != "add" or len(x.args) != 2:
        return None
    for first, second in (x.args, x.args[::-1]):
        (weight, unit), (other_weight, other) = coefficient(first), coefficient(second)
        if unit.op == other.op == "exp" and weight == -other_weight > 0:
            gap = unit.args[0] - other.args[0]
            return select(
                node("lt", gap, 0), -second * call("expm1", gap), -first * call("expm1", -gap)
            )
        if unit.op == "sqrt" and weight in (1, -1):
            square = other.args[0] * other_weight**2 if other.op == "sqrt" else second**2
            conjugate = (unit.args[0] - square) / (first - second)
            if other.op == "sqrt":
                return conjugate if weight * other_weight < 0 else None
            return select(node("lt", second * weight, 0), conjugate, x)
    return None


def _paired_gammas(x: Node) -> Node | None:
    """Take together the log-gammas whose arguments differ least."""
    if x.op != "add":
        return None
    tops = [term for term in x.args if term.op == "lgamma"]
    bottoms = [-term for term in x.args if (-term).op == "lgamma"]
    gaps = [(a.args[0] - b.args[0], a, b) for a, b in product(tops, bottoms)]
    for gap, top, bottom in sorted(
        gaps, key=lambda entry: (len(entry[0].free), len(terms(entry[0])))
    ):
        if top in tops and bottom in bottoms and top.free & bottom.free:
            tops.remove(top)
            bottoms.remove(bottom)
            x = x - top + bottom + helpers.log_rising(bottom.args[0], gap)
    return x


def _ordered_sum(x: Node) -> Node | None:
    """Add a constant and two multiples of arguments in the order that loses least."""
    is_plain = all(coefficient(term)[1].op == "input" for term in x.args[1:])
    if x.op == "add" and len(x.args) == 3 and x.args[0].op == "const" and is_plain:
        return helpers.sum_of_three(*x.args)
    return None


def _safe_at_edges(x: Node) -> Node | None:
    """Keep the values of 0^0 and of a gamma function's reciprocal at its poles."""
    base, n = base_and_power(x)
    if base.op == "gamma" and n < 0:
        return helpers.reciprocal_gamma(*base.args) ** -n
    if x.op == "lgamma":
        return helpers.log_gamma(*x.args)
    if x.op in ("exp", "expm1"):
        return call(x.op, add(*map(_safe_logarithm, terms(x.args[0]))))
    return None


def _safe_logarithm(term: Node) -> Node:
    for factor in factors(term):
        if factor.op in ("log", "log1p"):
            times = helpers.times_log if factor.op == "log" else helpers.times_log1p
            return times(mul(*(f for f in factors(term) if f is not factor)), *factor.args)
    return term
