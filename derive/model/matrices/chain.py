"""What derivations and equations with symbolic matrices share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

from sympy import Basic, Expr, Symbol

from derive.errors import InputError, suggest
from derive.model.chain import Chain
from derive.model.matrices.computing import MatrixFormula
from derive.model.matrices.context import MatrixContext
from derive.notation import Formula, Node, plain, to_sympy, tree
from derive.notation.editing import names_in
from derive.proof import Verdict, budget
from derive.proof.kernel.matrices.ring import OutOfReach
from derive.proof.matrix_values import to_matrix_expr
from numeric.held import release

if TYPE_CHECKING:
    from derive.model.model import Model

MAX_SECONDS = 10  # to find a line


class MatrixChain(Chain):
    """A result whose lines hold symbolic matrices."""

    def __init__(self, model: "Model", name: str, start: Node, assume: str) -> None:
        if isinstance(start, tree.Distributed):
            raise InputError(f"{plain(start):.200} is a claim. Check it with model.verify.")
        MatrixContext(model, model.assuming(assume), start).check()
        super().__init__(model, name, start, assume)
        model.matrix_names.add(name)

    def context(self, *formulas: Node) -> MatrixContext:
        """The meaning of some formulas under this result's assumptions."""
        return MatrixContext(self.model, self.facts, *formulas)

    @property
    def value(self) -> Node:
        """What `function` computes."""
        return self.line

    @property
    def expr(self) -> Basic:
        """The last line in SymPy's `MatrixSymbol`s, with definitions written out."""
        return self.meaning(self.line)

    @property
    def formula(self) -> str:
        """The last line as plain text."""
        return plain(self.line)

    @property
    def quantity(self) -> Expr:
        """What `function` computes, in SymPy."""
        return self.meaning(self.value)

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """The arguments of `function`, in alphabetical order. Sizes come from the arrays."""
        return self.to_compute().arguments

    def to_compute(self, assume: str = "") -> MatrixFormula:
        """The value and its conditions, under some more assumptions."""
        facts = self.facts.assuming(assume) if assume else self.facts
        facts.require_consistency()
        return MatrixFormula(
            MatrixContext(self.model, facts, self.value), self.verdict.conditions, self
        )

    @property
    def function(self) -> Callable[..., Any]:
        """The result as a function of NumPy arrays. It is nan where the result does not hold."""
        if "function" not in self._cache:
            from numeric.linear.writing import matrix_function

            self._cache["function"] = matrix_function(self.to_compute().routine(self.name))
        return self._cache["function"]

    def provisos(self) -> list[Basic]:
        """The verdict's conditions on scalars alone, in SymPy."""
        texts = (x for x in self.verdict.conditions if " != " in x and " in each" not in x)
        nodes = (x for x in map(self.read, texts) if not self.model.holds_matrices(x, self.facts))
        return [release(to_sympy(self.model.unfolded(node, self.facts))) for node in nodes]

    def read(self, formula: Formula) -> Node:
        """The tree of a formula in the symbols of this chain."""
        return self.model.read_any(formula, self.assume, also=names_in(self.line))

    def meaning(self, formula: Formula) -> Basic:
        """A formula in SymPy, with names written out."""
        context = self.context(self.read(formula))
        return to_matrix_expr(context.opened(context.formulas[0]), context.shapes)

    def variable(self, symbol: str | Symbol, context: MatrixContext) -> str:
        """The name that a move is to work on, which must be free and in the last line."""
        name, matrices = str(symbol), context.facts.matrices
        if name not in (present := matrices.behind(context.formulas[0])):
            raise self.cannot(f"{name} is not in {plain(self.line)}.{suggest(name, present)}")
        if name in {*matrices.definitions, *matrices.laws}:
            raise self.cannot(f"{name} is not a free variable. Use a new name.")
        return name

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Turns a search that fails into the error for a move that does not apply."""
        try:
            with budget.time_limit(MAX_SECONDS):
                yield
        except (OutOfReach, budget.TooLarge) as reason:
            raise self.cannot(str(reason)) from None
        except budget.OutOfTime:
            raise self.cannot("the time ran out. Write the next line yourself.") from None

    def for_scalars(self, *arguments: Any, **options: Any) -> NoReturn:
        """Stands in for each move that has no meaning for matrices."""
        raise self.cannot("this move is for scalars, and the line holds symbolic matrices.")

    def _reviewed(self, line: Node, sign: str, verdict: Verdict) -> Verdict:
        """The matrix prover has taken its own second opinion."""
        return verdict
