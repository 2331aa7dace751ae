"""A textbook's moves on an integral. Where none fits, the prover's certificate names the next."""

from dataclasses import replace

import sympy
from sympy import Add, Expr, Mul, S, Symbol, exp, oo, pi, sqrt

from derive.model import algebra
from derive.model.worked.moves import (
    Move,
    Problem,
    Summand,
    Worked,
    evaluated,
    linear,
    polynomial_part,
    take_out_constants,
    term_by_term,
)
from derive.notation import from_sympy, tree
from derive.proof import Assumptions
from derive.proof.kernel.calculus import certificates
from derive.proof.kernel.calculus.checker import reduction
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.integrals import find_certificate
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.search.textbook import textbook
from derive.proof.search.tidying import factor, length, tidy
from numeric import held
from numeric.statistical import Phi, phi


def _goal(p: Problem) -> Goal:
    return Goal(p.f, IntegrationRange(p.x, p.lo, p.hi, p.facts))


def _first_move(goal: Goal) -> certificates.Move | None:
    certificate = find_certificate(goal)
    while certificate and isinstance(certificate.move, certificates.Nonzero):
        certificate = certificate.parts[0]
    return certificate.move if certificate else None


def _exponent(p: Problem) -> Expr:
    return Add(*(g.exp for g in Mul.make_args(p.f) if isinstance(g, exp)))


def _quadratic(p: Problem) -> tuple[Expr, Expr, Expr] | None:
    """m, v and k, if the exponent is k - (x - m)^2 / 2v with v positive."""
    cs = algebra.coefficients(_exponent(p), p.x)
    if cs is None or len(cs) != 3 or not p.facts.is_positive(-cs[2]):
        return None
    c, b, a = cs
    m, k = (tidy(e, p.facts) for e in (-b / (2 * a), c - b**2 / (4 * a)))
    return m, factor(-1 / (2 * a), p.facts), sympy.expand(k) if k.is_polynomial() else k


def split_the_range(p: Problem) -> Worked | None:
    """Cut at the kinks of |x|, max and min, and drop the pieces where f is 0."""
    if not p.f.has(held.Abs, held.Max, held.Min, held.Piecewise):
        return None
    move = _first_move(goal := _goal(p))
    if not (isinstance(move, certificates.Split) and (left := reduction(move, goal))):
        return None
    pieces = [p.of(g.f, lo=g.form.lo, hi=g.form.hi) for g in left.goals if g.f != 0]
    return Worked(("split the range" if pieces[1:] else "the integrand is 0 elsewhere",), pieces)


def narrow(p: Problem) -> Worked | None:
    """Leave out the x at which an inner range such as 0 to max(0, z - x) is empty."""
    inner = [
        g for g in Mul.make_args(p.f) if isinstance(g, held.Integral) and len(g.limits[0]) == 3
    ]
    if len(inner) != 1:
        return None
    _, low, high = inner[0].limits[0]
    if not (isinstance(high, held.Max) and len(high.args) == 2 and low in high.args):
        return None
    end = Add(*high.args) - low
    if not (line := linear(end - low, p.x)):
        return None
    root, is_falling = -line[0] / line[1], p.facts.is_positive(-line[1])
    ends = {"hi": root} if is_falling else {"lo": root}
    narrowed = replace(p, f=p.f.xreplace({high: end}), **ends)
    return Worked(("the inner range is empty elsewhere",), [Summand(S.One, narrowed)])


def expand_the_logarithm(p: Problem) -> Worked | None:
    """The logarithm of a density as a sum, as in an entropy."""
    logs = [g for g in Mul.make_args(p.f) if isinstance(g, held.log) and g.args[0].is_Mul]
    if len(logs) != 1:
        return None
    parts = (g.as_base_exp() for g in logs[0].args[0].args)
    terms = Add(*(power * (1 if base is S.Exp1 else held.log(base)) for base, power in parts))
    return Worked(("expand the logarithm",), [p.of(p.f / logs[0] * terms)])


def complete_the_square(p: Problem) -> Worked | None:
    """A quadratic exponent, in which x stands more than once."""
    if _exponent(p).count(p.x) < 2 or not (found := _quadratic(p)):
        return None
    m, v, k = found
    f = p.f / exp(_exponent(p)) * exp(-((p.x - m) ** 2) / (2 * v))
    return Worked(("complete the square",), [p.of(f).times(exp(k))])


def standardise(p: Problem) -> Worked | None:
    """z = (x - m)/s, unless the integral is plainly a Gaussian or a gamma one."""
    if not (found := _quadratic(p)) or _is_gaussian(p):
        return None
    m, v, k = found
    s = _root(v, p)
    if (m, s) == (0, 1) or (m == 0 and (s.has(sqrt(2)) or not _is_bell(p))):
        return None
    z = p.letter("zuvw")
    f = (p.f / exp(_exponent(p))).xreplace({p.x: m + s * z}) * exp(-(z**2) / 2)
    ends = (end if end.is_infinite else (end - m) / s for end in (p.lo, p.hi))
    lo, hi = (x if x.is_infinite else min(factor(x, p.facts), x, key=length) for x in ends)
    new = p.of(f, x=z, lo=lo, hi=hi).times(s * exp(k))
    return Worked(_substituting(z, (p.x - m) / s), [new])


def _root(v: Expr, p: Problem) -> Expr:
    top, bottom = (tidy(sqrt(part), p.facts) for part in sympy.fraction(v))
    return top / bottom


def _is_bell(p: Problem) -> bool:
    """Is f a polynomial times the exponential of a quadratic?"""
    return isinstance(polynomial_part(p.f, p.x)[1], exp) and _quadratic(p) is not None


def _is_gaussian(p: Problem) -> bool:
    return isinstance(p.f, exp) and (p.lo, p.hi) == (-oo, oo)


def _substituting(u: Symbol, new: Expr) -> tuple[str, tree.Node]:
    return "substitute ", tree.Relation((from_sympy(u), from_sympy(new)), ("=",))


def substitute(p: Problem) -> Worked | None:
    """u = c x^k for exp(-c x^k), u = log x for a function of log x, or the certificate's choice."""
    u, x, inner = p.letter("utvw"), p.x, -_exponent(p)
    if inner == x**2 / 2 and _is_bell(p):
        return None
    if inner.has(held.log(x)):
        move = certificates.Substitute(u, held.log(x), ((x, exp(u)),))
    elif (k := _degree(inner, p)) and (k != 2 or (p.lo, p.hi) == (0, oo)):
        scale = tidy(inner.xreplace({x: S.One}) ** (-1 / k), p.facts)
        move = certificates.Substitute(u, inner, ((x, scale * u ** (1 / k)),))
    elif not inner and isinstance(found := _first_move(_goal(p)), certificates.Substitute):
        old = tuple((part, e.xreplace({found.u: u})) for part, e in found.old)
        move = certificates.Substitute(u, found.new, old)
    else:
        return None
    if not (left := reduction(move, _goal(p))):
        return None
    (goal,) = left.goals
    if inner.has(held.log(x)):  # keep the square that the normal form would multiply out
        f = (p.f * x).xreplace({held.log(x): u}).xreplace({x: exp(u)})
        new = p.of(sympy.powdenest(f, force=True), x=u, lo=goal.form.lo, hi=goal.form.hi)
    elif inner:
        f = _as_if_positive(p.f.xreplace({x: move.old[0][1]}) * move.old[0][1].diff(u), u, p.facts)
        new = p.of(f, x=u, lo=goal.form.lo, hi=goal.form.hi)
    else:
        term = goal.product
        powers = (base ** sympy.expand(power) for base, power in term.powers.items())
        f = Mul(*powers, exp(tidy(term.exponent, goal.form.inside)))
        new = p.of(f, x=u, lo=goal.form.lo, hi=goal.form.hi).times(tidy(term.coefficient, p.facts))
    return Worked(_substituting(u, move.new), [new])


def _as_if_positive(e: Expr, u: Symbol, facts: Assumptions) -> Expr:
    """With powers of powers joined, as SymPy does for symbols that it knows to be positive."""
    known = (x for x in e.atoms(Symbol) if x == u or facts.is_positive(x))
    positive = {x: sympy.Dummy(x.name, positive=True) for x in sympy.ordered(known)}
    joined = sympy.powdenest(sympy.expand_power_base(held.release(e).xreplace(positive)))
    joined = sympy.powsimp(sympy.expand_log(joined), combine="exp")
    joined = joined.replace(lambda x: x.is_Pow, lambda x: x.base ** sympy.expand(x.exp))
    return held.hold(joined.xreplace({new: x for x, new in positive.items()}))


def _degree(e: Expr, p: Problem) -> Expr | None:
    """k, if e is c x^k with k not 1."""
    if not e.has(p.x) or not p.facts.is_nonnegative(p.lo):
        return None
    k = tidy(p.x * e.diff(p.x) / e, p.inside)
    return None if k == 1 or k.has(p.x) else k


def known_kernel(p: Problem) -> Worked | None:
    """The kernel of a gamma, beta or normal density, over its whole support."""
    x, powers = p.x, dict(g.as_base_exp() for g in Mul.make_args(p.f))
    if _is_gaussian(p) and _exponent(p) != -(x**2) / 2 and (found := _quadratic(p)):
        return evaluated("Gaussian integral", sqrt(2 * pi) * _root(found[1], p) * exp(found[2]))
    a, line = powers.get(x, S.Zero) + 1, linear(_exponent(p), x)
    if (p.lo, p.hi) == (0, oo) and powers.keys() == {x, S.Exp1} and line and not a.has(x):
        return evaluated("gamma integral", held.gamma(a) / factor(-line[1], p.facts) ** a)
    if (p.lo, p.hi) == (0, 1) and powers.keys() == {x, 1 - x}:
        return evaluated("beta integral", held.beta(a, powers[1 - x] + 1))
    return None


def by_parts(p: Problem) -> Worked | None:
    """For a polynomial times log, atan, exp, sin, cos, or a power such as (x + c)^a."""
    x, form = p.x, _goal(p).form
    u, dv = polynomial_part(p.f, x)
    if isinstance(dv, held.log | held.atan):
        u, v = dv, sympy.Poly(u, x).integrate().as_expr()
    elif u.has(x) and isinstance(dv, exp | held.sin | held.cos) and linear(dv.args[0], x):
        slope = dv.args[0].diff(x)
        v = dv / slope if isinstance(dv, exp) else -dv.diff(x) / slope**2
    elif u.has(x) and dv.is_Pow and dv.base.is_Add and linear(dv.base, x) and not dv.exp.has(x):
        v = dv.base ** (dv.exp + 1) / ((dv.exp + 1) * dv.base.diff(x))
    else:
        return None
    (first, last), du = form.ends(u * v), form.derivative(u)
    if first is None or last is None or du is None:
        return None
    boundary = tidy(last - first, p.facts)
    summands = [Summand(boundary, S.One)] if boundary != 0 else []
    return Worked(("integrate by parts",), [*summands, p.of(-v * du)])


def partial_fractions(p: Problem) -> Worked | None:
    """A ratio of polynomials whose denominator factors."""
    if p.f.is_Add or p.f.is_polynomial(p.x) or not p.f.is_rational_function(p.x):
        return None
    parts = sympy.apart(p.f, p.x)
    return Worked(("partial fractions",), [p.of(parts)]) if parts.is_Add else None


def linearity(p: Problem) -> Worked | None:
    """Term by term, unless the terms may diverge apart or each has a plain antiderivative."""
    return None if p.f.is_rational_function(p.x) else term_by_term(p)


def standard_normal(p: Problem) -> Worked | None:
    """z^n exp(-z^2/2) in Phi and phi. By parts, each z^2 gives a boundary term and a factor."""
    power, bell = polynomial_part(p.f, p.x)
    n = sympy.degree(power, p.x)
    if bell != exp(-(p.x**2) / 2) or power != p.x**n:
        return None
    value = _normal_moment(n, p.lo, p.hi)
    return Worked(("standard normal integral",), [Summand(sqrt(2 * pi), value)])


def _normal_moment(n: int, lo: Expr, hi: Expr) -> Expr:
    if n == 0:
        first, last = ((1 + sympy.sign(z)) / 2 if z.is_infinite else Phi(z) for z in (lo, hi))
        return last - first
    first, last = (S.Zero if z.is_infinite else z ** (n - 1) * phi(z) for z in (lo, hi))
    first, last = (end.xreplace({phi(0): 1 / sqrt(2 * pi)}) for end in (first, last))
    return first - last + ((n - 1) * _normal_moment(n - 2, lo, hi) if n > 1 else 0)


def symmetry(p: Problem) -> Worked | None:
    """Fold an even integrand onto the right half, if the certificate does."""
    mirrored = p.f.xreplace({p.x: -p.x})
    if p.lo != -p.hi or not isinstance(_first_move(_goal(p)), certificates.Symmetry):
        return None
    if mirrored == -p.f:
        return evaluated("the integrand is odd", S.Zero)
    folded = p.of(2 * p.f, lo=S.Zero)
    return Worked(("the integrand is even",), [folded]) if mirrored == p.f else None


def finish(p: Problem) -> Worked | None:
    """The value, if the certificate has an antiderivative or a named rule for it."""
    move, (base, power) = _first_move(goal := _goal(p)), p.f.as_base_exp()
    if p.f.is_polynomial(p.x):
        move = certificates.Antiderivative(sympy.Poly(p.f, p.x).integrate().as_expr())
    elif (line := linear(base, p.x)) and not power.has(p.x) and p.facts.is_nonzero(power + 1):
        move = certificates.Antiderivative(base ** (power + 1) / ((power + 1) * line[1]))
    elif isinstance(p.f, exp) and (line := linear(p.f.exp, p.x)):
        move = certificates.Antiderivative(p.f / line[1])
    if isinstance(move, certificates.Antiderivative) and not move.function.has(held.erf):
        first, last = goal.form.ends(move.function)
        if first is not None and last is not None:
            reason = ("antiderivative ", from_sympy(textbook(move.function, p.inside)))
            increment = tidy(last, p.facts) - tidy(first, p.facts)
            return Worked(reason, [Summand(S.One, textbook(increment, p.facts))])
    if isinstance(move, certificates.ByRule) and (found := p.solved()):
        name = move.rule.reason
        name = name[0].lower() + name[1:] if name.split()[0] in _COMMON_NOUNS else name
        return evaluated(f"differentiate the {name}" if move.moments else name, found[0])
    return None


_COMMON_NOUNS = ("Gamma", "Beta", "Lower", "Upper", "Incomplete", "Integral")

# In the order in which they are tried.
MOVES: tuple[Move, ...] = (
    split_the_range,
    take_out_constants,
    expand_the_logarithm,
    complete_the_square,
    standardise,
    known_kernel,
    substitute,
    partial_fractions,
    by_parts,
    linearity,
    standard_normal,
    symmetry,
    finish,
)
