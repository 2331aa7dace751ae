"""The density of the multivariate normal law, as the matrix prover derives it."""

from collections.abc import Iterator
from functools import cache, partial

from derive.api import closed_form
from derive.manuscript.claims import WrittenClaim, unbracketed
from derive.manuscript.context.definitions import Rewriting
from derive.manuscript.context.statements import is_number
from derive.notation import from_sympy, tree
from derive.notation.tex.shapes import map_operands, replaced
from derive.notation.tree import Node

_LAW = """m, x vector(n), S positive definite matrix(n, n),
    y ~ MultivariateNormal(mean=m, covariance=S)"""
_MINUS_ONE = tree.Neg(tree.Number("1"))


def normal_densities(claim: WrittenClaim) -> Iterator[Rewriting]:
    r"""Write out `\mathcal{N}(x \mid \mu, \Sigma)`, if a power of 2 pi tells the dimension."""
    if any(map(_arguments, claim.parts())):
        for size in dict.fromkeys(filter(None, map(_dimension, claim.parts()))):
            name = f"the multivariate normal density in {size.text} dimensions"
            yield Rewriting(name, partial(_written_out, size), is_last=False, is_firm=False)


def _arguments(node: Node) -> tuple[Node, Node, Node] | None:
    """The point, the mean and the covariance."""
    match node:
        case tree.Apply(tree.Name("N" | "calN"), (x, mean, covariance)) | tree.Operator(
            "N" | "calN", (x,), (mean, covariance)
        ) if not is_number(covariance):
            return x, mean, covariance
    return None


def _dimension(node: Node) -> tree.Name | None:
    """The n of `(2 pi)^(-n/2)` or of `n/2 log(2 pi)`."""
    two_pi = tree.Mul((tree.Number("2"), tree.Constant("pi")))
    match node:
        case tree.Pow(base, power) if base == two_pi:
            pass
        case tree.Mul((power, tree.Call("log", (base,)))) if base == two_pi:
            pass
        case _:
            return None
    return next((x for x in tree.walk(power) if isinstance(x, tree.Name)), None)


@cache
def _density() -> Node:
    return unbracketed(from_sympy(closed_form("Density(y, x)", _LAW)[0]))


def _written_out(size: Node, node: Node) -> Node:
    if not (arguments := _arguments(node)):
        return map_operands(node, partial(_written_out, size))
    values: dict[Node, Node] = dict(zip(map(tree.Name, "xmSn"), (*arguments, size)))
    match arguments[2]:
        case tree.Pow(precision, exponent) if exponent == _MINUS_ONE:
            covariance, volume = tree.Name("S"), tree.Call("det", (precision,))
            values[tree.Pow(covariance, _MINUS_ONE)] = precision
            values[tree.Call("det", (covariance,))] = tree.Div(tree.Number("1"), volume)
    return replaced(_density(), values)
