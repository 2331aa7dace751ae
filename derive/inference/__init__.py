"""Models meet data: the table reader, fitting and the bootstrap."""
