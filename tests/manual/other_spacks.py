"""Installs py-jax+rocm under each Spack, by each route, and runs a jit.

Arguments choose the Spacks: 1.0, 1.1, 1.2 and develop.
"""

import sys
import tempfile
from pathlib import Path

from support.own_spack import Site

for version in sys.argv[1:] or ["1.0", "1.1", "1.2", "develop"]:
    for route in (Site.by_env, Site.by_repo_add, Site.by_spack_root):
        with tempfile.TemporaryDirectory() as folder:
            route(Site(version, Path(folder)))
        print(f"Spack {version}, {route.__name__}: passed", flush=True)
