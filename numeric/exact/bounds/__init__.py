"""Proved bounds on series, integrals, limits and derivatives: wider than estimates, but certain.

Each says "if the value exists, it lies in this ball", or proves that it is infinite or has none.
"""
