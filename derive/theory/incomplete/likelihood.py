"""The likelihood equation and the EM algorithm."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.model.algebra import joined
from derive.notation import plain, to_sympy, tree
from derive.notation.tree import Node
from derive.proof import Verdict, verify
from derive.proof.algebra.rational import numerator_denominator
from derive.proof.kernel.axioms import Axiom
from derive.theory.incomplete.cells import Moments
from derive.theory.incomplete.loss import determinant_of
from derive.theory.incomplete.m_step import (
    complete_equations,
    complete_scores,
    maximiser,
    range_conditions,
)
from derive.theory.incomplete.weighted import write_weighted_means
from derive.theory.incomplete.writer import (
    CheckedLine,
    SectionWriter,
    as_vector,
    column,
    combined,
    is_short,
    line,
    listed,
    node,
    quoted,
    total,
)
from numeric import held
from numeric.held import Derivative

MAX_CLASSES_SHOWN = 4  # in a sum over the cells


@dataclass(frozen=True)
class ObservedSample:
    """Data, by the names of its log-likelihood, size and conditional moments.

    It is a table of counts where the cells are finitely many, and else a single observation.
    `cells` has one cell of each class that it may hold.
    """

    suffix: str
    log_likelihood: Symbol
    size: Symbol | None
    mean: list[Expr]
    variance: Node | None
    cells: list[Moments]
    counts: dict[Hashable, Symbol] = field(default_factory=dict)

    def times(self, formula: Node) -> Node:
        """A formula for one observation, scaled up to the sample."""
        factors = formula.factors if isinstance(formula, tree.Mul) else (formula,)
        return formula if self.size is None else tree.Mul((node(self.size), *factors))


def write_likelihood(w: SectionWriter, jacobian: Symbol) -> list[ObservedSample]:
    """The E step, the score, the likelihood equation and the M step."""
    w.model.section("The likelihood equation and EM")
    if w.method.is_finite:
        samples = [_table(w)]
        mean = samples[0].mean
    else:
        mean = w.vector("m")
        samples = [_single(w, group[0]) for group in w.method.classes]
        names = [x.log_likelihood for x in samples]
        meanings = listed([f"`{x}` for {w.model.invented[x.name]}" for x in names])
        w.model.say(f"The E step finds {_meaning(mean)}. Write {meanings}.")
    verdict = combined([_write_score(w, sample, jacobian) for sample in samples])
    _write_equation(w, mean, verdict)
    _write_m_step(w, _write_unseen(w, mean) if w.method.is_truncated else mean)
    return samples


def _meaning(mean: list[Symbol]) -> str:
    return f"{as_vector(*mean)}, the conditional mean of the statistic averaged over the data"


def _table(w: SectionWriter) -> ObservedSample:
    """Name the counts and their shares, and write the E step."""
    method, cells = w.method, w.method.observations
    tags = [each.cell.tag for each in cells]
    if len(set(tags)) < len(tags) or not all(tags):
        tags = [str(k) for k in range(1, len(cells) + 1)]
    counts = [w.symbol(f"n_{tag}") for tag in tags]
    w.restrict(*(n >= 0 for n in counts), integers=counts)
    size = w.define("n", total(counts))
    shares = [w.define(f"f_{tag}", n / size) for tag, n in zip(tags, counts)]
    terms = [line("n*log(P)", n=n, P=method.probability(c)) for n, c in zip(counts, cells)]
    log_likelihood = w.define("ell", total(terms))
    means = [_average(shares, values) for values in zip(*(each.mean for each in cells))]
    names = w.vector("m", means)
    w.model.say(
        f"Of `{size}` observations, `{counts[0]}` have {quoted(cells[0].cell.node)}, a share "
        f"`{shares[0]}`, and so on. Their log-likelihood is `{log_likelihood}`. "
        f"The E step finds {_meaning(names)}."
    )
    verdict = combined(each.verdict for each in cells)
    for k, (name, mean) in enumerate(zip(names, means), 1):
        w.result(f"e_step_{k}" if names[1:] else "e_step", name, (mean, "the E step", verdict))
    lossy = [f * each.variance for f, each in zip(shares, cells) if each.is_lossy]
    variance = node(w.define("Vbar", sum(lossy[1:], lossy[0]))) if lossy else None
    leaders = [group[0] for group in method.classes]
    return ObservedSample(
        "",
        log_likelihood,
        size,
        names,
        variance,
        leaders,
        dict(zip((each.cell.label for each in cells), counts)),
    )


def _average(shares: list[Symbol], values: tuple[Expr, ...]) -> Node:
    """A weighted sum in which cells with the same value share a term."""
    weights: dict[Expr, list[Symbol]] = defaultdict(list)
    for share, value in zip(shares, values):
        weights[value].append(share)
    terms = [line("x*f", x=x, f=total(f)) for x, f in weights.items() if x not in (0, 1)]
    return total([*weights[sympy.S.One], *terms])


def _single(w: SectionWriter, each: Moments) -> ObservedSample:
    suffix = f"_{each.cell.tag}" if w.method.classes[1:] else ""
    about = f"the log-likelihood of one observation {quoted(each.cell.node)}"
    name = w.define(f"ell{suffix}", held.log(w.method.probability(each)), about)
    variance = w.variance(each) if each.is_lossy else None
    return ObservedSample(suffix, name, None, list(each.brief[:, 0]), variance, [each])


def cell_by_cell(
    w: SectionWriter, sample: ObservedSample, formula: Callable[[Moments], ImmutableMatrix]
) -> list[CheckedLine]:
    """The step to a sum of counts times what one observation gives, if that is short."""
    if not sample.counts or len(w.method.parameters) > 1 or len(sample.cells) > MAX_CLASSES_SHOWN:
        return []
    steps = [step for each in sample.cells for step in w.simplified(formula(each))]
    counts = [sum(sample.counts[each.cell.label] for each in group) for group in w.method.classes]
    form = sympy.Add(*(n * to_sympy(value) for n, (value, *_) in zip(counts, steps)))
    if len(steps) < len(counts) or not is_short(form):
        return []
    return [(form, "cell by cell", combined(verdict for *_, verdict in steps))]


def residual(w: SectionWriter, mean: list[Expr]) -> Node:
    """The conditional mean of the statistic less its mean."""
    return column([line("m - e", m=m, e=e) for m, e in zip(mean, w.method.seen.mean)])


def _write_score(w: SectionWriter, sample: ObservedSample, jacobian: Symbol) -> Verdict:
    method, checks = w.method, [w.method.seen.verdict]
    for each in sample.cells:
        logarithm = held.log(method.probability(each))
        checks += [each.verdict, w.differentiates(logarithm, method.score(each).T, each.cell.facts)]
    start = column([Derivative(sample.log_likelihood, x) for x in method.parameters])
    form = line("G*r" if w.is_scalar else "transpose(G)*r", G=jacobian, r=residual(w, sample.mean))
    verdict = combined(checks)
    steps = [(sample.times(form), "differentiate", verdict), *cell_by_cell(w, sample, method.score)]
    each = sample.cells[0]
    if not (sample.size or each.components or each.posterior):
        steps += w.simplified(method.score(each), each.cell.facts)
    w.result(f"score{sample.suffix}", start, *steps)
    return verdict


def _write_equation(w: SectionWriter, mean: list[Symbol], score: Verdict) -> None:
    """The score is zero. In a full family G is invertible, and drops out."""
    method = w.method
    scores = method.jacobian.T * (ImmutableMatrix(mean) - method.seen.mean)
    names = [
        w.define(f"U_{x}" if len(scores) > 1 else "U", u) for x, u in zip(method.parameters, scores)
    ]
    determinant = method.neat(determinant_of(method.jacobian)) if method.is_full else 0
    if determinant != 0:
        sides = zip(mean, method.seen.mean)
        where = ", among outcomes that are seen" if method.is_truncated else ""
        if not method.facts.is_nonzero(determinant):
            score = Verdict.by(
                Axiom.SAME_SOLUTIONS, score, conditions=[f"{plain(determinant)} != 0"]
            )
    else:
        sides, where = zip(scores, [0] * len(scores)), ", along the curve of the family"
    w.model.say(
        f"So the mean score {as_vector(*names)} vanishes where the conditional mean of the "
        f"statistic agrees with its mean{where}."
    )
    chain = w.result("likelihood_equation", _equations([(name, 0) for name in names]))
    chain.record(_equations(list(sides)), "the likelihood equation", score, "<=>")


def _equations(pairs: list[tuple]) -> Node:
    return joined("&", [line("a = b", a=a, b=b) for a, b in pairs])


def _write_unseen(w: SectionWriter, mean: list[Symbol]) -> list[Symbol]:
    method = w.method
    everything = method.completed(ImmutableMatrix(mean))
    names = w.vector("mtilde", everything)
    w.model.say(
        f"With the unseen outcomes filled in too, the mean statistic is {as_vector(*names)}."
    )
    verdict = combined([method.seen.verdict, method.complete.verdict])
    w.result("e_step_unseen", column(names), (everything, "add the unseen", verdict))
    return names


def _write_m_step(w: SectionWriter, mean: list[Symbol]) -> None:
    method, solution = w.method, maximiser(w.method, mean)
    scores = dict(zip(method.parameters, complete_scores(method, mean)))
    unsolved = [x for x in method.parameters if x not in solution]
    equations = [scores[x] for x in solution] if unsolved else complete_equations(method, mean)
    zeros = [numerator_denominator(x)[0].xreplace(solution) for x in equations]
    verdict = combined(verify(x, 0) for x in zeros if x != 0)
    if unsolved and verdict.status != "proved":  # their equations need the others too
        solution, unsolved = {}, list(method.parameters)
    conditions = map(plain, range_conditions(method, solution))
    verdict = replace(verdict, conditions=[*verdict.conditions, *conditions])
    text = f"The M step fits complete data whose mean statistic is {as_vector(*mean)}"
    if not w.shows_all and len(solution) > 1 and verdict.conditions:
        text += f", where {listed([f'`{x}`' for x in verdict.conditions])}"
        w.understood |= {*verdict.conditions}
    w.model.say(f"{text}.")
    results = {}
    for x, value in solution.items():
        name = f"m_step_{x}" if method.parameters[1:] else "m_step"
        results[x] = w.result(
            name,
            w.define(f"{x}_new", value, f"the next value of `{x}`"),
            (value, "the M step", verdict),
        )
    for x in write_weighted_means(w, mean, solution, verdict):
        w.model.items.remove(results[x])  # the weighted mean says the same, more plainly
    if unsolved:
        _write_unsolved(w, mean, unsolved)


def _write_unsolved(w: SectionWriter, mean: list[Symbol], unsolved: list[Symbol]) -> None:
    method = w.method
    complete = ImmutableMatrix(method.canonical.theta).dot(mean) - method.canonical.cumulant
    name = w.define("Q", complete)
    w.model.say(
        f"For {quoted(*unsolved)} it has no closed form. Newton's method finds where the mean "
        f"log-likelihood `{name}` of the complete data has the slope 0."
    )
    for x in unsolved:
        slope = method.eliminate(complete).diff(x)
        slope = min(slope, sympy.expand(slope, log=False), key=sympy.count_ops)
        step = (slope, "differentiate", w.check(Derivative(complete, x), slope))
        w.result(f"m_step_slope_{x}", Derivative(name, x), step)
