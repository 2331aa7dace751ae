"""From an equation as written to the six coefficients of a conic."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from math import gcd
from typing import Any, NamedTuple

from flint import fmpz_mpoly, fmpz_mpoly_ctx

from derive.errors import InputError
from derive.notation import Formula, as_nodes, plain, to_sympy, tree
from derive.notation.editing import names_in
from derive.notation.tree import Node

RING = fmpz_mpoly_ctx.get(("x", "y"))
ONE = RING.constant(1)
HIGHEST_DEGREE = 40  # of any part, before terms cancel
MAX_BITS = 100_000

Ratio = tuple[fmpz_mpoly, fmpz_mpoly]


class Conic(NamedTuple):
    """ax² + bxy + cy² + dx + ey + f = 0."""

    a: int
    b: int
    c: int
    d: int
    e: int
    f: int

    def __call__(self, x: Any, y: Any) -> Any:
        return (self.a * x + self.b * y + self.d) * x + (self.c * y + self.e) * y + self.f

    @property
    def discriminant(self) -> int:
        """b² − 4ac: negative for an ellipse, zero for a parabola, positive for a hyperbola."""
        return self.b * self.b - 4 * self.a * self.c

    @property
    def starts_with_y(self) -> bool:
        """Whether completing the square in y first keeps the numbers smaller."""
        return self.c != 0 and (self.a == 0 or abs(self.c) < abs(self.a))


@dataclass
class RationalReader:
    """Reads formulas in two unknowns as ratios of polynomials, and notes what they divide by."""

    variables: tuple[str, str]
    divisors: list[fmpz_mpoly] = field(default_factory=list)

    def __call__(self, node: Node) -> Ratio:
        match node:
            case tree.Name(text):
                return RING.gen(self.variables.index(text)), ONE
            case tree.Number(digits) if digits.isdigit() and len(digits) < 100:
                return ONE * int(digits), ONE
            case tree.Group(inner) | tree.Label(inner):
                return self(inner)
            case tree.Neg(operand):
                top, bottom = self(operand)
                return -top, bottom
            case tree.Add(terms):
                top, bottom = self(terms[0])
                for p, q in map(self, terms[1:]):
                    top, bottom = (
                        (top + p, q) if q == bottom else _lowest(top * q + p * bottom, bottom * q)
                    )
                return top, bottom
            case tree.Mul(factors):
                top, bottom = self(factors[0])
                for p, q in map(self, factors[1:]):
                    top, bottom = _lowest(top * p, bottom * q)
                return top, bottom
            case tree.Div(numerator, denominator):
                (top, bottom), (p, q) = self(numerator), self.reciprocal(denominator)
                return _lowest(top * p, bottom * q)
            case tree.Pow(base, exponent) if names_in(base) and not names_in(exponent):
                if (power := to_sympy(exponent)).is_Integer and abs(power) <= HIGHEST_DEGREE:
                    top, bottom = self(base) if power >= 0 else self.reciprocal(base)
                    return _lowest(top ** abs(int(power)), bottom ** abs(int(power)))
                if power.is_Integer:
                    raise _too_large()
        if not names_in(node) and (value := to_sympy(node)).is_Rational:
            return _lowest(ONE * value.p, ONE * value.q)
        raise InputError(
            f"{plain(node):.200} cannot be used here: write the equation and its assumptions with "
            "rational numbers, + - * / and whole powers."
        )

    def reciprocal(self, node: Node) -> Ratio:
        """One over a formula, whose zeros are then excluded."""
        top, bottom = self(node)
        if top.is_zero():
            raise InputError(f"The equation divides by {plain(node):.200}, which is zero.")
        if not top.is_constant() and top not in self.divisors:
            self.divisors.append(top)
        return bottom, top


def _lowest(top: fmpz_mpoly, bottom: fmpz_mpoly) -> Ratio:
    for part in (top, bottom):
        degree = part.total_degree()
        if degree > HIGHEST_DEGREE or any(c.bit_length() > MAX_BITS for c in part.coeffs()):
            raise _too_large()
    if bottom.is_one():
        return top, bottom
    shared = top.gcd(bottom)
    return top / shared, bottom / shared


def _too_large() -> InputError:
    return InputError(
        f"The equation is too large: it must clear to degree 2, no part may pass degree "
        f"{HIGHEST_DEGREE}, and no coefficient {MAX_BITS * 3 // 10:,} digits."
    )


@dataclass(frozen=True)
class Equation:
    """An equation as written, the conic that it clears to, and the divisors that must not be 0."""

    written: tree.Relation
    variables: tuple[str, str]
    conic: Conic
    divisors: list[fmpz_mpoly]


def read_equation(formula: Formula, declared: Collection[str] = ()) -> Equation:
    """Read an equation in two unknowns. A formula with no sign is set equal to zero."""
    letters = (
        re.findall(r"(?<![A-Za-z_])[A-Za-z](?!\w)", formula) if isinstance(formula, str) else []
    )
    (node,) = as_nodes([formula], {"x", "y", *letters, *declared}, in_model=True)
    if not isinstance(node, tree.Relation):
        node = tree.Relation((node, tree.Number("0")), ("=",))
    if node.signs != ("=",):
        raise InputError(
            f"{plain(node):.200} is not one equation. Give one = sign, and put inequalities "
            "among the assumptions."
        )
    read = RationalReader(_variables(names_in(node) | set(declared)))
    cleared, _ = _lowest(*read(tree.Add((node.sides[0], tree.Neg(node.sides[1])))))
    return Equation(node, read.variables, _conic(cleared, node), read.divisors)


def _variables(names: set[str]) -> tuple[str, str]:
    if names <= {"x", "y"}:
        return "x", "y"
    if len(names) > 2:
        raise InputError(
            f"There are {len(names)} unknowns ({', '.join(sorted(names)):.200}), and only two can "
            "be solved for. Put numbers in place of the others."
        )
    if len(names) < 2:
        raise InputError(
            f"The only unknown is {min(names)}, and solutions are pairs. Write a product with *, "
            "or name the other unknown in the assumptions, as in `t integer`."
        )
    first, second = sorted(names, key=lambda name: (name.casefold(), name))
    return first, second


def _conic(polynomial: fmpz_mpoly, written: Node) -> Conic:
    """The coefficients, with no common factor and the first one positive."""
    if polynomial.is_zero():
        raise InputError(f"{plain(written):.200} is an identity: there is nothing to solve.")
    if (degree := polynomial.total_degree()) > 2:
        raise InputError(
            f"{plain(written):.200} clears to an equation of degree {degree}. "
            "Only degrees 1 and 2 can be solved."
        )
    coefficients = [int(polynomial[m]) for m in ((2, 0), (1, 1), (0, 2), (1, 0), (0, 1), (0, 0))]
    return Conic(*primitive(*coefficients)[1])


def primitive(*coefficients: int) -> tuple[int, list[int]]:
    """A common factor and what it leaves: coprime integers, the first nonzero one positive."""
    content = gcd(*coefficients) * (1 if next(filter(None, coefficients)) > 0 else -1)
    return content, [c // content for c in coefficients]
