"""mpi4jax, built by Spack under the real builtin with the machine's Open MPI."""

import shutil
import sys

import pytest

from spack_jax import ROOT
from spack_jax.host import tools
from spack_jax.host.interpreter import Interpreter
from spack_jax.spack_driver import externals, pinned
from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.rules.libraries import JAX_OF_MPI4JAX
from support import layouts, real, run, spacks

#: What a module would give its users.
SPEC = "jax-venv libraries=mpi4jax"
SOURCE = "mpi4jax", "0.9.1.post2"
#: The recipe's ceiling, on which the trial runs.
NEWEST_JAX = JAX_OF_MPI4JAX.partition(":")[2]
_PYTHON_PACKAGES = ["mpi4py", "nanobind", "pip", "setuptools", "wheel"]
_JAX = ["py-jax", "py-jaxlib", "py-jax-rocm-plugin", "py-jax-rocm-pjrt"]
_RUNTIME = ["compiler-wrapper", "gcc-runtime", "glibc"]

_WRAPPER = """
from spack_repo.builtin.packages.compiler_wrapper import package

from spack.package import *


class CompilerWrapper(package.CompilerWrapper):
    version("1.0", url="{url}", sha256="{sha256}", expand=False)
"""


def use_local_wrapper(spack):
    """Builtin would fetch it from GitHub, and it cannot be an external. Spack has a copy."""
    script = next(pinned.checkout(pinned.SPACK).glob("var/**/compiler_wrapper/cc.sh"))
    recipe = _WRAPPER.format(url=script.as_uri(), sha256=files.sha256(script))
    repository = spack.folder / "spack_repo/local"
    settings = "repo:\n  namespace: local\n  api: v2.2\n"
    layouts.write(
        repository, {"repo.yaml": settings, "packages/compiler_wrapper/package.py": recipe}
    )
    spack.settings["repos:"] = {"local": str(repository), **spack.settings["repos:"]}
    spack.settings["packages"]["compiler-wrapper"] = {"require": ["@=1.0"]}
    spack.write_settings()


def spack_for(folder, python=sys.executable, packages=(), **variables):
    if not shutil.which("mpicc.openmpi"):
        pytest.skip("Debian's libopenmpi-dev is not installed")
    spacks.require()
    real.fetch_source_archive(*SOURCE)
    for_jax = ["numpy", "scipy", "ml-dtypes", "opt-einsum", *tools.WHEEL_TOOLS.values()]
    venv = real.venv(*for_jax, *_PYTHON_PACKAGES, python=python)
    version = run("mpirun.openmpi", "--version").stdout.splitlines()[0].split()[-1]
    packages = {
        **externals.of_python(Interpreter.at(str(venv / "bin/python")), others=_PYTHON_PACKAGES),
        **dict(packages),
        "openmpi": spacks.external(f"openmpi@{version}", "/usr"),
    }
    fence = ["jax-venv", "py-mpi4jax", *_JAX, *_RUNTIME]
    spack = spacks.Spack(folder, packages, stub=False, fence=fence, compiler=True, **variables)
    use_local_wrapper(spack)
    return spack


def as_crays(spack, folder):
    """Open MPI, laid out as Cray's MPI is, beside a stand-in for the GPU transport."""
    prefix, transport = folder / "ofi/gnu/12.3", folder / "gtl/lib/libmpi_gtl_hsa.so"
    for path in (prefix / "bin", transport.parent):
        path.mkdir(parents=True)
    layouts.write(
        prefix, {"bin/mpicc": '#!/bin/sh\nexec mpicc.openmpi "$@"\n', "include/mpi.h": ""}
    )
    (prefix / "bin/mpicc").chmod(0o755)
    run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", transport, input="void mpix_gtl_init() {}")
    spec = "cray-mpich@8.1.30+rocm amdgpu_target=gfx90a"
    del spack.settings["packages"]["openmpi"]
    spack.settings["packages"].update(
        {"cray-mpich": spacks.external(spec, prefix), "mpi": {"require": ["cray-mpich"]}}
    )
    spack.write_settings()
    return transport


def on_two_ranks(spack, env, ok=True):
    """What the trial of every operation prints."""
    start = "mpirun.openmpi -n 2 --oversubscribe --allow-run-as-root --mca btl self,vader"
    trial = [
        spack.prefix("jax-venv") / "bin/python",
        "-Bm",
        "spack_repo.jax_rocm.trials",
        "mpi4jax",
    ]
    return run(*start.split(), *trial, env=env, cwd=ROOT, ok=ok)
