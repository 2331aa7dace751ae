"""Algorithms that compute an answer which no single formula gives."""
