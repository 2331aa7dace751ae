"""A canonical form for finite sums of anything, data included, by linearity alone.

Each sum becomes a combination of sums of monomials. Their indices are shifted or reversed to
one standard, and like sums over different ranges are cut to share one. Two expressions that
linearity can show to be equal then hold the same sums.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy
from sympy import Add, Expr, Indexed, Mul, S, Symbol
from sympy.core.function import AppliedUndef

from derive.proof.algebra.affine import sort_key
from derive.proof.algebra.rational import Field, RationalFunction, factor
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums.ranges import exposed, is_defined_on, one_by_one, runs_forward, total
from numeric import held
from numeric.held import Sum

MAX_OFFSET = 20


class Part(NamedTuple):
    """weight times the sum of a monomial from low to high."""

    weight: Expr
    monomial: Expr
    low: Expr
    high: Expr


def canonical(binders: list[Sum], k: Symbol, facts: Assumptions) -> list[Expr] | None:
    """Each sum in canonical form, with the index k; or None if that would leave one undefined."""
    ranges: dict[tuple[Expr, Expr], dict[int, Expr]] = defaultdict(dict)
    for i, binder in enumerate(binders):
        body, index, low, high = opened(binder)
        ranges[low, high][i] = substitute(body, {index: k})
    parts: list[list[Part]] = [[] for _ in binders]
    for (low, high), bodies in ranges.items():
        for i, spread in zip(bodies, _spread(list(bodies.values()), k, low, high, facts)):
            parts[i] = [new for part in spread for new in _anchored(part, k, facts)]
    every = [part for group in parts for part in group]
    # A factor taken out of a sum is finite if some term is. An empty sum has no term.
    if not all(
        facts.is_nonnegative(p.high - p.low) or prover.is_defined(p.weight, facts) for p in every
    ):
        return None
    return [
        _collected(
            (_with_index(part.weight, k), _cut_to_share(part, every, k, facts)) for part in group
        )
        for group in parts
    ]


def _with_index(weight: Expr, k: Symbol) -> Expr:
    """The sums in a weight with the same name for their index, so that equal ones look equal."""
    return weight.xreplace({binder: _renamed(binder, k) for binder in exposed(weight)})


def _renamed(binder: Expr, k: Symbol) -> Expr:
    body, index, low, high = opened(binder)
    return binder.func(substitute(body, {index: k}), (k, low, high))


def _collected(pairs: Iterable[tuple[Expr, Expr]]) -> Expr:
    """The total of weight * value, with one weight for each term that the values hold."""
    weights: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
    for weight, value in pairs:
        for term, count in value.as_coefficients_dict().items():
            weights[term] += weight * count
    return Add(*(factor(weight) * term for term, weight in weights.items()))


def _spread(
    bodies: list[Expr], k: Symbol, low: Expr, high: Expr, facts: Assumptions
) -> list[list[Part]]:
    """Each body as a polynomial, plus a remainder over a denominator that they all share."""
    inside = facts.inside(Sum(1, (k, low, high)))
    simple = [_with_whole_powers_out(simplify(body, inside), inside) for body in bodies]
    field = Field.of(*simple)
    varying = [atom for atom in field.atoms if k in atom.free_symbols]
    field = Field([*varying, *field.atoms])
    fractions = [field(body) for body in simple]
    common = field.constant(1)
    for fraction in fractions:
        common *= _varying_part(field.fraction((fraction * common).denominator), varying)
    below = common.factored()
    spread = []
    for fraction in fractions:
        whole, rest = _divided(fraction * common, common, varying)
        weights: dict[Expr, RationalFunction] = {**whole}
        weights |= {monomial / below: weight for monomial, weight in rest.items()}
        spread.append([Part(w.factored(), monomial, low, high) for monomial, w in weights.items()])
    return spread


def _with_whole_powers_out(body: Expr, facts: Assumptions) -> Expr:
    """x^(a + 1) as x * x^a, which holds at x = 0 too if a >= 0."""
    split = {}
    for power in body.atoms(sympy.Pow):
        whole, rest = power.exp.as_coeff_Add()
        if whole.is_Integer and whole > 0 and rest != 0 and facts.is_nonnegative(rest):
            split[power] = power.base**whole * power.base**rest
    return body.xreplace(split)


def _varying_part(polynomial: RationalFunction, varying: list[Expr]) -> RationalFunction:
    field, result = polynomial.field, polynomial.field.constant(1)
    for part, power in polynomial.factors()[1]:
        if not set(varying).isdisjoint(field.fraction(part).atoms()):
            result *= field.fraction(part) ** power
    return result


def _monomials(polynomial: RationalFunction, atoms: list[Expr]) -> dict[tuple, RationalFunction]:
    found: dict[tuple, RationalFunction] = {(): polynomial} if polynomial else {}
    for atom in atoms:
        found = {
            (*powers, power): part
            for powers, rest in found.items()
            for power, part in enumerate(rest.coefficients(atom))
            if part
        }
    return found


def _divided(
    top: RationalFunction, bottom: RationalFunction, atoms: list[Expr]
) -> list[dict[Expr, RationalFunction]]:
    """The quotient and remainder of polynomials in the atoms, by monomial."""
    field = top.field
    leading, lead = max(_monomials(bottom, atoms).items(), key=lambda item: item[0])
    whole = field.constant(0)
    if bottom == 1:
        whole, top = top, whole
    while lead.number() is not None:  # dividing by a parameter would add a condition
        terms = _monomials(top, atoms)
        powers = max((p for p in terms if all(a >= b for a, b in zip(p, leading))), default=None)
        if powers is None:
            break
        step = terms[powers] / lead
        for atom, a, b in zip(atoms, powers, leading):
            step *= field.generator(atom) ** (a - b)
        whole, top = whole + step, top - step * bottom
    return [
        {Mul(*map(pow, atoms, p)): weight for p, weight in _monomials(part, atoms).items()}
        for part in (whole, top)
    ]


def _anchored(part: Part, k: Symbol, facts: Assumptions) -> list[Part]:
    """The part with its index moved so that an argument such as the i + 1 in x[i + 1] is plain."""
    options = []
    for slope, rest in dict.fromkeys(_anchors(part.monomial, k)):
        if facts.is_integer(rest):
            ends = (
                (part.low + rest, part.high + rest)
                if slope > 0
                else (rest - part.high, rest - part.low)
            )
            moved = substitute(part.monomial, {k: slope * (k - rest)})
            options.append(Part(part.weight, moved, *ends))
    best = min(options, key=lambda option: sort_key(_opaque_part(option.monomial, k)), default=part)
    if best == part:
        return [part]
    (spread,) = _spread([best.monomial], k, best.low, best.high, facts)
    return [new._replace(weight=new.weight * part.weight) for new in spread]


def _opaque_part(monomial: Expr, k: Symbol) -> Expr:
    return Mul(*(f for f in Mul.make_args(monomial) if not f.is_rational_function(k)))


def _anchors(monomial: Expr, k: Symbol) -> Iterator[tuple[int, Expr]]:
    arguments = [x for element in monomial.atoms(Indexed) for x in element.indices]
    arguments += [x for call in monomial.atoms(AppliedUndef) for x in call.args]
    if not any(x.has(k) for x in arguments):
        arguments = [call.args[0] for call in monomial.atoms(held.log)]
        arguments += [power.base for power in monomial.atoms(sympy.Pow) if not power.exp.is_Integer]
    for x in sorted(arguments, key=sort_key):
        for slope in 1, -1:
            rest = x - slope * k
            if not rest.has(k) and rest.free_symbols <= monomial.free_symbols:
                yield slope, rest


def _cut_to_share(part: Part, every: list[Part], k: Symbol, facts: Assumptions) -> Expr:
    """The part's sum as F(high) - F(low - 1), where F is a running total that like sums share."""
    _, monomial, low, high = part
    if monomial == 1 and runs_forward(low, high, facts):
        return high - low + 1
    like = {(other.low, other.high) for other in every if other.monomial == monomial}
    points = sorted({x for first, last in like for x in (first - 1, last)}, key=sort_key)
    if len(like) > 1 and all(runs_forward(*ends, facts) for ends in like):
        for origin in reversed(points):
            limits = [_shared_limit(x, origin, points) for x in points]
            if all(
                facts.is_nonnegative(limit - origin)
                and is_defined_on(monomial, k, origin + 1, x, facts)
                and is_defined_on(monomial, k, x + 1, origin, facts)
                for x, limit in zip(points, limits)
            ):
                upper, lower = (
                    _running_total(monomial, k, origin, _shared_limit(x, origin, points), x)
                    for x in (high, low - 1)
                )
                return upper - lower
    return total(monomial, k, low, high)


def _shared_limit(x: Expr, origin: Expr, points: list[Expr]) -> Expr:
    """The upper limit that nearby prefix sums share: n for those to n, n + 1 and n + 2."""
    near = [y for y in points if (y - x).is_Integer and abs(y - x) <= MAX_OFFSET]
    return origin if origin in near else min(near, key=lambda y: y - x)


def _running_total(monomial: Expr, k: Symbol, origin: Expr, limit: Expr, x: Expr) -> Expr:
    start = S.Zero if limit == origin else total(monomial, k, origin + 1, limit)
    added = one_by_one(monomial, k, limit + 1, int(x - limit))
    return start + Add(*added) - Add(*one_by_one(monomial, k, x + 1, int(limit - x)))
