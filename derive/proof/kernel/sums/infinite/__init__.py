"""Infinite series: the rules in the table, and convergence."""
