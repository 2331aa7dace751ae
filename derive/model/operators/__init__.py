"""Pr, E, Var and the other operators written out, with the checks that they have a value."""
