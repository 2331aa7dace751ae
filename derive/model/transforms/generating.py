"""Weighted sums of independent terms, by multiplying their generating functions.

Some families are closed under sums: their generating function is a product of powers,
whose exponents add. A term of such a family is held as those exponents.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import sympy
from sympy import Add, Expr, Symbol, exp, oo

from derive.model.families import FAMILIES, NamedLaw
from derive.model.finding.found import FoundLaw, LawQuestion, Working
from derive.model.finding.recognise import named
from derive.model.probability.entries import aggregates, counter
from derive.model.prover_calls import tidied
from derive.model.samples.members import span_of
from derive.model.transforms.parts import Member, independent_groups, taken_in
from derive.model.transforms.rules import concluded
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.proof import Assumptions, Verdict
from derive.proof.claims.binders import substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.normal import simplify
from numeric import held

_ZERO, _ONE = sympy.S.Zero, sympy.S.One

# For each kind, E[exp(t*X)] with the amount a and the shared parameter s.
# A Cauchy variable has no such mean, and its entry is E[exp(I*t*X)].
GENERATING: dict[str, Callable[[Expr, Expr, Expr], Expr]] = {
    "Normal": lambda t, a, s: exp(a * t**2 / 2),
    "Cauchy": lambda t, a, s: exp(-a * held.Abs(t)),
    "Gamma": lambda t, a, s: (1 - s * t) ** -a,
    "InverseGaussian": lambda t, a, s: exp(a * (1 - sympy.sqrt(1 - 2 * s * t))),
    "Poisson": lambda t, a, s: exp(a * (exp(t) - 1)),
    "Binomial": lambda t, a, s: (1 - s + s * exp(t)) ** a,
    "NegativeBinomial": lambda t, a, s: (s / (1 - (1 - s) * exp(t))) ** a,
}

# Each family as a kind, with its amount, its shared parameter and its shift.
_AS_SUMMAND: dict[str, Callable[..., tuple]] = {
    "Normal": lambda mean, variance: ("Normal", variance, _ONE, mean),
    "Cauchy": lambda location, scale: ("Cauchy", scale, _ONE, location),
    "Gamma": lambda shape, rate: ("Gamma", shape, 1 / rate),
    "Exponential": lambda rate: ("Gamma", _ONE, 1 / rate),
    "ChiSquared": lambda k: ("Gamma", k / 2, 2 * _ONE),
    "InverseGaussian": lambda mean, shape: ("InverseGaussian", shape / mean, mean**2 / shape),
    "Poisson": lambda mean: ("Poisson", mean, _ONE),
    "Bernoulli": lambda p: ("Binomial", _ONE, p),
    "Binomial": lambda n, p: ("Binomial", n, p),
    "Geometric": lambda p, start: ("NegativeBinomial", _ONE, p, start),
    "NegativeBinomial": lambda size, prob: ("NegativeBinomial", size, prob),
}


@dataclass(frozen=True)
class Summand:
    """`shift` plus a variable whose generating function is GENERATING[kind]."""

    kind: str
    amount: Expr  # adds over independent terms
    shared: Expr  # must be the same in each term. A Gamma's scale, which may be negative here
    shift: Expr = _ZERO
    premises: tuple[Verdict, ...] = ()

    @staticmethod
    def of(found: FoundLaw | None) -> "Summand | None":
        """A law as a summand, if its family is closed under sums."""
        if not (found and found.named and (read := _AS_SUMMAND.get(found.named.family.name))):
            return None
        return replace(Summand(*read(**found.named.parameters)), premises=(found.verdict,))

    def function(self, t: Symbol) -> Expr:
        unit = sympy.I if self.kind == "Cauchy" else 1
        return exp(unit * t * self.shift) * GENERATING[self.kind](t, self.amount, self.shared)

    def times(self, weight: Expr, facts: Assumptions) -> "Summand | None":
        """The summand of a multiple, if that is of the same kind."""
        moved = replace(self, shift=weight * self.shift)
        if weight == 1:
            return self
        if not facts.is_real(weight) or FAMILIES[self.kind].integer:
            return None
        if self.kind == "Normal":
            return replace(moved, amount=weight**2 * self.amount)
        if self.kind == "Cauchy":
            size = sign * weight if (sign := facts.sign(weight)) else held.Abs(weight)
            return replace(moved, amount=size * self.amount)
        return replace(moved, shared=simplify(weight * self.shared, facts))

    def law(self, sign: int) -> NamedLaw:
        """The law of sign*(X - shift), or of X itself if the family has a location."""
        a, s = self.amount, sign * self.shared
        if self.kind == "Gamma" and s == 2 and a != 1:
            return FAMILIES["ChiSquared"](k=2 * a)
        spread = {"scale": s} if sympy.denom(s).is_number and s != 1 else {"rate": 1 / s}
        if self.kind == "Gamma" and a == 1:
            return FAMILIES["Exponential"](**spread)
        parameters = {
            "Normal": {"mean": self.shift, "variance": a},
            "Cauchy": {"location": self.shift, "scale": a},
            "Gamma": {"shape": a, **spread},
            "InverseGaussian": {"mean": a * s, "shape": a**2 * s},
            "Poisson": {"mean": a},
            "Binomial": {"n": a, "p": s},
            "NegativeBinomial": {"size": a, "prob": s},
        }
        return FAMILIES[self.kind](**parameters[self.kind])


def by_generating_function(question: LawQuestion) -> FoundLaw | None:
    """The law of c + a*X + Sum(w[i]*Y[i], (i, 1, n)), if the terms are of one kind."""
    terms, facts = linear_terms(question.quantity, question), question.facts
    parts = [part for part in terms if part != 1]
    if len(parts) == 1 and not (parts[0].is_Symbol or isinstance(parts[0], held.Sum)):
        return None  # a function of one part, for the other methods
    if (total := _summand(question)) is None:
        return None
    sign = facts.sign(total.shared) if total.kind in ("Gamma", "InverseGaussian") else 1
    shift = _ZERO if total.kind in ("Normal", "Cauchy") else simplify(total.shift, facts)
    is_integer = FAMILIES[total.kind].integer
    if not sign or not (facts.is_integer if is_integer else facts.is_real)(shift):
        return None
    t = Symbol(fresh_name(taken_in(question), "t", "su"))
    name = "characteristic" if total.kind == "Cauchy" else "moment generating"
    step = Working(f"the {name} function of `{plain(question.quantity)}` is", total.function(t))
    centred = replace(question, quantity=sign * (question.quantity - shift))
    law, rule = total.law(sign), Axiom.GENERATING_FUNCTION
    found = concluded(centred, law, rule, *total.premises, steps=[step])
    if found is None or (sign, shift) == (1, 0):
        return found
    return moved(found, sign, shift)


def moved(found: FoundLaw, sign: int, shift: Expr) -> FoundLaw:
    """The law of shift + sign*X."""
    density = substitute(found.density, {found.letter: sign * (found.letter - shift)})
    ends = [sign * x if x.is_infinite else shift + sign * x for x in (found.low, found.high)]
    low, high = ends[::sign]
    lines = tuple((reason, density) for reason, _ in found.lines[-1:])
    return FoundLaw(found.letter, density, low, high, found.integer, found.verdict, lines=lines)


def linear_terms(expr: Expr, question: LawQuestion) -> dict[Expr, Expr]:
    """The weight of each random part, and of 1. Sums over one range become one sum."""
    random = question.space.random
    terms: dict[Expr, Expr] = defaultdict(lambda: _ZERO)
    bodies: dict[tuple, tuple[Expr, Expr]] = {}  # for each range: its first sum, and the body

    def collect(term: Expr, weight: Expr) -> None:
        factor, rest = term.as_independent(*random, as_Add=False)
        if not term.free_symbols & random:
            terms[_ONE] += weight * term
        elif rest.is_Add:
            for x in rest.args:
                collect(x, weight * factor)
        elif isinstance(rest, held.Sum) and rest in aggregates(rest, random):
            first, body = bodies.get(span_of(rest), (rest, _ZERO))
            i, scale = counter(first), weight * factor
            if i in (scale * rest).free_symbols or (rest.has(i) and i != counter(rest)):
                terms[rest] += scale
            else:
                body += scale * substitute(rest.function, {counter(rest): i})
                bodies[span_of(rest)] = first, body
        else:
            terms[rest] += weight * factor

    collect(expr, _ONE)
    for first, body in bodies.values():
        terms[held.Sum(body, *first.limits)] += 1
    return {part: weight for part, weight in terms.items() if weight != 0}


def _summand(question: LawQuestion) -> Summand | None:
    terms, facts = linear_terms(question.quantity, question), question.facts
    constant = terms.pop(_ONE, _ZERO)
    if not terms or len(independent_groups(terms, question.space)) < len(terms):
        return None
    found: list[Summand] = []
    for part, weight in terms.items():
        term = _of_part(part, question)
        if not (term := term and term.times(weight, facts)):
            return None
        if found and (term.kind != found[0].kind or facts.sign(term.shared - found[0].shared) != 0):
            return None
        found.append(term)
    premises = reduce(tuple.__add__, (term.premises for term in found))
    amount, shift = Add(*(x.amount for x in found)), Add(constant, *(x.shift for x in found))
    is_real = facts.is_real(constant)
    return Summand(found[0].kind, amount, found[0].shared, shift, premises) if is_real else None


def _of_part(part: Expr, question: LawQuestion) -> Summand | None:
    if isinstance(part, held.Sum):
        member = Member.of(part, question) if aggregates(part, question.space.random) else None
        if not (member and (one := _summand(member.question))):
            return None
        if member.varies(shared := tidied(one.shared, member.question.facts)):
            return None
        amount, shift = (tidied(x, member.question.facts) for x in (one.amount, one.shift))
        return replace(one, amount=member.total(amount), shared=shared, shift=member.total(shift))
    if (found := question.law_of(part)) is None:
        return None
    return Summand.of(named(found, question.facts)) or _from_its_end(found, question.facts)


def _from_its_end(found: FoundLaw, facts: Assumptions) -> Summand | None:
    """A law on a half-line may be a shifted or reflected Gamma, as that of log(U) is."""
    if found.integer or (found.low == -oo) == (found.high == oo) or found.low == 0:
        return None
    sign, end = (1, found.low) if found.high == oo else (-1, found.high)
    standard = Summand.of(named(moved(found, sign, -sign * end), facts))
    term = standard and standard.times(sign * _ONE, facts)
    return term and replace(term, shift=term.shift + end)
