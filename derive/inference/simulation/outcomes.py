"""Many outcomes of a model's experiment at once, and the value of a formula at each."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.errors import InputError
from derive.inference.simulation.inversion import draw_continuous, draw_discrete
from derive.model.probability.space import Space
from derive.model.probability.variables import Finite, Ranged, Variable
from derive.notation import plain
from derive.notation.operators import All, Maximum, Minimum, OverRange, RandomOperator, Word
from derive.notation.vocabulary import FUNCTIONS
from derive.proof.claims.binders import BINDERS, opened
from numeric import held, lambdify

Values = Mapping[Basic, Any]  # a number for a symbol, and an array for the name of some data
Entry = tuple[Symbol, int | None]  # a variable, and which of its copies

MAX_SAMPLE = 100_000

_OPERATIONS: dict[type, Callable[[Any, Any], Any]] = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    sympy.Pow: np.float_power,
    sympy.And: np.logical_and,
    sympy.Or: np.logical_or,
    sympy.Eq: lambda a, b: np.isclose(a, b, rtol=1e-13, atol=0),  # X/10 = 3/10 despite rounding
    sympy.Ne: lambda a, b: ~np.isclose(a, b, rtol=1e-13, atol=0),
    sympy.Lt: lambda a, b: (a < b) & ~np.isclose(a, b, rtol=1e-13, atol=0),
    sympy.Gt: lambda a, b: (a > b) & ~np.isclose(a, b, rtol=1e-13, atol=0),
    sympy.Le: lambda a, b: (a < b) | np.isclose(a, b, rtol=1e-13, atol=0),
    sympy.Ge: lambda a, b: (a > b) | np.isclose(a, b, rtol=1e-13, atol=0),
}


class Draws:
    """`size` outcomes. A variable is drawn when a formula first needs it, after its parents."""

    def __init__(self, space: Space, point: Values, rng: np.random.Generator, size: int) -> None:
        self.space, self.point, self.rng, self.size = space, point, rng, size
        self.drawn: dict[Entry, np.ndarray] = {}
        self._words: list[Word] = []

    def value(self, expr: Basic, bound: Values | None = None) -> Any:
        """One number, or one for each outcome. `bound` has the values of indices."""
        bound = bound or {}
        if expr in bound:
            return bound[expr]
        if isinstance(expr, Symbol | Indexed):
            return self._named(expr, bound)
        if isinstance(expr, Word):
            return self._code(expr)
        if not expr.args:
            return bool(expr) if expr.is_Boolean else float(expr)
        if isinstance(expr, RandomOperator):
            raise InputError(f"{plain(expr):.100} stands inside another operator.")
        if isinstance(expr, (OverRange, BINDERS)):
            return self._over_range(expr, bound)
        if isinstance(expr, held.Piecewise):
            conditions = [np.asarray(self.value(c, bound), dtype=bool) for _, c in expr.args]
            return np.select(conditions, [self.value(x, bound) for x, _ in expr.args], np.nan)
        arguments = [self.value(part, bound) for part in expr.args]
        if combine := _OPERATIONS.get(type(expr)):
            return reduce(combine, arguments)
        if isinstance(expr, sympy.Not):
            return np.logical_not(*arguments)
        return self._called(expr, arguments)

    def observe(self, x: Expr, value: Expr, bound: Values) -> np.ndarray:
        """Give a variable a value, and return the likelihood of that at each outcome."""
        entry = self._entry(x, bound)
        variable, own = self._law(entry)
        assert isinstance(variable, Ranged)
        at = self.value(value, bound)
        if entry in self.drawn:
            raise InputError(f"the conditions on {plain(x)} depend on each other.")
        self.drawn[entry] = at + np.zeros(self.size)
        own = {**own, variable.letter: at}
        is_inside = self.value(sympy.And(*variable.support(variable.letter)), own)
        is_inside &= not variable.integer or np.mod(at, 1) == 0
        law, parameters = _compiled(variable.law, variable.letter)
        return np.where(is_inside, law(at, *(self.value(p, own) for p in parameters)), 0)

    def indices(self, span: sympy.Tuple, bound: Values) -> tuple[range, Any, Any]:
        """All that an index takes at any outcome, and its two limits."""
        low, high = (self.value(end, bound) for end in span[1:])
        if not np.max(high) - np.min(low) < MAX_SAMPLE:
            raise InputError(f"the range of {span[0]} has more than {MAX_SAMPLE:,} terms.")
        return range(int(np.min(low)), int(np.max(high)) + 1), low, high

    def _named(self, x: Expr, bound: Values) -> Any:
        name = x.base.label if isinstance(x, Indexed) else x
        if name in self.space.functions:
            return self.value(self.space.expanded(x), bound)
        if name in self.space.random:
            if (entry := self._entry(x, bound)) not in self.drawn:
                self._draw(entry)
            return self.drawn[entry]
        if name not in self.point or np.ndim(self.point[name]) != len(getattr(x, "indices", ())):
            wanted = "a list of values" if isinstance(x, Indexed) else "a value"
            raise InputError(f"give {name} {wanted} in `at`.")
        if not isinstance(x, Indexed):
            return self.point[name]
        data, places = self.point[name], [np.int64(self.value(i, bound)) for i in x.indices]
        if any(np.min(k) < 1 or np.max(k) > size for k, size in zip(places, data.shape)):
            raise InputError(f"{plain(x)} goes outside {name}, which is counted from 1.")
        return data[tuple(k - 1 for k in places)]

    def _entry(self, x: Expr, bound: Values) -> Entry:
        if not isinstance(x, Indexed):
            return x, None
        if x.rank > 1 or np.ndim(copy := self.value(x.indices[0], bound)):
            raise InputError(f"the index of {plain(x)} is not one fixed number.")
        return x.base.label, int(copy)

    def _law(self, entry: Entry) -> tuple[Variable, Values]:
        """The variable, and the value of the index through which its copies differ."""
        name, copy = entry
        variable = next(v for v in self.space.variables if name in v.symbols)
        entries = sympy.Tuple(*variable.mentions).atoms(Indexed)
        indices = {i for x in entries for i in x.indices if i.is_Symbol} - self.space.random
        if index := getattr(variable, "index", None):
            indices = {index}
        return variable, {} if copy is None else dict.fromkeys(indices, float(copy))

    def _draw(self, entry: Entry) -> None:
        variable, own = self._law(entry)
        if isinstance(variable, Finite):
            chances = np.array([self._each(p, own) for p in variable.weights.values()])
            passed = np.cumsum(chances, axis=0)[:-1] <= self.rng.random(self.size)
            chosen = passed.sum(axis=0), np.arange(self.size)
            for x, values in zip(variable.symbols, zip(*variable.weights)):
                self.drawn[x, entry[1]] = np.array([self._each(v, own) for v in values])[chosen]
            return
        if variable.named is not None:
            arguments = [self._each(p, own) for p in variable.named.parameters.values()]
        else:
            law, parameters = _compiled(variable.law, variable.letter)
            arguments = [self._each(p, own) for p in (variable.low, variable.high, *parameters)]
        try:
            if variable.named is not None:
                draws = variable.named.family.draw(self.rng, self.size, *arguments)
            else:
                inverse = draw_discrete if variable.integer else draw_continuous
                draws = inverse(law, np.column_stack(arguments), self.rng.random(self.size))
        except ValueError as error:
            raise InputError(f"{variable.name} cannot be drawn: {error}") from None
        self.drawn[entry] = np.asarray(draws, dtype=float)

    def _each(self, expr: Basic, bound: Values) -> np.ndarray:
        return np.broadcast_to(self.value(expr, bound), self.size)

    def _over_range(self, expr: Basic, bound: Values) -> Any:
        """A sum, product, extreme or order statistic. Its limits may be random."""
        if isinstance(expr, OverRange):
            body, span = expr.function, expr.limits[0]
        elif isinstance(expr, held.Sum | held.Product):
            body, *limits = opened(expr)
            span = sympy.Tuple(*limits)
        else:
            raise InputError(f"{plain(expr):.100} is not a finite sum or product.")
        kinds: dict[type, tuple[Any, Any]] = {
            held.Sum: (np.add, 0.0),
            held.Product: (np.multiply, 1.0),
            All: (np.logical_and, True),
            Maximum: (np.maximum, -np.inf),
            Minimum: (np.minimum, np.inf),
        }
        combine, empty = next((v for k, v in kinds.items() if isinstance(expr, k)), (None, np.inf))
        indices, low, high = self.indices(span, bound)
        terms = (
            np.where(
                (low <= k) & (k <= high), self.value(body, {**bound, span[0]: float(k)}), empty
            )
            for k in indices
        )
        if combine is not None:
            return reduce(combine, terms, empty)
        ordered = np.sort([np.broadcast_to(term, self.size) for term in terms], axis=0)
        rank = self._each(expr.args[2], bound).astype(int)
        if rank.min() < 1 or rank.max() > len(ordered):
            raise InputError(f"the rank in {plain(expr):.100} is outside the sample.")
        return ordered[rank - 1, np.arange(self.size)]

    def _called(self, call: Basic, arguments: list[Any]) -> Any:
        letters = tuple(Symbol(f"x{k}") for k in range(len(arguments)))
        if not _is_authors(call):
            return _function(call.func(*letters), letters)(*arguments)
        # One of the author's Python functions, which is called once for each distinct outcome.
        columns = [np.broadcast_to(argument, self.size) for argument in arguments]
        rows, which = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
        values = [call.func(*map(self._exact, row)) for row in rows]
        if any(map(_is_authors, values)):
            raise InputError(f"{call.func} has no formula.")
        return np.array([*map(self.value, values)])[which.ravel()]

    def _code(self, word: Word) -> float:
        """A number for a word, far from any that is an outcome."""
        if word not in self._words:
            self._words.append(word)
        return 2.0**900 * (1 + self._words.index(word))

    def _exact(self, number: float) -> Basic:
        if number >= 2.0**900:
            return self._words[int(number / 2.0**900) - 1]
        return sympy.Rational(Fraction(number).limit_denominator(10**7))


def _is_authors(call: Basic) -> bool:
    return isinstance(call, sympy.Function) and type(call) not in FUNCTIONS.values()


@lru_cache(maxsize=256)
def _function(expr: Expr, arguments: tuple[Symbol, ...]) -> Callable[..., Any]:
    return lambdify(list(arguments), expr)


@lru_cache(maxsize=64)
def _compiled(law: Expr, letter: Symbol) -> tuple[Callable[..., Any], list[Expr]]:
    """A law as a function of its letter and of its largest parts that lack it, and those parts."""
    parts: dict[Expr, Symbol] = {}

    def marked(part: Basic) -> Basic:
        is_quantity = isinstance(part, Expr) and (part.free_symbols or isinstance(part, Word))
        is_plain = part.is_Atom or isinstance(part, Indexed) or part.has(Word, Indexed)
        if (
            is_quantity
            and (is_plain or _is_authors(part))
            and part.free_symbols <= law.free_symbols - {letter}
        ):
            return parts.setdefault(part, Symbol(f"_{len(parts)}"))
        return part.func(*map(marked, part.args)) if part.args else part

    # A table reaches so far into the tails that exp(-x^2) would need long arithmetic to be 0.
    skeleton = marked(law).replace(sympy.exp, lambda u: sympy.exp(held.Max(u, -(10**9))))
    return _function(skeleton, (letter, *parts.values())), list(parts)
