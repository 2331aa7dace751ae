"""Incomplete data from an exponential family (Sundberg 2016).

The user states the complete-data model and what is observed of it. `canonical` finds the
exponential family, `cells` its conditional moments, and the other modules derive from those.
"""
