"""A model as terminal text, LaTeX, Markdown, HTML, PDF or JSON."""

from derive.report.output import render, summary, write

__all__ = ["render", "summary", "write"]
