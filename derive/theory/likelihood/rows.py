"""The log-likelihood, scores and information as sums over the rows, by the chain rule."""

from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, IndexedBase, Symbol

from derive.model.exhibits import Statement
from derive.notation import plain
from derive.notation.tokens import clauses
from derive.proof import Verdict
from derive.proof.kernel.axioms import Axiom
from derive.theory.likelihood.predictors import Effect
from derive.theory.likelihood.writer import LikelihoodWriter, check, label
from numeric import held

MAX_SHOWN = 4  # parameters in a matrix that is printed whole

Weights = Mapping[tuple[Symbol, Symbol], Expr]


class RowSums:
    """Writes the results that every likelihood has. An indexed parameter is taken at j, or at l."""

    def __init__(self, w: LikelihoodWriter) -> None:
        self.w, self.row = w, w.row
        self.j, self.l = (w.i, w.i) if w.is_scalar else (w.fresh("j", "rh"), w.fresh("l", "mh"))
        self.smooth = [x for x in w.effects if x.parameter not in self.row.edges]

    def state_model(self) -> None:
        """The assumptions on the data, the law if the model lacks it, and the predictors."""
        w, row, model = self.w, self.row, self.w.model
        out = row.predictors.written_out
        whole = {*row.facts.integers, *([row.status] if row.status else [])}
        facts = [f"{plain(out(x))} integer" for x in sympy.ordered(whole)]
        facts += [plain(out(x)) for x in (*row.facts.relations, *row.seen)]
        facts += [f"{x.group}[{w.i}] positive integer" for x in w.effects if x.group]
        facts += [
            f"{x.parameter.limits[0][2]} positive integer"
            for x in w.effects
            if x.matrix and x.parameter.limits[0][2].is_Symbol
        ]
        model.assume(f"{w.n} positive integer")
        ranges = [x for x in row.facts.relations if not x.has(*row.predictors.columns, *w.compound)]
        if w.has_stand_ins:
            w.about_data = ", ".join(x for x in facts if f"[{w.i}]" in x)
            w.about_parameters = ", ".join(plain(x) for x in ranges if not model.facts.implies(x))
        else:
            known = set(clauses(model.facts.text))
            model.assume(", ".join(x for x in dict.fromkeys(facts) if x not in known))
        if w.method.statement:
            model.items.append(Statement(w.method.statement))
        model.section("The likelihood")
        if len(w.effects) == 1 and (effect := w.effects[0]).matrix:
            model.say(
                f"The indices `{self.j}` and `{self.l}` run over the entries of `{effect.name}`."
            )
            w.understood |= {*clauses(self._ranges((effect, self.j), (effect, self.l)))}
        if row.status:
            model.say(
                f"The value `{plain(out(row.y))}` is exact where `{plain(out(row.status))} = 1`. "
                "Elsewhere it is right-censored: its factor is the probability of a greater value."
            )
        if row.law.truncated:
            bounds = " and ".join(f"`{plain(out(x))}`" for x in row.seen)
            model.say(f"A row is seen only if {bounds}, so its law is conditional on that.")
        for eta in w.compound:
            w.define_for_row(eta, row.predictors.formula(eta))

    def name_mean(self) -> None:
        """Under a canonical link the score is y - mu, and later lines use that name."""
        w, row = self.w, self.row
        if row.etas != w.compound or len(row.etas) > 1 or row.status or row.law.truncated:
            return
        mean = row.y - row.scores[row.etas[0]]
        if not (mean.has(row.y) or mean.is_Add or mean.is_Symbol):
            name = w.fresh("mu", "m")
            w.model.say(f"Write `{name}` for the mean of `{plain(w.written(row.y))}`.")
            w.mean = mean, w.define_for_row(name, mean)

    @cached_property
    def product(self) -> Expr:
        """The logarithm of the likelihood, as it is defined."""
        w = self.w
        return held.log(held.Product(w.written(self.row.likelihood), (w.i, 1, w.n)))

    @cached_property
    def logarithm(self) -> Verdict:
        """That the product is of the model's own density, and that its logarithm is the sum."""
        row, law = self.row, self.row.law
        stated, rewritten = (
            law.density.xreplace({row.y: row.predictors.columns[row.y]}),
            row.predictors.written_out(row.density),
        )
        same = check(stated, rewritten, self.w.data_facts)
        return Verdict.by(
            Axiom.LOG_OF_PRODUCT, same, self.w.in_row(held.log(row.likelihood), row.log_density)
        )

    @cached_property
    def total(self) -> Expr:
        """The log-likelihood."""
        w = self.w
        return held.Sum(w.written(self.row.log_density), (w.i, 1, w.n))

    def write_loglik(self, show: bool) -> None:
        """`loglik`, and `ell` unless that has been defined."""
        w, last = self.w, (self.total, "the log of a product", self.logarithm)
        if not show:
            w.result("loglik", self.product, last, assume=w.about_data, show=False)
            return
        w.model.define(w.ell.name, self.total, show=False)
        first = self.product, "by definition", Verdict.by(Axiom.DEFINITION, self.logarithm)
        w.result("loglik", w.ell, first, last, assume=w.about_data)

    def write_scores(self, show: bool) -> None:
        """`score_NAME` if they are shown, and the column `score`."""
        w, reason = self.w, "the chain rule" if self.w.compound else "differentiate each term"
        ell = w.ell if show else self.total
        starts = [held.Derivative(ell, self.entry(x, self.j)) for x in self.smooth]
        lines = [w.total(self.score(x)) for x in self.smooth]
        for effect, start, line in zip(self.smooth, starts, lines) if show else ():
            step = line, reason, self._first_order
            w.result(
                f"score_{label(effect.name)}", start, step, assume=self._ranges((effect, self.j))
            )
        if starts and (w.is_scalar or len(starts) == 1):
            step = sympy.Matrix(lines), reason, self._first_order
            assume = self._ranges((self.smooth[0], self.j))
            w.result("score", sympy.Matrix(starts), step, assume=assume, show=False)

    def write_observed(self) -> Weights:
        """`observed_information`, in weights that are named if there is a linear predictor."""
        w = self.w
        weights = self.named("w", self.row.information) if w.compound else self.row.information
        self.write_matrix(
            "observed_information",
            lambda s, t: -held.Derivative(w.ell, s, t),
            weights,
            "differentiate again",
            self._second_order,
        )
        return weights

    def named(self, letter: str, weights: Weights, show: bool = True) -> Weights:
        """A name for the weight of each pair of predictors, such as w(i) or w_12(i)."""
        w, found, etas = self.w, dict(weights), self.row.etas
        for s, t in combinations_with_replacement(etas, 2):
            if weights[s, t].free_symbols & w.meanings.keys() and not weights[s, t].is_Symbol:
                places = f"_{etas.index(s) + 1}{etas.index(t) + 1}" if etas[1:] else ""
                name = w.define_for_row(w.fresh(letter + places), weights[s, t], show)
                found[s, t] = found[t, s] = name
        return found

    def write_matrix(
        self,
        name: str,
        start: Callable[[Expr, Expr], Expr],
        weights: Weights,
        reason: str,
        verdict: Verdict,
        letter: str = "J",
        show: bool = True,
    ) -> None:
        """A matrix of weighted sums, or else its entries one by one."""
        w, size = self.w, len(self.smooth)
        if size == 1 or (w.is_scalar and size):
            starts = sympy.Matrix(
                size,
                size,
                lambda a, b: start(
                    self.entry(self.smooth[a], self.j), self.entry(self.smooth[b], self.l)
                ),
            )
            step = self.matrix(weights), reason, verdict
            assume = self._ranges((self.smooth[0], self.j), (self.smooth[0], self.l))
            is_shown = show and size <= MAX_SHOWN
            symbol = w.define(letter, starts) if size > 1 else starts
            w.result(name, symbol, step, assume=assume, show=is_shown)
            if show and not is_shown:
                w.model.say(
                    "Each entry of the matrix is the sum over the rows of a weight times the "
                    "covariates of its two parameters."
                )
            return
        for s, t in combinations_with_replacement(self.smooth, 2):
            step = w.total(self.weighted(weights, s, t)), reason, verdict
            first = start(self.entry(s, self.j), self.entry(t, self.l))
            assume = self._ranges((s, self.j), (t, self.l))
            w.result(
                f"{name}_{label(s.name)}_{label(t.name)}", first, step, assume=assume, show=show
            )

    def write_newton(self, weights: Weights) -> None:
        """With one predictor, Newton's step is a weighted least-squares fit."""
        w, row = self.w, self.row
        w.model.say(
            "Newton's method adds to the parameters the inverse of the observed information times "
            "the score, and repeats."
        )
        if len(row.etas) > 1 or not w.compound or not row.information[(*row.etas,) * 2]:
            return
        (eta,) = row.etas
        weight, score, z = weights[eta, eta], row.scores[eta], w.fresh("z")
        w.model.say(
            "Here that is iteratively reweighted least squares (IRLS). Each line below is a row of "
            "the information times the new parameters. So these are the regression of the working "
            f"response `{z}` on the covariates, with the weights `{plain(w.written(weight))}`."
        )
        w.define_for_row(z, eta + score / weight)
        own = row.information[eta, eta]
        identity = w.in_row(own * eta + score, own * (eta + score / own))
        verdict = Verdict.by(Axiom.TERMWISE, self._first_order, identity)
        for effect in self.smooth[:MAX_SHOWN]:
            x = self.covariate(eta, effect, self.j)
            start = w.total(weight * x * eta) + held.Derivative(w.ell, self.entry(effect, self.j))
            step = w.total(weight * x * z), "the normal equations", verdict
            w.result(
                f"irls_{label(effect.name)}", start, step, assume=self._ranges((effect, self.j))
            )

    def entry(self, effect: Effect, index: Symbol) -> Expr:
        """The parameter, or one of its entries."""
        return effect.parameter if effect.is_scalar else IndexedBase(effect.name)[index]

    def covariate(self, eta: Symbol, parameter: Effect, index: Symbol) -> Expr:
        """The derivative of a predictor by `entry(parameter, index)`."""
        i, own = self.w.i, self.row.predictors.effects[eta]
        x = sympy.Add(*(effect.covariate for effect in own if effect.name == parameter.name))
        if parameter.group:
            return x * held.KroneckerDelta(IndexedBase(parameter.group)[i], index)
        return x * IndexedBase(parameter.matrix)[i, index] if parameter.matrix else x

    def score(self, effect: Effect) -> Expr:
        """One row's part of a score."""
        return sympy.Add(
            *(u * self.covariate(eta, effect, self.j) for eta, u in self.row.scores.items())
        )

    def weighted(self, weights: Weights, first: Effect, second: Effect) -> Expr:
        """One row's part of an entry of the information."""
        return sympy.Add(
            *(
                x * self.covariate(s, first, self.j) * self.covariate(t, second, self.l)
                for (s, t), x in weights.items()
            )
        )

    def matrix(self, weights: Weights) -> sympy.Matrix:
        """The information that some weights give."""
        return sympy.Matrix(
            [[self.w.total(self.weighted(weights, s, t)) for t in self.smooth] for s in self.smooth]
        )

    def _ranges(self, *entries: tuple[Effect, Symbol]) -> str:
        ranges = [self.w.about_data]
        for effect, index in entries:
            if not effect.is_scalar:
                ranges.append(f"{index} positive integer")
            if effect.matrix:
                ranges.append(f"{index} <= {plain(effect.parameter.limits[0][2])}")
        return ", ".join(filter(None, ranges))

    @cached_property
    def _first_order(self) -> Verdict:
        row = self.row
        smooth = (x for x in row.etas if x not in row.edges)
        slopes = (self.w.in_row(held.Derivative(row.log_density, x), row.scores[x]) for x in smooth)
        return Verdict.by(Axiom.CHAIN_RULE, *slopes)

    @cached_property
    def _second_order(self) -> Verdict:
        row = self.row
        pairs = combinations_with_replacement([x for x in row.etas if x not in row.edges], 2)
        bends = (
            self.w.in_row(held.Derivative(row.scores[s], t), -row.information[s, t])
            for s, t in pairs
        )
        return Verdict.by(Axiom.CHAIN_RULE, self._first_order, *bends)
