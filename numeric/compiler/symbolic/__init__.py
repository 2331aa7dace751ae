"""From SymPy to a graph of operations, and the rewrites that make it stable and cheap."""
