"""Sums over data, vectorised along the rows.

`plan` gathers the sums of a list of formulas into passes over the data. A pass (`passes`) takes
blocks of rows: it copies their columns, computes the weights that the terms share (`weights`), and
adds up the products of weights and columns (`accumulate`). `sums` finishes the formulas.
"""
