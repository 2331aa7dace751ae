"""Where to try a claim: numbers for symbols, samples for data, formulas for functions."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq
from sympy import Basic, Expr
from sympy.core.function import AppliedUndef

from derive.proof.algebra.rational import to_rational
from numeric import held
from numeric.exact import Evaluator

Number = Any  # an fmpq, a complex with dyadic parts, or an irrational SymPy constant

# Each kind of sample suits some common assumption on data.
ENTRIES: dict[str, list[fmpq]] = {
    "counts": [fmpq(n) for n in (1, 2, 4, 3, 7, 5)],
    "signed": [fmpq(n) for n in (-2, 1, 3, -1, 0, -5, 4)],
    "shares": [fmpq(p, q) for p, q in ((1, 2), (1, 3), (1, 5), (3, 4), (1, 10), (1, 7))],
    "binary": [fmpq(0), fmpq(1)],
    "large": [fmpq(n) for n in (10, 12, 17, 25, 40, 101)],
}
KINDS = (*ENTRIES, "rising")  # drawn at random
ENTRIES |= {"negative": [fmpq(n) for n in (-1, -2, -3, -5)], "equal": [fmpq(3)]}

_t = sympy.Symbol("t")
# All are smooth, and between them rising, falling, convex, bounded and integrable.
SHAPES = (_t**2 + _t + 1, sympy.exp(_t / 2), 1 / (1 + _t**2) ** 2, _t**3 - 2 * _t, sympy.exp(-_t))


class Sample:
    """Data with an entry at every index, made up when it is first read."""

    def __init__(self, kind: str, seed: str) -> None:
        self.kind, self.seed = kind, seed
        self.entries: dict[tuple[int, ...], Number] = {}
        self.read: set[tuple[int, ...]] = set()

    def __call__(self, *indices: int) -> Number:
        if indices not in self.entries:
            if self.kind == "rising":
                self.entries[indices] = fmpq(sum(i * abs(i) for i in indices) + 1)
            else:
                chooser = random.Random(f"{self.seed}{indices}")
                self.entries[indices] = chooser.choice(ENTRIES[self.kind])
        self.read.add(indices)
        return self.entries[indices]


@dataclass(frozen=True)
class Point:
    """Values by name. `shape` says which formulas stand for the unknown functions."""

    values: dict[str, Number | Sample] = field(default_factory=dict)
    shape: int = 0

    def changing(self, name: str, value: Number) -> "Point":
        """The same point with one other value."""
        return replace(self, values=self.values | {name: value})

    @property
    def samples(self) -> dict[str, Sample]:
        """The data, by name."""
        return {name: x for name, x in self.values.items() if isinstance(x, Sample)}

    @property
    def is_moderate(self) -> bool:
        """Whether its numbers are neither large nor finely divided."""
        return all(x.height_bits() <= 9 for x in self.values.values() if isinstance(x, fmpq))

    def key(self) -> tuple[Any, ...]:
        """What tells this point from others."""
        return self.shape, *sorted(self.values.items())


def to_sympy(x: Number) -> Expr:
    """The number as an exact SymPy constant."""
    if isinstance(x, complex):
        return sympy.Rational(x.real) + sympy.I * sympy.Rational(x.imag)
    return to_rational(x) if isinstance(x, fmpq) else x


def names_in(expr: Basic) -> set[str]:
    """The names of the free symbols and the data."""
    # SymPy does not count the i of a derivative by x[i].
    by = (v for d in expr.atoms(held.Derivative) for v, _ in d.variable_count if v.is_Indexed)
    return {s.name for s in expr.free_symbols.union(*(v.free_symbols for v in by)) if s.is_Symbol}


def functions_in(exprs: Iterable[Basic]) -> set[tuple[str, int]]:
    """The unknown functions, each with its number of arguments."""
    return {(f.name, len(f.args)) for expr in exprs for f in expr.atoms(AppliedUndef)}


def stand_in(name: str, arity: int, shape: int) -> sympy.Lambda:
    """A concrete function. Functions with neighbouring names get different ones."""
    variables = sympy.symbols(f"t1:{arity + 1}") if arity != 1 else (_t,)
    first = shape + sum(name.encode())
    parts = [SHAPES[(first + i) % len(SHAPES)].subs(_t, v) for i, v in enumerate(variables)]
    return sympy.Lambda(variables, sympy.Mul(*parts) + sympy.Add(*parts[1:]))


class Formula:
    """An expression that can be evaluated at points."""

    def __init__(self, expr: Basic) -> None:
        self.expr = expr
        self.names = sorted(names_in(expr))
        self._evaluators: dict[int, Evaluator] = {}

    @cached_property
    def has_functions(self) -> bool:
        """Whether it has an unknown function."""
        return bool(self.expr.has(AppliedUndef))

    def evaluator(self, point: Point) -> Evaluator:
        """Its evaluator with the point's functions."""
        shape = point.shape if self.has_functions else -1
        if shape not in self._evaluators:
            self._evaluators[shape] = Evaluator(self._concrete(shape), self.names)
        return self._evaluators[shape]

    def _concrete(self, shape: int) -> Basic:
        if not self.has_functions:
            return self.expr
        return self.expr.replace(
            lambda part: isinstance(part, AppliedUndef),
            lambda f: stand_in(f.name, len(f.args), shape)(*f.args),
        )

    def arguments(self, point: Point) -> Iterator[Any]:
        """The values to pass to the evaluator."""
        return (point.values[name] for name in self.names)

    def holds(self, point: Point) -> bool:
        """Whether this condition surely holds."""
        return self.evaluator(point).holds(*self.arguments(point), work=20_000) is True

    def rational(self, point: Point) -> fmpq | None:
        """The value, or a rational near it, if it is real."""
        value = self.evaluator(point).enclose(*self.arguments(point), bits=64, work=20_000)
        if isinstance(value.number, fmpq):
            return value.number
        x = float(value)
        return fmpq(*x.as_integer_ratio()) if abs(x) < 1e300 else None
