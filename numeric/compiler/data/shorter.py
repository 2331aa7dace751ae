"""Algebra that shortens the weights, which as derivatives are often far from their simplest form.

Fewer steps also mean a smaller error bound, so that fewer sums have to be found again. Only the
quick kernels use these forms; what they leave in doubt is found from the weights as they were.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import flint

from numeric.graph import (
    ONE,
    Node,
    add,
    base_and_power,
    coefficient,
    either,
    if_known,
    is_nonfinite,
    mul,
    node,
    rebuilt,
    rewrite,
    walk,
)

MAX_NODES, MAX_TERMS, MAX_POWER = 2000, 40, 8
DIVISION = 3  # its cost, in multiplications
_RATIONAL = ("add", "mul", "powi")


def shortened(roots: Sequence[Node]) -> list[Node]:
    """The same formulas, with fewer functions and less arithmetic."""
    if len(walk(roots)) > MAX_NODES:
        return list(roots)
    roots = rewrite(roots, _with_sign_dropped)
    present = set(walk(roots))
    roots = rewrite(roots, lambda x: _from_reflection(x, present))
    return _with_shared_sums(list(map(_Reduction().reduced, roots)))


def _is_negated(x: Node) -> bool:
    return bool(coefficient(x)[0].is_negative)


def _with_sign_dropped(x: Node) -> Node | None:
    return node("abs", -x.args[0]) if x.op == "abs" and _is_negated(x.args[0]) else None


def _from_reflection(x: Node, present: set[Node]) -> Node | None:
    """One function serves for both exp(u) and exp(-u), and for erfc(u) and erfc(-u)."""
    if x.op not in ("exp", "erfc") or node(x.op, -(u := x.args[0])) not in present:
        return None
    if x.op == "exp":
        return 1 / node("exp", -u) if _is_negated(u) else None
    tail = node("erfc", node("abs", -u if _is_negated(u) else u))
    return either(u, 0, 2 - tail, tail)


def _with_shared_sums(roots: Sequence[Node]) -> list[Node]:
    """A linear predictor is added up once, though sums such as eta + log(y) have taken it apart."""
    nodes = walk(roots)
    sums = sorted((x for x in nodes if x.op == "add" and x.args[2:]), key=lambda x: len(x.args))
    signed = [
        (x, sign, {sign * term for term in x.args}) for x in sums[:MAX_TERMS] for sign in (1, -1)
    ]
    new: dict[Node, Node] = {}

    def copied(x: Node) -> Node:
        # Not by `rebuilt`, which would flatten the sum again.
        return node(x.op, *(new[arg] for arg in x.args), value=x.value)

    for x in nodes:
        new[x] = copied(x)
        for inner, sign, terms in signed if x.op == "add" else ():
            if terms < set(x.args) and all(arg in new for arg in inner.args):
                shared = copied(inner) if sign > 0 else node("mul", -1, copied(inner))
                new[x] = node("add", shared, *(new[y] for y in x.args if y not in terms))
                break
    return [new[root] for root in roots]


class _TooLong(Exception):
    """A polynomial has swollen."""


class _Reduction:
    """Rational functions of exponentials and the like, in lowest terms where that is shorter.

    With e = exp(u), e/(1 + e) * (e/(1 + e) - 1) becomes -e/(1 + e)^2.
    """

    def __init__(self) -> None:
        self._done: dict[Node, Node] = {}

    def reduced(self, x: Node) -> Node:
        """The whole formula in lowest terms, or else its parts."""
        if x not in self._done:
            self._done[x] = x if _is_atom(x) else self._whole(x) or self._parts(x)
        return self._done[x]

    def _parts(self, x: Node) -> Node:
        return rebuilt(x, [self.reduced(arg) for arg in x.args])

    def _whole(self, x: Node) -> Node | None:
        steps, atoms = _region(x)
        if any(map(is_nonfinite, atoms)):
            return None
        with suppress(_TooLong, ZeroDivisionError):
            top, bottom = (_product(p, atoms) for p in _fraction(steps, atoms))
            y = top / bottom
            new_steps, new_atoms = _region(y)
            if _cost(new_steps) < _cost(steps):
                # What has cancelled must still be a number, and a divisor must not be 0.
                lost = [a.args[0] if a.op == "exp" else a for a in atoms if a not in new_atoms]
                poles = [1 / d for d in _divisors(steps) if d not in _divisors(new_steps)]
                return reduce(if_known, [*lost, *poles], y)
        return None


def _is_atom(x: Node) -> bool:
    """Sums of data and parameters, such as x - mu, are not multiplied out, as they may cancel."""
    if x.op == "add":
        return sum(y.op != "const" and _is_polynomial(y) for y in x.args) > 1
    return x.op not in _RATIONAL


def _is_polynomial(x: Node) -> bool:
    return all(y.op in (*_RATIONAL, "const", "input") for y in walk([x]))


def _region(x: Node) -> tuple[list[Node], list[Node]]:
    """The arithmetic at the top of a formula, operands first, and what it works on."""
    steps: dict[Node, None] = {}
    atoms: dict[Node, None] = {}

    def visit(y: Node) -> None:
        if _is_atom(y):
            atoms[y] = None
        elif y not in steps:
            for arg in y.args:
                visit(arg)
            steps[y] = None

    visit(x)
    return list(steps), list(atoms)


def _cost(steps: Sequence[Node]) -> int:
    operands = sum(len(x.args) - 1 - (x.op == "mul" and x.args[0] is -ONE) for x in steps)
    powers = (x.value for x in steps if x.op == "powi")
    return operands + sum(abs(n).bit_length() - 1 + DIVISION * (n < 0) for n in powers)


def _divisors(steps: Sequence[Node]) -> list[Node]:
    """Those that can be 0."""
    return [base for base, n in map(base_and_power, steps) if n < 0 and base.op != "exp"]


def _fraction(steps: Sequence[Node], atoms: Sequence[Node]) -> tuple[Any, Any]:
    """The numerator and denominator of the last step, as polynomials in the atoms."""
    ring = flint.fmpz_mpoly_ctx.get(("x", len(atoms)), "lex")
    one = ring.constant(1)
    known = {
        x: (one * x.value.p, one * x.value.q)
        if x.op == "const" and x.value.is_Rational
        else (g, one)
        for x, g in zip(atoms, ring.gens())
    }
    for x in steps:
        (top, bottom), *rest = (known[arg] for arg in x.args)
        if x.op == "powi":
            if abs(n := x.value) > MAX_POWER or len(top) * len(bottom) > MAX_POWER:
                raise _TooLong
            top, bottom = (top**n, bottom**n) if n > 0 else (bottom**-n, top**-n)
        for p, q in rest:
            top, bottom = top * q + p * bottom if x.op == "add" else top * p, bottom * q
            common = top.gcd(bottom)
            top, bottom = top / common, bottom / common
            if len(top) + len(bottom) > MAX_TERMS:
                raise _TooLong
        if bottom.is_zero():
            raise _TooLong
        known[x] = top, bottom
    return known[steps[-1]]


def _product(polynomial: Any, atoms: Sequence[Node]) -> Node:
    """A polynomial as the product of its factors."""

    def written(factor: Any) -> Node:
        terms = (
            mul(int(c), *(x ** int(n) for x, n in zip(atoms, powers)))
            for powers, c in factor.terms()
        )
        return add(*terms)

    content, factors = polynomial.factor()
    return mul(int(content), *(written(factor) ** int(n) for factor, n in factors))
