"""The `spack-jax` command. Importing it makes the repository's shared code importable."""

import sys
from pathlib import Path

VERSION = "0.2.0"

_HERE = Path(__file__).resolve().parent

#: The folder above `spack_repo`: inside the package once installed, else the checkout.
ROOT = _HERE / "repo" if (_HERE / "repo").is_dir() else _HERE.parents[1]
REPOSITORY = ROOT / "spack_repo" / "jax_rocm"

if str(ROOT) not in sys.path:
    sys.path.insert(0, str(ROOT))
