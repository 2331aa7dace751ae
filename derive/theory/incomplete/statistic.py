"""The first two sections: the canonical statistic, and its law given what is observed."""

from collections.abc import Hashable
from itertools import product

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.model.exhibits import Statement
from derive.notation import from_sympy, to_sympy, tree
from derive.proof import Verdict
from derive.theory.incomplete.cells import DEFINITION, Moments, Posterior
from derive.theory.incomplete.writer import (
    CheckedLine,
    SectionWriter,
    as_vector,
    column,
    combined,
    compact,
    is_short,
    line,
    listed,
    node,
    quoted,
    total,
)
from numeric import held

MAX_PROBABILITIES = 36  # conditional probabilities that are listed one by one


def write_family(w: SectionWriter) -> Symbol:
    """The exponential family of the complete data. Returns the name of d theta / d parameters."""
    method, model, canonical = w.method, w.model, w.method.canonical
    theta = ImmutableMatrix([_one_logarithm(x) for x in canonical.theta])
    names = w.vector("eta" if "theta" in model.names else "theta", theta)
    exponent = total([tree.Mul((node(a), node(t))) for a, t in zip(names, method.statistic)])
    model.section("The complete data")
    matrix = (
        f" Its variance matrix is {quoted(w.variance(method.complete))}." if len(theta) > 1 else ""
    )
    model.say(
        f"{_describe_statistic(w)} The log-probability of a complete outcome is "
        f"{quoted(exponent)}, plus a term in the parameter alone and one in the data alone. "
        f"So the complete data form {'an' if method.is_full else 'a curved'} exponential family "
        f"with canonical statistic {as_vector(*method.statistic)}.{matrix}"
    )
    w.result(
        "canonical_parameter",
        column(names),
        (theta, "collect the logarithms", _is_canonical(w, theta)),
    )
    for name, given in [("", method.complete), ("_seen", method.seen)][: 1 + method.is_truncated]:
        if name:
            model.say(f"An outcome is seen only if {quoted(given.cell.node)}.")
            start = line("Pr(c)", c=given.cell.node)
            w.result("probability_seen", start, (given.probability, "closed form", given.verdict))
        w.result(
            f"mean_statistic{name}", w.mean(given), (compact(given.mean), "the mean", given.verdict)
        )
        step = (compact(given.variance), "the variance", given.verdict)
        is_shown = w.shows_all or is_short(step[0])
        w.result(f"variance_statistic{name}", w.variance(given), step, show=is_shown)
    return _write_jacobian(w, theta)


def _write_jacobian(w: SectionWriter, theta: ImmutableMatrix) -> Symbol:
    method = w.method
    jacobian = w.define("G", method.jacobian)
    w.model.say(
        f"The derivative `{jacobian}` of the canonical parameter in {quoted(*method.parameters)} "
        "carries scores and information over to the parameters of the model."
    )
    step = (method.jacobian, "differentiate", w.differentiates(theta, method.jacobian))
    w.result("parameter_change", jacobian, step)
    return jacobian


def _is_canonical(w: SectionWriter, theta: ImmutableMatrix) -> Verdict:
    """The verdict that each kind of complete outcome has the log-probability theta . t - K."""
    canonical = w.method.canonical
    slopes = ImmutableMatrix(canonical.theta)
    forms = [slopes.dot(t) - canonical.cumulant - logarithm for logarithm, t in canonical.cases]
    residuals = ImmutableMatrix(list({sympy.expand(form, log=False) for form in forms}))
    return combined([w.check(residuals, 0 * residuals), w.check(slopes, theta)])


def _one_logarithm(theta: sympy.Expr) -> sympy.Expr:
    """2 log(a/b) rather than 2 log(a) - 2 log(b)."""
    terms = theta.as_coefficients_dict()
    logarithms = {key: n for key, n in terms.items() if isinstance(key, held.log)}
    if len(logarithms) < 2:
        return theta
    outside = sympy.gcd_list(list(logarithms.values()))
    inside = sympy.Mul(*(key.args[0] ** (n / outside) for key, n in logarithms.items()))
    return outside * held.log(inside) + sum(
        n * key for key, n in terms.items() if key not in logarithms
    )


def _describe_statistic(w: SectionWriter) -> str:
    canonical, meanings, is_explicit = w.method.canonical, dict[str, str](), True
    for t, value, atom in zip(w.method.statistic, canonical.statistic, canonical.atoms):
        value = _in_indicators(w, value)
        if w.method.latent or value.is_polynomial(*value.free_symbols):
            meanings |= {t.name: quoted(value)} if t != value else {}
        elif isinstance(atom, held.log):
            meanings[t.name], is_explicit = f"the power of {quoted(atom.args[0])}", False
        else:
            meanings[t.name], is_explicit = f"the multiple of {quoted(atom)} in the exponent", False
    where = "" if is_explicit else " in the probability of a complete outcome"
    w.model.invented |= {
        t: words if words[0] == "`" else words + where for t, words in meanings.items()
    }
    lead = "Write" if is_explicit else "In the probability of a complete outcome, write"
    return f"{lead} {listed([f'`{t}` for {x}' for t, x in meanings.items()])}." if meanings else ""


def _in_indicators(w: SectionWriter, value: Expr) -> Expr:
    """A function of one variable Z that is 0 or 1, as Z a + (1 - Z) b."""
    space = w.model.space
    finite = [x for x in value.free_symbols & space.random if space.is_finite(x)]
    if len(finite) != 1 or space.distribution(*finite).keys() != {(0,), (1,)}:
        return value
    (Z,) = finite
    a, b = (value.xreplace({Z: sympy.Integer(k)}) for k in (1, 0))
    return a if a == b else Z * a + (1 - Z) * b


def write_conditionals(w: SectionWriter) -> None:
    """The conditional probabilities, means and variances, for one cell of each class."""
    method, model = w.method, w.model
    model.section("What an observation says about the statistic")
    leaders = [group[0] for group in method.classes]
    if method.is_finite:
        _write_cells(w)
    for each in [] if method.is_finite else leaders:
        _write_probability(w, each)
    laws = _listed_laws(w, leaders)
    _write_conditional_probabilities(w, leaders, laws)
    lossy = [each for each in leaders if each.is_lossy]
    for each in lossy:
        mean, verdict = w.readable(each.brief[:, 0], each.cell.facts), each.verdict
        if mean != each.brief[:, 0]:
            verdict = combined([verdict, w.check(mean, each.brief[:, 0], each.cell.facts)])
        step = (mean, "the conditional mean", verdict)
        w.result(f"conditional_mean_{each.cell.tag}", w.mean(each), step)
    if lossy and len(method.statistic) > 1:
        given = (f"{quoted(w.variance(each))} given {quoted(each.cell.node)}" for each in lossy)
        model.say(f"The variance matrix of the statistic is {listed(list(given))}.")
    for each in lossy:
        if each.posterior and each.posterior.weights[1:]:
            _write_posterior_variance(w, each, each.posterior)
            continue
        steps = _two_point_variance(w, each, laws.get(each.cell.label, {}))
        reason = "cancel" if steps else "the conditional variance"
        steps.append((compact(each.brief[:, 1:]), reason, each.verdict))
        w.result(f"conditional_variance_{each.cell.tag}", w.variance(each), *steps)
    if exact := [each for each in method.observations if not each.is_lossy]:
        model.say(f"The statistic is known exactly, with variance 0, when {w.cells(exact)}.")


def _write_cells(w: SectionWriter) -> None:
    method, rows = w.method, []
    for group in method.classes:
        for mass in dict.fromkeys(each.probability for each in group):
            same = [each for each in group if each.probability == mass]
            rows.append([w.cells(same), mass])
    if any(len(group) > 1 for group in method.classes):
        w.model.say(
            "Observations with proportional probabilities and the same conditional moments say "
            "the same, so one stands for each such group below."
        )
    w.model.table("The probability of each observation.", ["observed", "probability of each"], rows)


def _write_probability(w: SectionWriter, each: Moments) -> None:
    cell, ranged = each.cell, w.method.ranged
    start = line("Pr(c)", c=cell.node)
    if cell.is_point and ranged and (each.components or each.posterior or not ranged.integer):
        start = node(w.define("f", each.probability))
        kind = "probability" if ranged.integer else "density"
        w.model.say(f"The {kind} of the observation {quoted(cell.node)} is {quoted(start)}.")
    w.result(f"probability_{cell.tag}", start, (each.probability, "from the model", each.verdict))
    if each.posterior:
        _write_posterior(w, each, each.posterior)
    for part in each.components[:-1]:
        chance = (line("Pr(e | c)", e=part.event, c=cell.node), "by definition", DEFINITION)
        name = w.define(part.name.name, part.joint / each.probability, quoted(chance[0]))
        form = (part.joint / w.define("f", each.probability), "Bayes' rule", each.verdict)
        w.result(f"posterior_{name}", name, chance, form)


def _write_posterior(w: SectionWriter, each: Moments, posterior: Posterior) -> None:
    """The latent variable's law given the observation, and the weights of the E step."""
    assert w.method.latent
    (u,), given = w.method.latent.symbols, (each.cell.node,)
    w.model.say(f"By Bayes' rule, the latent variable `{u}` has this law given the observation.")
    w.model.items.append(Statement(tree.Distributed((node(u),), given, posterior.law.node)))
    for weight in posterior.weights:
        mean = tree.Operator("E", (node(weight.function),), given)
        name = w.define(weight.name.name, weight.value, quoted(mean))
        kind = "log_weight" if isinstance(weight.function, held.log) else "weight"
        steps = (
            (mean, "by definition", each.verdict),
            (weight.value, "under that law", each.verdict),
        )
        number = weight.name.name.partition("_")[2]
        w.result(f"{kind}_{number}" if number else kind, name, *steps)


def _write_posterior_variance(w: SectionWriter, each: Moments, posterior: Posterior) -> None:
    slopes, variance = w.symbol("A"), w.symbol("S")
    functions = quoted(*(weight.function for weight in posterior.weights))
    w.model.say(
        f"The statistic is linear in {functions}, with the coefficients `{slopes}`. "
        f"Their posterior variance matrix is `{variance}`."
    )
    w.name(slopes, from_sympy(posterior.slopes), show=True)
    w.name(variance, node(posterior.variance), show=True)
    form = line("A*S*transpose(A)", A=slopes, S=variance)
    step = (form, "the conditional variance", each.verdict)
    w.result(f"conditional_variance_{each.cell.tag}", w.variance(each), step)


def _listed_laws(w: SectionWriter, leaders: list[Moments]) -> dict[Hashable, dict[Expr, Expr]]:
    """The joint probability of each cell and each value of the statistic, if they are few."""
    space, (t, *others) = w.model.space, w.method.statistic
    if others or w.method.ranged or len(leaders) * len(space.distribution(t)) > MAX_PROBABILITIES:
        return {}
    laws: dict[Hashable, dict[Expr, Expr]] = {each.cell.label: {} for each in leaders}
    for each, (value,) in product(leaders, space.distribution(t)):
        if mass := space.mean(sympy.S.One, each.cell.event & sympy.Eq(t, value), each.cell.facts):
            laws[each.cell.label][value] = mass
    return laws


def _write_conditional_probabilities(
    w: SectionWriter, leaders: list[Moments], laws: dict[Hashable, dict[Expr, Expr]]
) -> None:
    if laws:
        w.model.say("Below the line of each conditional probability is that of the observation.")
    for each, joint in zip(leaders, laws.values()):
        values = [value for value in joint if value != 0] or list(joint)
        for k, value in enumerate(values, 1):
            name = f"conditional_probability_{each.cell.tag}" + (f"_{k}" if values[1:] else "")
            start = line("Pr(t = v | c)", t=w.method.statistic[0], v=value, c=each.cell.node)
            chain = w.result(name, start).by_definition()
            if len(joint) == 1:
                chain.equals(1, "cancel")


def _two_point_variance(
    w: SectionWriter, each: Moments, joint: dict[Expr, Expr]
) -> list[CheckedLine]:
    """The squared gap between two values, times the probability of each."""
    if len(joint) != 2:
        return []
    (low, first), (high, second) = joint.items()
    template = "(u)*(v)/(P)^2" if high - low == 1 else "(gap)^2 * (u)*(v)/(P)^2"
    form = line(template, gap=high - low, u=second, v=first, P=each.probability)
    verdict = w.check(to_sympy(form), each.variance)
    return [(form, "a two-point law", combined([each.verdict, verdict]))]
