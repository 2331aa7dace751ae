"""Normal forms: each expression as a rational function of as few atoms as possible."""

from derive.proof.kernel.normal.form import NormalForm, simplify

__all__ = ["NormalForm", "simplify"]
