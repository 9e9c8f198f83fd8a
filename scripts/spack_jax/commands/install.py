from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from spack_repo.jax_rocm import files
from spack_repo.jax_rocm.doctor import hardware
from spack_repo.jax_rocm.errors import progress

from .. import process, tools
from ..interpreter import Interpreter
from ..setup import plan as planning
from ..setup import request

HELP = "from nothing to a working JAX, with nothing compiled"
EXAMPLE = "spack-jax install py-jax+rocm amdgpu_target=gfx942 --rocm /opt/rocm-7.2.0"

_JIT = """
import jax, jax.numpy as jnp
result = jax.jit(lambda x: (x * x).sum())(jnp.arange(4.0))
print(f"JAX {jax.__version__}: jax.jit(lambda x: (x * x).sum())(arange(4.0)) = {result}", end=" ")
print("on", jax.devices()[0].device_kind)
"""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("spec", nargs="*", metavar="SPEC", help="default: py-jax, with +rocm if there is a ROCm")
    add("--rocm", metavar="DIR", help="default: $ROCM_PATH, then /opt/rocm")
    add("--python", default=sys.executable, metavar="EXE", help="default: the one that runs this")
    add("--dir", type=Path, default="jax-env", metavar="DIR", help="default: %(default)s")
    add(
        "--engine",
        choices=("auto", "spack", "venv"),
        default="auto",
        help="auto uses Spack, or a plain venv where Spack cannot be fetched",
    )


def _announce(plan: planning.Plan) -> None:
    progress(f"chose {plan.releases[0]} for {plan.rocm or 'the CPU'}, Python {plan.python.tag}")
    near = [verdict for verdict in plan.passed_over if verdict.is_near]
    shown = {v.version: v.reason for v in [*plan.passed_over[:1], *near[:1], *near[-1:]]}
    for version, reason in shown.items():
        progress(f"  not {version}: {reason}")


def _jit(plan: planning.Plan, venv: Path) -> str:
    on_gpu = plan.rocm and hardware.amd_gpus() and not hardware.kfd_fault()
    if plan.rocm and not on_gpu:
        progress(
            "every ROCm library loads; the GPU check is skipped, as there is no usable GPU here"
        )
    return process.run(
        [tools.venv_python(venv), "-I", "-B", "-c", _JIT],
        "JAX is installed but does not run",
        "activate it and run `spack-jax doctor`",
        process.isolated(**plan.variables, JAX_PLATFORMS="rocm" if on_gpu else "cpu"),
        timeout=600,
    )


def run(args: argparse.Namespace) -> int:
    asked = request.parse(" ".join(args.spec))
    plan = planning.decide(asked, args.rocm, Interpreter.at(args.python))
    from ..setup.folder import Folder

    path = args.dir.resolve()
    with files.locked(path):
        folder = Folder(path, plan)
        if folder.is_current(args.engine):
            progress(f"nothing to do: {path} has {', '.join(folder.installed)}")
            if folder.installed != list(map(str, plan.releases)):
                progress(f"  to move on, ask for {request.JAX}@{plan.releases[0].version}")
        else:
            _announce(plan)
            folder.fill(args.engine)
        result = _jit(plan, folder.venv)
    print(f"To use it: source {shlex.quote(os.path.join(args.dir, 'activate'))}")
    print(result, end="")
    return 0
