"""What a name in a model can stand for, and what is needed to look one up."""

from dataclasses import dataclass
from typing import Protocol

from sympy import Basic

from derive.model.probability.space import Space
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict


class Result(Protocol):
    """A derivation that later formulas refer to by name."""

    start: Node
    facts: Assumptions

    @property
    def is_identity(self) -> bool: ...

    @property
    def domain(self) -> tuple[Basic, ...]: ...

    @property
    def verdict(self) -> Verdict: ...

    def provisos(self) -> list[Basic]: ...

    def whole_numbers(self) -> list[Basic]: ...

    def holds_under(self, facts: Assumptions) -> bool: ...


@dataclass(frozen=True)
class Definition:
    """A named quantity, a named function of `parameters`, or the last line of a `result`."""

    body: Node
    parameters: tuple[str, ...] = ()
    result: Result | None = None


class Namespace(Protocol):
    """A model's random variables and definitions."""

    space: Space
    stand_ins: set[str]

    def definition(self, name: str) -> Definition | None: ...

    def symbols_in(self, node: Node) -> set[str]: ...
