"""The value that solving gives to one unknown, as a result of its own."""

from typing import TYPE_CHECKING

from sympy import Basic, Eq, Expr

from derive.model.derivation import Derivation
from derive.notation import from_sympy
from derive.proof import Assumptions, Verdict

if TYPE_CHECKING:
    from derive.model.model import Model


class SolvedValue(Derivation):
    """The value of one unknown, with the verdict of the solution that it belongs to."""

    def __init__(
        self, model: "Model", name: str, value: Expr, facts: Assumptions, verdict: Verdict
    ) -> None:
        super().__init__(model, name, from_sympy(value), "")
        self.facts, self._verdict = facts, verdict

    @property
    def is_identity(self) -> bool:
        """No: where the solution does not hold, its name has no first line to fall back on."""
        return False

    @property
    def domain(self) -> tuple[Basic, ...]:
        """What the model assumed in solving. The solution's own assumptions are conditions."""
        assumed = (r for r in self.facts.relations if r in self.model.facts.relations)
        return tuple(self.facts.eliminate(r) for r in assumed if not isinstance(r, Eq))

    @property
    def verdict(self) -> Verdict:
        """That of the solution, and of any steps since."""
        return Verdict.combine([self._verdict, *(step.verdict for step in self.steps)])
