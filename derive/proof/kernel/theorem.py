"""Theorems. A verdict is "proved" only if it holds one, and only this module makes them."""

from collections.abc import Iterable
from dataclasses import InitVar, dataclass

from derive.proof.kernel.axioms import Axiom
from derive.proof.steps import Step

_KEY = object()


@dataclass(frozen=True)
class Theorem:
    """A checked proof, which holds wherever its conditions do."""

    key: InitVar[object]
    reason: str
    steps: tuple[Step, ...]
    conditions: tuple[str, ...]

    def __post_init__(self, key: object) -> None:
        if key is not _KEY:
            raise TypeError("Only the kernel makes a theorem. Call verify, or cite the step.")


def infer(axiom: Axiom, premises: Iterable[Theorem], conditions: Iterable[str] = ()) -> Theorem:
    """What a named rule gives from some theorems. It inherits their steps and conditions."""
    premises = list(premises)
    steps = dict.fromkeys(step for premise in premises for step in premise.steps)
    needed = dict.fromkeys([*conditions, *(c for premise in premises for c in premise.conditions)])
    return Theorem(_KEY, axiom.value, tuple(steps), tuple(needed))
