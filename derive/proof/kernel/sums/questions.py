"""What the methods for sums ask of the search. Each answer is checked where it is used."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flint import fmpq_mpoly
from sympy import Expr, Symbol

from derive.proof.algebra.affine import Affine
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.suggestions import SUMS
from derive.proof.kernel.sums.algebra.terms import HyperTerm, TermAlgebra


class Telescoper(NamedTuple):
    """For a kernel h and fractions f_j: the sum of weights[j]*f_j*h is the difference of R*h."""

    weights: list[RationalFunction]  # free of the index; the last is 1
    certificate: RationalFunction  # R


class Neighbour(NamedTuple):
    """A series of the table whose terms are the summand's, but for a rational factor."""

    rule: Rule
    parameters: dict[Symbol, Affine]
    z: Expr  # the limit of the ratio of terms, as in `TermRatio`


class ClosedSum(NamedTuple):
    """A likely value of a sum, which may be wrong where one of the `edges` is zero."""

    value: Expr
    edges: tuple[Expr, ...] = ()


class SumRecurrence(NamedTuple):
    """weights[0]*S(n) + weights[1]*S(n - 1) + ... = rest."""

    n: Symbol
    weights: list[Expr]
    rest: Expr


@SUMS.question
def telescoper(
    algebra: TermAlgebra, term: HyperTerm, fractions: Sequence[RationalFunction]
) -> Telescoper | None:
    """A combination of rational multiples of the term's kernel that telescopes."""
    return None


@SUMS.question
def recurrence(
    algebra: TermAlgebra, term: HyperTerm, n: Expr, order: int
) -> list[fmpq_mpoly] | None:
    """Polynomials a_j, free of k, for which the sum of a_j * t(n + j, k) telescopes in k."""
    return None


@SUMS.question
def with_ratio(
    algebra: TermAlgebra, term: HyperTerm, ratio: RationalFunction, x: Expr
) -> HyperTerm | None:
    """A rational multiple t of the term, with t(x + 1)/t(x) equal to the ratio."""
    return None


@SUMS.question
def neighbours(algebra: TermAlgebra, ratio: RationalFunction) -> Iterable[Neighbour]:
    """The series of the table whose parameters differ by integers from those of a term ratio."""
    return ()


@SUMS.question
def closed_sum(binder: Expr, facts: Assumptions, integers: set[Expr]) -> ClosedSum | None:
    """The closed form of a finite hypergeometric sum."""
    return None


@SUMS.question
def recurrence_of_sum(summed: Expr, facts: Assumptions) -> SumRecurrence | None:
    """A recurrence of any order for a finite hypergeometric sum."""
    return None


@SUMS.question
def rule_values(rule: Rule, summand: Expr, k: Symbol, top: Expr) -> Iterable[dict[Symbol, Expr]]:
    """Values of a classical rule's symbols at which it may give the sum up to `top`."""
    return ()
