"""Puts wheels into a prefix and proves that they load.

`cli`, `choose`, `install`, `bind` and `_diagnosis` know JAX and its toolkits. They describe each
wheel as a `_job.Job`, and the other modules carry that out for a wheel of any distribution.

Spack never imports this: it runs under the Python that the wheels are for, 3.9 or newer.
"""

#: In each installed wheel's .dist-info: where the wheel came from and what it is bound to.
RECEIPT = "spack-jax.json"
