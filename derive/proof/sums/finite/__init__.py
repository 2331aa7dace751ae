"""Finite sums and products. `solving` and `fibonacci` only guess; the rest is trusted."""
