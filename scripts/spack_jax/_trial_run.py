"""Runs the libraries' trials under another Python, which needs nothing of ours installed."""

from __future__ import annotations

import os

from . import ROOT

_RUN = """
import runpy, sys
sys.path.append(sys.argv.pop(1))
runpy.run_module("spack_repo.jax_rocm._trials", run_name="__main__")
"""


def arguments(*own: str) -> list[str]:
    """What follows `python`."""
    return ["-c", _RUN, os.fspath(ROOT), *own]
