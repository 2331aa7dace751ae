"""Closed forms and recurrences of finite sums, as formulas for the kernel to prove."""

from sympy import Dummy, Expr

from derive.proof.algebra.affine import sort_key
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums import questions
from derive.proof.kernel.sums.algebra.reading import region_of
from derive.proof.kernel.sums.algebra.terms import GOLDEN, Unsuitable
from derive.proof.kernel.sums.algebra.writing import TermWriter
from derive.proof.kernel.sums.finite.certificates import integer_choices
from derive.proof.kernel.sums.finite.recurrences import THIN, applied, find_recurrence
from derive.proof.kernel.sums.questions import ClosedSum, SumRecurrence
from derive.proof.search.sums.fibonacci import without_golden_ratio
from derive.proof.search.sums.solving import RecurrenceSolver
from numeric import held
from numeric.held import Sum


@questions.closed_sum.answer
def closed_sum(binder: Expr, facts: Assumptions, integers: set[Expr]) -> ClosedSum:
    """A likely closed form, and what is zero at the edges where it may be wrong."""
    solver = RecurrenceSolver(binder, facts, integers)
    closed = solver.closed(solver.terms, solver.region)
    write = TermWriter(solver.algebra, solver.reader, binder.variables[0])
    value = (
        without_golden_ratio(closed, write)
        if GOLDEN in solver.algebra.field.atoms
        else write(closed)
    )
    counts = (call.args[0] for call in value.atoms(held.factorial) if not call.has(Dummy))
    if any(facts.is_nonnegative(-count) for count in counts):
        raise Unsuitable  # a term that is there for generic parameters only
    value = prover.evaluate(value, facts).value
    if value.has(Sum):
        raise Unsuitable
    whole, edges = region_of(facts), set()
    for plane in solver.edges:
        depth = -whole.bounds(plane)[0]
        edges |= {plane + i for i in range(int(depth) + 1 if depth < THIN else 1)}
    return ClosedSum(
        value, tuple(sorted((x.expr() for x in edges if whole.meets(x)), key=sort_key))
    )


@questions.recurrence_of_sum.answer
def recurrence_of_sum(summed: Expr, facts: Assumptions) -> SumRecurrence:
    """A guess that weights[0]*S(n) + weights[1]*S(n - 1) + ... = rest."""
    solver = RecurrenceSolver(summed, facts, integer_choices(summed, facts)[0])
    algebra, terms = solver.algebra, solver.terms
    found = find_recurrence(algebra, terms[0], solver.region) if len(terms) == 1 else None
    if found is None:
        raise Unsuitable
    rest = solver.reduced(*applied(algebra, found, terms, solver.region))
    if any(term.span for term in rest):
        raise Unsuitable
    write, back = TermWriter(algebra, solver.reader, Dummy()), {found.n: found.n - found.order}
    weights = [write.fraction(algebra.field.fraction(c)) for c in reversed(found.coefficients)]
    return SumRecurrence(found.n, [w.xreplace(back) for w in weights], write(rest).xreplace(back))
