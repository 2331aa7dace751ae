"""Derivatives, limits and integrals: their rules, and the checker of certificates."""
