"""The moments of one observation, which the information and the biases share."""

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.notation import Expectation
from derive.proof import Verdict
from derive.proof.kernel.axioms import Axiom
from derive.theory.likelihood.writer import MAX_SECONDS, LikelihoodWriter, check
from numeric import held


class SampleMoments:
    """Means of formulas in the response, as those of the model's variable. Each is found once."""

    def __init__(self, w: LikelihoodWriter) -> None:
        self.w, self.variable = w, Symbol(w.method.variable)
        self._found: dict[Expr, tuple[Expr, Verdict]] = {}

    def of(self, formula: Expr) -> Expr:
        """The mean, term by term, with constants outside: 3*E[X^2] - 1 for 3y^2 - 1."""
        terms = sympy.Add.make_args(formula.xreplace({self.w.row.y: self.variable}))
        parts = (x.as_independent(self.variable, as_Add=False) for x in terms)
        return sympy.Add(*(c if part == 1 else c * Expectation(part) for c, part in parts))

    def evaluated(self, formula: Expr) -> tuple[Expr, Verdict]:
        """With the closed form of each mean put in. The verdict is "proved" if all were found."""
        found = {x: self._value(*x.operands) for x in sympy.ordered(formula.atoms(Expectation))}
        verdict = Verdict.by(Axiom.LINEARITY, *(verdict for _, verdict in found.values()))
        return formula.xreplace({x: value for x, (value, _) in found.items()}), verdict

    def _value(self, term: Expr) -> tuple[Expr, Verdict]:
        if term.is_polynomial(self.variable) and (powers := sympy.expand(term)).is_Add:
            value, verdict = self.evaluated(self.of(powers))
            return value, Verdict.combine([verdict, check(term, powers, self.w.facts)])
        if term not in self._found:
            self._found[term] = closed_mean(term, self.w.model, self.w.about_parameters)
        return self._found[term]


def closed_mean(term: Expr, model: Model, assume: str = "") -> tuple[Expr, Verdict]:
    """The mean of a formula in a model's variable, if the verdict is "proved"."""
    try:
        value, verdict = model.closed_form(Expectation(term), assume, timeout=MAX_SECONDS)
    except InputError as error:
        return Expectation(term), Verdict("undecided", str(error))
    return held.hold(value), verdict
