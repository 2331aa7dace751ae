"""Rewrites of a formula's graph that avoid cancellation and overflow.

The identities are data, in `rules`. The compiler applies those that always help (`stable`).
Export also tries those that help only sometimes (`moves`, `series`), and keeps what measures best.
"""
