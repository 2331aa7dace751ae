"""The record that holds what the prover knows of one function, and the terms to write one in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from sympy import Expr, S

from derive.proof.algebra.sign_sets import ANYTHING, NONNEGATIVE, POSITIVE, REAL, Possible, Signed


class Facts(Protocol):
    """What a record may ask about its arguments. False means "not known"."""

    def signs(self, expr: Expr) -> Possible: ...
    def is_real(self, expr: Expr) -> bool: ...
    def is_positive(self, expr: Expr) -> bool: ...
    def is_nonnegative(self, expr: Expr) -> bool: ...
    def is_nonzero(self, expr: Expr) -> bool: ...
    def is_integer(self, expr: Expr) -> bool: ...
    def avoids_poles(self, expr: Expr) -> bool: ...


Comparison = tuple[Expr, str, Expr | int]  # (x, ">", 0)
Branch = tuple[Expr, list[Comparison]]  # the value wherever all the comparisons hold
Truncation = tuple[Expr, Expr]  # a formula, and a bound on its error up to a constant factor


def always(facts: Facts, *args: Expr) -> bool:
    """The condition that holds for all arguments."""
    return True


def never(facts: Facts, *args: Expr) -> bool:
    """The condition of a fact that is not claimed."""
    return False


def on_reals(facts: Facts, *args: Expr) -> bool:
    """The condition that all arguments are real."""
    return all(map(facts.is_real, args))


def on_integers(facts: Facts, *args: Expr) -> bool:
    """The condition that all arguments are integers."""
    return all(map(facts.is_integer, args))


def on_positives(facts: Facts, *args: Expr) -> bool:
    """The condition that all arguments are positive."""
    return all(map(facts.is_positive, args))


def is_natural(facts: Facts, n: Expr, *others: Expr) -> bool:
    """The condition that the first argument is one of 0, 1, 2, ..."""
    return facts.is_integer(n) and facts.is_nonnegative(n)


def where(condition: Callable[..., bool], form: Callable[..., Expr]) -> Callable[..., Expr | None]:
    """A definition that applies only under a condition."""
    return lambda facts, *args: form(*args) if condition(facts, *args) else None


def real(facts: Facts, *args: Expr) -> Possible:
    """The signs of a function that is real."""
    return REAL


def positive(facts: Facts, *args: Expr) -> Possible:
    """The signs of a function that is positive."""
    return POSITIVE


def sign_of_argument(facts: Facts, x: Expr) -> Possible:
    """The signs of a function such as sinh, which has the sign of x."""
    return facts.signs(x)


def odd(mirrored: Expr) -> Expr:
    """The reflection f(x) = -f(-x)."""
    return -mirrored


def even(mirrored: Expr) -> Expr:
    """The reflection f(x) = f(-x)."""
    return mirrored


def between(low: Expr | int, value: Expr, high: Expr | int, strictly: bool) -> list[Signed]:
    """The bounds low <= value <= high, or low < value < high."""
    signs = POSITIVE if strictly else NONNEGATIVE
    return [Signed(value - low, signs), Signed(high - value, signs)]


def touching(facts: Facts, gap: Expr, contact: Expr) -> Signed:
    """The bound gap >= 0, with equality only where `contact` is 0."""
    return Signed(gap, POSITIVE if facts.is_nonzero(contact) else NONNEGATIVE)


def _nothing(*args: object) -> list:
    return []


def _unknown(*args: object) -> None:
    return None


@dataclass(frozen=True)
class Function:
    """What is known of a function. Each fact is about the points at which it has a finite value.

    A field is called with the function's arguments; one marked (facts) gets the facts first. The
    last argument is called x, and the others are parameters. Apart from the domain, which is
    everything unless it is restricted, a field that is left out claims nothing.
    """

    name: str  # of the SymPy class
    arities: tuple[int, ...] = (1,)  # empty for any number of arguments

    # The domain. The function is finite where all four allow it.
    divisors: Callable[..., list[Expr]] = _nothing  # not 0, and excused like a written divisor
    singular: Callable[..., list[Expr]] = _nothing  # not 0
    poles: Callable[..., list[Expr]] = _nothing  # not 0, -1, -2, ...
    requires: Callable[..., bool] = always  # (facts)

    # The values.
    signs: Callable[..., Possible] | None = None  # (facts) for real arguments
    complex_signs: Callable[..., Possible] = lambda facts, *args: ANYTHING  # (facts) for any
    bounds: Callable[..., Iterable[Signed]] = _nothing  # (facts, value) if all are real
    vanishes_with: Callable[..., Expr | None] = _unknown  # the value is 0 where this is
    is_integer: Callable[..., bool] = never  # (facts)
    branches: Callable[..., list[Branch]] | None = None  # for real arguments; they cover all

    # Identities.
    definition: Callable[..., Expr | None] = _unknown  # (facts) for the normal form; finite
    is_readable: bool = False  # whether the definition reads no worse than the name
    reflection: Callable[[Expr], Expr] | None = None  # f(x), given f(-x)
    inverse_of: str | None = None  # g, if f(g(y)) = y for real y
    # These hold wherever their own parts are finite too.
    formula: Callable[..., Expr | None] = _unknown  # for derivatives, limits and integrals
    limit_form: Callable[..., Expr | None] = _unknown  # for limits only
    gamma_ratio: Callable[..., tuple[list[Expr], list[Expr]]] | None = None  # above, below
    recurrence: Callable[..., Expr] | None = None  # f(x) from f(x + 1)
    complement: Callable[..., Expr | None] = _unknown  # (facts) f(x) from f(1 - x)
    elementary: Callable[..., Expr | None] = _unknown  # at parameters where it has a simple form
    lowered: Callable[..., list[Expr]] = _nothing  # from lower values of each parameter

    # Calculus in x.
    derivative: Callable[..., Expr] | None = None  # holds if entire, or where it is analytic
    is_entire: bool = False  # and real on the real line; it implies `is_continuous`
    # Real and analytic where the arguments are real and all these are positive; None if nowhere.
    analytic: Callable[..., list[Expr] | None] = _unknown
    is_continuous: bool = False  # on each real interval where it is finite and real
    is_eventually_monotone: Callable[..., bool] = never  # (facts) as x -> +-oo, if all are real
    # Asymptotic series to n terms, for real parameters: (facts, n).
    at_infinity: Callable[..., Truncation | None] | None = None  # as x -> oo
    at_zero: Callable[..., Truncation | None] | None = None  # as x falls to 0

    @cached_property
    def is_gamma(self) -> bool:
        """Whether it is gamma, perhaps shifted as n! is. Its reciprocal is then entire."""
        return bool(self.gamma_ratio and self.arities == (1,) and not self.gamma_ratio(S.One)[1])

    def nonzero(self, *args: Expr) -> list[Expr]:
        """All that must not be zero."""
        return self.divisors(*args) + self.singular(*args)


# Nothing is assumed of a function that has no record: not even that it has a value.
OPAQUE = Function("", requires=never)
