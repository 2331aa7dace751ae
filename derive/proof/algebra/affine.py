"""Affine forms, and the regions of integer points that they bound."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, inf, lcm
from typing import TypeVar

from sympy import Add, Dummy, Expr, Rational

from derive.proof import budget
from derive.proof.algebra.fourier_motzkin import Contradiction, Inequalities

Number = int | Fraction
T = TypeVar("T")
MAX_SPLITS = 12


@dataclass(frozen=True, slots=True)
class Affine:
    """A constant plus rational multiples of variables, such as `2n - k + 1`."""

    slopes: frozenset[tuple[Expr, Number]] = frozenset()
    constant: Number = 0

    @staticmethod
    def of(expr: Expr) -> "Affine":
        """The form of an expression. A term that is not linear counts as a variable."""
        parts = {
            variable: int(c) if c.is_Integer else Fraction(c.p, c.q)
            for variable, c in _coefficients(expr).items()
        }
        constant = parts.pop(1, 0)
        return Affine(frozenset(item for item in parts.items() if item[1]), constant)

    @property
    def variables(self) -> set[Expr]:
        """The variables whose slope is not zero."""
        return {variable for variable, _ in self.slopes}

    @property
    def is_integral(self) -> bool:
        """Whether the constant and all slopes are integers."""
        return self.constant.denominator == 1 and all(c.denominator == 1 for _, c in self.slopes)

    def slope(self, variable: Expr) -> Number:
        """The coefficient of a variable."""
        return dict(self.slopes).get(variable, 0)

    def at(self, variable: Expr, value: "Affine") -> "Affine":
        """This form with a variable replaced."""
        slope = self.slope(variable)
        if not slope:
            return self
        return Affine(self.slopes - {(variable, slope)}, self.constant) + value * slope

    def direction(self) -> tuple["Affine", Number]:
        """(u, a) with self = a*u + constant, and u primitive: the same u for parallel forms."""
        size = _content(self)
        if min(self.slopes, key=lambda item: sort_key(item[0]))[1] < 0:
            size = -size
        return Affine(frozenset((x, c // size) for x, c in self.slopes)), size

    def root(self) -> "tuple[Expr, Affine] | None":
        """A variable and its value at the integer zeros of this form, if one can be solved for."""
        u, size = self.direction()
        for symbol in sorted(u.variables, key=sort_key, reverse=True):
            if abs(slope := u.slope(symbol)) == 1:
                return symbol, variable(symbol) - (u + self.constant // size) * slope
        return None

    def expr(self) -> Expr:
        """The form in SymPy."""
        return Add(*(Rational(c) * x for x, c in self.slopes), Rational(self.constant))

    def __add__(self, other: "Affine | Number") -> "Affine":
        if not isinstance(other, Affine):
            return Affine(self.slopes, self.constant + other)
        slopes = dict(self.slopes)
        for variable, slope in other.slopes:
            slopes[variable] = slopes.get(variable, 0) + slope
        kept = frozenset(item for item in slopes.items() if item[1])
        return Affine(kept, self.constant + other.constant)

    def __mul__(self, factor: Number) -> "Affine":
        if factor == 1:
            return self
        return Affine(
            frozenset((x, c * factor) for x, c in self.slopes if factor), self.constant * factor
        )

    def __neg__(self) -> "Affine":
        return self * -1

    def __sub__(self, other: "Affine | Number") -> "Affine":
        return self + -other


def _coefficients(expr: Expr) -> Mapping[Expr, Rational]:
    parts = expr.as_coefficients_dict()
    return parts if all(x.is_Atom for x in parts) else expr.expand().as_coefficients_dict()


def _content(form: Affine) -> Number:
    top = gcd(*(c.numerator for _, c in form.slopes))
    bottom = lcm(*(c.denominator for _, c in form.slopes))
    return top if bottom == 1 else Fraction(top, bottom)


@lru_cache(maxsize=1024)
def sort_key(variable: Expr) -> tuple:
    """A sorting key that is the same on every run."""
    return variable.sort_key()


def variable(symbol: Expr) -> Affine:
    """The form of one variable."""
    return Affine(frozenset({(symbol, 1)}))


class Split(Exception):
    """The argument can go on only when it is known whether `form >= 0`."""

    def __init__(self, form: Affine) -> None:
        self.form = form


@dataclass(frozen=True, slots=True)
class Polyhedron:
    """The integer points at which every wall is nonnegative. A wall is an integer affine form.

    Answers come from Fourier-Motzkin elimination, which can overstate a region but never
    understates it.
    """

    walls: frozenset[Affine] = frozenset()

    def where(self, *forms: Affine) -> "Polyhedron":
        """The part in which these forms, too, are nonnegative."""
        return Polyhedron(_tightest([*self.walls, *forms]))

    def at(self, symbol: Expr, value: Affine) -> "Polyhedron":
        """The points that land in this region when a variable is replaced."""
        return Polyhedron(_tightest(wall.at(symbol, value) for wall in self.walls))

    @property
    def variables(self) -> list[Expr]:
        """The variables that some wall mentions."""
        return sorted({x for wall in self.walls for x in wall.variables}, key=sort_key)

    def projected(self, kept: Iterable[Expr]) -> "Polyhedron":
        """The projection of this region onto some of its variables."""
        symbols, kept = self.variables, set(kept)
        system = Inequalities([True] * len(symbols))
        try:
            for wall in self.walls:
                slopes = dict(wall.slopes)
                system.add([int(slopes.get(x, 0)) for x in symbols], wall.constant)
            system.eliminate({i for i, x in enumerate(symbols) if x not in kept})
        except Contradiction:
            return Polyhedron(_NOWHERE)
        return Polyhedron(
            frozenset(
                Affine(frozenset((x, a) for x, a in zip(symbols, row) if a), constant)
                for row, (constant, _) in system.rows.items()
            )
        )

    def is_empty(self) -> bool:
        """Whether it surely has no point."""
        return _is_empty(self)

    def bounds(self, form: Affine) -> tuple[float, float]:
        """Integers, or infinities, between which an integral form stays."""
        return _bounds(self, form)

    def implies(self, form: Affine) -> bool:
        """Whether an integral `form >= 0` throughout."""
        return self.where(-form - 1).is_empty()

    def meets(self, form: Affine) -> bool:
        """Whether `form = 0` is possible."""
        return not self.where(form, -form).is_empty()

    def decides(self, form: Affine) -> bool:
        """Whether an integral `form >= 0`; raises `Split` if that depends on the point."""
        if self.implies(form):
            return True
        if self.implies(-form - 1):
            return False
        raise Split(form)

    def separates(self, form: Affine) -> None:
        """Raises `Split` unless an integral form is zero nowhere, or everywhere."""
        if self.meets(form) and self.decides(form):
            self.decides(form - 1)

    def cases(
        self, argument: Callable[["Polyhedron"], T], depth: int = MAX_SPLITS
    ) -> Iterator[tuple["Polyhedron", T]]:
        """The argument's result in each part of the region that it asks to have split off."""
        try:
            result = argument(self)
        except Split as split:
            if not depth:
                raise budget.TooLarge("A sum needs too many cases.") from None
            yield from self.where(-split.form - 1).cases(argument, depth - 1)
            yield from self.where(split.form).cases(argument, depth - 1)
        else:
            yield self, result


_NOWHERE = frozenset({Affine(constant=-1)})
_HEIGHT = Dummy("height")  # the value of the form whose bounds are sought


@lru_cache(maxsize=4096)
def _is_empty(region: Polyhedron) -> bool:
    return bool(region.projected(()).walls)


@lru_cache(maxsize=4096)
def _bounds(region: Polyhedron, form: Affine) -> tuple[float, float]:
    gap = form - variable(_HEIGHT)
    walls = region.where(gap, -gap).projected([_HEIGHT]).walls
    lower = max((-int(w.constant) for w in walls if w.slope(_HEIGHT) > 0), default=-inf)
    upper = min((int(w.constant) for w in walls if w.slope(_HEIGHT) < 0), default=inf)
    return lower, upper


def _tightest(walls: Iterable[Affine]) -> frozenset[Affine]:
    """The walls rounded to integers (Chvatal-Gomory), less those that a parallel one implies."""
    constants: dict[frozenset, int] = {}
    for wall in walls:
        if not wall.slopes:
            if wall.constant < 0:
                return _NOWHERE
            continue
        size = _content(wall)
        slopes = wall.slopes if size == 1 else frozenset((x, c // size) for x, c in wall.slopes)
        constant = wall.constant // size
        constants[slopes] = min(constant, constants.get(slopes, constant))
    return frozenset(Affine(slopes, constant) for slopes, constant in constants.items())
