"""Sums over independent copies of a variable, such as Sum(X[i], (i, 1, N))."""

import math
from collections.abc import Callable, Sequence

import sympy
from sympy import Add, Basic, Expr, Indexed, Mul, Symbol
from sympy.utilities.iterables import multiset_partitions

from derive.errors import InputError
from derive.model.isolating import linear_in_part
from derive.model.variables import Finite, Variable
from derive.proof import Assumptions
from derive.proof.claims.binders import fresh, substitute
from numeric.held import Product, Sum


def entries(expr: Basic, random: set[Symbol]) -> set[Indexed]:
    """The copies of random variables in an expression."""
    return {entry for entry in expr.atoms(Indexed) if entry.base.label in random}


def one_copy(expr: Basic, random: set[Symbol]) -> Basic:
    """With X in place of each X[i], which has the same law."""
    return expr.xreplace({entry: entry.base.label for entry in entries(expr, random)})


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

    index = _index_of(variables, parts)
    names = {part: sympy.Dummy() for part in parts}
    terms = {names[part]: _term(part, own, index) for part in parts}
    span = (index, low, high)
    is_identical = not any(x.has(index) for v in variables for x in (*v.mentions, *terms.values()))

    def multiplied(h: Expr) -> Expr:
        return mean(h) ** n if is_identical else Product(mean(h), span)

    named = g.xreplace(names)
    if entries(named, own):
        raise refused
    if all(isinstance(part, Sum) for part in parts) and named.is_polynomial(*terms):
        total = sympy.S.Zero
        for powers, coefficient in sympy.Poly(named, *terms).terms():
            factors = [term for term, power in zip(terms.values(), powers) for _ in range(power)]
            if is_identical:
                total += coefficient * mean_of_product(factors, n, mean)
            else:
                total += coefficient * _by_cumulants(factors, span, mean)
        return total
    rest, factor = named.as_independent(*terms, as_Add=False)
    base, exponent = factor.as_base_exp()
    (name, term), *others = terms.items()
    if not others and isinstance(parts[0], Product) and base == name and exponent.is_Integer:
        return rest * multiplied(term**exponent)
    line = linear_in_part(exponent, name)
    if others or isinstance(parts[0], Product) or base.has(name) or line is None:
        raise refused
    slope, root = line
    return rest * base ** (-slope * root) * multiplied(base ** (slope * term))


def _index_of(variables: Sequence[Variable], parts: Sequence[Sum | Product]) -> Symbol:
    """The symbol that counts the copies: the `i` of a law that mentions p[i], or else a new one."""
    mentions = sympy.Tuple(*(x for variable in variables for x in variable.mentions))
    indices = {
        i for entry in mentions.atoms(Indexed) for x in entry.indices for i in x.free_symbols
    }
    counters = {part.limits[0][0] for part in parts}
    unclear = indices if len(indices) > 1 else counters & mentions.free_symbols - indices
    if unclear := unclear or indices & sympy.Tuple(*parts).free_symbols:
        raise InputError(
            f"Cannot tell whether {min(unclear, key=str)} counts the copies or is a parameter. "
            "Write a law that differs between copies in one index, as in p[i], "
            "and use that letter for nothing else."
        )
    return indices.pop() if indices else fresh("i", mentions, *parts)


def _by_cumulants(terms: Sequence[Expr], span: tuple, mean: Callable[[Expr], Expr]) -> Expr:
    """The mean of a product of sums over independent variables, whose cumulants add up."""

    def partitions(items: Sequence[Expr]) -> list[list[list[Expr]]]:
        splits = multiset_partitions(len(items)) if items else [[]]
        return [[[items[j] for j in block] for block in blocks] for blocks in splits]

    def cumulant(block: list[Expr]) -> Expr:
        return Add(
            *(
                (-1) ** (len(split) - 1)
                * math.factorial(len(split) - 1)
                * Mul(*(mean(Mul(*part)) for part in split))
                for split in partitions(block)
            )
        )

    return Add(*(Mul(*(Sum(cumulant(b), span) for b in blocks)) for blocks in partitions(terms)))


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


def _term(part: Sum | Product, own: set[Symbol], index: Symbol) -> Expr:
    """What copy number `index` contributes, written in the variables themselves."""
    counter = part.limits[0][0]
    copies = {sympy.IndexedBase(x)[counter]: x for x in own}
    if len(part.limits) > 1 or part.function.xreplace(dict.fromkeys(copies, sympy.Dummy())).has(
        *own
    ):
        raise _refusal(min(own, key=str))
    return substitute(part.function.xreplace(copies), {counter: index})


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
