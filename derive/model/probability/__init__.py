"""Random variables, their supports and events, and the space that averages over them."""
