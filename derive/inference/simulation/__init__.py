"""Seeded simulation of a model from its laws, as a check on its formulas from the other side."""

from derive.inference.simulation.estimates import Estimate, simulate

__all__ = ["Estimate", "simulate"]
