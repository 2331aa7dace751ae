"""The bias of an estimate from an independent sample, from the moments of one observation."""

import sympy
from sympy import Expr, IndexedBase, Symbol

from derive.model.samples import mean_of_product
from derive.notation import Expectation
from derive.proof import Verdict
from derive.proof.search import tidying
from derive.theory.likelihood.estimates import Summarised
from derive.theory.likelihood.moments import SampleMoments
from derive.theory.likelihood.writer import check
from numeric import held


def write_biases(summary: Summarised, hats: dict[Symbol, Symbol], moments: SampleMoments) -> None:
    """`bias_NAME`, for an estimate that is a polynomial in sums, or the reciprocal of one sum."""
    w, model, sums = summary.w, summary.w.model, _InSums(summary, moments)
    for theta, estimate in (summary.estimates or {}).items():
        name, start = f"bias_{theta}", f"E[{hats[theta]}] - {theta}"
        if not all(map(summary.statistics.always_meet, summary.conditions({theta: estimate}))):
            model.say(
                f"`{hats[theta]}` may leave the range of `{theta}`. It is not the estimate there, "
                "so no formula is given for the bias."
            )
            continue
        if (mean := sums.mean(estimate)) is not None:
            independence = model.verify(Expectation(sums.in_copies(estimate)), mean)
            bias = model.derive(name, start).record(mean - theta, "independence", independence)
            exact, found = moments.evaluated(mean - theta)
            if found.status == "proved" and not w.about_parameters:
                value = tidying.factor(exact, w.facts)
                verdict = Verdict.combine([found, check(exact, value, w.facts)])
                bias.record(value, "evaluate the means", verdict)
                continue
        elif (mean := sums.mean_reciprocal(estimate)) is not None:
            bias = model.derive(name, start, f"{summary.w.n} >= 2")
            bias.cite(mean - theta, "Tonelli's theorem")
        else:
            model.say(f"No formula was found for the bias of `{hats[theta]}`.")
            continue
        bias.closed_form(required=False, steps=False)


class _InSums:
    """An estimate in plain sums over the sample, whose means follow from those of one term."""

    def __init__(self, summary: Summarised, moments: SampleMoments) -> None:
        self.moments = moments
        self.w, self.statistics = summary.w, summary.statistics.found
        self.x, self.variable = self.w.row.y, self.w.method.variable

    def in_copies(self, expr: Expr) -> Expr:
        """With each statistic as a sum over the model's independent copies of the variable."""
        polynomial, terms = self._in_sums(expr)
        copy, span = IndexedBase(self.variable)[self.w.i], (self.w.i, 1, self.w.n)
        return polynomial.xreplace(
            {T: held.Sum(t.subs(self.x, copy), span) for T, t in terms.items()}
        )

    def mean(self, expr: Expr) -> Expr | None:
        """The mean of a polynomial in the statistics, in moments of one observation."""
        polynomial, terms = self._in_sums(expr)
        if not polynomial.is_polynomial(*terms):
            return None
        total = sympy.S.Zero
        for powers, coefficient in sympy.Poly(polynomial, *terms).terms():
            factors = [t for t, power in zip(terms.values(), powers) for _ in range(power)]
            total += coefficient * mean_of_product(factors, self.w.n, self.moments.of)
        moments = total.atoms(Expectation)
        return sympy.collect(sympy.expand(total), list(sympy.ordered(moments)), sympy.factor)

    def mean_reciprocal(self, expr: Expr) -> Expr | None:
        """The mean of c/T for a sum T of positive terms, from 1/T = ∫ exp(-uT) du."""
        ratio, terms = self._in_sums(expr)
        for T, term in terms.items():
            if not (c := sympy.cancel(ratio * T)).has(*terms):
                if not self.w.row.facts.is_positive(term):
                    return None
                u = self.w.fresh("u", "vst")
                transform = self.moments.of(sympy.exp(-u * term))
                return c * held.Integral(transform**self.w.n, (u, 0, sympy.oo))
        return None

    def _in_sums(self, expr: Expr) -> tuple[Expr, dict[Symbol, Expr]]:
        """The expression in plain sums T of one term each, and the term of each T."""
        sums: dict[Expr, Symbol] = {}
        for statistic in reversed(self.statistics.values()):
            pieces = sympy.Add.make_args(sympy.expand(statistic.term, log=False))
            split = [piece.as_independent(self.x, as_Add=False) for piece in pieces]
            total = sum(
                c * (sums.setdefault(t, sympy.Dummy()) if t != 1 else self.w.n) for c, t in split
            )
            expr = expr.xreplace({statistic.symbol: statistic.scale * total})
        return expr, {T: term for term, T in sums.items()}
