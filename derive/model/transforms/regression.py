"""Least squares under normal errors: weighted sums and the residual sum of squares.

Let Y[i] = m(i) + e[i], with one variance v. The sums of f(i)*e[i], for r linearly independent
weights f, are jointly normal. What they leave of the sum of e[i]^2 is independent of them, and is
v times a chi-square with n - r degrees of freedom (Cochran's theorem).
"""

from dataclasses import dataclass, field, replace

import sympy
from sympy import Add, Basic, Dummy, Expr, Symbol

from derive.model.families import FAMILIES, NamedLaw
from derive.model.finding.found import FoundLaw, LawQuestion
from derive.model.probability.entries import aggregates, counter
from derive.model.prover_calls import holds
from derive.model.samples.members import index_of, span_of
from derive.model.transforms.normal import normal_moments
from derive.model.transforms.parts import add_variable, origins, taken_in
from derive.model.transforms.rules import by_rule
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.proof import Verdict
from derive.proof.algebra.rational import cancel, factor
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom
from numeric import held

MAX_WEIGHTS = 3


@dataclass
class ErrorSums:
    """Writes each sum over a range in the sums of f(i), of f(i)*e[i] and of e[i]^2."""

    entry: Expr  # Y[i]
    mean: Expr
    span: tuple[Symbol, Expr, Expr]
    random: set[Symbol]
    weighted: dict[Expr, Dummy] = field(default_factory=dict)  # for each weight f
    squares: Dummy = field(default_factory=Dummy)

    def of_data(self, f: Expr) -> Expr:
        """The sum of a product of data. One product always gives the same sum."""
        i, low, high = self.span
        return held.Sum(f, self.span) if f.has(i) else f * (high - low + 1)

    def __call__(self, expr: Basic) -> Basic:
        if not expr.has(held.Sum):
            return expr
        if not isinstance(expr, held.Sum):
            return expr.func(*map(self, expr.args))
        if len(expr.limits) > 1 or span_of(expr) != self.span[1:]:
            return expr
        inner, i, e = self(expr.function), self.span[0], Dummy()
        hidden = {x: Dummy() for x in inner.atoms(held.Sum)}
        if any(counter(expr) in x.free_symbols for x in hidden):
            return expr
        body = substitute(inner.xreplace(hidden), {counter(expr): i})
        terms = Add.make_args(sympy.expand(body.xreplace({self.entry: self.mean + e})))
        sums = [self._of_term(term, e) for term in terms]
        return expr if None in sums else Add(*sums).xreplace({b: a for a, b in hidden.items()})

    def _of_term(self, term: Expr, e: Dummy) -> Expr | None:
        constant, rest = term.as_independent(self.span[0], e, as_Add=False)
        f, power = rest.as_independent(e, as_Add=False)
        if f.free_symbols & self.random:
            return None
        if power == 1:
            return constant * self.of_data(f)
        if power == e:
            return constant * self.weighted.setdefault(f, Dummy())
        return constant * self.squares if (f, power) == (1, e**2) else None


def in_projections(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """With independent variables for the fitted part of a normal sample, and for the residual."""
    for y, span in sorted(origins(question.quantity, question.space), key=str):
        i = Symbol(fresh_name(taken_in(question), "i", "jl"))
        entry = sympy.IndexedBase(y)[i]
        if span is None or (moments := normal_moments(entry, question)) is None:
            continue
        family = question.space.variable(y)
        if family is None or index_of(family) is None or moments[1].has(i):
            continue
        sums = ErrorSums(entry, moments[0], (i, *span), question.space.random)
        quantity = sums(question.quantity)
        is_whole = (y, span) not in origins(quantity, question.space)
        if quantity.has(sums.squares):  # with one mean and no weights, it is Fisher's theorem
            is_needed = moments[0].has(i) or set(sums.weighted) != {1}
        else:
            is_needed = _has_centred_weights(question)
        if is_whole and is_needed and 0 < len(sums.weighted) <= MAX_WEIGHTS:
            return _projected(replace(question, quantity=quantity), sums, moments[1])
    return None


def _has_centred_weights(question: LawQuestion) -> bool:
    """Is a sum of data inside a sum over the sample, as in Sum((x[i] - mean)*Y[i])?"""
    parts = aggregates(question.quantity, question.space.random)
    inner = (x for part in parts for x in part.args[0].atoms(held.Sum))
    return any(not x.free_symbols & question.space.random for x in inner)


def _projected(
    question: LawQuestion, sums: ErrorSums, variance: Expr
) -> tuple[LawQuestion, Verdict] | None:
    """Gram-Schmidt makes the weights orthogonal. Each squared length must be positive."""
    same = [sums(r) for r in question.facts.relations if r.is_Relational and r.has(held.Sum)]
    facts, weights = question.facts.assuming(*same), list(sympy.ordered(sums.weighted))
    gram = sympy.Matrix([[sums.of_data(f * g) for f in weights] for g in weights])
    space, laws = question.space.copy(), {}
    values = dict.fromkeys([*sums.weighted.values(), sums.squares], sympy.S.Zero)
    verdict = Verdict.combine(space.doubts_about(sums.entry))

    def variable(law: NamedLaw, stem: str) -> Symbol:
        found = FoundLaw.of(law, question.letter, verdict)
        laws[x := add_variable(found, space, taken_in(question), stem)] = law
        return x

    for k in range(len(weights)):
        if not facts.is_positive(length := cancel(gram[k, k])):
            return None
        x = variable(FAMILIES["Normal"](mean=0, variance=variance * length), "A")
        for j, f in enumerate(weights):
            values[sums.weighted[f]] += cancel(gram[j, k] / length) * x
        values[sums.squares] += x**2 / length
        gram -= gram[:, k] * gram[k, :] / length
    if question.quantity.has(sums.squares):
        freedom = sums.of_data(sympy.S.One) - len(weights)
        verdict = Verdict.combine([verdict, holds(sympy.Ge(freedom, 1), facts)])
        values[sums.squares] += variance * variable(FAMILIES["ChiSquared"](k=freedom), "Q")
    if verdict.status != "proved":
        return None
    says = (
        f"the errors' projections on {', '.join(f'`{plain(f)}`' for f in weights)}, and any "
        f"residual sum of squares over `{plain(variance)}`, are independent: "
        + ", ".join(f"`{x} ~ {law}`" for x, law in laws.items())
    )
    quantity = _cancelled(question.quantity.xreplace(values), list(laws))
    asked = replace(question, quantity=quantity, space=space, facts=facts)
    return asked, by_rule(Axiom.COCHRAN, verdict, says=says)


def _cancelled(expr: Basic, symbols: list[Symbol]) -> Basic:
    """With each largest polynomial in the symbols factored."""
    if not expr.has(*symbols):
        return expr
    if expr.is_Add and expr.is_polynomial(*symbols):
        return factor(expr)
    return expr.func(*(_cancelled(x, symbols) for x in expr.args)) if expr.args else expr
