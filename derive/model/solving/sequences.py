"""Guessing the general solution of linear recurrences. Nothing here is trusted."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import count

import sympy
from sympy import Expr, S, Symbol

from derive.errors import InputError
from derive.model import algebra
from derive.model.prover_calls import evaluated
from derive.model.solving.linear import solve_system
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.proof import Assumptions
from derive.proof.algebra.rational import cancel, factor_list
from derive.proof.claims.binders import fresh, substitute
from derive.proof.search.tidying import factor, tidy
from numeric import held

Term = Callable[[Expr], Expr]  # a sequence: its term at an index
_Z = sympy.Dummy("z")


@dataclass(frozen=True)
class LinearRecurrence:
    """Σ_k matrices[k] · f(n + k) + forcing = 0, for a column f of unknown sequences."""

    n: Symbol
    matrices: list[sympy.Matrix]
    forcing: sympy.Matrix

    @property
    def order(self) -> int:
        return len(self.matrices) - 1

    def characteristic(self, z: Symbol) -> Expr:
        """The characteristic polynomial, if the coefficients are constant."""
        operator = sum((m * z**k for k, m in enumerate(self.matrices[1:], 1)), self.matrices[0])
        return operator.det(method="berkowitz")

    def gaps(self, terms: Sequence[Term], at: Expr) -> list[Expr]:
        """The left sides at an index, for some sequences."""
        columns = (sympy.Matrix([term(at + k) for term in terms]) for k in count())
        total = sum((m * column for m, column in zip(self.matrices, columns)), self.forcing)
        return [substitute(gap, {self.n: at}) if at != self.n else gap for gap in total]


def general_solution(
    recurrence: LinearRecurrence, origin: Expr, is_backward: bool, facts: Assumptions
) -> tuple[list[Term], list[Symbol]]:
    """Sequences, and the arbitrary constants in them. `origin` is where the indices start."""
    is_constant = not any(matrix.has(recurrence.n) for matrix in recurrence.matrices)
    if is_constant and (found := _undetermined_coefficients(recurrence, origin, facts)):
        return found
    if len(recurrence.forcing) == 1:
        n, cs = recurrence.n, [matrix[0] for matrix in recurrence.matrices]
        found_one = _by_summing(cs, recurrence.forcing[0], n, origin, is_backward, facts)
        if formula := found_one or _by_sympy(cs, recurrence.forcing[0], n):
            constants = sorted(formula.atoms(sympy.Dummy), key=str)
            return [lambda at: substitute(formula, {n: at})], constants
    raise InputError("no closed form was found for the recurrence.")


def _undetermined_coefficients(
    recurrence: LinearRecurrence, origin: Expr, facts: Assumptions
) -> tuple[list[Term], list[Symbol]] | None:
    """Combine n^j r^n, over the roots r of the characteristic polynomial and of the forcing."""
    if (annihilator := _annihilator(recurrence.forcing, recurrence.n)) is None:
        return None
    powers = factor_list(recurrence.characteristic(_Z) * annihilator)[1]
    first = origin if origin.is_Integer else S.Zero
    basis = [
        partial(_shifted, term, first)
        for polynomial, power in powers
        if polynomial.has(_Z)
        for term in _basis(polynomial, power, facts)
    ]
    weights = [[sympy.Dummy("C") for _ in basis] for _ in recurrence.forcing]
    unknowns = [c for row in weights for c in row]
    terms = [partial(_combination, row, basis) for row in weights]
    gaps = [gap for k in range(len(basis)) for gap in recurrence.gaps(terms, first + k)]
    if (found := solve_system(gaps, unknowns)) is None or found.leftover:
        return None
    solved = ([found.values.get(c, c) for c in row] for row in weights)
    free = [c for c in unknowns if c not in found.values]
    return [partial(_combination, row, basis) for row in solved], free


def _combination(weights: Sequence[Expr], basis: Sequence[Term], at: Expr) -> Expr:
    return sympy.Add(*(weight * term(at) for weight, term in zip(weights, basis)))


def _shifted(term: Term, origin: Expr, at: Expr) -> Expr:
    return term(at - origin)


def _annihilator(forcing: sympy.Matrix, n: Symbol) -> Expr | None:
    """A polynomial whose shift operator makes 0 of sums of terms such as n^2 3^n."""
    orders: Counter[Expr] = Counter()
    for term in (
        t for entry in forcing for t in sympy.Add.make_args(sympy.expand(entry)) if t != 0
    ):
        rest, power = term.as_coeff_exponent(n)
        if not (power.is_Integer and power >= 0):
            rest, power = term, S.Zero
        ratio = sympy.powsimp(substitute(rest, {n: n + 1}) / rest)
        if ratio.has(n):
            return None
        orders[ratio] = max(orders[ratio], int(power) + 1)
    return sympy.Mul(*((_Z - ratio) ** order for ratio, order in orders.items()))


def _basis(polynomial: Expr, multiplicity: int, facts: Assumptions) -> Iterator[Term]:
    """The sequences that a power of an irreducible polynomial makes 0."""
    cs = algebra.coefficients(polynomial, _Z) or []
    if cs[0] == 0:
        yield from (partial(held.KroneckerDelta, S(j)) for j in range(multiplicity))
        return
    if len(cs) > 3:
        shown = plain(polynomial.xreplace({_Z: Symbol("z")}))
        raise InputError(f"no closed form was found: it needs the roots of {shown:.200}.")
    if len(cs) == 2:
        root = factor(-cs[0] / cs[1], facts)
        terms: list[Term] = [lambda at: root**at]
    else:
        terms = _lucas(cancel(-cs[1] / cs[2]), cancel(cs[0] / cs[2]), facts)
    for j in range(multiplicity):
        yield from (lambda at, j=j, term=term: at**j * term(at) for term in terms)


def _lucas(total: Expr, product: Expr, facts: Assumptions) -> list[Term]:
    """The Lucas sequences U and V of two roots. At a whole number they need no radical."""
    discriminant = factor(total**2 - 4 * product, facts)

    def formulas(at: Expr) -> tuple[Expr, Expr]:
        if facts.is_positive(-discriminant):
            size = tidy(sympy.sqrt(product), facts)
            angle = held.acos(total / (2 * size))
            wave = 2 * size**at
            return wave * held.sin(at * angle) / sympy.sqrt(-discriminant), wave * held.cos(
                at * angle
            )
        radical = sympy.sqrt(discriminant)
        up, down = (factor((total + sign * radical) / 2, facts) ** at for sign in (1, -1))
        return (up - down) / radical, up + down

    @cache
    def term(which: int, at: Expr) -> Expr:
        if not (at.is_Integer and 0 <= at < 100):
            return formulas(at)[which]
        if at < 2:
            return ((S.Zero, S.One), (S(2), total))[which][at]
        return cancel(total * term(which, at - 1) - product * term(which, at - 2))

    return [partial(term, 0), partial(term, 1)]


def _by_summing(
    cs: list[Expr], forcing: Expr, n: Symbol, origin: Expr, is_backward: bool, facts: Assumptions
) -> Expr | None:
    """First order by a summation factor; higher if constants solve it, through the differences."""
    taken = {x.name for x in sympy.Tuple(*cs, forcing, origin, n).atoms(Symbol)} | facts.names
    j, constant = Symbol(fresh_name(taken, "j" if len(cs) == 2 else "k")), sympy.Dummy("C")

    def closed(binder: type, body: Expr) -> Expr:
        """The sum or product of the steps between the origin and n."""
        low, high = (n, origin - 1) if is_backward else (origin, n - 1)
        whole = binder(substitute(body, {n: j}), (j, low, high))
        return evaluated(whole, facts, conditional=True, timeout=10)[0]

    direction = -1 if is_backward else 1
    if len(cs) == 2:
        ratio = cancel(-cs[0] / cs[1])
        growth = S.One if ratio == 1 else closed(held.Product, ratio**direction)
        step = cancel(-forcing / cs[1]) / substitute(growth, {n: n + 1})
        return growth * (constant + (direction * closed(held.Sum, step) if forcing != 0 else 0))
    if cancel(sum(cs)) != 0:
        return None
    tails = [cancel(sum(cs[k:])) for k in range(1, len(cs))]
    if (step := _by_summing(tails, forcing, n, origin, is_backward, facts)) is None:
        return None
    names = {c: fresh(f"C{k}", step, n) for k, c in enumerate(step.atoms(sympy.Dummy))}
    total = closed(held.Sum, step.xreplace(names)).xreplace({v: c for c, v in names.items()})
    return constant + direction * total


def _by_sympy(cs: list[Expr], forcing: Expr, n: Symbol) -> Expr | None:
    f = sympy.Function("f")
    gap = held.release(forcing) + sum(held.release(c) * f(n + k) for k, c in enumerate(cs))
    with suppress(ValueError, NotImplementedError, sympy.PolynomialError):
        if formula := sympy.rsolve(gap, f(n)):
            constants = formula.free_symbols - gap.free_symbols
            return held.hold(formula.xreplace({c: sympy.Dummy(c.name) for c in constants}))
    return None
