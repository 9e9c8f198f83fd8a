"""Runs the doctor under another Python, which needs nothing of ours installed."""

from __future__ import annotations

import os

from . import ROOT

_RUN = """
import sys
sys.path[:] = filter(None, sys.path)  # the current folder is no part of a job's path
import importlib
sys.path.append(sys.argv.pop(1))
sys.exit(importlib.import_module("spack_repo.jax_rocm.doctor." + sys.argv.pop(1)).main())
"""


def arguments(module: str = "cli") -> list[str]:
    """What follows `python`, and comes before the module's own arguments."""
    return ["-c", _RUN, os.fspath(ROOT), module]
