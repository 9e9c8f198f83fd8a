"""Puts wheels into a prefix and proves that they load: choose, unpack, bind, load, commit.

`install` describes each wheel as a `staging.Task`, with what is particular to JAX. `staging`,
`unpack`, `loader` and `prefix` carry that out for a wheel of any distribution.

Spack never imports this: it runs under the Python that the wheels are for, 3.9 or newer.
"""
