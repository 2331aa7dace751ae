"""Finding the law of a quantity, perhaps given an event."""

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.finding.direct import as_stated
from derive.model.finding.found import FoundLaw, LawQuestion, Method
from derive.model.probability.space import Space
from derive.notation.editing import fresh_name
from derive.proof import Assumptions

__all__ = ["METHODS", "FoundLaw", "LawQuestion", "law_of", "new_letter", "question_about"]

# Each answers the questions that it can, and returns None quickly from the others.
METHODS: list[Method] = [as_stated]


def law_of(quantity: Expr, given: Boolean, space: Space, facts: Assumptions) -> FoundLaw | None:
    """The law that the first method finds."""
    return _solved(question_about(quantity, given, space, facts))


def question_about(quantity: Expr, given: Boolean, space: Space, facts: Assumptions) -> LawQuestion:
    """The question, in the variables themselves and a new letter."""
    quantity, given = space.expanded(quantity), space.expanded(given)
    letter = new_letter(quantity, given, space, facts)
    return LawQuestion(quantity, given, space, facts, letter, _solved)


def new_letter(quantity: Expr, given: Boolean, space: Space, facts: Assumptions) -> Symbol:
    """A symbol for the value of a quantity, which nothing else uses."""
    used = sympy.Tuple(quantity, given, *facts.relations, *facts.integers).atoms(Symbol)
    return Symbol(fresh_name({*space.names, *facts.names, *map(str, used)}, "z", "uvwst"))


def _solved(question: LawQuestion) -> FoundLaw | None:
    return next(filter(None, (method(question) for method in METHODS)), None)
