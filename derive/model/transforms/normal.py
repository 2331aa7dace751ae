"""Normal sampling theory: the mean and variance of a sample, and the t and F ratios."""

from dataclasses import replace
from itertools import combinations

import sympy
from sympy import Add, Basic, Expr, Mul, Symbol, pi

from derive.model.algebra import coefficients
from derive.model.families import FAMILIES, NamedLaw
from derive.model.finding.found import FoundLaw, LawQuestion
from derive.model.probability.entries import counter, entries
from derive.model.probability.variables import Ranged
from derive.model.prover_calls import holds, tidied
from derive.model.samples.members import index_of, span_of
from derive.model.transforms.generating import Summand, linear_terms
from derive.model.transforms.parts import (
    add_variable,
    answer,
    independent_groups,
    origins,
    taken_in,
)
from derive.model.transforms.ranges import with_its_name
from derive.model.transforms.rules import by_rule, concluded
from derive.notation import plain
from derive.proof import Verdict
from derive.proof.algebra.rational import cancel
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.normal import simplify
from numeric import held


def normal_moments(x: Basic, question: LawQuestion) -> tuple[Expr, Expr] | None:
    """The mean and variance of a normal variable or family, if they are constants."""
    v = question.space.variable(x)
    if not (isinstance(v, Ranged) and v.named and v.named.family.name == "Normal"):
        return None
    if v.mentions & question.space.random:
        return None
    return v.named.parameters["mean"], v.named.parameters["variance"]


def in_mean_and_variance(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """With the sums of quadratics over a normal sample in its mean and its sum of squares."""
    space, facts = question.space, question.facts
    for x, span in sorted(origins(question.quantity, space), key=str):
        if span is None or (moments := normal_moments(x, question)) is None:
            continue
        (mean, variance), n, family = moments, span[1] - span[0] + 1, space.variable(x)
        if family is None or index_of(family) in family.mentions:
            continue
        if not facts.is_nonnegative(n - 2):
            continue
        laws = FAMILIES["Normal"](mean=mean, variance=variance / n), FAMILIES["ChiSquared"](k=n - 1)
        wider, is_law = space.copy(), holds(sympy.Ge(n, 2), facts)
        m, q = (
            add_variable(FoundLaw.of(law, question.letter, is_law), wider, taken_in(question), stem)
            for law, stem in zip(laws, "MQ")
        )
        totals = [n, n * m, variance * q + n * m**2]
        quantity = _summed(question.quantity, x, span, totals, [m, q])
        if (x, span) in origins(quantity, wider) or not quantity.has(q):
            continue
        says = (
            f"for `{plain(n)} >= 2` values of `{x}`, the mean `{m} ~ {laws[0]}` is independent of "
            f"`{q} ~ {laws[1]}`, the sum of squares about it over `{plain(variance)}`"
        )
        verdict = by_rule(Axiom.NORMAL_SAMPLE, is_law, *space.doubts_about(x), says=says)
        return replace(question, quantity=quantity, space=wider), verdict
    return None


def _summed(expr: Basic, x: Symbol, span: tuple, totals: list[Expr], new: list[Symbol]) -> Basic:
    """With `totals` for the sums of 1, X[i] and X[i]^2, and what then cancels gone."""
    if not entries(expr, {x}) or isinstance(expr, sympy.Indexed):
        return expr
    expr = expr.func(*(_summed(part, x, span, totals, new) for part in expr.args))
    if isinstance(expr, held.Sum) and len(expr.limits) == 1 and span_of(expr) == span:
        entry = sympy.Dummy()
        body = expr.function.xreplace({sympy.IndexedBase(x)[counter(expr)]: entry})
        cs = None if counter(expr) in body.free_symbols else coefficients(body, entry)
        if cs and len(cs) <= len(totals):
            return cancel(Add(*(c * total for c, total in zip(cs, totals))))
    if not (expr.is_Add and expr.is_polynomial(*new)):
        return expr
    return cancel(expr) if any(expr.has(y) and not cancel(expr).has(y) for y in new) else expr


def in_uncorrelated_forms(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """With independent variables for linear forms such as X + Y and X - Y, if uncorrelated."""
    space, forms = question.space, {}

    def collect(expr: Basic) -> bool:
        if not expr.free_symbols & space.random:
            return True
        terms = linear_terms(expr, question) if expr.is_Add or expr.is_Symbol else {expr: 1}
        if all(x == 1 or (x.is_Symbol and normal_moments(x, question)) for x in terms):
            forms[expr] = terms
            return True
        return bool(expr.args) and all(map(collect, expr.args))

    if entries(question.quantity, space.random) or not collect(question.quantity):
        return None
    if len(independent_groups(forms, space)) == len(forms):
        return None
    variances = {
        x: m[1] for terms in forms.values() for x in terms if (m := normal_moments(x, question))
    }
    for a, b in combinations(forms.values(), 2):
        covariance = Add(*(a.get(x, 0) * b.get(x, 0) * v for x, v in variances.items()))
        if simplify(covariance, question.facts) != 0:
            return None
    wider, names, premises = space.copy(), {}, []
    for form in forms:
        if (found := question.law_of(form)) is None:
            return None
        names[form] = add_variable(found, wider, taken_in(question), "U")
        premises.append(found.verdict)
    says = " and ".join(f"`{name} = {plain(form)}`" for form, name in names.items())
    verdict = by_rule(Axiom.UNCORRELATED_NORMALS, *premises, says=says)
    return replace(question, quantity=question.quantity.xreplace(names), space=wider), verdict


def of_quadratic_form(question: LawQuestion) -> FoundLaw | None:
    """Cochran: Z'AZ is c times a chi-square if A^2 = cA, where Z is standard normal."""
    g, facts = question.quantity, question.facts
    xs = sorted(g.free_symbols & question.space.random, key=str)
    moments = [m for x in xs if (m := normal_moments(x, question))]
    if len(xs) < 2 or len(moments) < len(xs) or entries(g, question.space.random):
        return None
    if not g.is_polynomial(*xs):
        return None
    centred = sympy.Poly(g.xreplace({x: x + mean for x, (mean, _) in zip(xs, moments)}), *xs)
    if {sum(powers) for powers, c in centred.terms() if simplify(c, facts) != 0} != {2}:
        return None
    a = sympy.hessian(centred.as_expr(), xs) / 2 * sympy.diag(*(v for _, v in moments))
    if not (facts.is_positive(a.trace()) and all(map(facts.is_real, a))):
        return None
    scale = simplify((a * a).trace() / a.trace(), facts)
    if any(simplify(x, facts) != 0 for x in a * a - scale * a):
        return None
    law = FAMILIES["ChiSquared"](k=simplify(a.trace() / scale, facts))
    return _multiple(question, scale, law, Axiom.COCHRAN, *question.space.doubts_about(g))


def of_ratio(question: LawQuestion) -> FoundLaw | None:
    """A product of two independent factors that is a multiple of a t, F or normal variable."""
    space = question.space
    groups = independent_groups(Mul.make_args(question.quantity), space)
    if len(groups) != 2:
        return None
    a, b = (Mul(*group) for group in groups)
    factor = question.quantity.as_independent(*space.random, as_Add=False)[0]
    for first, second in ((a, b), (b, a)):
        if isinstance(second, held.cos | held.sin):
            return _polar(question, factor, first, second)
        if sympy.numer(second) == 1 or (second.is_Pow and second.exp.is_negative):
            return _over(question, factor, first, 1 / second)
    return None


def _summand(part: Expr, question: LawQuestion, kind: str) -> Summand | None:
    """The law of a part, if it is a centred normal or a Gamma."""
    asked = replace(question, quantity=part)
    term = Summand.of((found := answer(asked)) and with_its_name(found, asked))
    return term if term and term.kind == kind and question.facts.sign(term.shift) == 0 else None


def _over(question: LawQuestion, factor: Expr, top: Expr, bottom: Expr) -> FoundLaw | None:
    asked = replace(question, quantity=top)
    above = Summand.of(answer(asked))
    if above is None or question.facts.sign(above.shift) != 0:
        return None
    if above.kind == "Gamma" and (below := _summand(bottom, question, "Gamma")):
        if (above.amount, below.amount) == (1, 1) and top.is_Symbol and bottom.is_Symbol:
            return None  # the Jacobian is the plainer way
        law = FAMILIES["FRatio"](d1=2 * above.amount, d2=2 * below.amount)
        scale = above.amount * above.shared / (below.amount * below.shared)
        return _multiple(
            question, factor * scale, law, Axiom.F_RATIO, *above.premises, *below.premises
        )
    if above.kind != "Normal":
        return None
    # The numerator is symmetric and independent, so the sign of the divisor does not matter.
    is_root = bottom.is_Pow and bottom.exp == sympy.S.Half
    is_real = is_root or question.space.supported(question.facts, bottom).is_real(bottom)
    square = bottom.args[0] ** 2 if isinstance(bottom, held.Abs) else bottom**2
    if not (is_real and (below := _summand(square, question, "Gamma"))):
        return None
    if not question.facts.is_real(factor):
        return None
    scale = sympy.sqrt(
        tidied(factor**2 * above.amount / (below.amount * below.shared), question.facts)
    )
    law = FAMILIES["StudentT"](nu=2 * below.amount)
    return _multiple(question, scale, law, Axiom.STUDENT, *above.premises, *below.premises)


def _polar(question: LawQuestion, factor: Expr, radius: Expr, wave: Expr) -> FoundLaw | None:
    """R*cos(A) is normal if R^2 is exponential and A is uniform over whole turns."""
    angle, facts = question.law_of(wave.args[0]), question.facts
    if not (angle and angle.named and angle.named.family.name == "Uniform"):
        return None
    is_real = question.space.supported(facts, radius).is_real(radius * factor)
    if not (is_real and facts.is_integer(simplify((angle.high - angle.low) / (2 * pi), facts))):
        return None
    if not ((square := _summand(radius**2, question, "Gamma")) and square.amount == 1):
        return None
    law = FAMILIES["Normal"](mean=0, variance=factor**2 * square.shared / 2)
    return concluded(question, law, Axiom.POLAR, angle.verdict, *square.premises)


def _multiple(
    question: LawQuestion, scale: Expr, law: NamedLaw, rule: Axiom, *premises: Verdict
) -> FoundLaw | None:
    """The law of the quantity, which by a rule is `scale` times a variable with a named law."""
    if not question.facts.is_nonzero(scale := tidied(scale, question.facts)):
        return None
    found = concluded(replace(question, quantity=question.quantity / scale), law, rule, *premises)
    if found is None or scale == 1:
        return found
    space = question.space.copy()
    x = add_variable(found, space, taken_in(question))
    return answer(replace(question, quantity=scale * x, space=space), found.verdict)
