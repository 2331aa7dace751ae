"""General methods, each of which derives the results of a whole kind of model."""
