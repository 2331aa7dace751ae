"""Quantile, Entropy and KL, written out from the law of each operand."""

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.finding import FoundLaw
from derive.model.isolating import inverse_of, linear_in_part
from derive.model.operators.bayes import found_law
from derive.model.operators.cancelled import Checks, Premise
from derive.model.operators.existence import existence
from derive.model.probability.entries import NotDerived
from derive.model.probability.space import Space, only_if
from derive.notation import plain
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.search.tidying import tidy
from numeric import held


def written_out(
    name: str,
    operands: list[Expr],
    given: Boolean,
    space: Space,
    facts: Assumptions,
    checks: Checks,
) -> Expr:
    """What one of the three operators stands for."""
    quantities = operands[:1] if name == "Quantile" else operands
    laws = [found_law(x, given, space, facts, naming=True) for x in quantities]
    checks += [Premise(law.verdict) for law in laws]
    if name == "Quantile":
        value, verdict = _quantile(laws[0], operands[1], facts)
        checks.append(Premise(verdict))
        return value
    first, last, x = laws[0], laws[-1], laws[0].letter
    inside = facts.within(x, first.low, first.high, integer=first.integer)
    log = -_logarithm(first.density, inside)
    if name == "KL":
        if first.integer != last.integer or last.variable("").takes(x, inside) is not sympy.true:
            raise NotDerived(
                f"KL[{plain(operands[0])}, {plain(operands[1])}] is finite only if the second can "
                "take each value of the first, which was not shown."
            )
        log = -_logarithm(last.at(x, inside), inside) - log
    if not inside.is_positive(first.density):  # 0 log 0 is 0
        log = only_if(first.density > 0, log, inside)
    alone, variable = Space(), first.variable(f"{x}_0")
    alone.add(variable, first.verdict)
    g = substitute(log, {x: variable.symbols[0]})

    def mean(h: Expr) -> Expr:
        return alone.mean(h, sympy.true, facts)

    checks.append(lambda: existence(g, mean, alone, facts))
    return mean(g)


def _logarithm(f: Expr, facts: Assumptions) -> Expr:
    """log(f), with a product of positive factors taken apart."""
    if isinstance(f, sympy.exp) and facts.is_real(f.exp):
        return f.exp
    if f.is_Mul and all(map(facts.is_positive, f.args)):
        return sympy.Add(*(_logarithm(x, facts) for x in f.args))
    if f.is_Pow and facts.is_positive(f.base) and facts.is_real(f.exp):
        return f.exp * _logarithm(f.base, facts)
    return held.log(f)


def _quantile(law: FoundLaw, level: Expr, facts: Assumptions) -> tuple[Expr, Verdict]:
    """The one point at which the cdf is `level`. Undoing the cdf suggests it."""
    if law.integer:
        raise NotDerived("A quantile is derived only for a variable with a density.")
    if not facts.implies((level > 0) & (level < 1)):
        raise InputError(
            f"The level of a quantile is between 0 and 1. Assume 0 < {plain(level)} < 1."
        )
    x, inside = law.letter, facts.within(law.letter, law.low, law.high, integer=False)
    survival, premises = law.survival, []
    if not inside.is_positive(law.density):  # then the cdf rises, and takes each value once
        premises.append(verify(law.density > 0, assume=inside, timeout=2))
    if survival is None:
        u = sympy.Symbol(f"{x}_0")
        value, verdict = closed_form(
            held.Integral(law.at(u, inside.within(u, x, law.high, False)), (u, x, law.high)), inside
        )
        survival, premises = held.hold(value), [*premises, verdict]
    for point in _candidates(survival, 1 - level, law, facts):
        needs = [sympy.Eq(substitute(survival, {x: point}), 1 - level, evaluate=False)]
        needs += [c for c in law.variable("").support(point) if not facts.implies(c)]
        found = [verify(need, assume=facts, timeout=2) for need in needs]
        if (verdict := Verdict.by(Axiom.DEFINITION, *premises, *found)).status == "proved":
            return point, verdict
    raise NotDerived(f"The cdf could not be inverted: Pr(> {x}) is {plain(survival):.200}.")


def _candidates(survival: Expr, value: Expr, law: FoundLaw, facts: Assumptions) -> list[Expr]:
    x = law.letter
    inside = facts.within(x, law.low, law.high, integer=False)
    pieces = [p for p, _ in survival.args] if isinstance(survival, held.Piecewise) else [survival]
    return [tidy(p, facts) for f in pieces if (p := _preimage(f, value, x, inside)) is not None]


def _preimage(f: Expr, value: Expr, x: Symbol, facts: Assumptions) -> Expr | None:
    """The x at which f has a value, if x occurs in f through one chain of functions."""
    if line := linear(f - value, x):
        return line[1]
    for part in sympy.preorder_traversal(f):
        if part.has(x) and not (part.is_Add or part.is_Mul or part == x):
            line = linear_in_part(f - value, part)
            if line is None or sympy.Tuple(*line).has(x):
                return None
            if inverse := inverse_of(part, x, facts):
                return _preimage(inverse.inner, inverse.undo(line[1]), x, facts)
            return None
    return None
