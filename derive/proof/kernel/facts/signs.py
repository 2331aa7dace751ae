"""The signs that an expression can take under some facts, wherever it is defined."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

import sympy
from flint import fmpq_mpoly
from sympy import Expr

from derive.notation.operators import OverRange
from derive.proof import budget
from derive.proof.algebra import fourier_motzkin
from derive.proof.algebra.fourier_motzkin import Constraint
from derive.proof.algebra.multivariate import constant_term, factorise, variables
from derive.proof.algebra.rational import Field, RationalFunction, is_arithmetic, to_rational
from derive.proof.algebra.sign_sets import (
    ANYTHING,
    NONNEGATIVE,
    NONZERO,
    NOT_FINITE,
    POSITIVE,
    REAL,
    ZERO,
    Possible,
    Signed,
    multiplied,
    raised,
)
from derive.proof.claims.binders import BINDERS
from derive.proof.functions import reciprocal_gamma_argument
from derive.proof.kernel.facts import atoms, comparisons, constants, families
from derive.proof.kernel.facts.conditions import Alternatives
from derive.proof.kernel.facts.feasibility import QUICK, THOROUGH, Choice, is_impossible
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.facts.assumptions import Assumptions


class SignSolver:
    """Facts as sign constraints on polynomials, in symbols and other atoms."""

    def __init__(self, facts: "Assumptions") -> None:
        self.facts = facts
        self.field = Field()
        self._stated: list[Choice] = []
        self._nonzero: dict[str, fmpq_mpoly] = {}  # irreducible, and perhaps not real
        self._signs: dict[Expr, Possible] = {}
        self._own_signs: dict[int, Possible] = {}
        self._bounds: dict[int, list[Choice]] = {}
        self._factor_signs: dict[str, Possible] = {}

    @cached_property
    def plain_facts(self) -> "Assumptions":
        """The facts without those about binders and Piecewise, which would recurse forever."""
        return self.facts.keeping(
            lambda relation: not relation.has(held.Piecewise, OverRange, *BINDERS)
        )

    def learn(self, statements: Iterable[Alternatives]) -> None:
        """Take in facts. Those about bare symbols go first: they show that other atoms are real."""
        for statement in sorted(map(comparisons.with_exponentials, statements), key=_depth):
            if len(statement) == 1:
                for signed in statement[0]:
                    self._learn_nonzero(signed)
            if len(statement) != 1 or any(
                signed.signs & NONZERO != NONZERO for signed in statement[0]
            ):
                self._stated += self._choices(statement)
            self._forget_answers()
        unequal = [factor for factor in list(self._nonzero.values()) if self._is_real(factor)]
        for factor in unequal if self._stated else ():
            # With n >= 0, the fact n != 0 is worth more as n > 0.
            if factor.total_degree() == 1 and (signs := self._sided(factor)) != NONZERO:
                self._stated.append([[(factor, signs)]])
        self._stated += [[[(factor, NONZERO)]] for factor in unequal]
        self._forget_answers()

    def _forget_answers(self) -> None:
        for cache in (self._signs, self._own_signs, self._bounds, self._factor_signs):
            cache.clear()

    def _learn_nonzero(self, signed: Signed) -> None:
        if signed.signs >= NONZERO and 0 not in signed.signs and not signed.expr.has(*NOT_FINITE):
            with suppress(budget.TooLarge, ZeroDivisionError):
                for part in sympy.Mul.make_args(signed.expr):
                    value = self.read(part.base if part.is_Pow and part.exp.is_positive else part)
                    if not value:
                        self._stated.append([])
                    for factor, _ in factorise(value.numerator)[1]:
                        self._nonzero[str(factor)] = factor
                        if (inner := atoms.vanishes_with(self.field.expr(factor))) is not None:
                            self._learn_nonzero(Signed(inner, signed.signs))

    def _sided(self, factor: fmpq_mpoly) -> frozenset[int]:
        known = [c for choice in self._stated if len(choice) == 1 for c in choice[0]]
        known, integers = [(self.field.lift(p), s) for p, s in known], self._integers()
        tests = {s: [*known, (self.field.lift(factor), frozenset({s}))] for s in (1, -1)}
        return frozenset(s for s in tests if not fourier_motzkin.is_infeasible(tests[s], integers))

    def read(self, expr: Expr) -> RationalFunction:
        """An expression over the atoms, where exp(2x) is exp(x)^2 and x^(3/2) is sqrt(x)^3."""
        if self._may_vanish_at_a_pole(expr):
            return self.field.generator(1 / expr.base) ** -int(expr.exp)
        if is_arithmetic(expr):
            return self.field.arithmetic(expr, self.read)
        if expr.is_Pow or isinstance(expr, sympy.exp):
            multiple = expr.exp.as_coeff_Mul(rational=True)[0].p
            may_divide_by_zero = multiple < 0 and expr.is_Pow and not expr.exp.is_Rational
            if multiple != 1 and abs(multiple) < 50 and not may_divide_by_zero:
                return self.read(expr.base ** (expr.exp / multiple)) ** multiple
        return self.field.generator(expr)

    def _may_vanish_at_a_pole(self, expr: Expr) -> bool:
        x = reciprocal_gamma_argument(expr)
        return x is not None and not self.facts.avoids_poles(x)

    def signs(self, expr: Expr) -> Possible:
        """A set that holds every sign that the expression takes."""
        if expr.is_Rational:
            return frozenset({(expr.p > 0) - (expr.p < 0)})
        if expr not in self._signs:
            self._signs[expr] = ANYTHING  # the answer to a circular question
            try:
                self._signs[expr] = self._find_signs(expr)
            except (budget.TooLarge, ZeroDivisionError):
                pass
            except budget.OutOfTime:
                self._forget_answers()
                raise
        return self._signs[expr]

    def is_real(self, expr: Expr) -> bool:
        """Whether an expression is real, which its form alone often shows."""
        if is_arithmetic(expr):
            return all(map(self.is_real, expr.args)) or self.signs(expr) <= REAL
        return (
            not expr.has(sympy.zoo, sympy.nan)
            and expr not in NOT_FINITE
            and self._own(self.field.index(expr)) <= REAL
        )

    def is_positive(self, expr: Expr) -> bool:
        """Whether the facts give expr > 0."""
        return self.signs(expr) <= POSITIVE

    def is_nonnegative(self, expr: Expr) -> bool:
        """Whether the facts give expr >= 0."""
        return self.signs(expr) <= NONNEGATIVE

    def is_nonzero(self, expr: Expr) -> bool:
        """Whether the facts give expr != 0."""
        return 0 not in self.signs(expr)

    def is_integer(self, expr: Expr) -> bool:
        """Whether the facts make an expression an integer."""
        return self.facts.is_integer(expr)

    def avoids_poles(self, expr: Expr) -> bool:
        """Whether an expression is never 0, -1, -2, ..."""
        return self.facts.avoids_poles(expr)

    def _find_signs(self, expr: Expr) -> Possible:
        if expr in NOT_FINITE or expr.has(sympy.zoo, sympy.nan):
            return {sympy.oo: POSITIVE, -sympy.oo: frozenset({-1})}.get(expr, ANYTHING)
        if not expr.is_Atom and constants.is_constant(expr) and (known := constants.signs(expr)):
            return known
        signs = self._by_form(expr)
        if len(signs) == 1:
            return signs
        if not (value := self.read(expr)):
            return ZERO
        constant, factors = value.factors()
        parts = [raised(self._of_factor(factor), power) for factor, power in factors]
        signs &= multiplied([POSITIVE if constant > 0 else frozenset({-1}), *parts])
        if signs >= NONZERO and sum(part >= NONZERO for part in parts) > 1:
            whole = value.numerator * value.denominator
            if self._is_real(whole):
                signs &= self._feasible(whole, NONZERO) | ZERO
        return signs

    def _by_form(self, expr: Expr) -> Possible:
        """The signs that follow with no expansion, as for a sum of squares."""
        if expr.is_Mul:
            return multiplied([self.signs(factor) for factor in expr.args])
        if expr.is_Pow and expr.exp.is_Integer and not self._may_vanish_at_a_pole(expr):
            return raised(self.signs(expr.base), int(expr.exp))
        if expr.is_Add and not all(term.as_coeff_Mul()[1].is_Atom for term in expr.args):
            terms = [self.signs(term) for term in expr.args]
            if (union := frozenset().union(*terms)) <= REAL and not union >= NONZERO:
                return union - ZERO if any(0 not in term for term in terms) else union
        return ANYTHING

    def _of_factor(self, factor: fmpq_mpoly) -> Possible:
        if (key := str(factor)) not in self._factor_signs:
            if self._is_real(factor):
                signs = comparisons.by_squaring(factor, self)
                signs = self._feasible(factor, signs) if len(signs) > 1 else signs
            else:
                signs = self._complex(factor)
            if key in self._nonzero:
                signs -= ZERO
            if 0 in signs and any(
                families.covers(d, self.field.expr(factor), self.facts) for d in self.facts.divisors
            ):
                signs -= ZERO
            if len(signs) > 1 and len(factor) == 2:
                signs &= comparisons.by_logarithms(factor, self)
            self._factor_signs[key] = signs
        return self._factor_signs[key]

    def _complex(self, factor: fmpq_mpoly) -> Possible:
        if len(factor) == 1:
            return self._own(variables(factor)[0])
        index = self.field.index(sympy.I)
        unit, factor = self.field.ring.gen(index), self.field.lift(factor)
        imaginary, real = divmod(factor % (unit**2 + 1), unit)
        if not (self._is_real(real) and self._is_real(imaginary)):
            return ANYTHING
        never_zero = self._refutes([(real, ZERO), (imaginary, ZERO)])
        return ANYTHING - ZERO if never_zero else ANYTHING

    def _own(self, index: int) -> Possible:
        if index not in self._own_signs:
            self._own_signs[index] = ANYTHING
            self._own_signs[index] = atoms.own_signs(self.field.atoms[index], self)
        return self._own_signs[index]

    def _is_real(self, polynomial: fmpq_mpoly) -> bool:
        return all(self._own(index) <= REAL for index in variables(polynomial))

    def _choices(self, statement: Alternatives, where_defined: bool = False) -> list[Choice]:
        """A statement as constraints. What is not about real atoms is dropped, which weakens it."""
        options = [
            [c for signed in option for c in self._constraints(signed, where_defined)]
            for option in statement
        ]
        return [[[c]] for c in options[0]] if len(options) == 1 else [options]

    def _constraints(self, signed: Signed, where_defined: bool = False) -> Iterator[Constraint]:
        """With `where_defined`, the constraint allows the points where the denominator is zero."""
        if signed.expr in NOT_FINITE or signed.expr.has(sympy.zoo, sympy.nan):
            return
        with suppress(budget.TooLarge, ZeroDivisionError):
            value, signs = self.read(signed.expr), frozenset(s for s in REAL if s in signed.signs)
            if (
                signs != REAL
                and self._is_real(value.numerator)
                and self._is_real(value.denominator)
            ):
                below = self.signs(self.field.expr(value.denominator))
                if where_defined and 0 in below:
                    yield value.numerator * value.denominator, signs | ZERO
                elif below >= NONZERO:
                    yield value.numerator * value.denominator, signs
                else:
                    yield value.numerator * (-1 if -1 in below else 1), signs

    def _bounds_on(self, index: int) -> list[Choice]:
        if index not in self._bounds:
            self._bounds[index] = []
            atom = self.field.atoms[index]
            statements = [*atoms.bounds_on(atom, self), *self.facts.instances(atom)]
            if self._own(index) != REAL:
                statements.append([[Signed(atom, self._own(index))]])
            if (
                not atom.is_Symbol
                and constants.is_constant(atom)
                and (ends := constants.interval(atom))
            ):
                low, high = map(to_rational, ends)
                statements = [[[Signed(atom - low, POSITIVE), Signed(high - atom, POSITIVE)]]]
            self._bounds[index] = [
                c for statement in statements for c in self._choices(statement, where_defined=True)
            ]
        return self._bounds[index]

    def _reach(self, choice: Choice) -> set[int]:
        """The variables that a fact bears on: Abs(r) < 1 bears on r."""
        reached = sorted(_variables_of(choice))
        for index in reached:
            if not self.field.atoms[index].is_Symbol:
                inner = {i for bound in self._bounds_on(index) for i in _variables_of(bound)}
                reached += sorted(inner - set(reached))
        return set(reached)

    def _relevant(self, reached: set[int]) -> tuple[list[Constraint], list[Choice]]:
        """The facts and bounds that are connected with some variables."""
        pool = [(choice, self._reach(choice)) for choice in self._stated]
        taken = [choice for choice, used in pool if not used]
        queue = sorted(reached)
        for index in queue:
            found = [choice for choice, used in pool if index in used] + self._bounds_on(index)
            pool = [(choice, used) for choice, used in pool if index not in used]
            taken += found
            queue += sorted({i for choice in found for i in _variables_of(choice)} - set(queue))
        lifted = [[[(self.field.lift(p), s) for p, s in option] for option in c] for c in taken]
        return [c for choice in lifted if len(choice) == 1 for c in choice[0]], [
            choice for choice in lifted if len(choice) != 1
        ]

    def _integers(self) -> set[int]:
        return {i for i, atom in enumerate(self.field.atoms) if self.facts.is_integer(atom)}

    def _refutes(self, claims: list[Constraint], work: int = QUICK) -> bool:
        return self._refuter(i for p, _ in claims for i in variables(p))(claims, work)

    def _refuter(self, among: Iterable[int]) -> Callable[[list[Constraint], int], bool]:
        """A test of whether the facts rule out some constraints on these variables."""
        (known, choices), integers = self._relevant(set(among)), self._integers()
        return lambda claims, work: is_impossible(
            known + [(self.field.lift(p), signs) for p, signs in claims], choices, integers, work
        )

    def excludes(self, expr: Expr, signs: frozenset[int]) -> bool:
        """Whether an expression is real and never has one of the signs, by a longer search."""
        if not self.signs(expr) <= REAL:
            return False
        for sign in sorted(signs & self.signs(expr)):
            claims = list(self._constraints(Signed(expr, frozenset({sign}))))
            if not (claims and self._refutes(claims, work=THOROUGH)):
                return False
        return True

    def _feasible(self, polynomial: fmpq_mpoly, signs: Possible) -> Possible:
        refutes = self._refuter(variables(polynomial))
        return frozenset(
            s for s in REAL & signs if not refutes([(polynomial, frozenset({s}))], QUICK)
        )

    def is_contradictory(self) -> bool:
        """Whether the facts surely leave no point."""
        return self._refuter(i for choice in self._stated for i in _variables_of(choice))([], QUICK)

    def bounds(self, expr: Expr) -> tuple[Expr, Expr]:
        """Closed bounds on a real expression, from the facts taken as linear."""
        value, index = self.read(expr), self.field.index(_BOUNDED)
        if not (value.denominator.is_one() and self._is_real(value.numerator)):
            return -sympy.oo, sympy.oo
        if value.numerator.is_constant():
            return (to_rational(constant_term(value.numerator)),) * 2
        constraints, integers = self._relevant(set(variables(value.numerator)))[0], self._integers()
        target = self.field.ring.gen(index)
        low, high = fourier_motzkin.extent(
            target, [*constraints, (value.numerator - target, ZERO)], integers
        )
        return (-sympy.oo if low is None else sympy.Rational(low)), (
            sympy.oo if high is None else sympy.Rational(high)
        )


_BOUNDED = sympy.Dummy("bounded")


def _depth(statement: Alternatives) -> int:
    parts = (p for option in statement for s in option for p in sympy.preorder_traversal(s.expr))
    return sum(not (part.is_Atom or part.is_Add or part.is_Mul) for part in parts)


def _variables_of(choice: Choice) -> set[int]:
    return {i for option in choice for polynomial, _ in option for i in variables(polynomial)}
