"""Installs py-jax+rocm under each Spack, by `spack repo add` and by SPACK_ROOT, and runs a jit.

Arguments choose the Spacks: 1.0, 1.1, 1.2 and develop.
"""

import sys
import tempfile
from pathlib import Path

from support import own_spack

for version in sys.argv[1:] or ["1.0", "1.1", "1.2", "develop"]:
    for route in (own_spack.Site.by_repo_add, own_spack.Site.by_spack_root):
        with tempfile.TemporaryDirectory() as folder:
            route(own_spack.Site(version, Path(folder)))
        print(f"Spack {version}, {route.__name__}: passed", flush=True)
