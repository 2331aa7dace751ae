"""Algebra that makes the first tier cheap.

Where a form here is not valid, its logarithms or divisions fail their guards, and the element is
left to the second tier, which works from the formula as it was.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from numeric.compiler.symbolic.rational import cancelled, common_measure, factored, with_common_sums
from numeric.compiler.symbolic.special import alternation, provided
from numeric.graph import (
    ONE,
    ZERO,
    Node,
    add,
    as_node,
    base_and_power,
    call,
    coefficient,
    either,
    factors,
    mul,
    node,
    rebuilt,
    rewrite,
    terms,
    walk,
)
from numeric.rewriting.stable import is_alternating, logarithm

MAX_MERGED_WEIGHT = 1000


def prepare(roots: Sequence[Node], may_cancel: bool = True) -> list[Node]:
    """The formulas with fewer logarithms, exponentials and multiplications."""
    roots = with_shared_exponentials(roots)
    positive = {x.args[0] for x in walk(roots) if x.op in ("log", "pow") and not _may_be_signed(x)}
    roots = rewrite(roots, lambda x: _as_exponential(x, positive))
    for merge in (_merged_exponentials, _merged_logarithms):
        roots = _where_unshared(roots, merge)
    roots = rewrite(rewrite(roots, _by_conjugate), factored)
    return rewrite(cancelled(roots) if may_cancel else roots, _with_powers_apart)


def with_shared_exponentials(roots: Sequence[Node]) -> list[Node]:
    """Take exp(2u) as the square of exp(u) where both occur, as in a second derivative."""
    roots = with_common_sums(roots)
    present = {x for x in walk(roots) if x.op == "exp"}

    def rule(x: Node) -> Node | None:
        if x.op != "exp":
            return None
        for n in (2, 3, 4):
            if (root := node("exp", x.args[0] / n)) in present:
                return root**n
        return None

    return rewrite(roots, rule)


def through_gammas(roots: Sequence[Node]) -> list[Node] | None:
    """A second try at formulas whose log-gammas cancel, if they have any such sum.

    It takes the sum as the logarithm of a product, whose large parts are exact powers of two.
    """

    def rule(x: Node) -> Node | None:
        gammas, rest = [], []
        for term in terms(x) if x.op == "add" else ():
            weight, unit = coefficient(term)
            if unit.op == "lgamma" and weight.is_Integer and abs(weight) <= 4:
                gammas.append(call("gamma", *unit.args) ** weight)
            else:
                rest.append(term)
        return node("log", mul(call("exp", add(*rest)), *gammas)) if gammas else None

    def undone(x: Node) -> Node | None:
        return x.args[0].args[0] if x.op == "exp" and x.args[0].op == "log" else None

    changed = rewrite(roots, rule)
    return None if changed == list(roots) else prepare(rewrite(changed, undone))


def _where_unshared(
    roots: Sequence[Node], merge: Callable[[Node, set[Node]], Node | None]
) -> list[Node]:
    """Rewrite by a rule that is also told which nodes have one use only."""
    uses = Counter([*roots, *(arg for x in walk(roots) for arg in x.args)])
    new: dict[Node, Node] = {}
    private: set[Node] = set()
    for old in walk(roots):
        x = rebuilt(old, [new[arg] for arg in old.args])
        new[old] = merge(x, private) or x
        if uses[old] == 1:
            private.add(new[old])
    return [new[root] for root in roots]


def _may_be_signed(x: Node) -> bool:
    """Whether a power is like a moment, whose base is often negative."""
    return x.op == "pow" and x.args[1].op == "input" and x.args[0].op != "const"


def _as_exponential(x: Node, positive: set[Node]) -> Node | None:
    if x.op != "pow":
        return None
    base, y = x.args
    if is_alternating(x) and base.op == "const":
        sign = alternation(y, provided(ZERO, ZERO))
        return sign if base is -ONE else sign * call("exp", y * node("log", -base))
    # A minus sign says little: the bases of (-z)^a and tanh(x)^a are mostly positive.
    is_signed = _may_be_signed(x) and base not in positive and logarithm(base).op == "log"
    if is_signed or is_alternating(x):
        sign = either(base, 0, alternation(y, provided(ZERO, ZERO)), 1)
        return sign * call("exp", y * call("log", call("abs", base)))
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
    unit = common_measure(weights) * (1 if max(weights) > 0 else -1)
    if sum(abs(weight / unit) for weight in weights) > MAX_MERGED_WEIGHT:
        return None
    pairs = [part for weight, base in logs.values() for part in (base, weight / unit)]
    return add(unit * node("log_product", *pairs), *(term for term in x.args if term not in logs))


def _by_conjugate(x: Node) -> Node | None:
    """sqrt(c^2 + u) - c as u/(sqrt(c^2 + u) + c), which does not cancel; or the same for 1/sqrt."""
    if x.op != "add" or len(x.args) != 2 or x.args[0].op != "const":
        return None
    constant, (weight, rest) = x.args[0].value, coefficient(x.args[1])
    root, n = base_and_power(rest)
    if root.op != "sqrt" or abs(n) != 1 or not (constant.is_Rational and weight.is_Rational):
        return None
    c, (first, *others) = (-constant / weight) ** n, terms(root.args[0])
    if c < 0 or first is not as_node(c**2):
        return None
    gap = add(*others) / (root + c)
    return weight * gap if n == 1 else constant * gap / root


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
