"""The likelihood equation and the EM algorithm."""

from dataclasses import dataclass

import sympy
from sympy import Derivative, Expr, ImmutableMatrix, Symbol

from derive.notation import tree
from derive.notation.tree import Node
from derive.proof import Verdict, verify
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.m_step import complete_equations, maximiser
from derive.theory.incomplete.writer import (
    Writer,
    column,
    combined,
    is_short,
    line,
    node,
    quoted,
    total,
)


@dataclass(frozen=True)
class Sample:
    """Data, by the names of its log-likelihood, size and conditional moments.

    It is a table of counts where the cells are finitely many, and else a single observation.
    """

    suffix: str
    log_likelihood: Symbol
    size: Symbol | None
    mean: list[Expr]
    variance: Expr
    cells: list[Moments]

    def times(self, formula: Node) -> Node:
        """A formula for one observation, scaled up to the sample."""
        if self.size is None:
            return formula
        factors = formula.factors if isinstance(formula, tree.Mul) else (formula,)
        return tree.Mul((node(self.size), *factors))


def write_likelihood(w: Writer, jacobian: Symbol) -> list[Sample]:
    """The E step, the score, the likelihood equation and the M step."""
    method = w.method
    w.model.section("The likelihood equation and EM")
    stem = method.statistic[0].name.split("_")[0]
    shared = len(stem) == 1 and all(t.name.split("_")[0] == stem for t in method.statistic)
    stem = f"{stem if shared else 't'}hat"
    if method.is_finite:
        samples = [_table(w, stem)]
        completed = samples[0].mean
    else:
        completed = w.vector(stem)
        w.model.say(
            f"The E step finds {quoted(*completed)}: the conditional mean of the statistic given "
            "each observation, averaged over the data."
        )
        samples = [_single(w, group[0]) for group in method.classes]
    verdict = combined([_write_score(w, sample, jacobian) for sample in samples])
    _write_equation(w, completed, jacobian, verdict)
    _write_m_step(w, completed)
    return samples


def _table(w: Writer, stem: str) -> Sample:
    method, cells = w.method, w.method.observations
    tags = [each.cell.tag for each in cells]
    if len(set(tags)) < len(tags) or not all(tags):
        tags = [str(k) for k in range(1, len(cells) + 1)]
    counts = [w.symbol(f"n_{tag}") for tag in tags]
    size = w.define("n", total(counts))
    share = {
        each.cell.label: w.define(f"f_{tag}", n / size) for each, tag, n in zip(cells, tags, counts)
    }
    logarithms = [
        tree.Mul((node(n), node(sympy.log(method.probability(c))))) for n, c in zip(counts, cells)
    ]
    log_likelihood = w.define("ell", total(logarithms))

    def average(values: dict[int, Expr]) -> Node:
        """Cells with the same value share a term."""
        weights: dict[Expr, list[Symbol]] = {}
        for i, value in values.items():
            weights.setdefault(value, []).append(share[cells[i].cell.label])
        terms = [
            total(f) if x == 1 else tree.Mul((node(x), total(f)))
            for x, f in weights.items()
            if x != 0
        ]
        return total(
            [
                part
                for term in terms
                for part in (term.terms if isinstance(term, tree.Add) else (term,))
            ]
        )

    k = len(method.statistic)
    means = [average({i: each.mean[j] for i, each in enumerate(cells)}) for j in range(k)]
    names = w.vector(stem, means)
    spread = sum((share[c.cell.label] * c.variance for c in cells), sympy.zeros(k))
    first = cells[0]
    w.model.say(
        f"Of `{size}` observations, `{counts[0]}` have {quoted(first.cell.node)}, a share "
        f"`{share[first.cell.label]}`, and so on. The E step finds {quoted(*names)}, the conditional "
        f"mean of the statistic averaged over the data. The log-likelihood is `{log_likelihood}`."
    )
    verdict = combined(each.verdict for each in cells)
    for name, mean, suffix in zip(names, means, [f"_{j + 1}" for j in range(k)] if k > 1 else [""]):
        w.result(f"e_step{suffix}", name, (mean, "the E step", verdict))
    leaders = [group[0] for group in method.classes]
    return Sample("", log_likelihood, size, list(names), w.define("Vbar", spread), leaders)


def _single(w: Writer, each: Moments) -> Sample:
    many = len(w.method.classes) > 1
    suffix = f"_{each.cell.tag}" * many
    logarithm = sympy.log(w.method.probability(each))
    name = w.define(f"ell{suffix}", logarithm)
    w.model.say(f"One observation {quoted(each.cell.node)} has the log-likelihood `{name}`.")
    mean = list(each.mean) if is_short(each.mean) else w.vector(f"m{suffix}", each.mean)
    variance = each.variance[0] if len(each.variance) == 1 else Symbol(w.variance(each).text)
    return Sample(suffix, name, None, mean, variance, [each])


def residual(w: Writer, mean: list[Expr]) -> Node:
    """The conditional mean of the statistic less its mean."""
    pairs = zip(mean, w.method.seen.mean)
    return column([line("m - e", m=m, e=e) for m, e in pairs])


def log_probability(w: Writer, each: Moments) -> Expr:
    """One observation's log-likelihood, in the free parameters."""
    return sympy.log(w.method.eliminate(w.method.probability(each)))


def _write_score(w: Writer, sample: Sample, jacobian: Symbol) -> Verdict:
    method, checks = w.method, [w.method.seen.verdict]
    for each in sample.cells:
        direct = ImmutableMatrix(
            [Derivative(log_probability(w, each), x) for x in method.parameters]
        )
        checks += [
            each.verdict,
            w.check(direct, method.eliminate(method.score(each)), each.cell.facts),
        ]
    start = column([Derivative(sample.log_likelihood, x) for x in method.parameters])
    form = sample.times(_score_form(w, jacobian, sample.mean))
    verdict = combined(checks)
    w.result(
        f"score{sample.suffix}",
        start,
        (form, "differentiate, one cell at a time" if sample.size else "differentiate", verdict),
    )
    return verdict


def _score_form(w: Writer, jacobian: Symbol, mean: list[Expr]) -> Node:
    return line("G*r" if w.is_scalar else "transpose(G)*r", G=jacobian, r=residual(w, mean))


def _write_equation(w: Writer, completed: list[Expr], jacobian: Symbol, score: Verdict) -> None:
    """The score is zero. In a full family, G is invertible and drops out."""
    method = w.method
    weighted = method.jacobian.T * (ImmutableMatrix(completed) - method.seen.mean)
    determinant = method.neat(method.jacobian.det(method="berkowitz")) if method.is_full else 0
    if determinant != 0:
        equations = _equations(list(zip(completed, method.seen.mean)))
        conditions = [] if method.facts.is_nonzero(determinant) else [f"{determinant} != 0"]
        w.model.say(
            f"So the score vanishes where the conditional mean of the statistic equals its mean{', among outcomes that are seen' * method.is_truncated}."
        )
    else:
        equations = _equations([(x, 0) for x in weighted])
        conditions = []
        w.model.say(
            "So the estimate makes the conditional mean of the statistic agree with its mean, along the curve of the family."
        )
    verdict = combined([score, Verdict("proved", "", conditions)])
    w.model.derive(
        w.unused("likelihood_equation"),
        _equations([(x, 0) for x in _factored_score(w, completed, jacobian, weighted)]),
    ).record(equations, "the likelihood equation", verdict, "<=>")


def _factored_score(
    w: Writer, completed: list[Expr], jacobian: Symbol, weighted: ImmutableMatrix
) -> list:
    if w.is_scalar:
        return [_score_form(w, jacobian, completed)]
    gaps = [line("m - e", m=m, e=e) for m, e in zip(completed, w.method.seen.mean)]
    return [
        total(
            [tree.Mul((node(g), gap)) if g != 1 else gap for g, gap in zip(slopes, gaps) if g != 0]
        )
        for slopes in w.method.jacobian.T.tolist()
    ]


def _equations(pairs: list[tuple]) -> Node:
    relations = tuple(tree.Relation((node(a), node(b)), ("=",)) for a, b in pairs)
    return tree.Logic("&", relations) if relations[1:] else relations[0]


def _write_m_step(w: Writer, completed: list[Expr]) -> None:
    method = w.method
    if method.is_truncated:
        everyone = method.completed(ImmutableMatrix(completed))
        names = w.vector(str(completed[0]).split("_")[0].replace("hat", "tilde"), everyone)
        w.model.say(
            f"With the unseen outcomes filled in as well, the mean statistic is {quoted(*names)}."
        )
        verdict = combined([method.seen.verdict, method.complete.verdict])
        w.result("e_step_unseen", column(names), (everyone, "add the unseen", verdict))
        completed = list(names)
    plain_symbols = [Symbol(f"statistic_{k}") for k in range(len(completed))]
    solution = maximiser(method, plain_symbols)
    if solution is None:
        w.model.say(
            f"The M step fits complete data with the mean statistic {quoted(*completed)}. It has "
            "no closed form here, and is found by Newton's method."
        )
        return
    left = complete_equations(method, plain_symbols).xreplace(
        dict(zip(method.parameters, solution))
    )
    verdict = combined(verify(x, 0) for x in left if x != 0)
    w.model.say(
        f"The M step solves the likelihood equation of complete data with the mean statistic {quoted(*completed)}."
    )
    for x, value in zip(method.parameters, solution):
        value = value.xreplace(dict(zip(plain_symbols, completed)))
        name = w.define(f"{x}_new", value)
        w.result("m_step" + f"_{x}" * (len(solution) > 1), name, (value, "the M step", verdict))
