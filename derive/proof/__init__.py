"""Proving and refuting claims about formulas."""

from derive.proof import search
from derive.proof.api import closed_form, verify
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.verdict import Verdict

__all__ = ["Assumptions", "Verdict", "closed_form", "verify"]

search.connect()  # Python runs this file before any module of the package, so every route has it
