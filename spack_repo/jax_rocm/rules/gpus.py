"""Which AMD GPUs a wheel's code runs on, and which ROCm each GPU needs."""

import re
from typing import AbstractSet, Iterable, List, Mapping, Sequence, Set

from ..common.gpus import bare_target
from ..common.projects import Project
from ..common.ranges import before, within
from ..table.model import Table
from .limit import Bound, Kind, Limit

#: The GPUs that each generic target runs on (LLVM's AMDGPUUsage.rst, "Generic Processors").
GENERIC_TARGETS = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
}

#: The others that LLVM has had for ROCm. No published wheel has code for them.
_OTHER_TARGETS = "gfx701 gfx801 gfx802 gfx803 gfx1251"

#: The first ROCm that drives a GPU, where that is later than 6.0.
GPU_FLOORS = {"gfx950": "7.0"}

#: The releases whose XLA has hipBLASLt multiply matrices, on the GPUs that XLA takes to have it.
#: Older ones call rocBLAS, and pass the GPU tier on a ROCm whose hipBLASLt lacks their GPU.
_HIPBLASLT_RELEASES = "0.10.0:"
_HIPBLASLT_GPUS = r"gfx(90a|942|950|110[01]|115[01]|120[01])\b"

_TITLES = {"hipblaslt": "hipBLASLt", "rocblas": "rocBLAS", "rocfft": "rocFFT"}


def known_targets(table: Table) -> Set[str]:
    built = (bare_target(target) for release in table.releases for target in release.targets)
    listed = " ".join([_OTHER_TARGETS, *GENERIC_TARGETS, *GENERIC_TARGETS.values()])
    return {*built, *listed.split()}


def runs_on(targets: Iterable[str], gpu: str) -> bool:
    """Whether code built for these targets runs on a GPU, such as `gfx90a:xnack-`."""
    names = {bare_target(target) for target in targets}
    covered = names.union(*(GENERIC_TARGETS.get(name, "").split() for name in names))
    return bare_target(gpu) in covered


def target_limits(wheel: str, targets: Sequence[str], gpus: Iterable[str]) -> List[Limit]:
    """Limit a wheel to the GPUs that it has code for. One with no GPU code suits them all."""
    cure = f"build it from source with ^{Project('plugin', 'rocm').package} build_system=bazel"
    limits = []
    for gpu in gpus:
        if targets and not runs_on(targets, gpu):
            cause = f"has no code for {gpu}, only for {', '.join(targets)}"
            limits.append(Limit(Kind.GPU, Bound(gpu=gpu), wheel, cause, cure))
    return limits


def _calls(version: str, package: str, gpu: str) -> bool:
    if package != "hipblaslt":
        return True
    return within(version, _HIPBLASLT_RELEASES) and bool(re.match(_HIPBLASLT_GPUS, gpu))


def kernel_limits(
    version: str, kernels: Mapping[str, AbstractSet[str]], gpus: Iterable[str]
) -> List[Limit]:
    """Rule out the GPUs that a JAX release would find no kernels for in a site's ROCm."""
    limits = []
    for gpu in gpus:
        for package, targets in kernels.items():
            if _calls(version, package, gpu) and not runs_on(targets, gpu):
                has = f", only for {', '.join(sorted(targets))}" if targets else ""
                cause = f"has no kernels for {gpu}{has}"
                cure = f"install its kernels for {gpu}, or use a ROCm that has them"
                subject = f"this ROCm's {_TITLES[package]}"
                limits.append(Limit(Kind.GPU, Bound(gpu=gpu), subject, cause, cure))
    return limits


def driver_limits() -> List[Limit]:
    """The ROCm releases that are too old for a GPU, whichever JAX runs on them."""
    limits = []
    for gpu, floor in GPU_FLOORS.items():
        bound = Bound(gpu=gpu, toolkit=f":{before(floor)}")
        limits.append(Limit(Kind.GPU, bound, gpu, f"needs ROCm {floor} or newer"))
    return limits
