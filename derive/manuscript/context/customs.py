"""Notation that statisticians use without defining it, such as F_X, KL and s_xy.

Each custom is tried only where the other side of the step spells it out, and is listed among the
conditions. A text may mean something else by it, so no step is doubted on this account.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from derive.manuscript.claims import WrittenClaim, unbracketed
from derive.manuscript.context.definitions import Glossary, Rewriting, samples
from derive.manuscript.context.probability import is_whole
from derive.manuscript.linear import is_moment
from derive.notation import plain, read, tree
from derive.notation.tex.shapes import all_names, map_operands, replaced
from derive.notation.tree import Node

Rule = Callable[[Node], Node | None]  # what to write for a part of a formula, if it applies
Custom = Iterator[tuple[str, Rule]]

_ONE, _TWO = tree.Number("1"), tree.Number("2")
_DENSITY = r"([A-Za-z](?:_\w)?)(?:\([^()|]*\))?"
_DIVERGENCE = re.compile(rf"{_DENSITY}(?:\|\||\\\||\\parallel ?){_DENSITY}")


def customs(claim: WrittenClaim, glossary: Glossary, is_sample: bool) -> list[Rewriting]:
    """The customs that may bear on a claim. `is_sample` says that its data are independent."""
    found = [*_sample_moments(claim, glossary)]
    if not claim.is_explicit:
        parts = list(claim.parts())
        for custom in (_inverses, _distributions, _densities, _information, _moments):
            found += custom(parts)
        found += _likelihoods(claim) if is_sample else ()
    return [
        # Once the name of a law is dropped, a definition must not bring in another law.
        Rewriting(name, partial(_throughout, rule), is_last=rule is _unconditional, is_firm=False)
        for name, rule in dict(found).items()
    ]


def _throughout(rule: Rule, node: Node) -> Node:
    node = map_operands(node, partial(_throughout, rule))
    return rule(node) or node


def _exchange(old: Node, new: Node) -> Rule:
    return {old: new}.get


def _calls(parts: list[Node], pattern: str) -> list[tree.Apply]:
    calls = (x for x in parts if isinstance(x, tree.Apply))
    return [x for x in calls if re.fullmatch(pattern, x.function.text)]


def _inverses(parts: list[Node]) -> Custom:
    """g(g^{-1}(y)) is y."""
    for call in filter(_undone, _calls(parts, ".*")):
        yield f"{call.function.text.replace('inverse', '')} invertible", _undone


def _undone(node: Node) -> Node | None:
    match node:
        case tree.Apply(tree.Name(f), (tree.Apply(tree.Name(g), (value,)),)) if f != g:
            if min(f, g, key=len) == max(f, g, key=len).replace("inverse", "", 1):
                return value
    return None


def _distributions(parts: list[Node]) -> Custom:
    """F_X(t) is Pr(X <= t), and f_X is its derivative or else Pr(X = t)."""
    for call in _calls(parts, "F_[A-Z]"):
        letter = call.function.text[2:]
        yield f"F_{letter} the distribution function of {letter}", partial(_cumulative, letter)
    for call in _calls(parts, "[fp]_[A-Z]"):
        name = call.function
        yield f"{name.text} the mass function of {name.text[2:]}", partial(_mass, name)


def _cumulative(letter: str, node: Node) -> Node | None:
    variable, function, density = (tree.Name(x + letter) for x in ("", "F_", "f_"))
    match node:
        case tree.Operator("Pr", (tree.Relation((x, t), ("<=" | ">" as sign,)),), ()):
            if x == variable and letter not in all_names(t):
                below = tree.Apply(function, (t,))
                return below if sign == "<=" else tree.Add((_ONE, tree.Neg(below)))
        case tree.Call("Derivative", (tree.Apply(f, (t,)), tree.Name() as by)) if f == function:
            return tree.Mul((tree.Apply(density, (t,)), tree.Call("Derivative", (t, by))))
        case tree.Call("Integral", (body, tree.Items((x, tree.Neg(tree.Constant("oo")), t)))):
            return tree.Apply(function, (t,)) if body == tree.Apply(density, (x,)) else None
    return None


def _mass(function: tree.Name, node: Node) -> Node | None:
    match node:
        case tree.Operator("Pr", (tree.Relation((tree.Name(x), t), ("=",)),), ()):
            if x == function.text[2:] and x not in all_names(t):
                return tree.Apply(function, (t,))
    return None


def _total(node: Node) -> tuple[Node, list[Node]]:
    """The body of a sum or integral over every value, with its variables."""
    match node:
        case tree.Call("Sum" | "Integral", (body, tree.Items() as span)) if is_whole(span):
            variable, where = plain(span.items[0]), span.items[1]
            is_named = isinstance(where, tree.Text) and where.text.startswith("\\")
            if not is_named or re.search(rf"\b{re.escape(variable[0].upper())}\b", plain(where)):
                body, inner = _total(body)
                return body, [span.items[0], *inner]
    return node, []


def _densities(parts: list[Node]) -> Custom:
    """A density sums to 1, and f_{X,Y} summed over y is f_X."""
    for part in parts:
        match _total(part):
            case tree.Apply(tree.Name(name), points), [variable] if points.count(variable) == 1:
                stem, *letters = name.split("_")
                is_density = stem in ("p", "q") or (
                    stem == "f" and (letters or "cal" in plain(part))
                )
                if is_density and len(points) == 1 and len(letters) < 2:
                    yield f"{name} a density", _exchange(part, _ONE)
                elif is_density and len(letters) == len(points) and "".join(letters).isupper():
                    rest = {x: point for x, point in zip(letters, points) if point != variable}
                    margin = tree.Name("_".join([stem, *rest]))
                    value = tree.Apply(margin, tuple(rest.values()))
                    yield f"{margin.text} a marginal of {name}", _exchange(part, value)


def _information(parts: list[Node]) -> Custom:
    """The sum of p log p is -H(X), and that of p log(p/q) is KL(p || q)."""
    entropies, divergences = _calls(parts, "[Hh]"), _calls(parts, "(D_)?KL")
    for part in parts if entropies or divergences else ():
        match _total(part):
            case tree.Mul((tree.Apply(p, points) as law, tree.Call("log", (inner, *_)))), variables:
                if not variables or set(points) != set(variables):
                    continue
                letters = tuple(tree.Name(plain(x).upper()) for x in points)
                for call in entropies if inner == law else ():
                    if call.arguments in ((law,), (p,)) or (call.arguments, p.text) == (
                        letters,
                        "p",
                    ):
                        yield f"{plain(call)} the entropy", _exchange(part, tree.Neg(call))
                for call in divergences:
                    of, to = (tree.Apply(tree.Name(x), points) for x in _compared(call))
                    if law == of and inner == tree.Div(of, to):
                        yield f"{plain(call)} the divergence", _exchange(part, call)


def _compared(divergence: tree.Apply) -> tuple[str, str]:
    """The p and q of `KL(P || Q)`."""
    texts = (x.text for x in tree.walk(divergence) if isinstance(x, tree.Text))
    found = _DIVERGENCE.fullmatch(next(texts, ""))
    return (found[1].lower(), found[2].lower()) if found else ("", "")


def _moments(parts: list[Node]) -> Custom:
    """Correlations and generating functions, and the one law under which means are taken."""
    moments = [x for x in parts if isinstance(x, tree.Operator) and is_moment(x)]
    for call in _calls(parts, "[Cc]orr?|M_[A-Z]") if moments else ():
        match call.function.text[:2], call.arguments:
            case "M_", (t,):
                growth = tree.Call("exp", (tree.Mul((t, tree.Name(call.function.text[2:]))),))
                mean = tree.Operator("E", (growth,))
                yield f"{plain(call)} the generating function", _exchange(call, mean)
            case "Co" | "co", (_, _) as pair:
                spreads = (tree.Call("sqrt", (tree.Operator("Var", (x,)),)) for x in pair)
                ratio = tree.Div(tree.Operator("Cov", pair), tree.Mul(tuple(spreads)))
                yield f"{plain(call)} the correlation", _exchange(call, ratio)
    match list({x.given for x in moments} - {()}):
        case [(tree.Apply(tree.Name("event"), (tree.Text(law), *_)),)] if _is_a_law(law):
            yield f"every mean under {law}", _unconditional


def _is_a_law(text: str) -> bool:
    r"""Is it the `q(z)` of `E_{q(z)}`, and not a condition such as `A \cup B`?"""
    return re.fullmatch(r"([fpq]|\\mathcal\{\w+\})(\(.*\))?", text) is not None


def _unconditional(node: Node) -> Node | None:
    if isinstance(node, tree.Operator) and is_moment(node):
        return tree.Operator(node.name, node.arguments)
    return None


def _sample_moments(claim: WrittenClaim, glossary: Glossary) -> Custom:
    """s_x^2 and s_xy, of data that the step sums from 1 to n."""
    names = [x for x in claim.names if re.fullmatch("s_[a-z]{1,2}", x)]
    spans = samples(claim) if names else {}
    for name in sorted(names):
        x, y, symbol = name[2], name[-1], tree.Name(name)
        is_defined = glossary.concerning(WrittenClaim(symbol, "=", tree.Pow(symbol, _TWO)))
        if not is_defined and x in spans and spans[x] == spans.get(y):
            formula = read(f"Sum(({x}[k] - {x}bar)*({y}[k] - {y}bar), (k, 1, N))/(N - 1)")
            value = replaced(unbracketed(formula), {tree.Name("N"): spans[x][1]})
            if len(name) == 4:
                yield f"{name} the sample covariance", _exchange(symbol, value)
            else:
                yield f"{name}^2 the sample variance", _exchange(tree.Pow(symbol, _TWO), value)


def _likelihoods(claim: WrittenClaim) -> Custom:
    """p(y | a) is the product of the p(y[i] | a)."""
    for part in claim.parts():
        match part:
            case tree.Operator("p" | "f" as name, (tree.Name(data) as y,), given) if given:
                if ends := samples(claim).get(data):
                    index = tree.Name("i")
                    term = tree.Operator(name, (tree.Index(y, (index,)),), given)
                    whole = tree.Call("Product", (term, tree.Items((index, *ends))))
                    if "i" not in all_names(tree.Items((*given, *ends))):
                        yield f"the {data}[i] conditionally independent", _exchange(part, whole)
