"""Eliminating the unknowns of a system one at a time, in cases that lose no solution.

A gap is the left side of an equation less its right. Each move need only follow from its
equation, because each case is put back into the system.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations

import sympy
from sympy import Eq, Expr, Ne, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import algebra
from derive.model.isolating import inverse_of
from derive.model.solving.conditions import Reasoning
from derive.model.solving.linear import solve_system
from derive.notation import plain
from derive.proof import Assumptions, verify
from derive.proof.algebra.polynomials import divide
from derive.proof.algebra.rational import Field, atoms_of, factor_list
from derive.proof.claims.binders import fresh, substitute
from derive.proof.functions import reciprocal_gamma_argument
from derive.proof.kernel import prover
from derive.proof.kernel.normal import simplify
from derive.proof.search.tidying import tidy
from numeric.held import hold, log, release

MAX_MOVES = 200
MAX_SUGGESTED_SIZE = 25  # operations in an equation for SymPy, whose search has no time limit


@dataclass(frozen=True)
class PartialSolution:
    """One case of the search: `values` found, `gaps` still to be made 0, and what it `needs`."""

    gaps: tuple[Expr, ...]
    needs: tuple[Boolean, ...]
    values: tuple[tuple[Symbol, Expr], ...] = ()

    def given(self, values: Mapping[Symbol, Expr]) -> "PartialSolution":
        """The case in which some more unknowns have values."""
        return PartialSolution(
            tuple(substitute(gap, values) for gap in self.gaps),
            tuple(substitute(need, values) for need in self.needs),
            (*((x, substitute(value, values)) for x, value in self.values), *values.items()),
        )

    def replacing(self, gap: Expr, *gaps: Expr, needs: Sequence[Boolean] = ()) -> "PartialSolution":
        """The case with other equations, or none, in place of one."""
        others = (other for other in self.gaps if other != gap)
        return PartialSolution((*gaps, *others), (*self.needs, *needs), self.values)


class Elimination:
    """A search for all solutions. It stops being `complete` if it may have missed some."""

    def __init__(self, unknowns: Sequence[Symbol], reasoning: Reasoning, complete: bool) -> None:
        self.unknowns, self.reasoning = unknowns, reasoning
        self.complete, self.moves = complete, 0
        self.obstacles: list[Expr] = []  # were one of these 0, there might be another solution

    def solved(self, case: PartialSolution) -> Iterator[PartialSolution]:
        """The cases, with no equation left, into which a case divides."""
        facts = self.reasoning.facts.assuming(*case.needs)
        if sympy.Tuple(*case.gaps).has(sympy.nan, sympy.zoo) or facts.is_contradictory():
            return
        if not case.gaps:
            yield case
            return
        self.moves += 1
        if self.moves > MAX_MOVES:
            raise InputError(f"no solution was found in {MAX_MOVES} moves.")
        for following in self._moved(case, facts):
            yield from self.solved(following)

    def _moved(self, case: PartialSolution, facts: Assumptions) -> list[PartialSolution]:
        if all(map(self._has_unknown, case.gaps)) and (found := self._linear(case)):
            return [found]
        factors = {gap: self._factors(gap, facts) for gap in case.gaps}
        for gap, parts in factors.items():
            if parts is None:
                return [case.replacing(gap)]
            if not parts:
                return []
        for gap, parts in factors.items():
            if parts and len(parts) > 1:
                return [case.replacing(gap, part) for part in parts]
        case = replace(case, gaps=tuple(dict.fromkeys(p[0] for p in factors.values() if p)))
        gaps = sorted(case.gaps, key=lambda g: (len(self._unknowns_in(g)), sympy.count_ops(g)))
        for move in (self._isolate, self._invert, self._reduce, self._split, self._radicals):
            for gap in gaps:
                for x in self._unknowns_in(gap):
                    if (cases := move(case, gap, x, facts)) is not None:
                        return cases
        return self._suggested(case, gaps[0], facts)

    def _linear(self, case: PartialSolution) -> PartialSolution | None:
        if (found := solve_system(case.gaps, self.unknowns)) is None or found.minor == 0:
            return None
        self.reasoning.require_nonzero(found.minor)
        return replace(case, gaps=tuple(found.leftover)).given(found.values)

    def _factors(self, gap: Expr, facts: Assumptions) -> list[Expr] | None:
        """The factors in the unknowns, of which one must be 0. None if the gap is always 0."""
        if not gap.is_rational_function():
            gap = simplify(gap, facts)
        constant, powers = factor_list(gap)
        if constant == 0 or (not self._has_unknown(gap) and prover.is_zero(gap, facts)):
            return None
        below = (reciprocal_gamma_argument(f**power) for f, power in powers)
        if any(x is not None and self._has_unknown(x) and not facts.avoids_poles(x) for x in below):
            self.complete = False  # 1/gamma(x) is 0 at 0, -1, -2, ...
        parts = [f for f, power in powers if power > 0 and not facts.is_nonzero(f)]
        for part in parts:
            if not self._has_unknown(part):
                self.reasoning.require_nonzero(part)
                self.obstacles.append(part)
        return list(filter(self._has_unknown, parts))

    # The moves. Each returns the cases that an equation leaves, or None if it does not apply.

    def _isolate(
        self, case: PartialSolution, gap: Expr, x: Symbol, facts: Assumptions
    ) -> list[PartialSolution] | None:
        """Solve an equation that is linear in x, with a slope that the unknowns cannot make 0."""
        cs = algebra.coefficients(gap, x)
        if cs is None or len(cs) != 2 or not self._can_divide_by(cs[1], facts):
            return None
        return [case.replacing(gap).given({x: -cs[0] / cs[1]})]

    def _split(
        self, case: PartialSolution, gap: Expr, x: Symbol, facts: Assumptions
    ) -> list[PartialSolution] | None:
        """Either the slope of a linear equation is 0, and its constant too, or it gives x."""
        if (cs := algebra.coefficients(gap, x)) is None or len(cs) != 2:
            return None
        steep = case.replacing(gap, needs=[Ne(cs[1], 0)]).given({x: -cs[0] / cs[1]})
        return [steep, case.replacing(gap, *cs)]

    def _reduce(
        self, case: PartialSolution, gap: Expr, x: Symbol, facts: Assumptions
    ) -> list[PartialSolution] | None:
        """Lower the degree of another polynomial equation, by its remainder on division."""
        if (cs := algebra.coefficients(gap, x)) is None or self._has_unknown(cs[-1]):
            return None
        for other in case.gaps:
            if other != gap and len(algebra.coefficients(other, x) or ()) >= len(cs):
                self.reasoning.require_nonzero(cs[-1])
                field = Field.of(gap, other)
                return [case.replacing(other, divide(field(other), field(gap), x)[1].expr())]
        return None

    def _invert(
        self, case: PartialSolution, gap: Expr, x: Symbol, facts: Assumptions
    ) -> list[PartialSolution] | None:
        """From f(u) = v, apply the inverse of f to both sides. Then v is in the range of f."""
        for part, cs in _as_polynomials(gap, x):
            inverse = inverse_of(part, x, facts) if len(cs) == 2 else None
            if inverse is None or not self._is_safe(cs[1], facts):
                continue
            if not all(map(facts.is_real, (inverse.inner, *cs))):
                continue
            value, known = -cs[0] / cs[1], facts.assuming(*inverse.domain)
            claims = [Eq(inverse.undo(part), inverse.inner, evaluate=False), *inverse.range(part)]
            undone = inverse.undo(value)
            if value.is_Function and value.func == part.func:  # Phi(u) = Phi(v) gives u = v
                claims.append(Eq(undone, value.args[0], evaluate=False))
                undone = value.args[0]
            needs, rest = [*inverse.domain, *inverse.range(value)], inverse.inner - undone
            if facts.assuming(*needs).is_contradictory():
                rest = sympy.S.One
            elif value.has(x) and _calls(simplify(rest, known.assuming(*needs)), x) >= _calls(
                gap, x
            ):
                continue  # no nearer, as with x = c*exp(-x)
            proofs = [verify(claim, assume=known) for claim in claims]
            if all(p.status == "proved" and not p.conditions for p in proofs):
                self._can_divide_by(cs[1], facts)
                self.reasoning.premises += proofs
                return [case.replacing(gap, rest, needs=needs)]
        return None

    def _radicals(
        self, case: PartialSolution, gap: Expr, x: Symbol, facts: Assumptions
    ) -> list[PartialSolution] | None:
        """The quadratic formula, in x or in a function of it. A real root needs b^2 >= 4ac."""
        for part, cs in _as_polynomials(gap, x):
            if len(cs) != 3 or sympy.Tuple(*cs).has(x) or not self._can_divide_by(cs[2], facts):
                continue
            c, b, a = (-c for c in cs) if cs[2].could_extract_minus_sign() else cs
            discriminant = sympy.expand(b**2 - 4 * a * c)
            is_real = all(map(facts.is_real, (part, *cs)))
            needs = [sympy.Ge(discriminant, 0)] if is_real else []
            known = self.reasoning.facts.assuming(*case.needs, *needs)
            if known.is_contradictory():
                return []
            radical = tidy(sympy.sqrt(discriminant), known)
            roots = [(-b + sign * radical) / (2 * a) for sign in (1, -1)]
            product = cs[2] * (part - roots[0]) * (part - roots[1])
            self.reasoning.premises.append(verify(gap, product, assume=known))
            return [case.replacing(gap, part - root, needs=needs) for root in roots]
        return None

    def _suggested(
        self, case: PartialSolution, gap: Expr, facts: Assumptions
    ) -> list[PartialSolution]:
        """SymPy's real roots of a small equation in one unknown. It may miss some."""
        x, *others = self._unknowns_in(gap)
        roots = []
        if not others and sympy.count_ops(gap) <= MAX_SUGGESTED_SIZE:
            with suppress(NotImplementedError, TypeError, ValueError):  # its ways of giving up
                roots = sympy.solve(release(gap), x, simplify=False, check=False, cubics=False)
        cases = []
        for root in (hold(root) for root in roots if not root.has(sympy.RootOf)):
            needs = [] if x in facts.complexes else real_domain(root)
            if x in facts.complexes or facts.assuming(*needs).is_real(root):
                cases.append(case.replacing(gap, needs=needs).given({x: root}))
        if not cases:
            raise InputError(f"no closed form was found for {x} in {plain(gap):.300} = 0.")
        self.complete = False
        return cases

    def _is_safe(self, divisor: Expr, facts: Assumptions) -> bool:
        parts = (f for f, _ in factor_list(divisor)[1])
        return all(not self._has_unknown(f) or facts.is_nonzero(f) for f in parts)

    def _can_divide_by(self, divisor: Expr, facts: Assumptions) -> bool:
        """Is it nonzero whatever the unknowns are? Its factors without them become conditions."""
        if not self._is_safe(divisor, facts):
            return False
        for part, _ in factor_list(divisor)[1]:
            if not facts.is_nonzero(part):
                self.reasoning.require_nonzero(part)
        return True

    def _unknowns_in(self, expr: Expr) -> list[Symbol]:
        return [x for x in self.unknowns if x in expr.free_symbols]

    def _has_unknown(self, expr: Expr) -> bool:
        return not expr.free_symbols.isdisjoint(self.unknowns)


def real_domain(expr: Expr) -> list[Boolean]:
    """What keeps the roots and logarithms in a formula real."""
    parts = sympy.ordered(expr.atoms(sympy.Pow, log))
    return [
        (sympy.Ge if part.is_Pow else sympy.Gt)(part.args[0], 0, evaluate=False)
        for part in parts
        if not (part.is_Pow and part.exp.is_Integer)
    ]


def _calls(gap: Expr, x: Symbol) -> int:
    """How many functions and roots of x there are to undo."""
    parts = gap.atoms(sympy.Function, sympy.Pow)
    return sum(part.has(x) and not (part.is_Pow and part.exp.is_Integer) for part in parts)


def _as_polynomials(gap: Expr, x: Symbol) -> Iterator[tuple[Expr, list[Expr]]]:
    """A gap's coefficients in x, in a power of x, or in a function of x such as exp(x)."""
    if (cs := algebra.coefficients(gap, x)) is not None:
        step = sympy.igcd(0, *(k for k, c in enumerate(cs) if c != 0))
        yield x, cs
        if step > 1:
            yield x**step, cs[::step]
        if step > 2 and step % 2 == 0:
            yield x ** (step // 2), cs[:: step // 2]
        return
    t = fresh("t", gap)
    parts = [atom for atom in sympy.ordered(set(atoms_of(gap))) if atom != x and atom.has(x)]
    squares = {b: a for a, b in permutations(parts, 2) if a**2 == b}
    for part in (part for part in parts if part not in squares):
        powers = {part: t} | {b: t**2 for b, a in squares.items() if a == part}
        cs = algebra.coefficients(gap.xreplace(powers), t)
        if cs and not any(c.has(*parts) and len(cs) > 2 for c in cs):
            yield part, cs
