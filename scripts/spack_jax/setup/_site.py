"""Finds the machine's ROCm, and holds it and the Python to what the request asks of them."""

from __future__ import annotations

from spack_repo.jax_rocm import layout, table
from spack_repo.jax_rocm.errors import JaxSetupError, progress
from spack_repo.jax_rocm.fit._site import Site
from spack_repo.jax_rocm.layout import Toolkit

from .._survey import surveyed
from ..interpreter import Interpreter
from .request import Request, satisfies


def _find_rocm(request: Request, folder: str | None) -> Toolkit | None:
    if request.rocm is False:
        if folder is not None:
            raise JaxSetupError("--rocm contradicts ~rocm", "drop one of them")
        return None
    folder = layout.default_rocm_folder() if folder is None else folder
    if folder is None:
        if request.rocm:
            raise JaxSetupError(
                f"{request.text} needs a ROCm, and there is none at $ROCM_PATH or /opt/rocm",
                "name its folder with --rocm",
            )
        progress("found no ROCm at $ROCM_PATH or /opt/rocm, so this installs JAX for the CPU")
        return None
    preferred = layout.open_toolkit("rocm", [folder])
    wanted = request.versions.get("hip", ":")
    for root, *_ in layout.rocm_releases(folder):
        rocm = layout.open_toolkit("rocm", [root])
        if satisfies(rocm.version, wanted):
            return rocm
    raise JaxSetupError(f"^hip@{wanted} is not {preferred}", "name that ROCm's folder with --rocm")


def discover(request: Request, rocm_folder: str | None, python: Interpreter) -> Site:
    wanted = request.versions.get("python", ":")
    is_other_build = request.free_threaded not in (None, python.free_threaded)
    if not satisfies(python.version, wanted) or is_other_build:
        raise JaxSetupError(
            f"{python.executable} is Python {python.tag}, not what {request.text} asks for",
            "name that one with --python",
        )
    site = Site(
        python=python.tag,
        platform=python.platform,
        glibc=python.glibc,
        rocm=_find_rocm(request, rocm_folder),
        gpus=request.gpus,
        older_rocm=request.older_rocm,
    )
    return surveyed(site, table.load())
