"""Loader's saddle-point form of a log-density, in which no two large terms cancel.

With G(z, m) = (z - 1) log m - m - lgamma(z), the Poisson law is G(k + 1, m), the gamma law is
G(a, b x) + log b, and the binomial law is G(k + 1, N p) + G(N - k, N q) - G(N, N) for N = n + 1.
"""

from collections import defaultdict

import sympy
from sympy import Expr

from numeric.export.helpers import log_gamma_density
from numeric.graph import (
    ONE,
    ZERO,
    Node,
    add,
    as_node,
    base_and_power,
    coefficient,
    factors,
    mul,
    terms,
)
from numeric.rewriting.expressions import distributed, factored
from numeric.rewriting.stable import logarithm


def saddle_point_form(x: Node) -> Node | None:
    """A sum of logarithms and log-gammas in terms of G, if the means m then cancel from it."""
    tops = [term for term in terms(x) if term.op == "lgamma"]
    bottoms = [-term for term in terms(x) if (-term).op == "lgamma"]
    if x.op != "add" or not bottoms or len(tops) > 1:
        return None
    shapes = [bottom.args[0] for bottom in bottoms]
    exponents, rest = _logarithms(x - add(*tops) + add(*bottoms))
    rates = [ONE for _ in shapes]
    for base, exponent in exponents.items():
        for i, n in enumerate(_multiples(exponent, shapes)):
            rates[i] *= base**n
            exponents[base] = distributed(exponents[base] - n * (shapes[i] - 1))
    left = [exponent * logarithm(base) for base, exponent in exponents.items()]
    if not tops:
        is_balanced = all(-rate in terms(rest) for rate in rates)
        return (
            add(rest, *rates, *left, *map(log_gamma_density, shapes, rates))
            if is_balanced
            else None
        )
    total, excess = tops[0].args[0], add(*rates, -1)
    if excess is not ZERO and factored(excess) is not ZERO:
        return None
    parts = (log_gamma_density(z, total * rate) for z, rate in zip(shapes, rates))
    spare = distributed(total - 1 - add(*shapes) + len(shapes)) * logarithm(total)
    return add(rest, *left, spare, *parts, -log_gamma_density(total, total))


def _logarithms(x: Node) -> tuple[dict[Node, Node], Node]:
    """A sum as the multiple of log(base) for each base, and its other terms."""
    exponents, rest = defaultdict[Node, Node](lambda: ZERO), ZERO
    for term in terms(x):
        weight, unit = coefficient(term)
        if logs := [f for f in factors(unit) if f.op in ("log", "log1p")]:
            argument = logs[0].args[0] + int(logs[0].op == "log1p")
            exponent = mul(*(f for f in factors(term) if f is not logs[0]))
        elif unit.free and isinstance(log := weight.as_coeff_Mul()[1], sympy.log):
            argument, exponent = as_node(log.args[0]), weight.as_coeff_Mul()[0] * unit
        else:
            rest += term
            continue
        for base, n in map(base_and_power, factors(argument)):
            exponents[base] += n * exponent
    return dict(exponents), rest


def _weights(x: Node) -> dict[Node, Expr]:
    return {unit: weight for weight, unit in map(coefficient, terms(distributed(x)))}


def _multiples(exponent: Node, shapes: list[Node]) -> list[int]:
    """The whole multiples of the shapes that make up an exponent, as far as it is of them."""
    columns, wanted = [*map(_weights, shapes)], _weights(exponent)
    units = [*dict.fromkeys(unit for column in columns for unit in column if unit.free)]
    matrix = sympy.Matrix([[column.get(unit, 0) for column in columns] for unit in units])
    try:
        found, unsettled = matrix.gauss_jordan_solve(
            sympy.Matrix([wanted.get(u, 0) for u in units])
        )
    except ValueError:
        return []
    return [*map(int, found)] if not unsettled and all(n.is_Integer for n in found) else []
