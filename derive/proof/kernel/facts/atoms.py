"""The sign of an atom and bounds on it: from its record, if it is a function."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, S
from sympy.core.function import AppliedUndef

from derive.notation.operators import Maximum, Minimum
from derive.proof.algebra.sign_sets import (
    ANYTHING,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    REAL,
    SIGNS,
    UNEQUAL,
    ZERO,
    Possible,
    Signed,
)
from derive.proof.claims.binders import RANGED, peel, variables_of
from derive.proof.functions import has_real_arguments, reciprocal_gamma_argument, record_of
from derive.proof.kernel.facts.conditions import Alternatives, alternatives, pieces
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.facts.signs import SignSolver


def vanishes_with(atom: Expr) -> Expr | None:
    """An expression at whose zeros the atom is zero too."""
    if atom.is_Pow and atom.exp.is_positive:
        return atom.base
    return record_of(atom).vanishes_with(*atom.args)


def own_signs(atom: Expr, solver: "SignSolver") -> Possible:
    """The signs that an atom can have, given those of its arguments."""
    if atom.is_Symbol or isinstance(atom, sympy.Indexed):
        # An entry may be the very one that was declared complex under another index.
        name = getattr(atom, "base", atom)
        return (
            ANYTHING if any(getattr(z, "base", z) == name for z in solver.facts.complexes) else REAL
        )
    if atom.is_NumberSymbol:
        return POSITIVE
    if atom is sympy.I:
        return UNEQUAL - NONZERO
    if isinstance(atom, AppliedUndef):
        return REAL
    if isinstance(atom, held.Piecewise):
        branches = (
            solver.plain_facts.assuming(where).signs(value) for value, where in pieces(atom)
        )
        return frozenset().union(*branches)
    if isinstance(atom, RANGED):
        return _ranged_signs(atom, solver)
    if isinstance(atom, Maximum | Minimum):  # it is one of its terms
        inner = solver.plain_facts.within(*atom.limits[0]).signs(atom.function)
        return inner if inner <= REAL else ANYTHING
    if isinstance(atom, held.Derivative):
        return (
            REAL if solver.plain_facts.without(*variables_of(atom)).is_real(atom.expr) else ANYTHING
        )
    if (x := reciprocal_gamma_argument(atom)) is not None:
        return (
            NONNEGATIVE if solver.facts.is_integer(x) else REAL if solver.is_real(x) else ANYTHING
        )
    if atom.is_Pow:
        return _power_signs(atom.base, atom.exp, solver)
    record = record_of(atom)
    if record.signs and has_real_arguments(atom, solver):
        return record.signs(solver, *atom.args)
    return record.complex_signs(solver, *atom.args)


def _ranged_signs(binder: Expr, solver: "SignSolver") -> Possible:
    body, (variable, *ends) = peel(binder)
    if not ends or sympy.Tuple(*ends).has(variable):
        return ANYTHING
    low, high = ends
    if low is sympy.oo or high is -sympy.oo:  # empty or backwards
        return ANYTHING
    discrete = not isinstance(binder, held.Integral)
    endless = low is -sympy.oo or high is sympy.oo
    if not (endless or solver.is_nonnegative(high - low + int(discrete))):
        anywhere = solver.plain_facts.within(variable, -sympy.oo, sympy.oo, discrete)
        return REAL if anywhere.is_real(body) and solver.is_real(high - low) else ANYTHING
    inner = solver.plain_facts.within(variable, low, high, discrete).signs(body)
    if not inner <= REAL:
        return ANYTHING
    if isinstance(binder, held.Product):
        return inner | (NONNEGATIVE if endless else POSITIVE)
    if inner >= NONZERO:
        return REAL
    occupied = endless or solver.is_positive(high - low + int(discrete))
    return inner if occupied else inner | ZERO


def _power_signs(base: Expr, exponent: Expr, solver: "SignSolver") -> Possible:
    under = solver.signs(base)
    vanishing = ZERO if 0 in under and not solver.signs(exponent) <= {-1, 0} else frozenset()
    if under <= NONNEGATIVE and solver.is_real(exponent):
        return POSITIVE | vanishing
    if under <= REAL and solver.facts.is_integer(exponent):
        return (POSITIVE if solver.facts.is_integer(exponent / 2) else NONZERO) | vanishing
    return UNEQUAL | vanishing


def bounds_on(atom: Expr, solver: "SignSolver") -> Iterator[Alternatives]:
    """Relations between a real atom and its arguments."""
    if atom.is_Symbol or isinstance(atom, Maximum | Minimum):
        return
    if reciprocal_gamma_argument(atom) is not None:
        return
    if isinstance(atom, held.Piecewise):
        yield [
            [Signed(atom - value, ZERO), *option]
            for value, where in pieces(atom)
            for option in alternatives(where)
        ]
    elif isinstance(atom, held.Sum) and atom.has(sympy.Indexed):
        yield [list(_sum_bounds(atom, solver))]
    elif atom.args and has_real_arguments(atom, solver):
        record = record_of(atom)
        bounds = (
            _power_bounds(atom, solver) if atom.is_Pow else record.bounds(solver, atom, *atom.args)
        )
        yield [list(bounds)]
        if record.branches:
            yield [
                [Signed(atom - value, ZERO), *(Signed(x - y, SIGNS[sign]) for x, sign, y in when)]
                for value, when in record.branches(*atom.args)
            ]


def _sum_bounds(total: Expr, solver: "SignSolver") -> Iterator[Signed]:
    """What holds of each entry, such as x[i] <= 1 or y[i] <= m[i], summed over the range."""
    body, (variable, low, high) = peel(total)
    count = high - low + 1
    if count.has(variable, sympy.oo, -sympy.oo) or not solver.is_nonnegative(count):
        return
    for side, end in zip((1, -1), solver.plain_facts.within(variable, low, high).bounds(body)):
        if end.is_Rational and end != 0:  # its sign is known already
            yield Signed(side * (total - count * end), NONNEGATIVE)
    is_entry = isinstance(body, sympy.Indexed) and body.indices == (variable,)
    facts = (options[0] for options in solver.facts.instances(body) if len(options) == 1)
    for fact in (x for option in facts for x in option) if is_entry else ():
        terms = [x.as_independent(variable, as_Add=False) for x in sympy.Add.make_args(fact.expr)]
        is_ordered = fact.signs <= NONNEGATIVE or fact.signs <= {-1, 0}
        if is_ordered and len(terms) > 1 and all(x == 1 or x.is_Indexed for _, x in terms):
            sums = (c * (count if x == 1 else held.Sum(x, (variable, low, high))) for c, x in terms)
            yield Signed(sympy.Add(*sums), fact.signs | ZERO)


def _power_bounds(atom: Expr, solver: "SignSolver") -> Iterator[Signed]:
    base, exponent = atom.args
    if base == -1 and solver.facts.is_integer(exponent):
        yield from (
            Signed(_power_minus(atom, 2, S.One), ZERO),
            Signed(1 - atom, NONNEGATIVE),
            Signed(1 + atom, NONNEGATIVE),
        )
    elif solver.is_nonnegative(base):
        yield Signed(atom - 1, solver.signs((base - 1) * exponent))
        if exponent.is_Rational and exponent.p == 1 and exponent.q <= 6 and base.free_symbols:
            yield Signed(_power_minus(atom, exponent.q, base), ZERO)


def _power_minus(atom: Expr, power: int, value: Expr) -> Expr:
    """atom^power - value, left unevaluated: SymPy would turn sqrt(x)^2 into x."""
    return sympy.Add(sympy.Pow(atom, power, evaluate=False), -value, evaluate=False)
