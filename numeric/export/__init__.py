"""Standalone Python, NumPy, JAX, C and R for formulas, measured against the reference evaluator."""

from numeric.export.choosing import stable_form
from numeric.export.domain import Data, Domain, Range
from numeric.export.module import Routine, language_of, source, write

__all__ = ["Data", "Domain", "Range", "Routine", "language_of", "source", "stable_form", "write"]
