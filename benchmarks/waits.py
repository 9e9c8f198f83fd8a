"""Single waits, each beside its peer."""

from __future__ import annotations

import json
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

from measure import Case, Comparison, Paired, interleave

from spack_jax.spack_driver import externals
from spack_repo.jax_rocm.guard import copies
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from support import SCRIPTS, environment, mock_rocm, nodes, real, run, spacks

RELEASE, ROCM = "0.11.2", "7.14.0"
BUILTIN_SPEC = "py-jax ^py-jaxlib+rocm~cuda amdgpu_target=gfx942"
OUR_SPEC = "py-jax+rocm amdgpu_target=gfx942"
SPACK_JAX = [sys.executable, SCRIPTS / "spack-jax"]


def clearing(*folders: Path) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def guard(work: Path, runs: int) -> Iterator[Comparison]:
    """On the mock's GPU as far as compiling, and on a login node, where a jit is quickest."""
    wanted = real.releases(RELEASE, ROCM)
    real.mock(work / "rocm", ROCM, wanted)
    wheels = real.wheelhouse(work / "wheels", wanted)
    for name in ("guarded", "bare"):
        run(
            sys.executable,
            SCRIPTS / "install_wheels.py",
            wheels,
            "--prefix",
            work / name,
            "--rocm",
            work / "rocm",
        )
    bare = real.site_of(work / "bare")
    clearing(*bare.glob("jax_plugins/guard_of_*_plugin"))
    for path in bare.glob("jax_plugins/**/guard_of_*"):
        path.unlink()
    for wheel in wheels.glob("*rocm*"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(bare, [name for name in archive.namelist() if name.endswith(".py")])
    run(sys.executable, "-m", "compileall", "-q", *bare.glob("jax_*"))
    copies.write_for_any_jax(work / "guard.zip", "rocm")
    paths = {"guarded": f"{work}/guard.zip:{real.site_of(work / 'guarded')}", "bare": bare}
    python = real.numpy_venv() / "bin/python"
    for node, jit in (("amd", "jit.lower(1.0).compile()"), ("login", "jit(1.0)")):
        code = f"import jax, os; jit = jax.jit(lambda x: x * 2); {jit}; os._exit(0)"
        ours, peer = (
            Case(
                title,
                [python, "-c", code],
                environment(PYTHONPATH=paths[name], **nodes.variables(node)),
            )
            for title, name in (("guarded", "guarded"), ("without the guard", "bare"))
        )
        interleave(70 * runs, ours, peer)
        place = "a GPU node" if node == "amd" else "a login node"
        yield Paired(f"`import jax` and a first jit, on {place}", ours, peer)


def solving(name: str, spack: spacks.Spack, spec: str, refusal: str = "") -> Case:
    command = [*spack.command, "spec", spec]
    return Case(name, command, environment(**spack.variables), refusal=refusal)


def vendor_site(work: Path) -> dict[str, object]:
    """ROCm 7.2.0, which builtin knows too, and the compilers that builtin needs."""
    mock_rocm.build(work / "rocm", "7.2.0")
    rocm = externals.of_rocm([open_toolkit("rocm", [str(work / "rocm")])])
    return {**rocm, **spacks.gcc(fortran=True), **spacks.clang()}


def _compiled(spack: spacks.Spack, *arguments: object) -> int:
    nodes = json.loads(spack(*arguments).stdout)["spec"]["nodes"]
    edges = (node.get("dependencies", ()) for node in nodes if "external" not in node)
    return sum(any(edge["name"] == "compiler-wrapper" for edge in each) for each in edges)


def solves(work: Path, runs: int) -> Iterator[Comparison]:
    site = {**vendor_site(work), **spacks.python()}
    builtin = spacks.Spack(work / "builtin", site, stub=False, project=None)
    unfenced = spacks.Spack(work / "ours", site, stub=False)
    for spack in (builtin, unfenced):
        spack("providers", "mpi")  # makes the recipes' index, which is done once
    ours, peer = solving("unfenced", unfenced, OUR_SPEC), solving("builtin", builtin, BUILTIN_SPEC)
    interleave(runs, ours, peer)
    yield Comparison("Solve with a site's own settings", ours, peer)
    counts = [
        _compiled(unfenced, "spec", "--json", OUR_SPEC),
        _compiled(builtin, "spec", "--json", BUILTIN_SPEC),
    ]
    print("Packages to compile: ours {}, builtin {}".format(*counts))


def refusal(work: Path, runs: int) -> Iterator[Comparison]:
    builtin = spacks.Spack(work / "builtin", vendor_site(work), stub=False, project=None)
    builtin("providers", "mpi")
    command = [*SPACK_JAX, "install", "py-jax@0.12.0+rocm", "--rocm", work / "rocm"]
    ours = Case("refusal", command, refusal="needs ROCm 7.14")
    peer = solving("builtin", builtin, f"{BUILTIN_SPEC} ^python@3.13", "failed to concretize")
    peer.limit = 60  # left alone it takes many minutes
    interleave(runs, ours, peer)
    yield Comparison("Refuse an impossible request", ours, peer)
