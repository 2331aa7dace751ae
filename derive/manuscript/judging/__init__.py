"""Deciding one step of a manuscript."""
