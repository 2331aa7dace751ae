"""Choosing the best: an integer, an observation, or a policy."""
