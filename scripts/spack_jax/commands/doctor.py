from __future__ import annotations

import argparse
import os
import shutil
import subprocess

from spack_repo.jax_rocm.doctor import cli
from spack_repo.jax_rocm.errors import JaxSetupError

from .. import ROOT
from ..interpreter import Interpreter

HELP = "check the JAX of the active python, whoever installed it"
EXAMPLE = "spack-jax doctor --require-gpu"

_RUN = "import sys; sys.path.append(sys.argv.pop(1)); import spack_repo.jax_rocm.doctor.__main__"


def configure(parser: argparse.ArgumentParser) -> None:
    cli.configure(parser)


def run(args: argparse.Namespace) -> int:
    python = shutil.which("python") or shutil.which("python3")
    if not python:
        raise JaxSetupError("there is no python on PATH", "activate the JAX to check, or load it")
    Interpreter.at(python)  # refuses one that is too old
    flags = [f"--{name.replace('_', '-')}" for name in cli.FLAGS if getattr(args, name)]
    return int(bool(subprocess.call([python, "-c", _RUN, os.fspath(ROOT), *flags])))
