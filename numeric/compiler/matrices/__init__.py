"""Formulas in matrix arguments, as matrix operations: in machine code, and else by Arb."""
