"""Hypergeometric terms on FLINT: their arithmetic, their poles, and certificates for them."""
