"""Puts wheels into a prefix and proves that they load.

Spack never imports this: it runs under the Python that the wheels are for, 3.9 or newer.
"""

#: In each installed wheel's .dist-info: where the wheel came from and what it is bound to.
RECEIPT = "spack-jax.json"
