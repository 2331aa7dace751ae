"""What a formula needs in order to have a value, read from the tree before SymPy cancels it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import sympy
from sympy import Basic, Expr, Symbol

from derive import notation
from derive.notation import Node, tree
from derive.proof import functions
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import BINDERS, outermost, substitute
from numeric import held
from numeric.held import Sum

_BINDER_NAMES = frozenset(binder.__name__ for binder in BINDERS)
_SCOPES = _BINDER_NAMES | {"Piecewise"}
_NEAR = sympy.Rational(1, 1000)


@dataclass(frozen=True)
class DivisorFamily:
    """The values of `member` for the integers `index` from `low` to `high`."""

    member: Expr
    index: Symbol
    low: Expr
    high: Expr

    @property
    def parameters(self) -> set[Expr]:
        """The symbols that the values depend on."""
        return (
            self.member.free_symbols - {self.index} | self.low.free_symbols | self.high.free_symbols
        )


def written_divisors(node: Node) -> Iterator[Expr]:
    """The factors of what a formula divides by, counting the cosine under a tangent."""
    found = notation.divisors(node)
    for call in _unconditional(node):
        if isinstance(call, tree.Call):
            record = functions.named(call.function, len(call.arguments))
            if record.divisors is not functions.OPAQUE.divisors:
                found += record.divisors(*map(notation.to_sympy, call.arguments))
    for divisor in found:
        for factor in sympy.Mul.make_args(divisor):
            base = factor.base if factor.is_Pow and factor.exp.is_positive else factor
            if not (base.is_Rational and base != 0 or functions.record_of(base).is_gamma):
                yield base


def written_families(node: Node) -> Iterator[DivisorFamily]:
    """The divisors in the terms of sums and products that depend on the index."""
    for call in _unconditional(node):
        if isinstance(call, tree.Call) and call.function in ("Sum", "Product"):
            body, *limits = call.arguments
            ranges = [notation.to_sympy(limit) for limit in limits]
            for divisor in written_divisors(body):
                used = [limit for limit in ranges if divisor.has(limit[0])]
                if len(used) == 1 and not any(
                    sympy.Tuple(*used[0][1:]).has(other[0]) for other in ranges
                ):
                    yield DivisorFamily(divisor, *used[0])


def _unconditional(node: Node) -> Iterator[Node]:
    """The parts of a formula that lie in no binder and no Piecewise."""
    yield node
    for child in _outside(node):
        yield from _unconditional(child)


def _outside(node: Node) -> Iterable[Node]:
    """The children that are always evaluated. Of a binder, that is its outermost range or point."""
    if not (isinstance(node, tree.Call) and node.function in _SCOPES):
        return tree.children(node)
    if node.function in ("Piecewise", "Derivative"):
        return ()
    return node.arguments[2:3] if node.function in ("Limit", "Subs") else node.arguments[-1:]


def written_binders(node: Node) -> Iterator[Expr]:
    """The sums, integrals, limits and derivatives that must exist, each in its place."""
    for call in _unconditional(node):
        if isinstance(call, tree.Call) and call.function in _SCOPES:
            value = notation.to_sympy(call)
            if call.function != "Piecewise":
                yield from outermost(value)
            elif value.has(*BINDERS):
                yield value
            yield from _cancelled_inside(call, written_binders)


def written_parts(node: Node, guarded: bool = False) -> Iterator[Expr]:
    """The parts that may lack a value, each inside the sums and pieces that hold it.

    Divisors count only where they are `guarded` by a binder or a piece. The others are excused.
    """
    if isinstance(node, tree.Div):
        yield from written_parts(node.numerator, guarded)
        yield from _parts_of_divisor(node.denominator, guarded)
        if guarded:
            yield from _scalars(1 / notation.to_sympy(node.denominator))
        return
    if isinstance(node, tree.Call) and node.function in _SCOPES:
        yield from _cancelled_inside(node, partial(written_parts, guarded=True))
    for child in _outside(node):
        yield from written_parts(child, guarded)
    if isinstance(node, tree.Call) and node.function == "lowergamma":  # taken as 0 at x = 0
        yield held.lowergamma(*map(notation.to_sympy, node.arguments), evaluate=False)
    if isinstance(node, tree.Call) and node.function in ("Max", "Min"):
        value = notation.to_sympy(node)
        if not isinstance(value, held.Max | held.Min) and value not in NOT_FINITE:
            yield held.Max(value, 0, evaluate=False)  # Max(z, z) became z, which must be real
    if isinstance(node, tree.Call) and node.function == "Piecewise":
        # SymPy merges pieces of equal value, and forgets their conditions. These values differ.
        conditions = [notation.to_sympy(piece)[1] for piece in node.arguments]
        yield held.Piecewise(*enumerate(conditions), (-1, True))
    is_polynomial = isinstance(node, tree.Pow) and isinstance(node.exponent, tree.Number)
    if isinstance(node, tree.Call | tree.Pow) and not is_polynomial:
        yield from _scalars(notation.to_sympy(node))


def _parts_of_divisor(node: Node, guarded: bool) -> Iterator[Expr]:
    """A factorial in a denominator may be infinite: its reciprocal is then zero."""
    if isinstance(node, tree.Group | tree.Mul):
        for child in tree.children(node):
            yield from _parts_of_divisor(child, guarded)
    elif isinstance(node, tree.Pow) and isinstance(node.exponent, tree.Number):
        yield from _parts_of_divisor(node.base, guarded)
    elif isinstance(node, tree.Call) and functions.named(node.function, 1).is_gamma:
        yield from written_parts(node.arguments[0], guarded)
    else:
        yield from written_parts(node, guarded)


def _scalars(value: Basic) -> Iterator[Expr]:
    if (
        isinstance(value, Expr)
        and not value.is_Matrix
        and (not value.is_Atom or value in NOT_FINITE)
    ):
        yield value


def _cancelled_inside(call: tree.Call, find: Callable[[Node], Iterator[Expr]]) -> Iterator[Expr]:
    """The parts that SymPy dropped from a binder or a Piecewise, each put back in its place."""
    if call.function == "Piecewise":
        earlier: list[tuple[int, Basic]] = []
        for piece in call.arguments:
            _, condition = notation.to_sympy(piece)
            for inner, where in zip(tree.children(piece), (condition, True)):
                for part in _dropped(inner, find):
                    yield held.Piecewise(*earlier, (part, where), (0, True))
            earlier.append((0, condition))
        return
    for part in _dropped(call.arguments[0], find):
        rest = list(map(notation.to_sympy, call.arguments[1:]))
        if call.function in ("Sum", "Product"):
            yield Sum(part, *rest)
        elif call.function == "Subs":
            yield substitute(part, dict(zip(*map(sympy.flatten, ([rest[0]], [rest[1]])))))
        elif call.function == "Derivative":
            yield part
        else:
            yield _on_open_ranges(part, _open_ranges(call.function, rest))


def _dropped(node: Node, find: Callable[[Node], Iterator[Expr]]) -> list[Expr]:
    parts = [factor for part in find(node) for factor in sympy.Mul.make_args(part)]
    value = notation.to_sympy(node) if parts else sympy.S.Zero
    return [part for part in parts if not (part.is_Rational or value.has(part))]


def _open_ranges(function: str, rest: list[Basic]) -> list[tuple[Expr, ...]]:
    """Where the body of an integral or a limit is evaluated."""
    if function == "Integral":
        return [(r, -sympy.oo, sympy.oo) if r.is_Symbol else tuple(r) for r in rest]
    x, point, *side = rest
    if point in NOT_FINITE:
        return [(x, held.sign(point) / _NEAR, point)]
    return [(x, point, point + (-_NEAR if list(map(str, side)) == ["-"] else _NEAR))]


def _on_open_ranges(part: Expr, ranges: list[tuple[Expr, ...]]) -> Expr:
    """A part with new free symbols for its variables. A polynomial's few zeros do not matter."""
    for x, low, high in ranges:
        if part.is_Pow and part.exp.is_Rational and part.base.is_polynomial(x):
            terms = sympy.Poly(part.base, x).coeffs()
            if any(coefficient.is_Rational for coefficient in terms):
                return sympy.S.One
        if part.has(x):
            t = sympy.Dummy(x.name)
            inside = (low < t) & (t < high) | (high < t) & (t < low)
            part = held.Piecewise((substitute(part, {x: t}), inside), (0, True))
    return part
