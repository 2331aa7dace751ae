"""Arithmetic at any precision, which is copied into an exported file as its last resort.

A wide number is a midpoint with a bound on its error, kept as a logarithm to base 2. The midpoint
is one of Python's integers (`integers`) or, in C and R, an array of doubles (`limbs`). `elementary`
and `special` build on either. All but `integers` keep to the Python that `translation` knows.
"""
