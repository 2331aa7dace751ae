"""Test a Python function against a formula."""

from derive.matching.api import assert_matches

__all__ = ["assert_matches"]
