"""The question "what is the law of this quantity?", and its answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.families import NamedLaw
from derive.model.probability.entries import NotDerived
from derive.model.probability.space import Space, only_if
from derive.model.probability.variables import Continuous, Discrete
from derive.notation import from_sympy, plain
from derive.proof import Assumptions, Verdict
from derive.proof.claims.binders import substitute
from derive.proof.steps import Step


class Working(Step):
    """A step that a document shows before the density. Its formulas stand between backticks."""


@dataclass(frozen=True)
class FoundLaw:
    """A density, or a pmf on the integers, in `letter` between `low` and `high`. It is 0 outside.

    The verdict says that this is the law, and its steps name the theorems that were used.
    """

    letter: Symbol
    density: Expr
    low: Expr
    high: Expr
    integer: bool
    verdict: Verdict
    named: NamedLaw | None = None
    lines: tuple[tuple[str, Expr], ...] = ()  # earlier forms of the density, each with its reason
    survival: Expr | None = None  # Pr(quantity > letter) on the support, if the method has it

    @staticmethod
    def of(law: NamedLaw, letter: Symbol, verdict: Verdict) -> "FoundLaw":
        """A named law as an answer."""
        low, high = law.ends
        density, survival = law.density(letter), law.survival(letter)
        return FoundLaw(letter, density, low, high, law.family.integer, verdict, law, (), survival)

    def variable(self, name: str) -> Discrete | Continuous:
        """A variable with this law."""
        kind = Discrete if self.integer else Continuous
        written = from_sympy(self.density)
        return kind(name, self.letter, self.density, written, self.low, self.high, self.named)

    def at(self, point: Expr, facts: Assumptions) -> Expr:
        """The density at any point."""
        ends = (end for end in (self.low, self.high) if not (self.integer or end.is_infinite))
        if any(facts.sign(point - end) == 0 for end in ends):
            raise NotDerived(
                f"At {plain(point)}, an end of its support, a density has no one value."
            )
        inside = self.variable("").takes(point, facts)
        return only_if(inside, substitute(self.density, {self.letter: point}), facts)


@dataclass(frozen=True)
class LawQuestion:
    """Asks for the law of `quantity` given an event, as a formula in `letter`.

    Whatever `space.random` lacks is a constant here, and `facts` says what is known of it.
    """

    quantity: Expr  # held, and in the variables themselves
    given: Boolean
    space: Space
    facts: Assumptions
    letter: Symbol  # used by nothing else
    solver: Callable[["LawQuestion"], FoundLaw | None]

    def law_of(self, quantity: Expr, given: Boolean = sympy.true) -> FoundLaw | None:
        """The answer to a smaller question, by every method."""
        return self.solver(replace(self, quantity=quantity, given=given))


Method = Callable[[LawQuestion], FoundLaw | None]
