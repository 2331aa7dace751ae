"""What a proof method hands back."""

from dataclasses import dataclass

from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive import notation


@dataclass(frozen=True)
class Step:
    """One line of a proof: a reason, and perhaps the equation that it gives."""

    reason: str
    left: Expr | None = None
    right: Expr | None = None
    cases: tuple[Boolean, ...] = ()  # where it applies

    def __str__(self) -> str:
        sides = [notation.plain(side) for side in (self.left, self.right) if side is not None]
        where = f"[{', '.join(map(notation.plain, self.cases))}] " if self.cases else ""
        return where + (f"{self.reason}: {' = '.join(sides)}" if sides else self.reason)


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
