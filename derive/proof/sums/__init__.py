"""Sums and products: what the kernel calls to evaluate one, or to prove a claim about several."""

from derive.proof.sums.evaluation import evaluate_product, evaluate_sum, exists
from derive.proof.sums.relations import prove_zero

__all__ = ["evaluate_product", "evaluate_sum", "exists", "prove_zero"]
