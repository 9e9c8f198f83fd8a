#!/usr/bin/env python3
"""Install JAX's wheels into a prefix, bound to a ROCm or CUDA. See --help."""

import os
import sys

# Under PYTHONSAFEPATH, Python does not look beside a script.
sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

from spack_jax.launch import install_wheels

if __name__ == "__main__":
    sys.exit(install_wheels())
