"""Values of the symbols and data that the facts allow, the same on every run."""

import math
import random
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import product

import sympy
from sympy import Expr, Indexed, Symbol

from derive.model.opinion.formulas import Compiler
from derive.model.opinion.state import FAILURES, Effort, OutOfReach, State
from derive.notation import from_sympy

STYLES = ("ordinary", "signed", *(f"edge {k}" for k in range(10)))
MAX_TRIES = 40
MAX_ENTRY = 8  # the data at higher indices are out of reach

Entry = tuple[str, tuple[int, ...]]  # a name and its indices, of which a symbol has none


class PointSampler:
    """Draws each symbol within its bounds, and rejects the points that break a fact."""

    def __init__(self, compiler: Compiler) -> None:
        self.facts = facts = compiler.facts
        self._bounds = cache(lambda x: tuple(map(float, facts.bounds(x))))
        self._solved = [(x.name, compiler(from_sympy(v))) for x, v in facts.solved.items()]
        self._entrywise = [
            (compiler(from_sympy(r)), sorted({str(i) for x in r.atoms(Indexed) for i in x.indices}))
            for r in facts.entrywise
        ]
        self._relations = [
            compiler(from_sympy(r)) for r in facts.relations if r not in facts.entrywise
        ]
        self._apart = [
            compiler(from_sympy(r.lhs - r.rhs))
            for r in facts.relations
            if isinstance(r, sympy.Ne) and r not in facts.entrywise
        ]
        self._whole = [x.name for x in facts.integers if x.is_Symbol]

    def draw(self, style: str, fixed: Mapping[Entry, float]) -> State | None:
        """A point in one of the `STYLES`, at which some symbols and data have given values."""
        symbols = {name: x for (name, index), x in fixed.items() if not index}
        for attempt in range(MAX_TRIES):

            @cache
            def other(name: str, index: tuple[int, ...], attempt: int = attempt) -> float:
                if (name, index) in fixed:
                    return fixed[name, index]
                if any(abs(i) > MAX_ENTRY for i in index):
                    raise OutOfReach
                x = sympy.IndexedBase(name)[index] if index else Symbol(name)
                return self._value(x, style, random.Random(f"{name} {index} {style} {attempt}"))

            with suppress(*FAILURES):
                state = self.completed(State(Effort(float, False, 10_000), dict(symbols), other))
                if self.allows(state):
                    return state
        return None

    def completed(self, state: State) -> State:
        """The point with the symbols that the equalities determine."""
        return state.moved({name: value(state) for name, value in self._solved})

    def allows(self, state: State) -> bool:
        """Do the facts hold, with room to spare in each `!=`?"""
        return (
            all(holds(state) for holds in self._relations)
            and all(abs(gap(state)) > 1e-5 for gap in self._apart)
            and all(state.symbol(name) % 1 == 0 for name in self._whole)
            and all(
                holds(state.moved(dict(zip(names, map(float, indices)))))
                for holds, names in self._entrywise
                for indices in product(range(MAX_ENTRY + 1), repeat=len(names))
            )
        )

    def _value(self, x: Expr, style: str, rng: random.Random) -> float:
        low, high = self._bounds(x)
        if style.startswith("edge") and rng.random() < (0.8 if low > -math.inf else 0.2):
            return min(max(0.0, low), high)
        start = -2.0 if style == "signed" else 0.0
        low = low if low > start else max(low, min(start, high - 3))
        if self.facts.is_integer(x):
            return float(min(round(low) + rng.randint(0 if style == "signed" else 1, 3), high))
        return (
            low + min(high - low, 4 if style == "signed" else 2.5) * rng.randrange(41, 216, 2) / 256
        )
