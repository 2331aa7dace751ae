"""Pr, E, Var and the like, as SymPy expressions. A model gives them their meaning."""

from collections.abc import Iterable

from sympy import AtomicExpr, Basic, Expr, Tuple, sympify
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean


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


class Density(RandomOperator):
    """Density(x | given, point): the density or pmf of x."""

    sign = "Density"


class Quantile(RandomOperator):
    """Quantile(x | given, level): the least point at which the cdf reaches the level."""

    sign = "Quantile"


class Entropy(RandomOperator):
    """Entropy[x | given], in nats."""

    sign = "Entropy"


class Divergence(RandomOperator):
    """KL[x, y | given]: the mean under x of the log of the ratio of their densities."""

    sign = "KL"


OPERATORS = {kind.sign: kind for kind in RandomOperator.__subclasses__()}
AT_A_POINT = ("Density", "Quantile")  # what is given stands before their last argument


class OverRange(Basic):
    """What binds the index of a sample. The arguments begin with a body and `(i, 1, n)`."""

    @property
    def function(self) -> Basic:
        return self.args[0]

    @property
    def limits(self) -> tuple[Tuple]:
        return (self.args[1],)

    @property
    def free_symbols(self) -> set[Basic]:
        body, (index, *ends), *rank = self.args
        inside = {x for x in body.free_symbols if not x.has(index)}
        return inside | Tuple(*ends, *rank).free_symbols


class RangeStatistic(OverRange, Expr):
    """One of the values that the body takes over the range, chosen by its rank."""

    is_commutative = True
    is_number = False


class Maximum(RangeStatistic):
    """Maximum(X[i], (i, 1, n)), which is written `Max`."""


class Minimum(RangeStatistic):
    """Minimum(X[i], (i, 1, n)), which is written `Min`."""


class OrderStatistic(RangeStatistic):
    """OrderStatistic(X[i], (i, 1, n), k): the k-th smallest. It is written with k first."""


class All(OverRange, Boolean):
    """All(Y[i] = y[i], (i, 1, n)): the event that a condition holds at each index."""


OVER_RANGE = {kind.__name__: kind for kind in (Maximum, Minimum, OrderStatistic, All)}


class Word(Str, AtomicExpr):
    """An outcome that has a name and no number, such as the blood group 'AB'."""

    is_commutative = True

    def _eval_Eq(self, other: Basic) -> Basic | None:
        return sympify(self == other) if isinstance(other, Word) or other.is_Number else None
