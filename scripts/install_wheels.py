#!/usr/bin/env python3
"""Install JAX's wheels into a prefix, bound to a ROCm or CUDA. See --help."""

import sys

from spack_jax.launch import install_wheels

if __name__ == "__main__":
    sys.exit(install_wheels())
