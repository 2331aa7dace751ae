"""Exact matrices of small sizes, on which a claim is evaluated as written."""
