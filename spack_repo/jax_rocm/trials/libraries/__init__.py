"""The trial of each library, in a module of its name.

Its `first_step` is quick and returns a line for the user. Its `the_rest` tries what is known to
break between releases of JAX.
"""
