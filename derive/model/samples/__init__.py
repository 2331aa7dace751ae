"""Means over a sample: a family X[i] of variables that are independent, given their parents."""

from derive.model.samples.moments import mean_of_product

__all__ = ["mean_of_product"]
