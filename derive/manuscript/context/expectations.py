"""The rules of expectation for laws that have no name: independence, the tower rule, integrals."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from derive.manuscript.claims import WrittenClaim
from derive.manuscript.context.definitions import Rewriting
from derive.manuscript.context.laws import LawsInForce
from derive.manuscript.context.probability import is_whole
from derive.manuscript.linear import is_moment
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, map_operands, product, replaced, total
from derive.notation.tree import Node

_ONE, _TWO = tree.Number("1"), tree.Number("2")


def rules_of_expectation(
    claim: WrittenClaim, laws: LawsInForce, fixed: Collection[str]
) -> Iterator[Rewriting]:
    """The rewritings that may apply to the means of a claim. `fixed` symbols are not random."""
    parts = list(claim.parts())
    moments = [x for x in parts if isinstance(x, tree.Operator) and is_moment(x)]
    integrals = list(filter(None, map(_weighted, parts)))
    if integrals and any(x.given for x in moments):
        yield Rewriting("a mean is an integral", partial(_as_integral, integrals))
    if integrals:
        letters = {name for x in moments for name in free_names(x)}
        yield Rewriting("a mean is an integral", partial(_as_mean, letters), is_last=False)
    if any(not x.given and any(map(_is_conditional, tree.walk(x))) for x in moments):
        yield Rewriting("the tower rule", _towered)
    inside = {_letter(x) for moment in moments for x in _random(moment, fixed)}
    if inside and laws.are_independent(inside):
        name = f"{', '.join(sorted(inside))} independent"
        yield Rewriting(name, partial(_separated, fixed), is_last=False)
    stated = [x for moment in moments if (x := laws.of(moment.arguments[0])) and x.moments]
    if stated:
        name = f"the moments of {stated[0].variable.removesuffix('[]')}"
        yield Rewriting(name, partial(_stated_moments, laws), stated[0].line, is_last=False)


def _stated_moments(laws: LawsInForce, node: Node) -> Node:
    match node:
        case tree.Operator(name, (variable,), ()) if statement := laws.of(variable):
            value = statement.moments.get(name)
            return value if value and not re.search(r"_[ijkt]\b", plain(value)) else node
    return map_operands(node, partial(_stated_moments, laws))


# Independence


def _letter(variable: Node) -> str:
    return re.sub(r"[_\[].*", "", plain(variable))


def _random(node: Node, fixed: Collection[str]) -> set[Node]:
    """The random symbols and elements of data in a formula."""
    match node:
        case tree.Name(name) | tree.Index(tree.Name(name)):
            return set() if name in fixed else {node}
        case tree.Call("Sum" | "Product", (body, tree.Items((tree.Name(index), *_)))):
            return _random(body, {*fixed, index})
    return set().union(*(_random(part, fixed) for part in tree.children(node)))


def _are_apart(parts: Collection[Node], fixed: Collection[str]) -> bool:
    """Do the parts share no variable? `X[i]` and `X[j]` may be one, but not `X_1` and `X_2`."""
    found = [_random(part, fixed) for part in parts]
    for k, mine in enumerate(found):
        for a, b in ((a, b) for a in mine for other in found[:k] for b in other):
            is_numbered = all(re.fullmatch(r"\w+(_\d+|\[\d+\])", plain(x)) for x in (a, b))
            differ = is_numbered and re.findall(r"\d+", plain(a)) != re.findall(r"\d+", plain(b))
            if _letter(a) == _letter(b) and not differ:
                return False
    return True


def _is_by_member(body: Node, span: Node, fixed: Collection[str]) -> bool:
    """Is each term of a sum a function of its own member of a family?"""
    index = tree.children(span)[0]
    found = _random(body, {*fixed, plain(index)})
    return all(isinstance(x, tree.Index) and x.indices == (index,) for x in found)


def _separated(fixed: Collection[str], node: Node) -> Node:
    """Variances of sums and means of products, where the variables are independent."""

    def of(name: str, part: Node) -> Node:
        return _separated(fixed, tree.Operator(name, (part,)))

    match node:
        case tree.Operator("Var", (tree.Neg(inner),), ()):
            return of("Var", inner)
        case tree.Operator("Var", (tree.Add(terms),), ()) if _are_apart(terms, fixed):
            return total([of("Var", term) for term in terms])
        case tree.Operator("Var", (tree.Div(above, below),), ()) if not _random(below, fixed):
            return tree.Div(of("Var", above), tree.Pow(below, _TWO))
        case tree.Operator("Var", (tree.Mul(factors),), ()):
            constant = [x for x in factors if not _random(x, fixed)]
            if constant and (rest := [x for x in factors if x not in constant]):
                return tree.Mul((tree.Pow(product(constant), _TWO), of("Var", product(rest))))
        case tree.Operator("E", (tree.Mul(factors),), ()) if _are_apart(factors, fixed):
            return product([of("E", x) if _random(x, fixed) else x for x in factors])
        case tree.Operator("Cov", pair, ()) if _are_apart(pair, fixed):
            return tree.Number("0")
        case tree.Operator(name, (tree.Call(function, (body, span)),), ()):
            commutes = (name, function) in (("Var", "Sum"), ("E", "Product"))
            if (
                commutes
                and _is_by_member(body, span, fixed)
                and not _random(span, {*fixed, plain(tree.children(span)[0])})
            ):
                return tree.Call(function, (of(name, body), span))
    return node if is_moment(node) else map_operands(node, partial(_separated, fixed))


# The tower rule


def _is_conditional(node: Node) -> bool:
    """Is it a mean or variance given some variables, as in E[Y | X]?"""
    given = node.given if isinstance(node, tree.Operator) and is_moment(node) else ()
    return bool(given) and all(isinstance(x, tree.Name) for x in given)


def _towered(node: Node) -> Node:
    """E[h(X) E[Y | X]] is E[h(X) Y]. Variances are first written as means."""
    match node:
        case tree.Operator("Var", (body,), given) if any(map(_is_conditional, tree.walk(node))):
            square, mean = (tree.Operator("E", (x,), given) for x in (tree.Pow(body, _TWO), body))
            return _towered(tree.Add((square, tree.Neg(tree.Pow(mean, _TWO)))))
    node = map_operands(node, _towered)
    return (
        _mean_of(node.arguments[0])
        if is_plain_mean(node) and isinstance(node, tree.Operator)
        else node
    )


def is_plain_mean(node: Node) -> bool:
    """Whether it is E[...], with no condition."""
    return isinstance(node, tree.Operator) and node.name == "E" and not node.given


def _mean_of(body: Node) -> Node:
    if isinstance(body, tree.Add | tree.Neg):
        return tree.map_children(body, _mean_of)
    factors = list(body.factors) if isinstance(body, tree.Mul) else [body]
    for k, inner in enumerate(factors):
        if isinstance(inner, tree.Operator) and inner.name == "E" and _is_conditional(inner):
            others = factors[:k] + factors[k + 1 :]
            if _random(tree.Items(tuple(others)), ()) <= set(inner.given):
                return _mean_of(product([*others, inner.arguments[0]]))
    return tree.Operator("E", (body,))


# Means as integrals

_Weighted = tuple[tree.Call, list[Node], list[Node]]


def _weighted(node: Node) -> _Weighted | None:
    """A sum or integral over every value, with its variables and the factors of its body."""
    variables, body = [], node
    while isinstance(body, tree.Call) and body.function in ("Sum", "Integral"):
        if not is_whole(body.arguments[1]):
            break
        variables.append(tree.children(body.arguments[1])[0])
        body = body.arguments[0]
    factors = list(body.factors) if isinstance(body, tree.Mul) else [body]
    return (node, variables, factors) if variables and isinstance(node, tree.Call) else None


def _as_mean(letters: set[str], node: Node) -> Node:
    """The integral of g(x) f_X(x) is E[g(X)]. So it is with p(x), beside a mean of X."""
    _, variables, factors = _weighted(node) or (node, [], [])
    for k, factor in enumerate(factors):
        match factor:
            case tree.Apply(tree.Name(name), points) if re.match("[fp](_|$)", name):
                names = name.split("_")[1:] or [plain(x).upper() for x in points]
                is_tied = "_" in name or letters.issuperset(names)
            case tree.Operator("Pr", (tree.Relation((tree.Name(name), point), ("=",)),), ()):
                names, points, is_tied = [name], (point,), getattr(node, "function", "") == "Sum"
            case _:
                continue
        fits = len(names) == len(points) == len(variables) and set(points) == set(variables)
        if is_tied and fits and all(re.fullmatch("[A-Z]", x) for x in names):
            rest = product([*factors[:k], *factors[k + 1 :]] or [_ONE])
            if not any(isinstance(x, tree.Operator) and not is_moment(x) for x in tree.walk(rest)):
                body = replaced(rest, dict(zip(points, map(tree.Name, names))))
                return tree.Operator("E", (body,))
    return map_operands(node, partial(_as_mean, letters))


def _as_integral(integrals: list[_Weighted], node: Node) -> Node:
    """E_q[f] is the integral of q f, where the step has some integral with the factor q."""
    node = map_operands(node, partial(_as_integral, integrals))
    match node:
        case tree.Operator("E", (body,), (tree.Apply(_, (tree.Text(law), *_)),)):
            written = _bare(re.sub(r".*\\sim", "", law))
            for integral, variables, factors in integrals:
                for factor in factors:
                    is_law = isinstance(factor, tree.Apply | tree.Operator) and len(variables) == 1
                    if is_law and written in map(
                        _bare, (plain(factor), re.split(r"[(\[]", plain(factor))[0])
                    ):
                        weighted = tree.Mul((factor, body))
                        return tree.Call(integral.function, (weighted, integral.arguments[1]))
    return node


def _bare(text: str) -> str:
    r"""The letters of a density, which are the same for `q(\mathbf{z} \mid x)` and `q[bfz | x]`."""
    return re.sub(r"\\(mathbf|boldsymbol|bm)|bf|[^\w|]|_", "", text.replace(r"\mid", "|"))
