"""The reference evaluator: exact rationals where possible, else balls at rising precision."""

from numeric.exact.evaluator import Evaluator, evaluate
from numeric.exact.value import Value

__all__ = ["Evaluator", "Value", "evaluate"]
