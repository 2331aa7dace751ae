"""Maximum likelihood for an independent sample of symbolic size from one law."""

from dataclasses import dataclass

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Continuous, Discrete, Model
from derive.model.method import fitted_by
from derive.notation import Expectation, from_sympy, plain, tree
from derive.notation.editing import replace_names
from derive.proof import Verdict, verify
from derive.proof.algebra.rational import factor, numerator_denominator
from derive.proof.kernel.axioms import Axiom
from derive.proof.search import tidying
from derive.theory.sampling import IndependentSample, i, n
from numeric import held

Estimates = dict[Symbol, Expr]


@dataclass(frozen=True)
class Likelihood:
    """What `maximum_likelihood` derived."""

    fit = fitted_by("derive.inference.sample_fit")

    model: Model
    sample: IndependentSample
    parameters: tuple[Symbol, ...]


def maximum_likelihood(model: Model, variable: str, parameters: str) -> None:
    """Derive the estimates of `parameters` ("mu, v") from `n` independent copies of a variable.

    The results are `log_likelihood`, `information` and, for each parameter, `score_NAME`.
    Where the likelihood equations can be solved, `estimate_NAME`, `curvature` and `bias_NAME` too.
    """
    law = model.variables.get(variable)
    if not isinstance(law, Discrete | Continuous) or law.mentions & model.space.random:
        raise InputError(f"{variable} must be a variable with a pmf or a density of its own.")
    thetas = tuple(Symbol(name.strip()) for name in parameters.split(","))
    for theta in thetas:
        if not law.law.has(theta) or sympy.Tuple(law.low, law.high).has(theta):
            raise InputError(
                f"{theta} must appear in the law of {variable}, and not in its support."
            )
    if "n" in model.names:
        raise InputError("n is the size of the sample. Give the model's n another name.")
    model.assume("n positive integer")
    model.method = method = Likelihood(model, IndependentSample(model, law), thetas)
    log_density = _log_density(law.law)
    _log_likelihood(method, log_density)
    estimates = _solve(method)
    _information(method, log_density)
    if estimates:
        _biases(method, estimates)


def _log_density(law: Expr) -> Expr:
    """The log of a product as a sum of logs. The prover checks the line that uses it."""
    constant, rest = sympy.expand_log(sympy.log(held.release(law)), force=True).as_independent(
        *law.free_symbols, as_Add=True
    )
    scale, logs = sympy.factor_terms(constant).as_coeff_Mul()
    return scale * sympy.logcombine(logs) + rest


def _log_likelihood(method: Likelihood, log_density: Expr) -> None:
    model, sample = method.model, method.sample
    terms = sympy.Add.make_args(log_density)
    constant = sympy.Add(*(term for term in terms if not term.has(*method.parameters)))
    summary = sympy.Add(*(sample.summed(term) for term in terms if term.has(*method.parameters)))
    summary += sample.summed(constant)
    if any(statistic.term.has(*method.parameters) for statistic in sample.statistics.values()):
        raise InputError(
            f"A sample from {sample.law.name} has no summary of fixed size: in its log-density, "
            f"{plain(log_density)}, the data cannot be separated from the parameters."
        )
    model.section("The likelihood")
    model.say("The data enter the log-likelihood `ell` only through these statistics.")
    for statistic in sample.statistics.values():
        model.state(sympy.Eq(statistic.symbol, sample.definition(statistic), evaluate=False))
    model.stand_ins |= {statistic.symbol.name for statistic in sample.statistics.values()}
    model.define("ell", summary, show=False)
    each = replace_names(sample.law.written, {sample.x.name: from_sympy(sample.datum)})
    product = tree.Call("log", (tree.Call("Product", (each, from_sympy(sympy.Tuple(i, 1, n)))),))
    total = sample.total(log_density)
    logarithm = verify(model.meaning(product), total, sample.facts)
    summed = verify(total, sample.in_data(summary), sample.facts)
    (
        model.derive("log_likelihood", "ell")
        .record(product, "by definition", Verdict.by(Axiom.DEFINITION, logarithm, summed))
        .record(total, "the log of a product", logarithm)
        .record(summary, "sum each term", summed)
    )


def _solve(method: Likelihood) -> Estimates:
    model, thetas = method.model, method.parameters
    model.section("The estimates")
    scores = [
        model.derive(f"score_{t}", f"Derivative(ell, {t})").equals(
            _slope(model, t), "differentiate"
        )
        for t in thetas
    ]
    equations = [numerator_denominator(score.expr)[0] for score in scores]
    solvable = all(equation.is_polynomial(*thetas) for equation in equations)
    roots = sympy.solve(equations, thetas, dict=True, simplify=False) if solvable else []
    allowed = [root for root in roots if len(root) == len(thetas) and _is_allowed(model, root)]
    if len(allowed) != 1:
        model.say("The estimates are where the score vanishes. No closed form was found for them.")
        return {}
    estimates = {theta: factor(allowed[0][theta]) for theta in thetas}
    inside = _inside(model, estimates)
    vanish = [model.verify(score.expr.subs(estimates), 0, inside) for score in scores]
    for theta, estimate in estimates.items():
        model.define(f"{theta}hat", estimate, show=False)
        result = model.derive(f"estimate_{theta}", f"{theta}hat", inside)
        result.record(estimate, "every score is 0 there", Verdict.combine(vanish))
    _second_order(method, estimates, inside)
    return estimates


def _slope(model: Model, *thetas: Symbol) -> Expr:
    """A derivative of the log-likelihood, one parameter at a time, which keeps its terms apart."""
    slope = model.held_expr("ell")
    for theta in thetas:
        slope = slope.diff(theta)
    return _termwise(slope, model)


def _termwise(expr: Expr, model: Model) -> Expr:
    return sympy.Add(*(tidying.factor(term, model.facts) for term in sympy.Add.make_args(expr)))


def _is_allowed(model: Model, root: Estimates) -> bool:
    conditions = [relation.subs(root) for relation in model.facts.relations]
    return not model.facts.assuming(*conditions).is_contradictory()


def _inside(model: Model, estimates: Estimates) -> str:
    """That the data put the estimates inside the range of the parameters."""
    ranges = [r.subs(estimates) for r in model.facts.relations if r.has(*estimates)]
    return ", ".join(plain(_cleared(r, model)) for r in ranges if not model.facts.implies(r))


def _cleared(relation: sympy.Rel, model: Model) -> sympy.Rel:
    """`S/n > 0` as `S > 0`, and `1/x > 0` as `x > 0`."""
    if relation.rel_op not in ("<", ">"):
        return relation
    above, below = numerator_denominator(relation.gts - relation.lts)
    kept = [part for part in (above, below) if not model.facts.is_positive(part)]
    return sympy.Gt(sympy.Mul(*kept), 0, evaluate=False)


def _second_order(method: Likelihood, estimates: Estimates, inside: str) -> None:
    """Sylvester's criterion, on minus the second derivatives at the estimates."""
    model, ell = method.model, Symbol("ell")
    model.say(
        "That point is a maximum if the observed information is positive definite there: "
        "if each of its leading minors is positive."
    )
    start = sympy.Matrix([[-held.Derivative(ell, s, t) for t in estimates] for s in estimates])
    observed = sympy.Matrix([[-_slope(model, s, t) for t in estimates] for s in estimates])
    model.derive("observed_information", _unwrapped(start)).equals(
        _unwrapped(observed), "differentiate"
    )
    model.define(
        "Jhat", _unwrapped(observed.subs({t: Symbol(f"{t}hat") for t in estimates})), show=False
    )
    curvature = observed.subs(estimates).applyfunc(lambda x: tidying.factor(x, model.facts))
    model.derive("curvature", "Jhat", inside).equals(_unwrapped(curvature), "at the estimates")
    for size in range(1, len(estimates) + 1):
        minor = factor(curvature[:size, :size].det(method="berkowitz"))
        model.derive(f"minor_{size}", minor, inside).greater_than(0, f"leading minor {size}")


def _information(method: Likelihood, log_density: Expr) -> None:
    model, law = method.model, method.sample.law
    model.section("Information and bias")
    hessian = sympy.hessian(log_density, method.parameters).subs(law.letter, Symbol(law.name))
    tidy = (-hessian).applyfunc(lambda h: _termwise(h, model))
    entries = tidy.applyfunc(lambda h: n * (Expectation(h) if h.has(Symbol(law.name)) else h))
    model.define("I_n", _unwrapped(entries), show=False)
    information = model.derive("information", "I_n").by_definition("minus the mean Hessian")
    if entries.has(Expectation):
        information.closed_form(required=False)


def _biases(method: Likelihood, estimates: Estimates) -> None:
    model, sample = method.model, method.sample
    for theta, estimate in estimates.items():
        name, start = f"bias_{theta}", f"E[{theta}hat] - {theta}"
        if (mean := sample.mean(estimate)) is not None:
            independence = model.verify(Expectation(sample.in_copies(estimate)), mean)
            bias = model.derive(name, start).record(mean - theta, "independence", independence)
        elif (mean := sample.mean_reciprocal(estimate)) is not None:
            bias = model.derive(name, start, "n >= 2").cite(mean - theta, "Tonelli's theorem")
        else:
            model.say(f"No formula was found for the bias of `{theta}hat`.")
            continue
        bias.closed_form(required=False)


def _unwrapped(matrix: sympy.Matrix) -> Expr:
    return matrix[0] if len(matrix) == 1 else sympy.ImmutableMatrix(matrix)
