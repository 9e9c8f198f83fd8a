"""Puts wheels into a prefix and proves that they load: choose, unpack, bind, load, commit.

Spack never imports this: it runs under the Python that the wheels are for, 3.9 or newer.
"""
