from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.errors import progress

from ..interpreter import Interpreter
from ..setup import _checkup, _first_jit, _register, request
from ..setup.folder import Folder
from ..setup.plan import Plan, decide

HELP = "from nothing to a working JAX, with nothing compiled"
EXAMPLE = "spack-jax install py-jax+rocm amdgpu_target=gfx942 --rocm /opt/rocm-7.2.0"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("spec", nargs="*", metavar="SPEC", help="default: py-jax, with +rocm if there is a ROCm")
    add("--rocm", metavar="DIR", help="the ROCm to use (default: $ROCM_PATH, then /opt/rocm)")
    add(
        "--python",
        default=sys.executable,
        metavar="EXE",
        help="the Python to install for (default: the one that runs this)",
    )
    add(
        "--dir",
        type=Path,
        default="jax-env",
        metavar="DIR",
        help="the folder for the venv and `activate` (default: %(default)s)",
    )
    add(
        "--engine",
        choices=("auto", "spack", "venv"),
        default="auto",
        help="auto uses Spack, or a plain venv where Spack cannot be fetched",
    )


def _announce(plan: Plan) -> None:
    progress(f"chose {plan.jax} for {plan.rocm or 'the CPU'}, Python {plan.python.tag}")
    if not plan.passed_over:
        return
    # The newest of all, then the newest and the oldest that have wheels for this ROCm's major.
    telling = [plan.passed_over[0]]
    near = [verdict for verdict in plan.passed_over if verdict.is_near]
    if near:
        telling += [near[0], near[-1]]
    for version, reason in {verdict.version: verdict.reason for verdict in telling}.items():
        progress(f"  not {version}: {reason}")


def run(args: argparse.Namespace) -> int:
    plan = decide(request.parse(" ".join(args.spec)), args.rocm, Interpreter.at(args.python))
    path = args.dir.resolve()
    with files.locked(path):
        folder = Folder(path, plan)
        if folder.is_current(args.engine):
            progress(f"nothing to do: {path} has {', '.join(folder.installed)}")
            if folder.installed != list(map(str, plan.releases)):
                progress(f"  to move on, ask for {request.JAX}@{plan.jax.version}")
        else:
            _announce(plan)
            folder.fill(args.engine)
        _register.add(path)
        _checkup.run(plan, folder.venv)
        result = _first_jit.run(plan, folder.venv)
    print(f"To use it: source {shlex.quote(os.path.join(args.dir, 'activate'))}")
    print(result, end="")
    return 0
