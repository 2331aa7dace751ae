"""The second tier: double-double balls with an exponent of their own."""
