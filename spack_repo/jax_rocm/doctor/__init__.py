"""Checks the JAX of the running Python, 3.9 or newer, with the standard library alone."""
