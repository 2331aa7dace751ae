"""What a proof method hands back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.notation.letters import markdown
from numeric.held import release


@dataclass(frozen=True)
class Step:
    """One line of a proof: a reason, and perhaps the equation that it gives."""

    reason: str
    left: Expr | None = None
    right: Expr | None = None
    cases: tuple[Boolean, ...] = ()  # where it applies

    def __str__(self) -> str:
        return self._written(str, notation.plain)

    @cached_property
    def released(self) -> "Step":
        """The step in plain SymPy."""
        cases = tuple(map(release, self.cases))
        return replace(self, left=release(self.left), right=release(self.right), cases=cases)

    def markdown(self) -> str:
        """The step with its formulas as mathematics."""
        return self._written(markdown, lambda formula: f"${notation.latex(formula, web=True)}$")

    def _written(self, words: Callable[[str], str], formula: Callable[[Basic], str]) -> str:
        where = f"Where {' and '.join(map(formula, self.cases))}. " if self.cases else ""
        equation = " = ".join(formula(x) for x in (self.left, self.right) if x is not None)
        reason = words(self.reason[:1].upper() + self.reason[1:])
        return where + (f"{reason}: {equation}" if equation else reason)


@dataclass(frozen=True)
class Proof:
    """An exact argument, in the order in which a reader should follow it."""

    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Evaluation:
    """A value that holds at each allowed point where no member of `nonzero` vanishes."""

    value: Expr
    steps: tuple[Step, ...] = ()
    nonzero: tuple[Expr, ...] = ()
