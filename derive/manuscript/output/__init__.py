"""A report as a web page, or as annotations for GitHub."""
