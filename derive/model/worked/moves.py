"""What a move takes and gives, and the algebra that sums and integrals share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import sympy
from sympy import Add, Dummy, Expr, Indexed, Mul, S, Symbol

from derive.model.exhibits import Prose
from derive.notation.editing import fresh_name
from derive.notation.tree import Node
from derive.proof import Assumptions, closed_form
from derive.proof.claims.binders import BINDERS
from derive.proof.search.textbook import textbook
from derive.proof.search.tidying import factor, length
from numeric import held

# Only a guard against a hang. The prover's allowances of work decide which lines are proved,
# so that a slow machine writes the same document as a fast one.
MAX_SECONDS = 120.0

Suggestion = tuple[Node, Prose]  # a line, and the reason for it


@dataclass(frozen=True)
class Problem:
    """The sum or integral of f, for x from lo to hi. No new variable may have a `taken` name."""

    kind: type
    f: Expr
    x: Symbol
    lo: Expr
    hi: Expr
    facts: Assumptions
    taken: frozenset[str]

    @property
    def expr(self) -> Expr:
        """The sum or integral, unevaluated."""
        return self.kind(self.f, (self.x, self.lo, self.hi))

    @property
    def inside(self) -> Assumptions:
        """The facts, with x in its range."""
        return self.facts.within(self.x, self.lo, self.hi, integer=self.kind is held.Sum)

    @property
    def is_nested(self) -> bool:
        """Has f a sum, integral or derivative in it, other than a sum of data?"""
        return has_work_left(self.f)

    def letter(self, choices: str) -> Symbol:
        """The first of these letters that is not in use."""
        return Symbol(fresh_name({*self.taken, self.x.name}, choices[0], choices))

    def of(self, f: Expr, **changes: Expr) -> "Summand":
        """The same kind of problem for another f, with its constant factors in front."""
        new = replace(self, f=f, **changes)
        constant, rest = separated(f, new.x, new.facts)
        return Summand(constant, replace(new, f=rest))

    def solved(self) -> tuple[Expr, list[str]] | None:
        """The prover's value, and the reasons in its proof."""
        value, proof = closed_form(self.expr, self.facts, timeout=MAX_SECONDS)
        if proof.status != "proved" or has_work_left(value):
            return None
        return textbook(held.hold(value), self.facts), [step.reason for step in proof.steps]


class Summand(NamedTuple):
    """A constant times a problem or its value. The two are not multiplied out."""

    constant: Expr
    rest: Problem | Expr | Node

    @property
    def is_negative(self) -> bool:
        """Is it written with a minus sign?"""
        value = self.rest if isinstance(self.rest, Expr) else S.One
        return bool(self.constant.as_coeff_Mul()[0] * value.as_coeff_Mul()[0] < 0)

    def times(self, constant: Expr) -> Self:
        """The same, with another constant factor."""
        return self._replace(constant=sympy.powsimp(constant * self.constant, combine="exp"))


class Worked(NamedTuple):
    """A problem equals the sum of these."""

    reason: Prose
    summands: list[Summand]


Move = Callable[[Problem], Worked | None]


def has_work_left(e: Expr) -> bool:
    """Is there a binder to evaluate? A sum or a product of data stays as it is."""
    of_data = (x for x in e.atoms(held.Sum, held.Product) if x.function.has(Indexed))
    return e.xreplace({x: Dummy() for x in of_data}).has(*BINDERS)


def evaluated(reason: str, value: Expr) -> Worked:
    """A move that finishes the problem."""
    return Worked((reason,), [Summand(S.One, value)])


def inside_first(p: Problem) -> Worked | None:
    """Evaluate the sum, integral or derivative that stands inside."""
    value, proof = closed_form(p.f, p.inside, timeout=MAX_SECONDS)
    if proof.status != "proved" or has_work_left(value):
        return None
    names = ((held.Integral, "inner integral"), (held.Sum, "inner sum"))
    reason = next((name for kind, name in names if p.f.has(kind)), "evaluate inside")
    return Worked((reason,), [p.of(textbook(held.hold(value), p.inside))])


def take_out_constants(p: Problem) -> Worked | None:
    """Constant factors go in front, and x * x^(a - 1) becomes x^a."""
    summand = p.of(p.f)
    if summand.constant in (1, -1) and summand.rest == p:
        return None
    return Worked(("collect powers" if summand.constant == 1 else "take out constants",), [summand])


def separated(f: Expr, x: Symbol, facts: Assumptions) -> tuple[Expr, Expr]:
    """The factors that are free of x, and the rest with its powers collected."""
    constant, rest = f.as_independent(x, as_Add=False)
    if rest.is_Add and (common := sympy.factor_terms(rest)).is_Mul:
        more, rest = common.as_independent(x, as_Add=False)
        constant *= more
    powers: dict[Expr, Expr] = {}
    for base, power in (part.as_base_exp() for part in Mul.make_args(rest)):
        powers[base] = powers.get(base, S.Zero) + power
    exponent = powers.pop(S.Exp1, S.Zero)
    if line := linear(exponent, x):
        constant *= sympy.exp(line[0])
        sign = -1 if facts.is_positive(-line[1]) else 1
        exponent = Mul(sign, factor(sign * line[1], facts), x)
    return constant, Mul(*(base**power for base, power in powers.items()), sympy.exp(exponent))


def linear(e: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """a and b, if e is a + b x with b not 0."""
    slope = e.diff(x) if e.is_polynomial(x) else S.Zero
    return None if slope == 0 or slope.has(x) else (e.xreplace({x: S.Zero}), slope)


def polynomial_part(f: Expr, x: Symbol) -> tuple[Expr, Expr]:
    """The product of the factors that are polynomials in x, and that of the others."""
    parts = sympy.sift(Mul.make_args(f), lambda g: bool(g.is_polynomial(x)), binary=True)
    return Mul(*parts[0]), Mul(*parts[1])


def term_by_term(p: Problem) -> Worked | None:
    """Linearity, if f is a short sum or has one as a factor."""
    brackets = [g for g in Mul.make_args(p.f) if g.is_Add or _is_power_of_sum(g)]
    if len(brackets) != 1 or p.f.is_polynomial(p.x):
        return None
    by_shape: dict[Expr, Expr] = {}
    for term in Add.make_args(sympy.expand_multinomial(brackets[0], deep=False)):
        constant, shape = term.as_independent(p.x, as_Add=False)
        by_shape[shape] = by_shape.get(shape, S.Zero) + constant
    if len(by_shape) > 5:
        return None
    rest = p.f / brackets[0]
    weights = {shape: min(c, factor(c, p.facts), key=length) for shape, c in by_shape.items()}
    return Worked(("linearity",), [p.of(shape * rest).times(c) for shape, c in weights.items()])


def _is_power_of_sum(e: Expr) -> bool:
    return bool(e.is_Pow and e.base.is_Add and e.exp in (2, 3, 4))
