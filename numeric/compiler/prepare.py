"""Algebra that makes the first tier cheap.

Where a form here is not valid, its logarithms or divisions fail their guards, and the element is
left to the second tier, which works from the formula as it was.
"""

import math
from collections import Counter
from collections.abc import Sequence

import sympy

from numeric.compiler.graph import (
    ONE,
    ZERO,
    Node,
    add,
    as_node,
    base_and_power,
    call,
    coefficient,
    factors,
    mul,
    node,
    rebuilt,
    rewrite,
    terms,
    walk,
)
from numeric.compiler.special import alternation, provided
from numeric.compiler.stable import is_alternating, logarithm

MOST_FACTORED_TERMS = 128
MOST_MERGED_WEIGHT = 1000


def prepare(roots: Sequence[Node]) -> list[Node]:
    """The formulas with fewer logarithms, exponentials and multiplications."""
    roots = rewrite(roots, _as_exponential)
    for merge in (_merged_exponentials, _merged_logarithms):
        roots = _where_unshared(roots, merge)
    return rewrite(rewrite(roots, _factored), _with_powers_apart)


def uses(roots: Sequence[Node]) -> Counter[Node]:
    """How many operations and results use each node."""
    return Counter([*roots, *(arg for x in walk(roots) for arg in x.args)])


def _where_unshared(roots: Sequence[Node], merge) -> list[Node]:  # type: ignore[no-untyped-def]
    """Rewrite by a rule that is also told which nodes have one use only."""
    counts, new, private = uses(roots), {}, set()
    for old in walk(roots):
        x = rebuilt(old, [new[arg] for arg in old.args])
        new[old] = merge(x, private) or x
        if counts[old] == 1:
            private.add(new[old])
    return [new[root] for root in roots]


def _as_exponential(x: Node) -> Node | None:
    if x.op != "pow":
        return None
    base, y = x.args
    if is_alternating(x):
        sign = alternation(y, provided(ZERO, ZERO))
        return sign if base is -ONE else sign * call("exp", y * node("log", -base))
    return call("exp", y * (node("log", base) if base.op == "const" else logarithm(base)))


def _merged_exponentials(x: Node, private: set[Node]) -> Node | None:
    merged = [
        f for f in factors(x) if (base := base_and_power(f)[0]).op == "exp" and {f, base} <= private
    ]
    if len(merged) < 2:
        return None
    exponents = [
        n * term for base, n in map(base_and_power, merged) for term in terms(base.args[0])
    ]
    return mul(call("exp", add(*exponents)), *(f for f in x.args if f not in merged))


def _merged_logarithms(x: Node, private: set[Node]) -> Node | None:
    """One logarithm for a sum of logarithms with small whole weights."""
    logs = {
        term: (weight, rest.args[0])
        for term in terms(x)
        for weight, rest in [coefficient(term)]
        if rest.op == "log" and weight.is_Rational and {term, rest} <= private and rest.free
    }
    if len(logs) < 2:
        return None
    weights = [weight for weight, _ in logs.values()]
    unit = sympy.Rational(math.gcd(*(w.p for w in weights)), math.lcm(*(w.q for w in weights)))
    unit *= 1 if max(weights) > 0 else -1
    if sum(abs(weight / unit) for weight in weights) > MOST_MERGED_WEIGHT:
        return None
    pairs = [part for weight, base in logs.values() for part in (base, weight / unit)]
    return add(unit * node("log_product", *pairs), *(term for term in x.args if term not in logs))


def _factored(x: Node) -> Node | None:
    """Horner's rule in many variables: take out the factor that most terms have, and repeat."""
    if x.op != "add" or len(x.args) > MOST_FACTORED_TERMS:
        return None
    powers = [
        {(base, n > 0): abs(n) for base, n in map(base_and_power, factors(term)) if base.free}
        for term in x.args
    ]
    return _horner(
        [(coefficient(term)[0], _constant_part(term), power) for term, power in zip(x.args, powers)]
    )


def _constant_part(term: Node) -> Node:
    return mul(*(factor for factor in factors(coefficient(term)[1]) if not factor.free))


Powers = dict[tuple[Node, bool], int]


def _horner(monomials: list[tuple[sympy.Expr, Node, Powers]]) -> Node:
    parts = []
    while monomials:
        common = Counter(key for *_, powers in monomials for key in powers).most_common(1)
        if not common or common[0][1] < 2:
            break
        key = common[0][0]
        inside = [m for m in monomials if key in m[2]]
        monomials = [m for m in monomials if key not in m[2]]
        n = min(powers[key] for *_, powers in inside)
        lowered = [
            (*m[:2], {k: e - n * (k == key) for k, e in m[2].items() if k != key or e > n})
            for m in inside
        ]
        parts.append(_monomial({key: n}) * _horner(lowered))
    return add(*parts, *(mul(as_node(c), rest, _monomial(powers)) for c, rest, powers in monomials))


def _monomial(powers: Powers) -> Node:
    return mul(*(base ** (n if is_above else -n) for (base, is_above), n in powers.items()))


def _with_powers_apart(x: Node) -> Node | None:
    """Show an exponential which of its terms are multiples of logarithms."""
    if x.op != "exp":
        return None
    rest, pairs = [], []
    for term in terms(x.args[0]):
        log = next((f for f in factors(term) if f.op in ("log", "log1p")), None)
        if log is None:
            rest.append(term)
        else:
            pairs += [mul(*(factor for factor in factors(term) if factor is not log)), log]
    return node("powers", add(*rest), *pairs) if pairs else None
