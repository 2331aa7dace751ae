"""From a manuscript's files to its chains of relations."""
