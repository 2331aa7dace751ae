"""A textbook's moves on a sum: cancel against a factorial, shift the index, name the series."""

import sympy
from sympy import Expr, Mul, S, oo

from derive.model.worked.moves import (
    Move,
    Problem,
    Summand,
    Worked,
    evaluated,
    linear,
    polynomial_part,
    take_out_constants,
)
from derive.notation import from_sympy, plain, tree
from derive.proof.claims.binders import substitute
from derive.proof.kernel.sums import rules
from derive.proof.search.tidying import tidy
from numeric import held

MAX_DEGREE = 3
MAX_WRITTEN = 6  # terms
MAX_REASON = 30  # characters


def _falling(x: Expr, m: int) -> Expr:
    return Mul(*(x - i for i in range(m)))


def _falling_order(polynomial: Expr, x: Expr) -> int | None:
    """m, if the polynomial is x (x - 1) ... (x - m + 1)."""
    return next((m for m in range(MAX_DEGREE + 1) if polynomial == _falling(x, m)), None)


def _geometric(p: Problem) -> tuple[Expr, Expr, Expr]:
    """c, r and g such that f is c r^x g. The q^(n - x) of a binomial sum stays in g."""
    constant, ratio, rest = S.One, S.One, S.One
    for part in Mul.make_args(p.f):
        base, power = part.as_base_exp()
        line = None if base.has(p.x) else linear(power, p.x)
        if line and not (p.hi != oo and line == (p.hi, -1)):
            constant, ratio = constant * base ** line[0], ratio * base ** line[1]
        else:
            rest *= part
    return constant, ratio, rest


def _power(base: Expr, x: Expr) -> Expr:
    return S.One if base == 1 else base**x


def write_out(p: Problem) -> Worked | None:
    """A sum of a few terms, one by one."""
    if not (p.lo.is_Integer and p.hi.is_Integer and 0 <= p.hi - p.lo < MAX_WRITTEN):
        return None
    terms = (substitute(p.f, {p.x: S(k)}) for k in range(p.lo, p.hi + 1))
    return Worked(("write out the terms",), [Summand(S.One, term) for term in terms])


def collect_powers(p: Problem) -> Worked | None:
    """p^x s^x as (p s)^x, with the constants in front."""
    powers = [g for g in Mul.make_args(p.f) if g.as_base_exp()[1].has(p.x)]
    constant, ratio, rest = _geometric(p)
    if len([g for g in powers if g not in Mul.make_args(rest)]) < 2:
        return take_out_constants(p)
    new = p.of(_power(ratio, p.x) * rest).times(constant)
    return Worked(("collect powers" if new.constant == 1 else "take out constants",), [new])


def falling_factorials(p: Problem) -> Worked | None:
    """x^2 = x (x - 1) + x, which suits a factorial, a binomial coefficient or a power of x."""
    x, (polynomial, rest) = p.x, polynomial_part(p.f, p.x)
    if rest == 1 or _falling_order(polynomial, x) is not None:
        return None
    left, weights = sympy.Poly(polynomial, x), {}
    if left.degree() > MAX_DEGREE or not (p.hi == oo or rest.has(held.binomial)):
        return None
    while not left.is_zero:
        weights[_falling(x, left.degree())] = left.LC()
        left -= sympy.Poly(left.LC() * _falling(x, left.degree()), x)
    written = from_sympy(sympy.Add(*(weight * g for g, weight in weights.items())))
    identity = tree.Relation((from_sympy(polynomial), written), ("=",))
    is_telling = written != from_sympy(polynomial) and len(plain(identity)) <= MAX_REASON
    reason = (identity,) if is_telling else ("linearity",)
    return Worked(reason, [p.of(g * rest).times(weight) for g, weight in weights.items()])


def cancel_factorial(p: Problem) -> Worked | None:
    """x/x! = 1/(x - 1)!, x C(n, x) = n C(n - 1, x - 1), and (x + 1) x! = (x + 1)!."""
    x, parts = p.x, Mul.make_args(p.f)
    if {1 / (x + 1), 1 / held.factorial(x)} <= {*parts}:
        f = p.f * (x + 1) * held.factorial(x) / held.factorial(x + 1)
        return Worked(("absorb into the factorial",), [p.of(f)])
    polynomial, rest = polynomial_part(p.f, x)
    if not (m := _falling_order(polynomial, x)) or p.lo not in range(m + 1):
        return None
    if 1 / held.factorial(x) in parts:
        f = rest * held.factorial(x) / held.factorial(x - m)
        return Worked(("drop zero terms and cancel",), [p.of(f, lo=S(m))])
    if (choose := held.binomial(p.hi, x)) in parts:
        new = p.of(rest / choose * held.binomial(p.hi - m, x - m), lo=S(m))
        return Worked(("absorption identity",), [new.times(_falling(p.hi, m))])
    return None


def shift_the_index(p: Problem) -> Worked | None:
    """j = x - m, where (x - m)! or C(n, x - m) stands, or a geometric series starts at m."""
    x = p.x
    calls = sympy.ordered(p.f.atoms(held.factorial, held.binomial))
    offsets = [x - call.args[-1] for call in calls if call.has(x)]
    if p.hi == oo and _geometric(p)[2] == 1:
        offsets = [p.lo]
    if len(offsets) != 1 or (m := offsets[0]) == 0 or m.has(x):
        return None
    j = p.letter("jikm")
    hi = oo if p.hi == oo else p.hi - m
    shifted = Problem(p.kind, p.f.xreplace({x: j + m}), j, p.lo - m, hi, p.facts, p.taken)
    constant, ratio, rest = _geometric(shifted)
    reason = ("shift the index, ", tree.Relation((from_sympy(j), from_sympy(x - m)), ("=",)))
    return Worked(reason, [shifted.of(_power(ratio, j) * rest).times(constant)])


def known_series(p: Problem) -> Worked | None:
    """The binomial theorem, and the geometric series with its derivatives."""
    x, (constant, ratio, rest) = p.x, _geometric(p)
    if p.lo == 0 and p.hi != oo:
        other, power = (rest / held.binomial(p.hi, x)).as_base_exp()
        if other == 1 or (power == p.hi - x and not other.has(x)):
            total = tree.Add((from_sympy(ratio), from_sympy(other)))
            value = tree.Pow(total, from_sympy(p.hi))
            return Worked(("binomial theorem",), [Summand(constant, value)])
    m = _falling_order(rest, x)
    if p.hi != oo or m is None or p.lo not in range(m + 1):
        return None
    weight = tidy(constant * ratio**m, p.facts)
    reason = "differentiate the geometric series" if m else "geometric series"
    rest_of_one = tree.Add((tree.Number("1"), tree.Neg(from_sympy(ratio))))
    below = tree.Pow(rest_of_one, from_sympy(S(m + 1))) if m else rest_of_one
    return Worked((reason,), [Summand(weight, tree.Div(from_sympy(sympy.factorial(m)), below))])


def finish(p: Problem) -> Worked | None:
    """The value, if its proof uses a series that has a name."""
    if not (found := p.solved()):
        return None
    value, reasons = found
    names = (rule.reason for rule in (*rules.HYPERGEOMETRIC, *rules.CLASSICAL))
    used = {reason.lower() for reason in reasons}
    default = "sums of powers" if p.f.is_polynomial(p.x) else None
    reason = next((name for name in names if name.lower() in used), default)
    return evaluated(reason, value) if reason else None


# In the order in which they are tried.
MOVES: tuple[Move, ...] = (
    write_out,
    collect_powers,
    falling_factorials,
    cancel_factorial,
    shift_the_index,
    known_series,
    finish,
)
