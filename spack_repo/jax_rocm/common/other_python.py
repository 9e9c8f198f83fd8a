"""Runs a module of this repository under another Python, which has none of it installed."""

from pathlib import Path
from typing import List

#: The folder above `spack_repo`.
_ROOT = Path(__file__).resolve().parents[3]

_RUN = """
import sys
sys.path[:] = filter(None, sys.path)  # the current folder is no part of a job's path
import runpy
first, root, module = sys.argv[1:4]
del sys.argv[1:4]
sys.path[:] = filter(None, [first, *sys.path, root])
runpy.run_module("spack_repo.jax_rocm." + module, run_name="__main__")
"""


def module_arguments(module: str, first_on_path: str = "") -> List[str]:
    """Return what follows `python`, and comes before the module's own arguments."""
    return ["-c", _RUN, first_on_path, str(_ROOT), module]
