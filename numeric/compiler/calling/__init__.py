"""How a compiled function is called: its parameters, containers and C entry points."""
