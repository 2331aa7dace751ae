"""The result of `model.solve`: equations, their solutions, and a name for each value."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Basic, Expr

from derive.errors import InputError, suggest
from derive.model import blame
from derive.model.algebra import equation, joined
from derive.model.chain import Chain, DerivedLine
from derive.model.derivation import Derivation
from derive.model.equations import Equations
from derive.model.names import Definition
from derive.model.solving.solved_value import SolvedValue
from derive.notation import as_node, from_sympy, plain
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from derive.proof.kernel.axioms import Axiom

if TYPE_CHECKING:
    from derive.model.model import Model


class Solution(Equations):
    """Equations and their solutions. `solution["a"]` is the result for the unknown `a`.

    `unique` says whether the solution is proved to be the only one. `solutions` lists each
    as a dict. `expr` and `function` give the one value, or a tuple if there are several.
    """

    unique = False

    def __init__(self, model: "Model", name: str, equations: Sequence[Node], assume: str) -> None:
        super().__init__(model, name, joined("&", equations), assume)
        self.solutions: list[dict[str, Basic]] = []
        self.sequences: dict[str, Definition] = {}
        self._values: dict[str, SolvedValue] = {}

    def conclude(self, line: Node, reason: str, verdict: Verdict, sign: str = "<=>") -> None:
        """Add a step on which the solver has taken the second opinion itself."""
        prose = self.model.prose(reason)
        self.steps.append(DerivedLine(sign, line, prose, verdict, blame.caller()))

    def name_values(
        self, found: Sequence[tuple[Mapping[str, Expr], Verdict]], facts: Assumptions
    ) -> None:
        """Make a result of each value: NAME, NAME_a for several unknowns, NAME_2 for a second root.

        What only this solution assumes becomes a condition of the lines that use its name.
        """
        own = [r for r in facts.relations if r not in self.ranges]
        own = [plain(r) for r in own if not self.model.facts.implies(r)]
        used = sympy.Tuple(*(x for values, _ in found for x in values.values())).free_symbols
        whole = (self.facts.integers - self.model.facts.integers) & used
        own += [f"{x} is an integer" for x in sympy.ordered(whole)]
        for number, (values, verdict) in enumerate(found, 1):
            self.solutions.append({})
            verdict = Verdict.by(Axiom.CONJUNCTION, verdict, conditions=own) if own else verdict
            for label, value in values.items():
                suffix = [label] if len(values) > 1 else []
                suffix += [str(number)] if len(found) > 1 else []
                part = SolvedValue(self, "_".join([self.name, *suffix]), value, facts, verdict)
                self._values["_".join(suffix) or label] = part
                self.solutions[-1][label] = part.expr

    def publish(self, show: bool) -> None:
        """Add the result and its values to the model."""
        model = self.model
        if taken := {part.name for part in self.outputs} & model.results.keys():
            raise InputError(f"the model has a result named {min(taken)} already.")
        model.results[self.name] = self
        for part in self.outputs:
            if part.name != self.name:
                model.results[part.name] = part
            elif self.name not in model.names | model.in_use:
                model.definitions[self.name] = Definition(part.line, result=part)
        model.definitions |= self.sequences
        if show:
            model.items.append(self)

    def __getitem__(self, unknown: object) -> Derivation:
        if (label := str(unknown)) not in self._values:
            advice = suggest(label, self._values) or f" It has: {', '.join(self._values)}."
            raise InputError(f"{self.name} has no value for {label}.{advice}")
        return self._values[label]

    @property
    def outputs(self) -> list[Chain]:
        """The result for each value."""
        return [*self._values.values()] or [self]

    @property
    def expr(self) -> Basic:
        """The value in SymPy, or a tuple of the values."""
        if not (values := [part.expr for part in self._values.values()]):
            return super().expr  # it is still being solved
        return sympy.Tuple(*values) if len(values) > 1 else values[0]

    @property
    def formula(self) -> str:
        """The values as plain text."""
        return ", ".join(part.formula for part in self.outputs)

    def record(self, *_: object, **__: object) -> Any:
        """A solution takes no more steps."""
        raise self.cannot(f"it is solved. Go on from its value: {self.outputs[0].name}.")


def stating(values: Mapping[Any, Expr], where: Sequence[Basic] = ()) -> Node:
    """The line `x = 1 and y = 2`, and then some conditions."""
    lines = [equation(as_node(x), from_sympy(v)) for x, v in values.items()]
    return joined("&", [*lines, *map(from_sympy, where)])
