"""The value that solving gives to one unknown, as a result of its own."""

from sympy import Basic, Eq, Expr, Symbol, ordered

from derive.model.chain import Chain
from derive.model.derivation import Derivation
from derive.model.guards import is_whole
from derive.notation import from_sympy
from derive.proof import Assumptions, Verdict


class SolvedValue(Derivation):
    """The value of one unknown, with the verdict of the solution that it belongs to."""

    def __init__(
        self, source: Chain, name: str, value: Expr, facts: Assumptions, verdict: Verdict
    ) -> None:
        super().__init__(source.model, name, from_sympy(value), "")
        self.facts, self._verdict = facts, verdict
        self._involved = {*map(Symbol, source.model.symbols_in(source.start))}

    @property
    def is_identity(self) -> bool:
        """No: where the solution does not hold, its name has no first line to fall back on."""
        return False

    @property
    def domain(self) -> tuple[Basic, ...]:
        """What the model assumed in solving. The solution's own assumptions are conditions."""
        assumed = (r for r in self.facts.relations if r in self.model.facts.relations)
        bounds = (self.facts.eliminate(r) for r in assumed if not isinstance(r, Eq))
        whole = map(is_whole, ordered(self.facts.integers & self.model.facts.integers))
        involved = self._involved | self.expr.free_symbols
        return tuple(x for x in (*bounds, *whole) if x.free_symbols & involved)

    @property
    def verdict(self) -> Verdict:
        """That of the solution, and of any steps since."""
        return Verdict.combine([self._verdict, *(step.verdict for step in self.steps)])
