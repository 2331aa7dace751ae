"""Sums over independent copies of a variable, such as Sum(X[i], (i, 1, N))."""

from collections.abc import Callable, Sequence

import sympy
from sympy import Add, Basic, Expr, Indexed, Mul, Symbol
from sympy.utilities.iterables import multiset_partitions

from derive.errors import InputError
from derive.model.isolating import linear_in_part
from derive.model.variables import Finite, Variable
from derive.proof import Assumptions
from derive.proof.claims.binders import substitute
from numeric.held import Product, Sum


def entries(expr: Basic, random: set[Symbol]) -> set[Indexed]:
    """The copies of random variables in an expression."""
    return {entry for entry in expr.atoms(Indexed) if entry.base.label in random}


def mean_of_product(terms: Sequence[Expr], n: Expr, mean: Callable[[Expr], Expr]) -> Expr:
    """The mean of a product of sums over `n` copies, by which of the indices are equal."""
    total = sympy.S.Zero if terms else sympy.S.One
    for blocks in multiset_partitions(len(terms)) if terms else ():
        ways = Mul(*(n - j for j in range(len(blocks))))
        total += ways * Mul(*(mean(Mul(*(terms[j] for j in block))) for block in blocks))
    return total


def averaged(g: Expr, variables: Sequence[Variable], facts: Assumptions) -> Expr:
    """The mean of g over the copies of some variables, given all else."""
    own = {x for variable in variables for x in variable.symbols}
    refused = _refusal(min(own, key=str))
    g = g.replace(lambda x: isinstance(x, Sum) and bool(entries(x, own)), _separated)
    parts = [part for part in sympy.ordered(g.atoms(Sum, Product)) if entries(part, own)]
    spans = {part.limits[0][1:] for part in parts}
    if len(spans) != 1 or any(variable.mentions & own for variable in variables):
        raise refused
    ((low, high),) = spans
    if not (facts.is_integer(n := high - low + 1) and facts.is_nonnegative(n)):
        raise InputError(f"The number of copies, {n}, must be known to be a nonnegative integer.")

    def mean(h: Expr) -> Expr:
        for variable in variables:
            if not h.has(*variable.symbols):
                continue
            if isinstance(variable, Finite):
                points = (
                    (dict(zip(variable.symbols, xs)), p) for xs, p in variable.weights.items()
                )
                h = Add(*(p * substitute(h, point) for point, p in points))
            else:
                h, _ = variable.total(h, sympy.true, facts)
        return h

    names = {part: sympy.Dummy() for part in parts}
    terms = {names[part]: _term(part, own) for part in parts}
    named = g.xreplace(names)
    if entries(named, own):
        raise refused
    if all(isinstance(part, Sum) for part in parts) and named.is_polynomial(*terms):
        total = sympy.S.Zero
        for powers, coefficient in sympy.Poly(named, *terms).terms():
            factors = [term for term, power in zip(terms.values(), powers) for _ in range(power)]
            total += coefficient * mean_of_product(factors, n, mean)
        return total
    rest, factor = named.as_independent(*terms, as_Add=False)
    base, exponent = factor.as_base_exp()
    (name, term), *others = terms.items()
    if not others and isinstance(parts[0], Product) and base == name and exponent.is_Integer:
        return rest * mean(term**exponent) ** n
    line = linear_in_part(exponent, name)
    if others or isinstance(parts[0], Product) or base.has(name) or line is None:
        raise refused
    slope, root = line
    return rest * base ** (-slope * root) * mean(base ** (slope * term)) ** n


def _separated(total: Sum) -> Expr:
    """Multiplied out, with what is the same for each copy taken outside."""
    (index, low, high), *others = total.limits
    if others:
        return total
    inner = {
        part: sympy.Dummy() for part in total.function.atoms(Sum) if index not in part.free_symbols
    }
    body = sympy.expand(total.function.xreplace(inner), power_exp=False, log=False)
    terms = []
    for term in Add.make_args(body):
        constant, own = term.as_independent(index, as_Add=False)
        terms.append(constant * (Sum(own, *total.limits) if own != 1 else high - low + 1))
    return Add(*terms).xreplace({name: part for part, name in inner.items()})


def _term(part: Sum | Product, own: set[Symbol]) -> Expr:
    """What one copy contributes, written in the variables themselves."""
    index = part.limits[0][0]
    copies = {sympy.IndexedBase(x)[index]: x for x in own}
    rest = part.function.xreplace(dict.fromkeys(copies, sympy.Dummy()))
    if len(part.limits) > 1 or rest.has(index, *own):
        raise _refusal(min(own, key=str))
    return part.function.xreplace(copies)


def refuse(expr: Basic, random: set[Symbol]) -> None:
    """Raise an error if an expression has copies of these variables."""
    if random and (found := entries(expr, random)):
        raise _refusal(min((entry.base.label for entry in found), key=str))


def _refusal(x: Basic) -> InputError:
    return InputError(
        f"Copies of {x} can be used in the mean of a polynomial in sums such as "
        f"Sum({x}[i], (i, 1, n)), of an exponential of one, or of a product. "
        f'For a fixed number of them, add variable("{x}1, {x}2", ...).'
    )
