"""A chain of lines, each joined to the one before by a checked step."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from sympy import Basic, Expr, Indexed, Or, Symbol, Tuple

from derive.display import Displayed
from derive.errors import FalseStep, InputError, suggest
from derive.model import blame
from derive.model.exhibits import Prose
from derive.model.guards import guarded, is_whole, shifted
from derive.model.inheritance import results_in
from derive.notation import Formula, latex, plain, to_sympy, tree
from derive.notation.editing import names_in
from derive.notation.operators import RangeStatistic
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict
from derive.proof.algebra.rational import factor
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel.axioms import Axiom
from numeric.held import Product, Sum, hold, release

if TYPE_CHECKING:
    from derive.model.model import Model


@dataclass(frozen=True)
class DerivedLine:
    """`sign` joins the line to the one before: `=`, `≈`, an inequality, `<=>`, `=>` or `<==`."""

    sign: str
    line: Node
    reason: Prose
    verdict: Verdict
    where: str
    kernel: Node | None = None  # of a line that is this over its total: a document shows it after ∝


class Chain(Displayed):
    """A named result of a model: its first line, its steps, and the formula that they reach."""

    def __init__(self, model: "Model", name: str, start: Node, assume: str) -> None:
        self.model, self.name, self.start, self.assume = model, name, start, assume
        self.facts = model.facts_for(start, assume)
        # What the supports add, such as the range of k in Pr(K = k).
        self.ranges = self.facts.relations[len(model.assuming(assume).relations) :]
        model.in_use |= model.symbols_in(start)
        self.steps: list[DerivedLine] = []
        # Conditions that the prose has stated. A whole document does not repeat them here.
        self.understood: frozenset[str] = frozenset()
        self._cache: dict[str, Any] = {}

    @property
    def line(self) -> Node:
        """The last line, as written."""
        return self.steps[-1].line if self.steps else self.start

    @property
    def verdict(self) -> Verdict:
        """The weakest verdict of the steps, with all of their conditions."""
        verdicts = [*(step.verdict for step in self.steps), *self._inherited]
        return Verdict.combine(verdicts) if verdicts else Verdict.by(Axiom.DEFINITION)

    @property
    def _inherited(self) -> list[Verdict]:
        """The verdicts of the results that `expr` takes its formula from."""
        if "inherited" not in self._cache:
            self._cache["inherited"] = []  # while a name leads back to this result
            named = results_in(self.model, self.line, self.facts)
            self._cache["inherited"] = [x.verdict for x in named if x is not self]
        return self._cache["inherited"]

    @property
    def is_identity(self) -> bool:
        """Is the last line shown to equal the first?"""
        return bool(self.steps) and all(step.sign == "=" for step in self.steps)

    @property
    def domain(self) -> tuple[Basic, ...]:
        """The assumptions without which the name of this result stands for nothing."""
        return ()

    @property
    def sign(self) -> str:
        """How the first line stands to the last: `=`, `≈` or an inequality; `<=>`, `=>`, `<==`."""
        signs = {step.sign for step in self.steps}
        return next((s for s in ("<", ">", "<=", ">=", "≈", "=>", "<==", "<=>") if s in signs), "=")

    def holds_under(self, facts: Assumptions) -> bool:
        """Do some facts include all that this result assumes?"""
        own = self.facts
        unreal = {str(x) for x in facts.complexes - own.complexes}
        return (
            own.integers <= facts.integers
            and not (unreal and unreal & self.model.symbols_in(self.start))
            and all(map(facts.implies, own.relations))
        )

    @property
    def expr(self) -> Basic:
        """The last line in SymPy, with constraints such as 2a + 4b = 1 eliminated."""
        if "expr" not in self._cache:
            meant = self.meaning(self.line)
            tidy = {x: factor(value) for x, value in self.facts.solved.items()}
            meant = _shortest(substitute(meant, tidy)) if meant.has(*tidy) else meant
            self._cache["expr"] = release(meant)
        return self._cache["expr"]

    @property
    def formula(self) -> str:
        """`expr` as plain text, in the author's layout if nothing had to be written out."""
        if names_in(self.line) & self.model.definitions.keys():
            return plain(self.expr)
        return plain(self.line if release(to_sympy(self.line)) == self.expr else self.expr)

    @property
    def latex(self) -> str:
        """The last line as written, in LaTeX."""
        return latex(self.line)

    @property
    def quantity(self) -> Expr:
        """What `function` computes: `expr`, with data indexed from 0 as arrays are."""
        return release(counted_from_zero(hold(self.expr), self.facts))

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        """The arguments of `function`: the free symbols in alphabetical order, capitals first."""
        free = self.quantity.free_symbols
        return tuple(sorted((x for x in free if isinstance(x, Symbol)), key=str))

    @property
    def function(self) -> Callable[..., Any]:
        """The result compiled by `numeric.lambdify`. It is nan where the result does not hold."""
        if "function" not in self._cache:
            from derive.model.order_statistics import compiled

            values = [part._guarded(self.symbols) for part in self.outputs]
            self._cache["function"] = compiled(self.symbols, values)
        return self._cache["function"]

    @property
    def outputs(self) -> list["Chain"]:
        """The results that `function` computes: this one, or one for each unknown it solves for."""
        return [self]

    def _guarded(self, symbols: Collection[Symbol]) -> Expr:
        conditions = [*self.provisos(), *map(is_whole, self.whole_numbers())]
        origins = origins_of(hold(self.expr), self.facts)
        return guarded(hold(self.quantity), symbols, self.facts, conditions, origins)

    def provisos(self) -> list[Basic]:
        """The verdict's conditions, such as r != 1, in SymPy. Those in words are left out."""
        found = self._meanings(self.verdict.conditions)
        return [x for x in found if isinstance(x, Or) or (x.is_Relational and x.rel_op != "==")]

    def whole_numbers(self) -> list[Expr]:
        """What the verdict's conditions need to be integers, such as m/2."""
        parts = (x.partition(" is an integer") for x in self.verdict.conditions)
        return self._meanings([subject for subject, said, more in parts if said and not more])

    def _meanings(self, texts: list[str]) -> list[Basic]:
        found = []
        for text in texts:
            with suppress(InputError):
                found.append(self.meaning(self.model.read(text, also=map(str, self.symbols))))
        return found

    def doubts(self) -> list[str]:
        """A message for each step that is only tested or is undecided."""
        return [
            f"{step.where}: step {i} of {self.name} is {step.verdict.status}.\n\n"
            + step.verdict.reason
            for i, step in enumerate(self.steps, 1)
            if step.verdict.status in ("tested", "undecided")
        ]

    def record(self, line: Formula, reason: str, verdict: Verdict, sign: str = "=") -> Self:
        """Add a step with the caller's verdict, unless the second opinion objects."""
        node = self.read(line)
        if self.model.definition(self.name) and self.name in names_in(node):
            self.model.in_use.add(self.name)  # a line cannot refer to its own result
        if verdict.status == "refuted":
            raise FalseStep(
                f"{blame.caller()}: step {len(self.steps) + 1} of {self.name} is false.\n\n"
                f"{blame.two_lines(self.line, sign, node)}\n\n{self._evidence(verdict)}"
            )
        if verdict.status == "proved":
            verdict = self._reviewed(node, sign, verdict)
        self.steps.append(
            DerivedLine(sign, node, self.model.prose(reason), verdict, blame.caller())
        )
        self.model.in_use |= self.model.symbols_in(node)
        self._cache.clear()
        return self

    def read(self, formula: Formula) -> Node:
        """The tree of a formula in the symbols of this chain."""
        if isinstance(formula, Node):
            return formula
        return self.model.read(formula, self.assume, also=names_in(self.line))

    def stated(self, line: Formula) -> Node:
        """The tree of the author's next line. What its SymPy symbols assume joins the chain."""
        if (assume := self.model.declared_in(line, assume=self.assume)) != self.assume:
            self.facts = self.facts.assuming(assume.removeprefix(self.assume).lstrip(", "))
            self.facts.require_consistency()
            self.assume = assume
        return self.read(line)

    def meaning(self, formula: Formula) -> Basic:
        """A formula in SymPy, with names and operators written out."""
        return to_sympy(self.model.unfolded(self.read(formula), self.facts))

    def symbol(self, name: str | Symbol) -> Symbol:
        """The symbol that a move is to work on, which must be in the last line."""
        present = names_in(self.line)
        if str(name) not in present:
            raise self.cannot(f"{name} is not in {plain(self.line)}.{suggest(str(name), present)}")
        return Symbol(str(name))

    def cannot(self, why: str) -> InputError:
        """The error for a move that does not apply."""
        return InputError(f"{blame.caller()}: step {len(self.steps) + 1} of {self.name}: {why}")

    def values(self, values: Mapping[str, Formula]) -> dict[str, Node]:
        """Keyword arguments as trees. `lambda_` stands for `lambda`."""
        return {name.removesuffix("_"): self.read(value) for name, value in values.items()}

    def _reviewed(self, line: Node, sign: str, verdict: Verdict) -> Verdict:
        claim = tree.Relation((self.line, line), (sign,))
        return self.model.reviewer(self.facts).on_claim(claim, verdict)

    def _evidence(self, verdict: Verdict) -> str:
        return blame.evidence(verdict)

    def _sympy_(self) -> Basic:
        return self.expr

    def __repr__(self) -> str:
        return f"<{self.name}: {plain(self.line)} ({self.verdict.status})>"


def origins_of(expr: Basic, facts: Assumptions) -> dict[str, int]:
    """The index of the first entry of each array: 1 if no index can be less, or else 0."""
    origins: dict[str, int] = {}
    for entry, is_positive in _entries(expr, facts) if expr.has(Indexed) else ():
        origins[entry.base.name] = min(origins.get(entry.base.name, 1), int(is_positive))
    return origins


def counted_from_zero(expr: Basic, facts: Assumptions) -> Basic:
    """With each array indexed from 0."""
    return shifted(expr, origins_of(expr, facts))


def _entries(expr: Basic, facts: Assumptions) -> Iterator[tuple[Indexed, bool]]:
    if isinstance(expr, Indexed):
        yield expr, all(facts.is_positive(i) for i in expr.indices)
    if isinstance(expr, Sum | Product):
        body, variable, low, high = opened(expr)
        yield from _entries(body, facts.within(variable, low, high))
        yield from _entries(Tuple(low, high), facts)
    elif isinstance(expr, RangeStatistic):
        yield from _entries(expr.function, facts.within(*expr.args[1]))
        yield from _entries(Tuple(*expr.args[1:]), facts)
    else:
        for part in expr.args:
            yield from _entries(part, facts)


def _shortest(expr: Basic) -> Basic:
    """Factored, unless that makes it much longer."""
    if expr.is_Matrix:
        return expr.applyfunc(_shortest)
    if not isinstance(expr, Expr) or not expr.is_rational_function():
        return expr
    factored = factor(expr)
    return factored if len(plain(factored)) <= 1.5 * len(plain(expr)) else expr
