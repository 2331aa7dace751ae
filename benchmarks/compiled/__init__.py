"""The parts of the `lambdify` benchmark."""
