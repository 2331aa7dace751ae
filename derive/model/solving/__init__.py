"""Solving systems of equations, recurrences and Markov chains, with proof."""
