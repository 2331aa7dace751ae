"""A model as terminal text, LaTeX, Markdown, HTML, PDF or JSON."""

from derive.report.output import render, stale, summary, write

__all__ = ["render", "stale", "summary", "write"]
