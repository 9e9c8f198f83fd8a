"""Why JAX is not on the GPU, or not on its own ROCm. Each fault comes with its cure."""

import ctypes
import os
import re
from collections.abc import Iterator, Sequence

from ..common.clashes import halves
from ..common.errors import Fault
from ..common.installed import Distribution
from ..common.projects import TITLES
from ..toolkit import components
from ..toolkit.changes import bound_toolkit, change_in_process, change_on_disk
from . import hardware, job
from .soundness import checked_libraries, loaded_hip


def of_toolkit(gpu: str, wheels: Sequence[Distribution]) -> list[Fault]:
    """How the ROCm or CUDA in use differs from the one that the wheels were bound to."""
    bound = bound_toolkit(wheels)
    if not bound:
        return []
    faults = [change_on_disk(bound)]
    if gpu == "rocm":
        faults.append(change_in_process(bound, loaded_hip()))
    return [fault for fault in faults if fault]


def _of_node(gpu: str) -> Iterator[Fault]:
    if absence := hardware.absence(gpu):
        cure = (
            "tell the site's admins, or in a container pass in the GPU's devices; "
            f"this JAX is for {hardware.VENDORS[gpu]}'s GPUs"
        )
        yield absence, cure
    elif gpu == "rocm" and (fault := hardware.kfd_fault()):
        yield fault


def _of_loading(gpu: str, wheels: Sequence[Distribution]) -> Iterator[Fault]:
    """JAX and the pjrt swallow the loader's message, so this asks again."""
    toolkit = bound_toolkit(wheels) or TITLES[gpu]
    for wheel in wheels:
        for path in filter(os.path.exists, checked_libraries(wheel)):
            try:
                ctypes.CDLL(str(path))
            except OSError as error:
                missing = re.match(r"([^/\s]+): cannot open shared object file", str(error))
                cause = f"missing: {components.describe(missing[1])}" if missing else str(error)
                cure = f"mend that {TITLES[gpu]}, or install JAX again for one that is whole"
                yield f"{wheel} cannot load {path.name} with {toolkit}\n{cause}", cure
                return


def of_another_jax(gpu: str, jax: Distribution) -> list[Fault]:
    """The site's `activate` or module is loaded, and the program has imported some other JAX."""
    cure = (
        "to get the site's, run `uv lock --upgrade-package jax --upgrade-package jaxlib` in a uv "
        "project, or else `pip install --upgrade jax`; if the CPU is meant, set JAX_PLATFORMS=cpu"
    )
    return [*_of_node(gpu), (f"{jax} in {jax.dist_info} is not the site's JAX", cure)]


def of_failure(gpu: str, wheels: Sequence[Distribution], said: str) -> list[Fault]:
    """Why sound wheels did not reach the GPU. `said` is the pjrt's or XLA's own error, if any."""
    faults = [*halves(wheels), *_of_node(gpu), *of_toolkit(gpu, wheels), *_of_loading(gpu, wheels)]
    if faults:
        return faults
    names = " and ".join(map(str, wheels))
    fault = f"{names} did not start with {bound_toolkit(wheels) or TITLES[gpu]}"
    settings = job.choosing(gpu)
    cure = f"check {' and '.join(settings)}, and the driver" if settings else "check the driver"
    if "local_topology" in said:  # XLA has waited for each rank to list its GPUs
        cure = "another rank has failed or is late, so look at the other ranks' output"
    return [(f"{fault}\n{said}".strip(), cure)]
