"""Exact algebra that knows nothing of claims: rational functions and linear inequalities."""
