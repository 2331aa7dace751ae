"""Observed and Fisher information by the variance formulas, and what incompleteness costs."""

from itertools import combinations_with_replacement

import sympy
from sympy import Derivative, Expr, ImmutableMatrix, Symbol

from derive.notation import tree
from derive.notation.tree import Node
from derive.proof import Verdict
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.likelihood import Sample, log_probability, residual
from derive.theory.incomplete.loss import Loss, Term
from derive.theory.incomplete.writer import (
    DEFINITION,
    Writer,
    combined,
    common_factor,
    compact,
    is_short,
    line,
    node,
    quoted,
    total,
)


def write_observed(w: Writer, jacobian: Symbol, samples: list[Sample]) -> Verdict:
    """Minus the second derivative of the log-likelihood, shown equal to the variance formula."""
    method, verdicts = w.method, []
    w.model.section("Information")
    averaged = f" The conditional variance averaged over the data is `{samples[0].variance}`."
    w.model.say(
        "The observed information is the variance of the statistic less its conditional variance."
        + averaged * method.is_finite
        + " The last term is the curvature of the canonical parameter times the residual of the "
        + f"likelihood equation{', so it vanishes at the estimate' * method.is_full}."
    )
    for sample in samples:
        verdicts.append(combined(_is_hessian(w, each) for each in sample.cells))
        hessian = _hessian(sample.log_likelihood, method.parameters)
        spread = line("C - V", C=w.variance(method.seen), V=sample.variance)
        form = _sandwich(w, jacobian, spread if sample.variance != 0 else w.variance(method.seen))
        if (curvature := _curvature(w, sample)) is not None:
            form = line("A - B", A=form, B=curvature)
        steps = [
            (
                sample.times(form),
                "the variance formula, checked against the derivative",
                verdicts[-1],
            )
        ]
        if not sample.size and is_short(closed := method.neat(method.information(sample.cells[0]))):
            steps.append(
                (
                    closed,
                    "simplify",
                    w.check(
                        method.information(sample.cells[0]), closed, sample.cells[0].cell.facts
                    ),
                )
            )
        w.result(f"observed_information{sample.suffix}", tree.Neg(node(hessian)), *steps)
    return combined(verdicts)


def _hessian(function: Expr, parameters: tuple[Symbol, ...]) -> ImmutableMatrix:
    size = len(parameters)
    return ImmutableMatrix(
        size, size, lambda i, j: Derivative(function, parameters[min(i, j)], parameters[max(i, j)])
    )


def _is_hessian(w: Writer, each: Moments) -> Verdict:
    method = w.method
    direct = _hessian(log_probability(w, each), method.parameters)
    formula = method.eliminate(method.information(each))
    upper = list(combinations_with_replacement(range(direct.rows), 2))
    sides = (ImmutableMatrix([side[at] for at in upper]) for side in (-direct, formula))
    return combined([each.verdict, method.seen.verdict, w.check(*sides, each.cell.facts)])


def _curvature(w: Writer, sample: Sample) -> Node | None:
    method = w.method
    matrix = method.curvature(ImmutableMatrix(sample.mean) - method.seen.mean)
    if not any(x != 0 for x in matrix):
        return None
    if not w.is_scalar:
        return node(w.define(f"R{sample.suffix}", matrix))
    slope = w.define("Gprime", method.curvature(ImmutableMatrix([1])))
    return line("H*r", H=slope, r=residual(w, sample.mean))


def _sandwich(w: Writer, jacobian: Symbol, middle: object) -> Node:
    return line("G^2*M" if w.is_scalar else "transpose(G)*M*G", G=jacobian, M=middle)


def write_expected(
    w: Writer, jacobian: Symbol, loss: Loss, observed: Verdict
) -> tuple[Symbol, Symbol, Verdict]:
    """Complete-data and Fisher information. Returns their names, and the verdict on the latter."""
    method, model = w.method, w.model
    complete = w.define("I_c", loss.complete)
    form = _sandwich(w, jacobian, w.variance(method.complete))
    if method.is_truncated:
        form = line("F/Pr(c)", F=form, c=method.seen.cell.node)
    raw = method.transformed(method.complete.variance) / method.seen.probability
    hidden = w.define("W", loss.hidden)
    fisher = w.define("I", loss.fisher)
    design = (
        f" It is given for censoring at a fixed {quoted(*loss.threshold.cell.values)}."
        if loss.threshold
        else ""
    )
    model.say(
        f"For one observation, complete data would give the information `{complete}`. The Fisher "
        f"information `{fisher}` is the mean of the observed one, in which the conditional variance "
        f"has the mean `{hidden}`.{design}"
    )
    w.result(
        "complete_information",
        complete,
        (form, "change of parameter", method.complete.verdict),
        (
            compact(loss.complete),
            "simplify",
            w.check(method.eliminate(raw), method.eliminate(loss.complete)),
        ),
    )
    if not loss.is_closed:
        w.result(
            "mean_conditional_variance",
            hidden,
            (loss.hidden, "average over the observation", observed),
        )
    verdict = combined([observed, _is_direct_fisher(w, loss)])
    reason = (
        "the variance formula" + ", checked against the variance of the score" * method.is_finite
    )
    spread = line("C - W", C=w.variance(method.seen), W=hidden)
    spread = spread if any(x != 0 for x in loss.hidden) else w.variance(method.seen)
    steps = [(_sandwich(w, jacobian, spread), reason, verdict)]
    if loss.is_closed and len(method.classes) < 10 and is_short(closed := method.neat(loss.fisher)):
        facts = loss.threshold.cell.facts if loss.threshold else None
        steps.append(
            (
                compact(closed),
                "simplify",
                w.check(method.eliminate(loss.fisher), method.eliminate(closed), facts),
            )
        )
    w.result("fisher_information", fisher, *steps)
    return complete, fisher, verdict


def _is_direct_fisher(w: Writer, loss: Loss) -> Verdict:
    """The variance formula against the sum of P'P'/P, where the cells are finitely many."""
    method = w.method
    if not method.is_finite:
        return DEFINITION
    direct = 0 * loss.fisher
    for group in method.classes:
        mass = method.eliminate(sympy.Add(*map(method.probability, group)))
        slope = ImmutableMatrix([Derivative(mass, x) for x in method.parameters])
        direct += slope * slope.T / mass
    return w.check(direct, method.eliminate(loss.fisher))


def write_loss(w: Writer, loss: Loss, complete: Symbol, fisher: Symbol, verdict: Verdict) -> Symbol:
    """1 - I_rel, with a labelled term for each class of cells. Returns its name."""
    method, model, terms = w.method, w.model, loss.terms or []
    size = len(method.parameters)
    identity = ImmutableMatrix.eye(size)
    if loss.is_closed:
        value = sum(loss.shares, 0 * identity)
        form = _labelled(w, terms, loss.shares) if terms else node(value)
        facts = loss.threshold.cell.facts if loss.threshold else None
        check = w.check(
            method.eliminate(loss.complete * (identity - value)),
            method.eliminate(loss.fisher),
            facts,
        )
        verdict = combined([verdict, check])
    else:
        value = identity - loss.inverse * loss.fisher
        form = line(
            "1 - I/C" if size == 1 else "U - B*I",
            U=identity,
            B=compact(loss.inverse),
            C=complete,
            I=fisher,
        )
    name = w.define("L", form)
    relative = w.symbol("I_rel")
    model.say(
        f"The relative information `{relative}` compares `{fisher}` with `{complete}`, for any choice of "
        f"parameter. The loss `{name}`{' has a term for each observation that leaves the statistic in doubt' if loss.is_closed else ' is its complement'}."
    )
    if w.is_scalar and method.observed and not method.ranged and not method.is_truncated:
        parts = {"t": method.statistic[0], "y": method.observed}
        model.define(relative.name, line("Var[E[t | y]]/Var[t]", **parts))
        chain = w.result("information_loss", line("1 - R", R=relative))
        chain.equals(line("E[Var[t | y]]/Var[t]", **parts), "the law of total variance")
        chain.record(
            form, "one term for each group", combined([verdict, model.verify(chain.line, form)])
        )
    else:
        model.define(
            relative.name,
            line("I/C" if size == 1 else "B*I", B=compact(loss.inverse), C=complete, I=fisher),
            show=size == 1,
        )
        start = line("1 - R", R=relative) if size == 1 else name
        w.result(
            "information_loss",
            start,
            (form, "one term for each group" if loss.is_closed else "by definition", verdict),
        )
    steps = [(line("U - L", U=identity, L=name), "the complement of the loss", verdict)]
    if size == 1 and loss.is_closed and len(terms) < 8:
        closed = method.eliminate(method.neat(identity - value))
        if is_short(closed):
            steps.append(
                (
                    closed,
                    "over one denominator",
                    w.check(method.eliminate(identity - value), closed, facts),
                )
            )
    w.result("relative_information", relative, *steps)
    return name


def _labelled(w: Writer, terms: list[Term], shares: list[ImmutableMatrix]) -> Node:
    """The terms, with what they have in common taken outside a bracket."""
    scalar = len(shares[0]) == 1
    outside = common_factor([share[0] for share in shares]) if scalar else sympy.S.One
    parts = [
        tree.Label(compact(share.applyfunc(lambda x: x / outside)), _remark(w, term))
        for term, share in zip(terms, shares)
    ]
    if outside == 1:
        return total(parts)
    return tree.Mul((node(outside), tree.Group(total(parts), "{")))


def _remark(w: Writer, term: Term) -> str:
    labels = ", ".join(str(each.cell.label) for each in term.cells) or "unseen"
    observed = w.method.observed
    return (
        f"{observed.text} = {labels}" if isinstance(observed, tree.Name) and term.cells else labels
    )
