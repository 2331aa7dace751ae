"""Maximising the likelihood of incomplete data: by root isolation, by many starts, or by EM."""
