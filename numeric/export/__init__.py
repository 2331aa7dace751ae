"""Standalone Python, NumPy, JAX, C and R for formulas, measured against the reference evaluator."""

from numeric.export.choosing import stable_form
from numeric.export.domain import Data, Domain, Range
from numeric.export.module import Routine, language_of, source, write
from numeric.export.scatter import Place, Scatter

__all__ = [
    "Data",
    "Domain",
    "Place",
    "Range",
    "Routine",
    "Scatter",
    "language_of",
    "source",
    "stable_form",
    "write",
]
