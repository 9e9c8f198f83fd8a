"""Puts wheels into a prefix and proves that they load.

`cli`, `choose`, `install` and their helpers know JAX and its toolkits. They describe each wheel as
a `_job.Job`, and the other modules carry that out for a wheel of any distribution.

Spack never imports this: it runs under the Python that the wheels are for, 3.9 or newer.
"""

from ..naming import _RECEIPT

RECEIPT = _RECEIPT
