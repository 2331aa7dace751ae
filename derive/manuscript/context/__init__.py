"""What a manuscript says of its symbols: definitions, ranges and shapes."""
