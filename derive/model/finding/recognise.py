"""Naming the family of a density. Its kernel suggests parameters, and `verify` checks them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

import sympy
from sympy import Add, Expr, Mul, Symbol, oo

from derive.model.families import FAMILIES, NamedLaw
from derive.model.finding.found import FoundLaw
from derive.model.probability.space import only_if
from derive.notation import plain
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import factor_list
from derive.proof.claims.binders import fresh, substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.normal import simplify
from derive.proof.search.tidying import tidy
from numeric import held

MAX_SECONDS = 10  # for each check of a guess


def named(found: FoundLaw, facts: Assumptions) -> FoundLaw:
    """The law with its family named, if it has one. `density` may lack its constant factor."""
    if found.named:
        return found
    kernel = kernel_of(found.density, found.letter)
    guesses = _discrete if found.integer else _continuous
    inside = facts.within(found.letter, found.low, found.high, integer=found.integer)
    for guess in guesses(kernel, found.letter, found.low, found.high, inside):
        if any(x.has(found.letter, sympy.zoo, sympy.nan, oo, -oo) for x in guess.arguments):
            continue
        law = guess.replacing(lambda x: tidy(x, facts))
        if (allowed := is_a_law(law, facts)).status != "proved":
            continue
        if (same := _is_proportional(kernel, found, law, facts)).status == "proved":
            verdict = Verdict.by(Axiom.SAME_KERNEL, found.verdict, allowed, same)
            return replace(FoundLaw.of(law, found.letter, verdict), lines=found.lines)
    return found


def kernel_of(density: Expr, x: Symbol) -> Expr:
    """The factors of a density that depend on its argument."""
    kept = []
    for factor in Mul.make_args(density):
        if isinstance(factor, sympy.exp):
            factor = sympy.exp(Add(*(t for t in Add.make_args(factor.exp) if x in t.free_symbols)))
        if x in factor.free_symbols:
            kept.append(factor)
    return Mul(*kept)


def is_a_law(law: NamedLaw, facts: Assumptions) -> Verdict:
    """The verdict that the parameters are ones that the family allows."""
    needs = [c for c in law.conditions() if not facts.implies(c)]
    needs += [sympy.Eq(held.floor(n), n) for n in law.counts if not facts.is_integer(n)]
    verdicts = []
    for need in needs:
        verdicts.append(verdict := verify(need, assume=facts, timeout=MAX_SECONDS))
        if verdict.status != "proved":
            return replace(verdict, reason=f"{law} needs {plain(need)}. {verdict.reason}")
    return Verdict.combine(verdicts)


def _is_proportional(kernel: Expr, found: FoundLaw, law: NamedLaw, facts: Assumptions) -> Verdict:
    """f(x) g(y) = f(y) g(x) on the law's support, outside which f is 0."""
    x, (low, high) = found.letter, law.ends
    for smaller, larger in ((low, found.low), (found.high, high)):
        if smaller == -oo or larger in (oo, smaller):
            continue
        if smaller == oo or larger == -oo or not facts.is_nonnegative(larger - smaller):
            return Verdict("undecided", "The supports differ.")
    y = fresh(x.name, kernel, *law.arguments, *facts.relations, *facts.integers)
    for point in (x, y):
        facts = facts.within(point, low, high, integer=found.integer)
    f = only_if(found.variable("").takes(x, facts), kernel, facts)
    g = kernel_of(law.density(x), x)
    return verify(f * substitute(g, {x: y}), substitute(f, {x: y}) * g, facts, timeout=MAX_SECONDS)


def _discrete(
    kernel: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions
) -> Iterator[NamedLaw]:
    """By the ratio of consecutive terms, which is c (k + a)... / (k + b)... in each family."""
    if (low, high) == (0, 1):
        ends = [substitute(kernel, {k: sympy.Integer(i)}) for i in (0, 1)]
        yield FAMILIES["Bernoulli"](p=ends[1] / Add(*ends))
    kernel = kernel.replace(
        held.beta, lambda a, b: held.gamma(a) * held.gamma(b) / held.gamma(a + b)
    )
    c, factors = factor_list(simplify(substitute(kernel, {k: k + 1}) / kernel, facts))
    above: list[Expr] = []
    below: list[Expr] = []
    for factor, power in dict(factors).items():
        if k not in factor.free_symbols:
            c *= factor**power
        elif line := linear(factor, k):
            c *= line[0] ** power
            (above if power > 0 else below).extend([-line[1]] * abs(power))
        else:
            return
    if not (above or below):
        if high == oo:
            yield FAMILIES["Geometric"](p=1 - c, start=low)
        else:
            yield FAMILIES["DiscreteUniform"](a=low, b=high)
    if 1 in below:
        below.remove(1)
    else:
        above.append(sympy.S.One)
    if not (above or below):
        yield FAMILIES["Poisson"](mean=c)
    elif len(above) == 1 and not below and high == oo:
        yield FAMILIES["NegativeBinomial"](size=above[0], prob=1 - c)
    elif len(above) == 1 and not below:
        yield FAMILIES["Binomial"](n=-above[0], p=c / (c - 1))
    elif (len(above), len(below)) == (2, 1):
        for a, b in permutations(above):
            yield FAMILIES["BetaBinomial"](n=-a, a=b, b=a + 1 - below[0])
        for a, b in permutations(above):
            yield FAMILIES["Hypergeometric"](population=below[0] - a - b - 1, marked=-a, draws=-b)


def _continuous(
    kernel: Expr, x: Symbol, low: Expr, high: Expr, facts: Assumptions
) -> Iterator[NamedLaw]:
    """By the coefficients of x, x^2, log(x) and so on, in the logarithm of the kernel."""
    c, log_x, law = _logarithm(kernel, x), held.log(x), FAMILIES
    present = {term for term, coefficient in c.items() if coefficient != 0}
    if not present:
        yield law["Uniform"](a=low, b=high)
    elif present <= {log_x, held.log(x - 1)} and high == 1:
        yield law["Beta"](a=c[log_x] + 1, b=c[held.log(x - 1)] + 1)
    elif present == {log_x}:
        yield law["Pareto"](shape=-c[log_x] - 1, scale=low)
    elif present == {x}:
        yield law["Exponential"](rate=-c[x])
    elif present == {x, log_x}:
        if c[x] == -sympy.S.Half:
            yield law["ChiSquared"](k=2 * c[log_x] + 2)
        yield law["Gamma"](shape=c[log_x] + 1, rate=-c[x])
    elif present <= {x, x**2}:
        yield law["Normal"](mean=-c[x] / (2 * c[x**2]), variance=-1 / (2 * c[x**2]))
    elif present == {1 / x, log_x}:
        yield law["InverseGamma"](shape=-c[log_x] - 1, scale=-c[1 / x])
    elif present == {x, 1 / x, log_x}:
        yield law["InverseGaussian"](mean=sympy.sqrt(c[1 / x] / c[x]), shape=-2 * c[1 / x])
    elif present <= {log_x, log_x**2}:
        variance = -1 / (2 * c[log_x**2])
        yield law["LogNormal"](meanlog=(c[log_x] + 1) * variance, sdlog=sympy.sqrt(variance))
    elif len(others := present - {x, log_x}) == 1:
        yield from _with_one_more_term(others.pop(), c, x, facts)


def _with_one_more_term(
    term: Expr, c: dict[Expr, Expr], x: Symbol, facts: Assumptions
) -> Iterator[NamedLaw]:
    law, inner = FAMILIES, term.args[0]
    if term.is_Pow and inner == x:
        if term.exp == 2:
            yield law["Rayleigh"](scale=sympy.sqrt(-1 / (2 * c[term])))
        yield law["Weibull"](shape=term.exp, scale=(-c[term]) ** (-1 / term.exp))
    elif isinstance(term, held.Abs) and (line := linear(inner, x)):
        yield law["Laplace"](location=line[1], scale=-1 / (c[term] * held.Abs(line[0])))
    elif isinstance(term, sympy.exp) and (line := linear(inner, x)):
        scale = -1 / line[0]
        yield law["Gumbel"](location=line[1] + scale * held.log(-c[term]), scale=scale)
    elif isinstance(term, held.log) and linear(inner, x):
        d1 = 2 * c[held.log(x)] + 2
        yield law["FRatio"](d1=d1, d2=-2 * c[term] - d1)
    elif isinstance(term, held.log) and (p := inner.as_poly(x)) and p.degree() == 2:
        a, b, d = p.all_coeffs()
        if c[term] == -1:
            yield law["Cauchy"](location=-b / (2 * a), scale=sympy.sqrt(d / a - b**2 / (4 * a**2)))
        yield law["StudentT"](nu=-2 * c[term] - 1)
    elif isinstance(term, held.log) and len(terms := _coefficients(inner, x)) == 2:
        wave = next(t for t in terms if t != 1)
        if 1 in terms and isinstance(wave, sympy.exp) and (line := linear(wave.exp, x)):
            centre = line[1] + held.log(terms[1] / terms[wave]) / line[0]
            yield law["Logistic"](location=centre, scale=1 / held.Abs(line[0]))


def _logarithm(kernel: Expr, x: Symbol) -> dict[Expr, Expr]:
    """The coefficient of each function of x in the logarithm. Signs and constants are ignored."""

    def log(f: Expr) -> Expr:
        base, exponent = f.as_base_exp()
        if x not in f.free_symbols:
            return sympy.S.Zero
        if f.is_Mul:
            return Add(*map(log, f.args))
        if x not in base.free_symbols:
            return exponent * held.log(base)
        if f.is_Pow:
            return exponent * log(f.base)
        if line := linear(f, x):
            return held.log(x - line[1])
        joined = sympy.factor_terms(sympy.together(f))
        return log(joined) if joined.is_Mul else held.log(f)

    terms = _coefficients(log(kernel), x)
    terms.pop(sympy.S.One, None)
    return terms


def _coefficients(total: Expr, x: Symbol) -> dict[Expr, Expr]:
    """A sum as coefficients of functions of x. Powers are split as if all were positive."""
    hidden = {p: sympy.Dummy() for p in total.atoms(held.Sum, held.Product)}
    hidden = {p: name for p, name in hidden.items() if x not in p.free_symbols}
    total = total.xreplace(hidden).replace(
        lambda f: isinstance(f, held.log) and f.args[0].is_Mul and x in f.args[0].args,
        lambda f: held.log(x) + held.log(f.args[0] / x),
    )
    found: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for term in Add.make_args(sympy.expand(total, force=True, log=False)):
        coefficient, part = term.as_independent(x, as_Add=False)
        found[part] += coefficient.xreplace({name: p for p, name in hidden.items()})
    return found
