"""Formulas as written: read, printed, and converted to and from SymPy."""

from derive.notation.latex_printer import latex
from derive.notation.layout import from_sympy
from derive.notation.meaning import divisors, to_sympy
from derive.notation.operators import Covariance, Expectation, Probability, Variance
from derive.notation.plain_printer import plain
from derive.notation.reader import Formula, as_node, as_nodes, read
from derive.notation.tree import Node

__all__ = [
    "Covariance",
    "Expectation",
    "Formula",
    "Node",
    "Probability",
    "Variance",
    "as_node",
    "as_nodes",
    "divisors",
    "from_sympy",
    "latex",
    "plain",
    "read",
    "to_sympy",
]
