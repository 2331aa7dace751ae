"""The exact value at a case, and the error that rounding may fairly add to it.

Each allowance is measured, not estimated: something is moved by a few units in the last place,
and the reference evaluator says how far the value moves.
"""

import cmath
import random
from collections.abc import Callable, Iterator
from functools import cached_property

import sympy
from sympy import Basic, Expr

from derive.matching.cases import Case, Numbers, point_of
from derive.proof.refutation.points import Formula, Point
from numeric import held

ULPS = 16
MAX_VALUE = 1e300  # a larger value may overflow on the way
NEARBY = 1e-3  # the relative distance at which a multiple zero is looked for
NOISE_SAMPLES = 4

_GAMMA_LIKE = "gamma factorial binomial beta rf ff RisingFactorial FallingFactorial".split()
_GAMMA_LIKE += "lowergamma uppergamma betainc betainc_regularized".split()
_STEPS = ("floor", "ceiling", "frac", "Mod", "sign", "Heaviside", "KroneckerDelta")


class Reference:
    """One entry of a specification. `spent` counts the evaluator's work."""

    def __init__(self, expr: Expr) -> None:
        self.formula = Formula(expr)
        self.is_complex = bool(expr.has(sympy.I))
        self.epsilon = 2.0**-53
        self.spent = 0.0
        self.max_work = 5e6

    def value(self, numbers: Numbers) -> complex | None:
        """The value, or None if it is undefined, not real, too large or out of reach."""
        value = self._evaluate(self.formula, point_of(numbers))
        is_complex = self.is_complex or any(isinstance(x, complex) for x in numbers.values())
        return None if value is None or (value.imag and not is_complex) else value

    def _evaluate(self, formula: Formula, point: Point) -> complex | None:
        value = formula.evaluator(point).value(*formula.arguments(point), work=self.max_work)
        self.spent += value.work + 50
        number = complex(value)
        return number if cmath.isfinite(number) and abs(number) < MAX_VALUE else None

    def allowances(self, case: Case, value: complex) -> Iterator[float]:
        """The errors that no code can be asked to avoid, which add up. Each is found on demand."""
        yield self._noise(self._in_logarithms, case, value)
        for below, above, is_exact in self._changes(case, value, ULPS * self.epsilon):
            # A jump at a number such as 2 or 0.5 is no excuse: `<` for `<=` should be caught.
            yield min(below, above) if is_exact else max(below, above)
        if all(abs(x) <= 1 / NEARBY for x in case.numbers.values()):
            # Conditioning misses a double zero, such as that of 1 - cos(x) at 2 pi.
            for below, above, _ in self._changes(case, value, NEARBY):
                if min(below, above) > abs(value):
                    yield min(below, above) * ULPS * self.epsilon / NEARBY**2

    def as_written(self, case: Case, value: complex) -> float:
        """The error that rounding each operation of the formula as it stands may cause."""
        return self._noise(self._rounded, case, value)

    def _changes(
        self, case: Case, value: complex, step: float
    ) -> Iterator[tuple[float, float, bool]]:
        """How far the value moves as each argument falls and rises, and if that is a short one."""
        for place in case.reals:
            if place[0] in self.formula.names and (x := case.numbers[place]):
                moved = (self.value(case.numbers | {place: x * (1 + s * step)}) for s in (-1, 1))
                changes = [abs(y - value) for y in moved if y is not None] or [0.0]
                yield changes[0], changes[-1], abs(x) < 1e4 and x.real * 64 % 1 == 0

    def _noise(self, noisy: "_Noisy", case: Case, value: complex) -> float:
        chooser, largest = random.Random(0), 0.0
        for _ in range(NOISE_SAMPLES if noisy.errors else 0):
            errors = {(e, ()): chooser.gauss(0, ULPS * self.epsilon) for e in noisy.errors}
            moved = self._evaluate(noisy.formula, point_of(case.numbers | errors))
            largest = max(largest, 0.0 if moved is None else abs(moved - value))
        return largest

    @cached_property
    def _in_logarithms(self) -> "_Noisy":
        return _Noisy(self.formula.expr, _with_rounded_logarithm)

    @cached_property
    def _rounded(self) -> "_Noisy":
        return _Noisy(self.formula.expr, lambda part, error: part * (1 + error()))


class _Noisy:
    """A formula in which `spoil` gives operations an error, each with a symbol of its own."""

    def __init__(self, expr: Expr, spoil: Callable[[Expr, Callable[[], Expr]], Expr]) -> None:
        self.errors: list[str] = []
        self._spoil = spoil
        self.formula = Formula(self._spoiled(expr, ()))

    def _error(self, indices: tuple[Expr, ...]) -> Expr:
        """A new error. Inside a sum it varies from term to term."""
        self.errors.append(f"error {len(self.errors)}")
        phase = sum((k + 1) * index**2 for k, index in enumerate(indices))
        return sympy.Symbol(self.errors[-1]) * held.cos(phase)

    def _spoiled(self, expr: Basic, indices: tuple[Expr, ...]) -> Basic:
        if isinstance(expr, held.Piecewise):
            return expr.func(*((self._spoiled(x, indices), where) for x, where in expr.args))
        if isinstance(expr, held.Sum | held.Product) and not expr.has(sympy.oo, -sympy.oo):
            body = self._spoiled(expr.function, (*indices, *expr.variables))
            return expr.func(body, *expr.limits)
        if expr.is_Add or expr.is_Mul:
            expr = expr.func(*(self._spoiled(x, indices) for x in expr.args))
        elif expr.is_Pow:
            expr = self._spoiled(expr.base, indices) ** expr.exp
        elif not expr.is_Function or type(expr).__name__ in _STEPS:
            return expr
        elif len(expr.args) == 1 and type(expr).__name__ not in _GAMMA_LIKE:
            expr = expr.func(self._spoiled(expr.args[0], indices))
        return self._spoil(expr, lambda: self._error(indices))


def _with_rounded_logarithm(part: Expr, error: Callable[[], Expr]) -> Expr:
    """A power or gamma function as exp of a logarithm with a relative error, as in a density."""
    name = type(part).__name__
    if name in (*_GAMMA_LIKE, "loggamma"):
        size = sum(held.Abs(z) * held.log(held.Abs(z) + 2) for z in part.args) + 1
        return part + error() * size if name == "loggamma" else part * sympy.exp(error() * size)
    if name == "exp":
        return sympy.exp(part.args[0] * (1 + error()))
    if part.is_Pow and not part.exp.is_Number:
        return part.base ** (part.exp) * (held.Abs(part.base) + _TINY) ** (error() * part.exp)
    return part


_TINY = sympy.Rational(1, 10**300)  # keeps 0^k defined
