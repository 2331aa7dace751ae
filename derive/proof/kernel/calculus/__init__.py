"""Derivatives, limits and integrals: each method searches freely and checks what it finds."""
