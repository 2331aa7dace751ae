"""Observed and Fisher information by the variance formulas, and what incompleteness costs."""

from itertools import combinations_with_replacement

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.notation import from_sympy, tree
from derive.notation.tree import Node
from derive.proof import Verdict
from derive.theory.incomplete.cells import DEFINITION, Moments
from derive.theory.incomplete.likelihood import ObservedSample, cell_by_cell, residual
from derive.theory.incomplete.loss import Loss, LossTerm
from derive.theory.incomplete.writer import (
    SectionWriter,
    combined,
    common_factor,
    compact,
    line,
    listed,
    node,
    quoted,
    total,
)
from numeric import held
from numeric.held import Derivative

MAX_SHOWN = 2  # rows of a matrix of sums or integrals that is printed
FORMULA = "the variance formula"


def write_observed(w: SectionWriter, jacobian: Symbol, samples: list[ObservedSample]) -> Verdict:
    """Minus the second derivative of the log-likelihood, shown equal to the variance formula."""
    method, verdicts = w.method, []
    w.model.section("Information")
    text = "The observed information is the variance of the statistic less its conditional variance"
    if method.is_finite and samples[0].variance:
        text += f", whose average over the data is {quoted(samples[0].variance)}"
    if _curvature(w, samples[0]):
        names = [] if w.is_scalar else [x for each in samples if (x := _curvature(w, each))]
        named = f", {listed([*map(quoted, names)], 'or')}," if names else ""
        text += (
            f". The last term{named} weights the second derivative of the canonical parameter "
            "by the residual of the likelihood equation"
        ) + (", and vanishes at the estimate" if method.is_full else "")
    w.model.say(
        f"{text}. This is checked against differentiation, one kind of observation at a time."
    )
    for sample in samples:
        verdicts.append(combined(_is_hessian(w, each) for each in sample.cells))
        form = _sandwich(w, jacobian, _less(w.variance(method.seen), sample.variance))
        steps = [(sample.times(_less(form, _curvature(w, sample))), FORMULA, verdicts[-1])]
        each = sample.cells[0]
        if not (sample.size or each.components or each.posterior):
            steps += w.simplified(method.information(each), each.cell.facts)
        steps += cell_by_cell(w, sample, method.information)
        start: Node = tree.Neg(node(_hessian(sample.log_likelihood, method.parameters)))
        if not w.shows_all and len(method.parameters) > MAX_SHOWN:
            about = f"minus the matrix of second derivatives of `{sample.log_likelihood}`"
            start = node(name := w.define(f"J{sample.suffix}", start, about))
            w.model.say(f"Write `{name}` for {about}.")
        w.result(f"observed_information{sample.suffix}", start, *steps)
    return combined(verdicts)


def _less(first: Node, second: Node | None) -> Node:
    return line("A - B", A=first, B=second) if second else first


def _hessian(function: Expr, parameters: tuple[Symbol, ...]) -> ImmutableMatrix:
    size = len(parameters)
    return ImmutableMatrix(
        size, size, lambda i, j: Derivative(function, parameters[min(i, j)], parameters[max(i, j)])
    )


def _is_hessian(w: SectionWriter, each: Moments) -> Verdict:
    method = w.method
    direct = -_hessian(held.log(method.probability(each)), method.parameters)
    upper = list(combinations_with_replacement(range(direct.rows), 2))
    formula = method.information(each)
    checks = [w.check(direct[at], formula[at], each.cell.facts) for at in upper]
    return combined([each.verdict, method.seen.verdict, *checks])


def _curvature(w: SectionWriter, sample: ObservedSample) -> Node | None:
    method = w.method
    matrix = method.curvature(ImmutableMatrix(sample.mean) - method.seen.mean)
    if not any(x != 0 for x in matrix):
        return None
    if not w.is_scalar:
        about = "the second derivative of the canonical parameter, weighted by the residual"
        return node(w.define(f"R{sample.suffix}", from_sympy(matrix), about))  # even if 1 by 1
    slope = w.define("Gprime", method.curvature(ImmutableMatrix([1])))
    return line("H*r", H=slope, r=residual(w, sample.mean))


def _sandwich(w: SectionWriter, jacobian: Symbol, middle: object) -> Node:
    return line("G^2*M" if w.is_scalar else "transpose(G)*M*G", G=jacobian, M=middle)


def write_expected(
    w: SectionWriter, jacobian: Symbol, loss: Loss, observed: Verdict
) -> tuple[Symbol, Symbol, Verdict]:
    """Complete-data and Fisher information. Returns their names, and the verdict on the latter."""
    method = w.method
    complete, fisher = w.define("I_c", loss.complete), w.define("I", loss.fisher)
    hidden = node(w.define("W", loss.hidden)) if any(x != 0 for x in loss.hidden) else None
    text = (
        f"For one observation, complete data would give the information `{complete}`. "
        f"The Fisher information `{fisher}` is the mean of the observed one"
    )
    text += f", in which the conditional variance has the mean {quoted(hidden)}." if hidden else "."
    if loss.threshold:
        text += f" It is given for censoring at a fixed {quoted(*loss.threshold.cell.values)}."
    w.model.say(text)

    form = _sandwich(w, jacobian, w.variance(method.complete))
    form = line("F/Pr(c)", F=form, c=method.seen.cell.node) if method.is_truncated else form
    raw = method.transformed(method.complete.variance) / method.seen.probability
    first = (form, "change of parameter", method.complete.verdict)
    second = (compact(loss.complete), "simplify", w.check(raw, loss.complete))
    w.result("complete_information", complete, first, second)
    if not loss.is_closed:
        (each,) = method.observations
        density = w.define("f", each.probability) / method.seen.probability
        sums = (density * each.brief[:, 1:]).applyfunc(loss.over_values)
        step, is_small = (sums, "by definition", each.verdict), sums.rows <= MAX_SHOWN
        w.result("mean_conditional_variance", hidden, step, show=is_small)
        if not is_small:
            w.model.say(
                f"Each entry of {quoted(hidden)} is the mean of that of {quoted(w.variance(each))} "
                f"over {quoted(*each.cell.values)}, and is left as a sum or an integral."
            )

    verdict = combined([observed, _is_direct_fisher(w, loss)])
    steps = [(_sandwich(w, jacobian, _less(w.variance(method.seen), hidden)), FORMULA, verdict)]
    steps += w.simplified(loss.fisher, loss.facts) if loss.is_closed else []
    w.result("fisher_information", fisher, *steps)
    return complete, fisher, verdict


def _is_direct_fisher(w: SectionWriter, loss: Loss) -> Verdict:
    """The variance formula against the variance of the score, where the cells are finitely many."""
    if not w.method.is_finite:
        return DEFINITION
    return w.check(w.method.score_variance(w.method.observations), loss.fisher)


def write_loss(
    w: SectionWriter, loss: Loss, complete: Symbol, fisher: Symbol, verdict: Verdict
) -> Symbol:
    """1 - I_rel, with a labelled term for each class of cells. Returns its name."""
    method, size = w.method, len(w.method.parameters)
    identity = ImmutableMatrix.eye(size)
    one, ratio, how = node(1), line("I/C", I=fisher, C=complete), f"`{fisher}` over `{complete}`"
    if size > 1:
        one, inverse = node(w.define("Id", identity)), w.define("K", loss.inverse)
        ratio = line("K*I", K=inverse, I=fisher)
        how = f"{quoted(ratio)}, where `{inverse}` is the inverse of `{complete}`"
        how += f" and {quoted(one)} the identity"
    form, reason = _less(one, ratio), "by definition"
    if loss.is_closed:
        kept = identity - loss.matrix
        form, reason = _labelled(w, loss.terms or [], loss.shares), "split by observation"
        verdict = combined([verdict, w.check(loss.complete * kept, loss.fisher, loss.facts)])
    name, relative = w.define("L", form), w.symbol("I_rel")
    text = f"The relative information `{relative}` is {how}. The rest is the loss `{name}`"
    w.model.say(f"{text}." if loss.is_closed else f"{text}, which has no closed form here.")
    steps = [(form, reason, verdict)]
    is_paper = w.is_scalar and method.observed and not (method.ranged or method.is_truncated)
    if is_paper:
        parts = {"t": method.statistic[0], "y": method.observed}
        ratio = line("Var[E[t | y]]/Var[t]", **parts)
        split = line("E[Var[t | y]]/Var[t]", **parts)
        steps.insert(0, (split, "total variance", _is_total_variance(w, loss)))
    w.name(relative, ratio, show=bool(is_paper))
    w.result("information_loss", _less(one, node(relative)), *steps, show=loss.is_closed)
    steps = [(_less(one, node(name)), "the complement", verdict)]
    steps += w.simplified(kept, loss.facts) if loss.is_closed and size == 1 else []
    w.result("relative_information", relative, *steps, show=w.shows_all or len(steps) > 1)
    return name


def _is_total_variance(w: SectionWriter, loss: Loss) -> Verdict:
    """Var[t] = Var[E[t | y]] + E[Var[t | y]], written out over the cells."""
    cells, whole = w.method.observations, w.method.complete
    first, second = (sum(c.probability * c.mean[0] ** k for c in cells) for k in (1, 2))
    check = w.check(second - first**2 + loss.hidden[0], whole.variance)
    return combined([check, whole.verdict, *(each.verdict for each in cells)])


def _labelled(w: SectionWriter, terms: list[LossTerm], shares: list[ImmutableMatrix]) -> Node:
    """The terms, with what they have in common taken outside a bracket."""
    if not terms:
        return node(sympy.zeros(len(w.method.parameters)))
    if len(terms) == 1 and not w.shows_all:
        return compact(shares[0])
    scalar = len(shares[0]) == 1
    outside = common_factor([share[0] for share in shares]) if scalar else sympy.S.One
    parts = [
        tree.Label(compact(share.applyfunc(lambda x: x / outside)), _remark(w, term))
        for term, share in zip(terms, shares)
    ]
    if outside == 1:
        return total(parts)
    return tree.Mul((node(outside), tree.Group(total(parts), "{")))


def _remark(w: SectionWriter, term: LossTerm) -> str:
    labels = ", ".join(str(each.cell.label) for each in term.cells) or "unseen"
    observed = w.method.observed
    return (
        f"{observed.text} = {labels}" if isinstance(observed, tree.Name) and term.cells else labels
    )
