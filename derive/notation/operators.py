"""Pr, E, Var, Cov and named outcomes as SymPy expressions. A model gives them their meaning."""

from collections.abc import Iterable

from sympy import AtomicExpr, Basic, Expr, Tuple, sympify
from sympy.core.symbol import Str


class RandomOperator(Expr):
    """An operator on events or random variables, perhaps given others."""

    is_commutative = True
    is_number = False
    sign = ""

    def __new__(cls, operands: Basic | Iterable[Basic], given: Iterable[Basic] = ()) -> Expr:
        if not isinstance(operands, Iterable):
            operands = (operands,)
        return Expr.__new__(cls, Tuple(*operands), Tuple(*given))

    @property
    def operands(self) -> Tuple:
        return self.args[0]

    @property
    def given(self) -> Tuple:
        return self.args[1]


class Probability(RandomOperator):
    """Pr(events | given)."""

    sign = "Pr"


class Expectation(RandomOperator):
    """E[x | given]."""

    sign = "E"


class Variance(RandomOperator):
    """Var[x | given]."""

    sign = "Var"


class Covariance(RandomOperator):
    """Cov[x, y | given]."""

    sign = "Cov"


OPERATORS = {kind.sign: kind for kind in (Probability, Expectation, Variance, Covariance)}


class Word(Str, AtomicExpr):
    """An outcome that has a name and no number, such as the blood group 'AB'."""

    is_commutative = True

    def _eval_Eq(self, other: Basic) -> Basic | None:
        return sympify(self == other) if isinstance(other, Word) or other.is_Number else None
