"""Proving and refuting claims about formulas."""

from derive.proof.assumptions import Assumptions
from derive.proof.checking import assert_equal, closed_form, verify
from derive.proof.verdict import Verdict

__all__ = ["Assumptions", "Verdict", "assert_equal", "closed_form", "verify"]
