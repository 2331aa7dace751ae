"""A likelihood with sufficient statistics: its scores, and its maximum or its profile."""

from functools import cached_property
from itertools import pairwise

import sympy
from sympy import Expr, Symbol

from derive.model.equivalence import same_solutions
from derive.notation import plain
from derive.proof import Verdict
from derive.proof.algebra.rational import factor
from derive.proof.kernel.axioms import Axiom
from derive.proof.search import tidying
from derive.proof.search.textbook import textbook
from derive.theory.likelihood import roots
from derive.theory.likelihood.logarithms import derivative
from derive.theory.likelihood.rows import RowSums
from derive.theory.likelihood.statistics import NotSeparable, Statistics
from derive.theory.likelihood.writer import LikelihoodWriter, check
from numeric import held

MAX_SUMMARISED = 3  # parameters, if some are in a linear predictor


class Summarised:
    """The log-likelihood `ell` as a formula in the parameters and a few statistics."""

    def __init__(self, w: LikelihoodWriter, rows: RowSums) -> None:
        """Raises `NotSeparable`."""
        if not all(x.is_Symbol for x in w.thetas) or (
            w.compound and len(w.thetas) > MAX_SUMMARISED
        ):
            raise NotSeparable
        self.w, self.rows = w, rows
        self.statistics = Statistics(w, w.thetas, uses_means=True)
        self.statistics.columns -= {*w.compound}
        self.ell = self.statistics.summed(w.row.in_parameters(w.row.log_density))
        self.thetas = [x for x in w.thetas if x not in w.row.edges]
        self.scores = {x: self.slope(x) for x in self.thetas}
        self.estimates = roots.solve(self.scores, w.facts) if self.thetas == w.thetas else None
        self.inside = self.conditions(self.estimates or {})

    def conditions(self, estimates: roots.Estimates) -> list[sympy.Rel]:
        """What the data must meet for some estimates to be inside their range."""
        return roots.inside(estimates, self.w.facts, self.statistics.nonnegative)

    def slope(self, *thetas: Symbol) -> Expr:
        """A derivative of the log-likelihood, with its terms kept apart."""
        slope = self.ell
        for theta in thetas:
            slope = derivative(slope, theta)
        return sympy.Add(*(tidying.factor(x, self.w.facts) for x in sympy.Add.make_args(slope)))

    def write_log_likelihood(self) -> None:
        """`log_likelihood`, from the product to the statistics."""
        w, rows = self.w, self.rows
        if self.statistics.found:
            w.model.say(
                f"The data enter the log-likelihood `{w.ell}` only through a few sums. "
                "Those that multiply a parameter's term are sufficient statistics."
            )
        self.statistics.introduce()
        w.model.define(w.ell.name, w.written(self.ell), show=False)
        summed = self._sums_each_term()
        w.result(
            "log_likelihood",
            w.ell,
            (rows.product, "by definition", Verdict.by(Axiom.DEFINITION, rows.logarithm, summed)),
            (rows.total, "the log of a product", rows.logarithm),
            (self.ell, "sum each term", summed),
        )

    def _sums_each_term(self) -> Verdict:
        """That `ell` is the sum over the rows. Most terms are so as they are written."""
        w, statistics = self.w, self.statistics
        terms = sympy.Add.make_args(w.row.in_parameters(w.row.log_density))
        gap = sympy.Add(*map(w.total, terms)) - statistics.in_data(self.ell)
        return Verdict.by(Axiom.TERMWISE, check(gap, 0, w.data_facts))

    def write_scores(self) -> None:
        """`score_NAME`."""
        w = self.w
        for theta, score in self.scores.items():
            verdict = check(held.Derivative(self.ell, theta), score, w.facts)
            w.result(
                f"score_{theta}", held.Derivative(w.ell, theta), (score, "differentiate", verdict)
            )

    def write_estimates(self) -> dict[Symbol, Symbol]:
        """`estimate_NAME`. Returns the name of each estimate."""
        w, estimates = self.w, self.estimates or {}
        w.suppose("The data are taken to have {}, so that there is a solution.", self.inside)
        self._write_equations()
        hats = {
            theta: w.define(f"{theta}hat", value, about=f"the estimate of `{theta}`")
            for theta, value in estimates.items()
        }
        reason = "the scores are 0 there" if len(hats) > 1 else "the score is 0 there"
        for theta, value in estimates.items():
            step = value, reason, self.is_stationary
            w.result(f"estimate_{theta}", hats[theta], step, where=self.inside)
        return hats

    def _write_equations(self) -> None:
        """`equation_NAME`: each score is set to 0 and solved, with the earlier solutions put in."""
        w, known = self.w, dict[Symbol, Expr]()
        facts = w.given(self.inside)
        for theta, value in roots.in_turn(self.scores, self.estimates or {}, w.facts):
            score = self.scores[theta].xreplace(known)
            lines = [sympy.Eq(score, 0, evaluate=False), *roots.solving(score, theta, value)]
            found = (same_solutions(a, b, facts) for a, b in pairwise(lines))
            verdicts = [x for x in found if x is not None]
            if len(verdicts) == len(lines) - 1:
                used = [f"`{x}`" for x in known if self.scores[theta].has(x)]
                given = f", and put in the solution for {' and '.join(used)}" if used else ""
                w.model.say(f"Set the score of `{theta}` to 0{given}.")
                reasons = ["clear denominators", f"solve for `{theta}`"][-len(verdicts) :]
                steps = zip(lines[1:], reasons, verdicts)
                w.result(f"equation_{theta}", lines[0], *steps, where=self.inside, sign="<=>")
            known = {x: v.xreplace({theta: value}) for x, v in known.items()} | {theta: value}

    @cached_property
    def is_stationary(self) -> Verdict:
        """That all the scores are 0 at the estimates."""
        return self.vanish(self.estimates or {}, self.inside)

    def vanish(self, estimates: roots.Estimates, inside: list[sympy.Rel]) -> Verdict:
        """That the scores of the estimated parameters are 0 at their estimates."""
        facts = self.w.given(inside)
        return Verdict.combine(
            check(self.scores[x].xreplace(estimates), 0, facts) for x in estimates
        )

    def write_observed(self) -> sympy.Matrix:
        """`observed_information`."""
        w, thetas = self.w, self.thetas
        start = sympy.Matrix([[-held.Derivative(w.ell, s, t) for t in thetas] for s in thetas])
        observed = sympy.Matrix([[-self.slope(s, t) for t in thetas] for s in thetas])
        verdict = Verdict.combine(
            check(-held.Derivative(self.ell, s, t), observed[a, b], w.facts)
            for a, s in enumerate(thetas)
            for b, t in enumerate(thetas)
            if a <= b or observed[a, b] != observed[b, a]
        )
        w.result(
            "observed_information",
            w.define("J", start) if len(thetas) > 2 else start,
            (observed, "differentiate again", verdict),
        )
        return observed

    def write_second_order(self, hats: dict[Symbol, Symbol]) -> None:
        """Sylvester's criterion, on the observed information at the estimates."""
        w, facts = self.w, self.w.given(self.inside)
        w.model.say(
            "That point is a maximum if the observed information is positive definite there: "
            "if each of its leading minors is positive."
            if len(hats) > 1
            else "That point is a maximum if the observed information is positive there."
        )
        observed = self.write_observed()
        at = observed.xreplace(self.estimates)
        curvature = at.applyfunc(lambda x: tidying.factor(x, facts))
        verdict = Verdict.combine(check(x, y, facts) for x, y in zip(at, curvature))
        start = w.define(
            "Jhat", observed.xreplace(hats), about="the observed information at the estimate"
        )
        w.result("curvature", start, (curvature, "at the estimates", verdict), where=self.inside)
        for size in range(1, len(hats) + 1):
            minor = factor(curvature[:size, :size].det(method="berkowitz"))
            verdict = check(sympy.Gt(minor, 0, evaluate=False), None, facts)
            if verdict.status == "refuted":
                w.model.say(f"Leading minor {size} is `{plain(w.written(minor))}`.")
                continue
            step = 0, f"leading minor {size}" if len(hats) > 1 else "so it is a maximum", verdict
            w.result(f"minor_{size}", minor, step, where=self.inside, sign=">")


def write_profile(w: LikelihoodWriter, rows: RowSums, summary: Summarised | None) -> None:
    """One parameter's estimate given the others, where it has a closed form, and what is left."""
    row, facts = w.row, w.facts
    for theta in reversed([x for x in w.thetas if x in row.etas and x not in row.edges]):
        if any(row.predictors.formula(eta).has(theta) for eta in w.compound):
            continue
        statistics = summary.statistics if summary else Statistics(w, [theta], uses_means=False)
        try:
            ell = summary.ell if summary else statistics.summed(row.log_density)
        except NotSeparable:
            continue
        score = derivative(ell, theta)
        if (value := roots.root(score, theta, facts)) is None:
            continue
        w.model.say(
            f"For given values of the other parameters, `{theta}` has an estimate in closed form. "
            "Putting it in leaves the profile log-likelihood."
        )
        premises = []
        if not summary:
            statistics.introduce()
            premises.append(
                check(
                    w.unfolded(rows.total),
                    w.unfolded(statistics.in_data(ell)),
                    w.data_facts,
                )
            )
        inside = roots.inside({theta: value}, facts, statistics.nonnegative)
        known = w.given(inside)
        w.suppose("Suppose that {}.", inside)
        premises.append(check(held.Derivative(ell, theta), score, facts))
        premises.append(check(score.xreplace({theta: value}), 0, known))
        hat = w.define(f"{theta}hat", value)
        step = value, f"the score of `{theta}` is 0 there", Verdict.combine(premises)
        w.result(f"profile_{theta}", hat, step, where=inside)
        at = ell.xreplace({theta: value})
        left = sympy.Add(
            *(textbook(tidying.tidy(x, known), known) for x in sympy.Add.make_args(at))
        )
        step = left, f"put in `{hat}`", check(at, left, known)
        w.result(
            "profile_loglik", w.define(f"{w.ell}_p", ell.xreplace({theta: hat})), step, where=inside
        )
        return


def write_edges(w: LikelihoodWriter) -> None:
    """The log-likelihood is monotone in a parameter that ends the support."""
    row = w.row
    for theta, side in row.edges.items():
        slope, sign = derivative(row.log_density, theta), "<" if side > 0 else ">"
        end, course = ("greatest", "falls") if side > 0 else ("least", "rises")
        w.model.say(
            f"The support ends at `{theta}`, so the likelihood is 0 once that passes the {end} "
            f"value in the data. Until then it rises as `{theta}` {course}, as the slope of each "
            f"row's term shows. So the estimate of `{theta}` is the {end} value."
        )
        verdict = check(
            sympy.Rel(held.Derivative(row.log_density, theta), 0, sign, evaluate=False),
            None,
            row.facts,
        )
        start = held.Derivative(w.written(row.log_density), theta)
        w.result(
            f"slope_{theta}",
            start,
            (slope, "differentiate", w.in_row(held.Derivative(row.log_density, theta), slope)),
            assume=w.about_data,
        )
        w.model[f"slope_{theta}"].record(0, "on the support", verdict, sign)
