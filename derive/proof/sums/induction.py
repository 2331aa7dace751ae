"""Induction on an upper limit, for sums and products of any terms that the kernel can compare."""

from derive.proof.assumptions import Assumptions
from derive.proof.binders import opened, substitute
from derive.proof.rational import Field
from derive.proof.steps import Proof, Step
from sympy import Add, Dummy, Eq, Expr, Mul, Sum, Symbol

from derive import notation
from derive.proof import kernel
from derive.proof.sums.lattice import order
from derive.proof.sums.ranges import exposed, one_by_one
from derive.proof.sums.reading import region_of

LARGEST_STRIDE = 4


def prove_by_induction(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that a difference, defined at every allowed point, is zero there."""
    binders = exposed(difference)
    unused = {x for relation in facts.relations for x in relation.free_symbols}
    fewer = facts.without(*(unused - difference.free_symbols))
    facts = fewer if fewer.relations != facts.relations and kernel.is_defined(difference, fewer) else facts
    for n in sorted({n for b in binders for n in opened(b)[3].free_symbols}, key=order):
        moving = [binder for binder in binders if n in binder.free_symbols]
        if all(_stride(binder, n) for binder in moving) and (start := _start(n, facts)) is not None:
            return _induct(difference, moving, n, start, facts)
    return None


def _stride(binder: Expr, n: Symbol) -> int:
    """How many terms a step of n adds; 0 if it does anything else."""
    body, _, low, high = opened(binder)
    stride = high.diff(n)
    simple = n not in body.free_symbols | low.free_symbols and high.is_polynomial(n)
    return int(stride) if simple and stride in range(1, LARGEST_STRIDE + 1) else 0


def _start(n: Symbol, facts: Assumptions) -> Expr | None:
    """A least value of n, above which n - 1 is allowed whenever n is."""
    earlier = [substitute(relation, {n: n - 1}) for relation in facts.relations if relation.has(n)]
    for start in sorted(
        (n - w.expr() for w in region_of(facts).walls if w.slope(n) == 1), key=order
    ):
        if all(map(facts.assuming(n >= start + 1).implies, earlier)):
            return start
    return None


def _induct(
    difference: Expr, binders: list[Expr], n: Symbol, start: Expr, facts: Assumptions
) -> Proof | None:
    if not all(facts.is_nonnegative(high - low + 1) for *_, low, high in map(opened, binders)):
        return None
    later = facts.assuming(n >= start + 1)
    marks = {binder: Dummy() for binder in binders}
    before = substitute(difference.xreplace(marks), {n: n - 1})
    shorter = {mark: substitute(binder, {n: n - 1}) for binder, mark in marks.items()}
    grown = difference.xreplace({b: _grown(b, mark, n) for b, mark in marks.items()})
    step = _remainder(grown, before, shorter, later)
    if step is None:
        return None
    at_start = facts.assuming(Eq(n, start))
    base = kernel.prove_zero(substitute(difference, {n: start}), at_start)
    proof = base and kernel.prove_zero(step, later)
    if not proof:
        return None
    return Proof(
        (
            Step(f"induction on {n}: the sides agree at {n} = {notation.plain(start)}"),
            Step(f"if they agree at {n} - 1, their difference at {n} is", step, Add()),
            *proof.steps,
        )
    )


def _remainder(
    claim: Expr, hypothesis: Expr, binders: dict[Dummy, Expr], facts: Assumptions
) -> Expr | None:
    """The claim less a finite multiple of the hypothesis, chosen to remove one marked binder."""
    field = Field(binders)
    whole, zero = field(claim), field(hypothesis)
    deepest = max(map(_depth, binders.values()))  # removing one of these makes the search end
    for mark in (mark for mark, binder in binders.items() if _depth(binder) == deepest):
        hidden = any(atom.has(mark) for atom in field.atoms if atom != mark)
        below = field.fraction(whole.denominator * zero.denominator)
        if zero.degree(mark) == 1 and below.degree(mark) == 0 and not hidden:
            constant, slope = zero.coefficients(mark)
            rest = whole.substitute(mark, -constant / slope)
            multiple, step = (x.factored().xreplace(binders) for x in ((whole - rest) / zero, rest))
            if kernel.is_defined(multiple, facts) and kernel.is_defined(step, facts):
                return step
    return None


def _depth(binder: Expr) -> int:
    return 1 + max(map(_depth, exposed(opened(binder)[0])), default=0)


def _grown(binder: Expr, mark: Dummy, n: Symbol) -> Expr:
    """The binder at n, if the mark stands for it at n - 1."""
    body, k, _, high = opened(binder)
    stride = _stride(binder, n)
    added = one_by_one(body, k, high - stride + 1, stride)
    return Add(mark, *added) if isinstance(binder, Sum) else Mul(mark, *added)
