"""One short file per model, and the loader that finds them."""
