"""A textbook's rules for a mean or a variance: linearity, independence and conditioning."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations

import sympy
from sympy import Add, Basic, Dummy, Expr, Indexed, Mul, S

from derive.errors import InputError
from derive.model import algebra
from derive.model.operators.bayes import posterior
from derive.model.probability.space import Space
from derive.model.probability.variables import Ranged
from derive.model.worked.moves import Suggestion
from derive.notation import from_sympy, to_sympy, tree
from derive.notation.editing import fresh_name, names_in, replace_parts
from derive.notation.layout import times
from derive.notation.operators import RandomOperator
from derive.notation.tree import Node
from derive.proof import Assumptions
from derive.proof.search.textbook import textbook
from derive.proof.search.tidying import factor, length
from numeric import held

MAX_TERMS = 5

_ONE, _TWO = tree.Number("1"), tree.Number("2")


def operators_in(node: Node) -> list[tree.Operator]:
    """The outermost Pr, E, Var and the like, each once."""
    if isinstance(node, tree.Operator):
        return [node]
    return list(dict.fromkeys(x for part in tree.children(node) for x in operators_in(part)))


def cleaned(node: Node) -> Node:
    """After a substitution: -(a - b) as b - a, and a*1 as a."""
    match node := tree.map_children(node, cleaned):
        case tree.Neg(tree.Neg(inner)):
            return inner
        case tree.Neg(tree.Add(terms)) if any(isinstance(x, tree.Neg) for x in terms):
            turned = (cleaned(tree.Neg(x)) for x in terms)
            return algebra.total(sorted(turned, key=lambda x: isinstance(x, tree.Neg)))
        case tree.Mul(factors) if _ONE in factors:
            return times([x for x in factors if x != _ONE])
    return node


def _capitals_last(node: Node) -> Node:
    """exp(t X), and not exp(X t)."""
    node = tree.map_children(node, _capitals_last)
    if not isinstance(node, tree.Mul):
        return node
    return tree.Mul(tuple(sorted(node.factors, key=lambda x: any(map(str.isupper, names_in(x))))))


def _op(name: str, *operands: Expr | Node, given: tuple[Node, ...] = ()) -> tree.Operator:
    nodes = (x if isinstance(x, Node) else _capitals_last(from_sympy(x)) for x in operands)
    return tree.Operator(name, tuple(nodes), given)


class MeanRules:
    """Each rule rewrites one operator in simpler ones. `value` gives an operator's closed form."""

    def __init__(self, space: Space, facts: Assumptions, value: Callable[[Node], Node]) -> None:
        self.space, self.facts, self.value = space, facts, value

    def rewritten(self, line: Node) -> Iterator[Suggestion]:
        """What each rule makes of the line, on every operator that it fits."""
        means = [x for x in operators_in(line) if x.name in ("E", "Var", "Cov")]
        means = [x for x in means if not to_sympy(x.arguments[0]).is_Matrix]
        for rule in (
            self._inner_means,
            self._mean_squared_error,
            self._linearity,
            self._of_a_sum,
            self._of_a_product,
            self._by_conditioning,
            self._under_the_posterior,
        ):
            with suppress(InputError):
                if made := {x: new for x in means if (new := rule(x, to_sympy(x.arguments[0])))}:
                    reasons = dict.fromkeys(reason for _, reason in made.values())
                    reason = tuple(part for words in reasons for part in ("; ", *words))[1:]
                    moved = replace_parts(line, {x: value for x, (value, _) in made.items()})
                    yield cleaned(moved), reason

    # What is random, and what is independent

    def _is_random(self, g: Basic) -> bool:
        """E[X] is a constant, and E[X | Y] is not."""
        if isinstance(g, RandomOperator):
            return any(isinstance(x, Expr) for x in g.given)
        return g in self.space.random or any(map(self._is_random, g.args))

    def _are_independent(self, *parts: Expr) -> bool:
        sources = [{*map(id, self.space.sources(self.space.expanded(x)))} for x in parts]
        return all(a.isdisjoint(b) for a, b in combinations(sources, 2))

    def _terms(self, g: Expr) -> dict[Expr, Expr]:
        """The coefficient of each random term. The constant is that of 1."""
        hidden = {x: Dummy() for x in g.atoms(RandomOperator)}
        back = {name: x for x, name in hidden.items()}
        if hidden:  # as in (X - E[X])^3
            g = sympy.expand_multinomial(g.xreplace(hidden)).xreplace(back)
        terms: dict[Expr, Expr] = {}
        for term in Add.make_args(g):
            random, constants = sympy.sift(Mul.make_args(term), self._is_random, binary=True)
            inner = self._terms(random[0]) if len(random) == 1 and random[0].is_Add else None
            for shape, weight in (inner or {Mul(*random): S.One}).items():
                terms[shape] = terms.get(shape, S.Zero) + weight * Mul(*constants)
        return {x: self._short(weight) for x, weight in terms.items() if weight != 0}

    def _short(self, weight: Expr) -> Expr:
        if not weight.is_Add or weight.has(RandomOperator):
            return weight
        return min(weight, textbook(factor(weight, self.facts), self.facts), key=length)

    def _one_member(self, total: Expr) -> Expr | None:
        """The first term of a sum over a sample, if all terms have one law and are independent."""
        if not self._is_over_a_sample(total):
            return None
        i, low, _ = total.limits[0]
        members = {x: self.space.variable(x.base.label) for x in total.function.atoms(Indexed)}
        is_alike = all(
            isinstance(v, Ranged) and v.index not in v.mentions for v in members.values()
        )
        if (
            low != 1
            or not is_alike
            or total.function.xreplace(dict.fromkeys(members, Dummy())).has(i)
        ):
            return None
        first = {
            x: x.base[1] if getattr(v, "index", None) else x.base.label for x, v in members.items()
        }
        return total.function.xreplace(first)

    def _is_over_a_sample(self, total: Expr) -> bool:
        """Is it a sum whose i-th term is a function of the i-th members of independent families?"""
        if not isinstance(total, held.Sum) or len(total.limits) > 1:
            return False
        term, i = total.function, total.limits[0][0]
        members = [x for x in term.atoms(Indexed) if x.indices == (i,)]
        others = term.xreplace({x: Dummy() for x in members})
        has_parents = any(v.mentions & self.space.random for v in self.space.sources(term))
        return not (self._is_random(others) or has_parents)

    # The rules. Each takes an operator and its first operand.

    def _inner_means(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """E[E[Y | N]] = E[N p]."""
        inner = operators_in(mean.arguments[0])
        if not any(self._is_random(to_sympy(x)) for x in inner):
            return None
        line = replace_parts(mean, {x: self.value(x) for x in inner})
        return line, ("the conditional law",)

    def _mean_squared_error(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """E[(T - c)^2] = Var[T] + (E[T] - c)^2, for a statistic T."""
        if mean.name != "E" or mean.given or not (g.is_Pow and g.exp == 2 and g.base.is_Add):
            return None
        random, constants = sympy.sift(g.base.args, self._is_random, binary=True)
        T, c = Add(*random), Add(*constants)
        if c == 0 or c.has(RandomOperator) or not self.space.expanded(T).has(held.Sum):
            return None
        bias = algebra.total([_op("E", T), from_sympy(c)])
        return tree.Add((_op("Var", T), tree.Pow(bias, _TWO))), ("variance plus squared bias",)

    def _linearity(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """E[a X + b] = a E[X] + b. Given an event, one integral is shorter."""
        if mean.name != "E":
            return self._bilinearity(mean, g)
        terms = {g: S.One} if mean.given else self._terms(g)
        if terms == {g: 1} or len(terms) > MAX_TERMS:
            return None
        parts = [(c, None if x == 1 else _op("E", x)) for x, c in terms.items()]
        line = _combination(parts)
        return from_sympy(to_sympy(line)) if g.has(RandomOperator) else line, ("linearity",)

    def _bilinearity(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """Var[a X + b Y] = a^2 Var[X] + b^2 Var[Y] + 2 a b Cov[X, Y], and the same of Cov."""
        if mean.given:
            return None
        h = to_sympy(mean.arguments[-1])
        first, second = self._terms(g), self._terms(h)
        if (first, second) == ({g: 1}, {h: 1}) or max(len(first), len(second)) > MAX_TERMS:
            return None
        weights: dict[tuple[Expr, ...], Expr] = {}
        for x, y in ((x, y) for x in first for y in second if 1 not in (x, y)):
            pair = tuple(sympy.ordered({x, y}))
            weights[pair] = weights.get(pair, S.Zero) + first[x] * second[y]
        kept = [pair for pair in weights if len(pair) == 1 or not self._are_independent(*pair)]
        parts = [(weights[x], _op("Cov" if x[1:] else "Var", *x)) for x in sorted(kept, key=len)]
        reason = "bilinearity" if len(weights) > 1 else "take out constants"
        return _combination(parts), (reason if len(kept) == len(weights) else "independence",)

    def _of_a_sum(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """The mean or the variance of a sum over a sample, whose size may be random."""
        total = self.space.expanded(g) if g.is_Symbol else g
        if mean.given or mean.name == "Cov" or not self._is_over_a_sample(total):
            return None
        term, size = self._one_member(total), total.limits[0][2]
        if not self._is_random(size):
            reason = "linearity" if mean.name == "E" else "independence"
            if term is not None:
                return algebra.weighted(size, _op(mean.name, term)), (reason,)
            each = _op(mean.name, total.function)
            return tree.Call("Sum", (each, from_sympy(total.limits[0]))), (reason,)
        if term is None or not self._are_independent(size, total.function):
            return None
        within = tree.Mul((_op("E", size), _op(mean.name, term)))
        if mean.name == "E":
            return within, ("Wald's identity",)
        between = tree.Mul((_op("Var", size), tree.Pow(_op("E", term), _TWO)))
        return tree.Add((within, between)), ("the law of total variance",)

    def _of_a_product(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """E[X Y] = E[X] E[Y], and so the generating function of a sum."""
        if mean.name != "E" or mean.given:
            return None
        factors = Mul.make_args(g)
        if isinstance(g, sympy.exp):
            terms = self._terms(self.space.expanded(g.exp))
            factors = tuple(sympy.exp(c * x) for x, c in terms.items())
            (total, c), *others = terms.items()
            term = None if others else self._one_member(total)
            if term is not None and not self._is_random(size := total.limits[0][2]):
                return tree.Pow(_op("E", sympy.exp(c * term)), from_sympy(size)), ("independence",)
        if factors[1:] and all(map(self._is_random, factors)) and self._are_independent(*factors):
            return tree.Mul(tuple(_op("E", x) for x in factors)), ("independence",)
        return None

    def _by_conditioning(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """The laws of total expectation and variance, for a variable with one random parameter."""
        variable = self.space.variable(g) if mean.name != "Cov" and not mean.given else None
        if not isinstance(variable, Ranged):
            return None
        parents = variable.mentions & self.space.random
        if len(parents) != 1 or any(x.has(*parents) for x in variable.formulas.atoms(Indexed)):
            return None
        given = (from_sympy(*parents),)
        within = _op("E", _op(mean.name, g, given=given))
        if mean.name == "E":
            return within, ("the law of total expectation",)
        between = _op("Var", _op("E", g, given=given))
        return tree.Add((within, between)), ("the law of total variance",)

    def _under_the_posterior(self, mean: tree.Operator, g: Expr) -> Suggestion | None:
        """A mean given data, as an integral against a posterior that has a name."""
        given, random = [to_sympy(x) for x in mean.given], g.free_symbols & self.space.random
        if mean.name == "Cov" or not given or any(isinstance(x, Expr) for x in given):
            return None
        event = sympy.And(*given)
        if len(random) != 1 or event.has(*random) or g.has(RandomOperator, Indexed):
            return None
        (theta,) = random
        found = posterior(theta, event, self.space, self.facts)
        if not (found and found.named and isinstance(prior := self.space.variable(theta), Ranged)):
            return None
        taken = {
            *self.facts.names,
            *map(str, (g * found.density).free_symbols | event.free_symbols),
        }
        x = sympy.Symbol(fresh_name(taken, prior.letter.name))
        binder, density = held.Sum if found.integer else held.Integral, found.named.density(x)

        def moment(h: Expr) -> Node:
            return from_sympy(binder(h.xreplace({theta: x}) * density, (x, found.low, found.high)))

        line = moment(g)
        if mean.name == "Var":
            line = tree.Add((moment(g**2), tree.Neg(tree.Pow(line, _TWO))))
        return line, ("the posterior is ", found.named.node)


def _combination(parts: Sequence[tuple[Expr, tree.Operator | None]]) -> Node:
    """A weighted sum, with no leading minus if there is a choice."""
    parts = sorted(parts, key=lambda part: (part[0].could_extract_minus_sign(), part[1] is None))
    return algebra.total([algebra.weighted(weight, mean) for weight, mean in parts])
