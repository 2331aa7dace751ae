"""What the search for an integral hands to the kernel: a tree of plain data, with no values in it.

A move is one line of a textbook calculation. It reduces the integral of f over (lo, hi) to some
other integrals, and the certificate has a part for each of those, in the order stated here.
For the integral of exp(-x^2) over (0, oo):

    Certificate(Substitute(u, x**2, ((x, sqrt(u)),)), (Certificate(ByRule(gamma_integral, ...)),))

`checker.reduction` checks one move and gives its integrals; `checker.check` gives the value.
"""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.rule import Rule

Pairs = tuple[tuple[Expr, Expr], ...]


@dataclass(frozen=True)
class Move:
    """One step of an integration."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """A move, and a certificate for each integral that it leaves."""

    move: Move
    parts: tuple[Certificate, ...] = ()


@dataclass(frozen=True)
class ByRule(Move):
    """f is a constant times a rule's integrand, at these values of its symbols. Leaves nothing.

    The rule is first differentiated in each of `moments`, which brings down an x or a logarithm.
    """

    rule: Rule
    values: Pairs
    moments: tuple[Symbol, ...] = ()


@dataclass(frozen=True)
class Antiderivative(Move):
    """The fundamental theorem of calculus. Leaves nothing."""

    function: Expr


@dataclass(frozen=True)
class Parts(Move):
    """Integration by parts, for f = u v'. Leaves the integral of -v u'."""

    u: Expr
    v: Expr


@dataclass(frozen=True)
class RepeatedParts(Move):
    """Integration by parts several times at once: f = boundary' + rest. Leaves that of the rest."""

    boundary: Expr
    rest: Expr


@dataclass(frozen=True)
class Linear(Move):
    """f is the sum of these. Leaves the integral of each."""

    summands: tuple[Expr, ...]


@dataclass(frozen=True)
class Rewrite(Move):
    """f equals another integrand on the range. Leaves its integral."""

    reason: str
    integrand: Expr


@dataclass(frozen=True)
class Split(Move):
    """Cut the range at these points, in increasing order. Leaves the integral over each piece."""

    points: tuple[Expr, ...]


@dataclass(frozen=True)
class Cases(Move):
    """Leaves the integral where a condition on the parameters holds, and where it does not.

    A case that the facts exclude is left out.
    """

    condition: Boolean


@dataclass(frozen=True)
class Nonzero(Move):
    """Leaves the same integral where these constants are not 0, as a condition on the result."""

    constants: tuple[Expr, ...]


@dataclass(frozen=True)
class Substitute(Move):
    """The monotone change of variable u = `new`. Leaves the integral in u.

    `old` pairs x, or functions of x, with what they are in terms of u.
    """

    u: Symbol
    new: Expr
    old: Pairs


@dataclass(frozen=True)
class Tangent(Move):
    """u = tan((x - lo) / divisor), where divisor 2 is Weierstrass's. Leaves the integral in u."""

    divisor: int


@dataclass(frozen=True)
class ProductToSum(Move):
    """Leaves the integral with its products of sines and cosines written as sums of single ones."""


@dataclass(frozen=True)
class Symmetry(Move):
    """Fold a range about 0. Leaves the even part over the right half.

    Then it leaves each odd term over the right half, unless its tails show that it converges.
    """


@dataclass(frozen=True)
class Reflection(Move):
    """Leaves the integral of `average`, which is (f(x) + f(lo + hi - x)) / 2."""

    average: Expr


@dataclass(frozen=True)
class Period(Move):
    """The range is one period, of 2 pi. Leaves the integral of f(x - shift) from -pi to pi."""

    shift: Expr


@dataclass(frozen=True)
class Inner(Move):
    """Evaluate the sums, integrals and limits inside f. Leaves the integral of the result."""


@dataclass(frozen=True)
class Swap(Move):
    """Tonelli's theorem. Leaves the double integral in the other order.

    The inner variable is first measured in units of `scale`: with scale x, y becomes the ratio y/x.
    """

    scale: Expr = S.One


@dataclass(frozen=True)
class UnderSum(Move):
    """f is a sum over k, finite or of terms that are not negative. Leaves that of term k."""


@dataclass(frozen=True)
class UnitRanges(Move):
    """f holds floor(x) or ceiling(x). Leaves the integral from k to k + 1."""
