"""The relations that an assumed equation, or a word such as `orthogonal`, adds to an algebra."""

import sympy

from derive.notation import tree
from derive.proof.kernel.matrices import inverses, products
from derive.proof.kernel.matrices.algebra import DEFINITE, SEMIDEFINITE, Algebra
from derive.proof.kernel.matrices.products import times
from derive.proof.kernel.matrices.ring import Polynomial, identity


def equate(algebra: Algebra, gap: Polynomial) -> None:
    """Assume that a polynomial is zero."""
    products.relate(algebra, gap)
    words = gap.coefficients()
    if len(words) == 2 and () in words and (c := words.pop(())):  # square A B = I gives B A = I
        ((word, d),) = words.items()
        if all(inverses.is_invertible(algebra, x) for x in (c, d)):
            for cut in algebra.ring.cuts(word, gap.shape.rows)[1:-1]:
                turned = algebra.ring.product(d, algebra.ring.word(word[cut:] + word[:cut]))
                products.relate(algebra, turned + times(algebra, c, identity(gap.shape.rows)))


def impose(algebra: Algebra, name: str, p: Polynomial) -> None:
    """Assume the declared properties of a name, whose value is p."""
    node, words = tree.Name(name), algebra.facts.matrices.properties.get(name, ())
    mirror = algebra.ring.transpose(p)
    if "positive semidefinite" in words:
        algebra.definite[p.key] = DEFINITE if "invertible" in words else SEMIDEFINITE
    if "symmetric" in words:
        products.relate(algebra, p - mirror)
    if "skew symmetric" in words:
        products.relate(algebra, p + mirror)
    if "idempotent" in words:
        products.relate(algebra, times(algebra, p, p) - p)
    if "orthogonal" in words:
        for a, b in ((p, mirror), (mirror, p)):
            products.relate(algebra, times(algebra, a, b) - identity(p.shape.rows))
            algebra.inverses[a.key] = a, b
    if "invertible" in words:
        inverses.inverse(algebra, p, node)
    transposed = tree.Call("transpose", (node,))
    for word, factors, nodes in (
        ("full column rank", (mirror, p), (transposed, node)),
        ("full row rank", (p, mirror), (node, transposed)),
    ):
        if word in words:
            algebra.require_real(p)
            algebra.assume(sympy.Ge(*factors[1].shape))
            algebra.definite[(gram := times(algebra, *factors)).key] = DEFINITE
            inverses.inverse(algebra, gram, tree.Mul(nodes))
