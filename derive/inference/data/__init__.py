"""The data reader: from a file or a data frame to the columns that a fit needs."""
