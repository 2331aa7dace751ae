"""Sums over data, vectorised along the rows.

`plan` gathers the sums of a list of formulas into passes over the data. A pass (`passes`) runs a
loop (`loop`) over blocks of rows (`block`): it copies their columns (`columns`), computes the
weights that the terms share (`weights`), and adds up the products of weights and columns
(`accumulate`). `sums` finishes the formulas, and has the sums that cancel found again.
"""
