"""A formula as a graph, and rewrites of the whole of it. Measurement chooses among them."""

from collections.abc import Callable
from itertools import permutations, product

import sympy
from sympy import Basic, Expr

from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.exact import evaluate
from numeric.export import helpers
from numeric.export.saddle import saddle_point_form
from numeric.graph import (
    LOOPS,
    ONE,
    ZERO,
    Node,
    add,
    base_and_power,
    call,
    coefficient,
    either,
    element_parts,
    factors,
    is_nonfinite,
    mul,
    node,
    rewrite,
    select,
    substitute,
    terms,
    walk,
)
from numeric.rewriting.expressions import distributed, factored
from numeric.rewriting.moves import log_sum_exp
from numeric.rewriting.stable import in_log_space, stabilise, with_positive_bases

_BY_HELPER = {
    "lowergamma": helpers.lower_gamma,
    "uppergamma": helpers.upper_gamma,
    "betainc": helpers.incomplete_beta,
    "besseli": helpers.bessel_i,
}
_HYPERGEOMETRIC = {(1, 3): helpers.kummer, (2, 4): helpers.gauss}


def graph_of(expr: Basic) -> Node:
    """A formula as written, with data as arrays."""
    return _applied(_with_arrays, lower([expr.replace(sympy.harmonic, _harmonic)])[0])


def portable(root: Node) -> Node:
    """A graph in the operations that all the languages have, and helpers."""
    return _applied(_portable, root)


def whole_rewrites(root: Node, has_helpers: bool = True) -> list[Node]:
    """Graphs that equal one, at least where its powers have positive bases."""
    found = [root]
    for start in dict.fromkeys([root, log_sum_exp(root), _applied(_high_power, root)]):
        stable = stabilise([start])
        positive = with_positive_bases(stable)
        (logarithmic,) = in_log_space(positive)
        found += [*stable, *positive, logarithmic]
        if has_helpers:
            found.append(_applied(_paired_gammas, logarithmic))
    if (joined := _applied(_power_of_ratio, root)) is not root:
        found += [joined, *stabilise([joined])]
    if (steady := _applied(_log_of_ratio, joined)) is not joined:
        found += [steady, *stabilise([steady]), *in_log_space(stabilise([steady]))]
    found += stabilise([log_sum_exp(*in_log_space([root]))])
    found += [_applied(_factors_in_exponent, x) for x in dict.fromkeys(found)]
    found += [_applied(_saturated, x) for x in dict.fromkeys(found)]
    for rule in (_safe_at_edges, ordered_sum, _mills_ratio) if has_helpers else ():
        found += [_applied(rule, x) for x in dict.fromkeys(found)]
    return list(dict.fromkeys(found))


def saddle_point_forms(root: Node) -> list[Node]:
    """A density or its logarithm in Loader's form, if it has one."""
    (logarithmic,) = in_log_space(with_positive_bases(stabilise([root])))
    found = _applied(saddle_point_form, logarithmic)
    return [] if found is logarithmic else [found, _applied(_safe_at_edges, found)]


def _high_power(x: Node) -> Node | None:
    is_high = x.op == "powi" and abs(x.value) > 8
    return call("exp", x.value * call("log", x.args[0])) if is_high else None


def _power_of_ratio(x: Node) -> Node | None:
    """a^k/b^k as (a/b)^k, which overflows only if its value does."""
    powers = [(f, *base_and_power(f)) for f in factors(x)] if x.op == "mul" else []
    parts = [(f, base.args[0], n * base.args[1]) for f, base, n in powers if base.op == "pow"]
    for (top, a, k), (bottom, b, minus_k) in permutations(parts, 2):
        if not (left := k + minus_k).free and not coefficient(terms(k)[-1])[0].is_negative:
            rest = mul(*(f for f in factors(x) if f not in (top, bottom)))
            return rest * node("pow", a / b, k) * b**left.value
    return None


def _log_of_ratio(x: Node) -> Node | None:
    """log(a/b) and (a/b)^k from a - b, so that k does not magnify the rounding of a/b."""
    if x.op not in ("log", "pow"):
        return None
    powers = [*map(base_and_power, factors(x.args[0]))]
    a = mul(*(base**n for base, n in powers if n > 0))
    b = mul(*(base**-n for base, n in powers if n < 0))
    if not (a.free and b.free):
        return None
    log = either(a, b, -call("log1p", (b - a) / a), call("log1p", (a - b) / b))
    return log if x.op == "log" else call("exp", x.args[1] * log)


def _factors_in_exponent(x: Node) -> Node | None:
    """exp(y)/s as exp(y - log s), which underflows only if its value does."""
    powers = {factor: base_and_power(factor) for factor in factors(x)}
    steep = [factor for factor in powers if factor.op == "exp"]
    large = [
        factor
        for factor, (base, n) in powers.items()
        if base.op == "sqrt" or (n < 0 and base.op in ("input", "add"))
    ]
    if len(steep) != 1 or not large:
        return None
    rest = mul(*(factor for factor in powers if factor not in steep + large))
    sign = 1 if any(powers[factor][1] > 0 for factor in large) else -1
    return rest * call("exp", steep[0].args[0] + sign * call("log", mul(*large) ** sign))


def _mills_ratio(x: Node) -> Node | None:
    """exp(y)/erfc(a) as exp(y + a^2)/scaled_erfc(a) in the far tail, where both underflow."""
    powers = [*map(base_and_power, factors(x))]
    tails = [(base, n) for base, n in powers if base.op == "erfc" and n < 0]
    exponents = [n * base.args[0] for base, n in powers if base.op == "exp"]
    if len(tails) != 1 or not exponents:
        return None
    ((tail, n),) = tails
    (a,) = tail.args
    rest = mul(*(base**k for base, k in powers if base.op != "exp" and base is not tail))
    exponent = add(*exponents, -n * a**2)
    far = rest * call("exp", factored(exponent) or exponent) * helpers.scaled_erfc(a) ** n
    return either(a, helpers.FAR_TAIL, x, far)


def _saturated(x: Node) -> Node | None:
    """exp(-exp(z)) with z at most 700. It is 0 long before, and Python raises on overflow."""

    def capped(term: Node) -> Node:
        weight, unit = coefficient(term)
        is_falling = unit.op == "exp" and weight.is_Rational and -1000 < weight < -1e-100
        return weight * call("exp", call("min", unit.args[0], 700)) if is_falling else term

    return call(x.op, add(*map(capped, terms(x.args[0])))) if x.op in ("exp", "expm1") else None


def _with_arrays(x: Node) -> Node | None:
    if x.op == "element":
        address, shape, indices = element_parts(x)
        if len(shape) > 2:
            raise Unsupported("data may have at most two indices")
        name = address.value.removeprefix("(address of ").removesuffix(")")
        return node("element", node("input", value=name), *indices)
    if x.op in LOOPS and x.args[1].op == "const" and x.args[1].value == 1:
        term, _, last, index = x.args
        if any(y.op == "element" and index - 1 in y.args for y in walk([term])):
            other = node("index", value="(from 0)")
            term = substitute(substitute(term, index, other + 1), other, index)
            return node(x.op, term, 0, last - 1, index)
    if x.op == "mul" and (deltas := [*filter(_is_delta, x.args)]):
        x = mul(*(y for y in x.args if y not in deltas))  # which may overflow where a delta is 0
        for delta in deltas:
            x = select(delta.args[0], x, 0)
        return x
    if x.op == "sum" and is_nonfinite(x.args[2]):
        return node("sum", *x.args, value="late")
    return None


def _is_delta(x: Node) -> bool:
    return x.op == "select" and x.args[0].op == "eq" and x.args[1:] == (ONE, ZERO)


def _harmonic(n: Expr, order: Expr = sympy.S.One) -> Expr:
    """A harmonic number by the polygamma function, and exactly 0 at 0."""
    if not (order.is_Integer and order > 0):
        return sympy.harmonic(n, order)
    change = sympy.polygamma(order - 1, n + 1) - sympy.polygamma(order - 1, 1)
    value = (-1) ** (order - 1) * change / sympy.factorial(order - 1)
    return sympy.Piecewise((0, sympy.Eq(n, 0)), (value, True))


def _applied(rule: Callable[[Node], Node | None], x: Node) -> Node:
    return rewrite([x], rule)[0]


def _portable(x: Node) -> Node | None:
    """An operation in terms of those that all three languages have."""
    if x.op == "const" and x.value.is_finite and x.value != 0 and not 1e-300 < abs(x.value) < 1e300:
        logarithm = evaluate(sympy.log(abs(x.value), evaluate=False))
        return mul(sympy.sign(x.value), call("exp", sympy.Rational(float(logarithm))))
    if x.op in _BY_HELPER:
        return _BY_HELPER[x.op](*x.args)
    if x.op == "polygamma":
        return helpers.polygamma(int(x.args[0].value))(x.args[1])
    if x.op == "mod":
        return x.args[0] - x.args[1] * call("floor", x.args[0] / x.args[1])
    if x.op == "hyper" and (shape := (x.value, len(x.args))) in _HYPERGEOMETRIC:
        return _HYPERGEOMETRIC[shape](*x.args)
    if x.op == "erfcinv":
        other_tail = distributed(2 - x.args[0])  # Phi_inv(1 - p) is -Phi_inv(p)
        is_upper = other_tail.op != "add"
        return -helpers.inverse_erfc(other_tail) if is_upper else helpers.inverse_erfc(*x.args)
    if x.op == "erfinv":
        return helpers.inverse_erf(*x.args)
    if x.op in ("hyper", "lambertw"):
        raise Unsupported(f"{x.op} is not in the standard libraries")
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


def ordered_sum(x: Node) -> Node | None:
    """Add a constant and two multiples of arguments in the order that loses least."""
    is_plain = all(coefficient(term)[1].op == "input" for term in x.args[1:])
    if x.op == "add" and len(x.args) == 3 and x.args[0].op == "const" and is_plain:
        return helpers.sum_of_three(*x.args)
    return None


def _safe_at_edges(x: Node) -> Node | None:
    """Keep the values of 0^0, of 1/gamma at its poles, and of log erfc where erfc underflows."""
    base, n = base_and_power(x)
    if base.op == "gamma" and n < 0:
        return helpers.reciprocal_gamma(*base.args) ** -n
    if x.op == "lgamma":
        return helpers.log_gamma(*x.args)
    if x.op == "log" and (tail := coefficient(x.args[0]))[1].op == "erfc":
        return helpers.log_erfc(*tail[1].args) - call("log", 1 / tail[0])
    if x.op in ("exp", "expm1"):
        return call(x.op, add(*map(_safe_logarithm, terms(x.args[0]))))
    return None


def _safe_logarithm(term: Node) -> Node:
    for factor in factors(term):
        if factor.op in ("log", "log1p"):
            times = helpers.times_log if factor.op == "log" else helpers.times_log1p
            return times(mul(*(f for f in factors(term) if f is not factor)), *factor.args)
    return term
