"""The first two sections: the canonical statistic, and its law given what is observed."""

import sympy
from sympy import Derivative, ImmutableMatrix, Symbol

from derive.notation import tree
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.writer import (
    Writer,
    column,
    combined,
    compact,
    line,
    listed,
    node,
    quoted,
    total,
)

MOST_PROBABILITIES = 30  # conditional probabilities that are listed one by one


def write_family(w: Writer) -> Symbol:
    """The exponential family of the complete data. Returns the name of d theta / d parameters."""
    method, model, canonical = w.method, w.model, w.method.canonical
    theta = ImmutableMatrix([_one_logarithm(x) for x in canonical.theta])
    names = w.vector("eta" if "theta" in model.names else "theta", theta)
    exponent = total([tree.Mul((node(a), node(t))) for a, t in zip(names, method.statistic)])
    model.section("The complete data")
    model.say(
        f"{_describe_statistic(w)} The logarithm of the probability of a complete outcome is "
        f"{quoted(exponent)}, plus a term in the parameter alone and one in the data alone. "
        f"So the complete data form {'an' if method.is_full else 'a curved'} exponential family "
        f"with canonical statistic {quoted(*method.statistic)}."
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
        w.result(f"variance_statistic{name}", w.variance(given), step)
    return _write_jacobian(w, names, theta)


def _write_jacobian(w: Writer, names: list[Symbol], theta: ImmutableMatrix) -> Symbol:
    method = w.method
    jacobian = w.define("G", method.jacobian)
    w.model.say(
        f"A change of parameter carries information from {quoted(*names)} to "
        f"{quoted(*method.parameters)} through the derivative `{jacobian}`."
    )
    slopes = ImmutableMatrix([[Derivative(x, p) for p in method.parameters] for x in names])
    verdict = w.check(slopes.xreplace(dict(zip(names, method.eliminate(theta)))), method.jacobian)
    w.result(
        "parameter_change",
        jacobian,
        (slopes, "by definition", verdict),
        (method.jacobian, "differentiate", verdict),
    )
    return jacobian


def _is_canonical(w: Writer, theta: ImmutableMatrix) -> object:
    """The verdict that each kind of complete outcome has the log-probability theta . t - K."""
    canonical, eliminate = w.method.canonical, w.method.eliminate
    forms = [theta.dot(t) - canonical.cumulant for _, t in canonical.cases[:MOST_PROBABILITIES]]
    logarithms = [logarithm for logarithm, _ in canonical.cases[:MOST_PROBABILITIES]]
    return w.check(*(eliminate(ImmutableMatrix(side)) for side in (forms, logarithms)))


def _one_logarithm(theta: sympy.Expr) -> sympy.Expr:
    """2 log(a/b) rather than 2 log(a) - 2 log(b)."""
    terms = theta.as_coefficients_dict()
    logarithms = {key: n for key, n in terms.items() if isinstance(key, sympy.log)}
    if len(logarithms) < 2:
        return theta
    outside = sympy.gcd_list(list(logarithms.values()))
    inside = sympy.Mul(*(key.args[0] ** (n / outside) for key, n in logarithms.items()))
    return outside * sympy.log(inside) + sum(
        n * key for key, n in terms.items() if key not in logarithms
    )


def _describe_statistic(w: Writer) -> str:
    canonical, meanings = w.method.canonical, []
    for t, value, atom in zip(w.method.statistic, canonical.statistic, canonical.atoms):
        if t == value:
            continue
        if not value.has(sympy.Piecewise) and not any(
            f.func.__name__ == "power" for f in value.atoms(sympy.Function)
        ):
            meanings.append(f"`{t}` for {quoted(value)}")
        elif isinstance(atom, sympy.log):
            meanings.append(f"`{t}` for the power of {quoted(atom.args[0])}")
        else:
            meanings.append(f"`{t}` for what multiplies {quoted(atom)} in the exponent")
    where = " in the probability of a complete outcome" * any(
        "`" + " for the" in m or "what" in m for m in meanings
    )
    return f"Write {listed(meanings)}{where}." if meanings else ""


def write_conditionals(w: Writer) -> None:
    """The conditional probabilities, means and variances, for one cell of each class."""
    method, model = w.method, w.model
    model.section("What an observation says about the statistic")
    leaders = [group[0] for group in method.classes]
    if method.is_finite:
        _write_cells(w)
    else:
        for each in leaders:
            _write_probability(w, each)
    if w.is_scalar and not method.ranged:
        _write_conditional_probabilities(w, leaders)
    for each in leaders:
        if each.is_lossy:
            step = (compact(each.mean), "the conditional mean", each.verdict)
            w.result(f"conditional_mean_{each.cell.tag}", w.mean(each), step)
    for each in leaders:
        if each.is_lossy:
            start = w.variance(each)
            if isinstance(start, tree.Name):
                model.say(
                    f"Given {quoted(each.cell.node)}, the variance matrix is {quoted(start)}."
                )
            steps = [
                *_two_point_variance(w, each),
                (
                    compact(each.variance),
                    "cancel" if w.is_scalar and not method.ranged else "the conditional variance",
                    each.verdict,
                ),
            ]
            w.result(f"conditional_variance_{each.cell.tag}", start, *steps)
    if exact := [each for each in method.observations if not each.is_lossy]:
        model.say(f"The statistic is known exactly, with variance 0, when {w.cells(exact)}.")


def _write_cells(w: Writer) -> None:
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


def _write_probability(w: Writer, each: Moments) -> None:
    cell, ranged = each.cell, w.method.ranged
    if cell.is_point and ranged and not ranged.integer:
        start = node(w.define("f", each.probability))
        w.model.say(f"The density of the observation {quoted(cell.node)} is {quoted(start)}.")
    else:
        start = line("Pr(c)", c=cell.node)
    w.result(f"probability_{cell.tag}", start, (each.probability, "from the model", each.verdict))


def _laws(w: Writer, each: Moments) -> dict[sympy.Expr, sympy.Expr]:
    """The joint probability of a cell and each value of the statistic."""
    (t,), space = w.method.statistic, w.model.space
    joint = {
        value: space.mean(sympy.S.One, each.cell.event & sympy.Eq(t, value), each.cell.facts)
        for (value,) in space.distribution(t)
    }
    return {value: mass for value, mass in joint.items() if mass != 0}


def _write_conditional_probabilities(w: Writer, leaders: list[Moments]) -> None:
    (t,) = w.method.statistic
    if len(leaders) * (len(w.model.distribution(t)) - 1) > MOST_PROBABILITIES:
        return
    w.model.say(
        "Each conditional probability has the probability of the observation below the line."
    )
    for each in leaders:
        joint = _laws(w, each)
        values = [value for value in joint if value != 0] or list(joint)
        for k, value in enumerate(values, 1):
            name = f"conditional_probability_{each.cell.tag}" + (f"_{k}" if values[1:] else "")
            start = line("Pr(t = v | c)", t=t, v=value, c=each.cell.node)
            chain = w.result(name, start).by_definition()
            if len(joint) == 1:
                chain.equals(1, "cancel")


def _two_point_variance(w: Writer, each: Moments) -> list:
    """The squared gap between two values, times the probability of each."""
    if not w.is_scalar or w.method.ranged or len(w.method.classes) > MOST_PROBABILITIES // 3:
        return []
    if len(joint := _laws(w, each)) != 2:
        return []
    (low, first), (high, second) = joint.items()
    gap = "" if high - low == 1 else "(gap)^2 * "
    form = line(f"{gap}(u)*(v)/(P)^2", gap=high - low, u=second, v=first, P=each.probability)
    verdict = combined(
        [
            each.verdict,
            w.check((high - low) ** 2 * first * second / each.probability**2, each.variance),
        ]
    )
    return [(form, "a two-point law", verdict)]
