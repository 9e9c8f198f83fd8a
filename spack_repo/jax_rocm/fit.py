"""Which ROCm releases, GPUs and Pythons a wheel or a source tree suits.

The recipes turn these answers into conflicts and `spack-jax versions` prints them, so the two
give the same reasons.
"""

from typing import Dict, Iterable, List, NamedTuple, Optional

from . import components
from .layout import Llvm
from .naming import Project
from .table import Release, Source, Table
from .versions import before, numbers, series, sort_key, within

#: Sonames that only some releases of a ROCm major have, by prefix. A major not listed has them.
_SHIPPED_WITH = {
    "libamd_comgr.so.2": {6: ":6.3"},
    "libamd_smi.so.26": {7: "7.2:"},
    "libhipfftw.so": {7: "7.1:"},
    "libhipsolver_fortran.so": {7: ":7.2"},
    "librocm_sysdeps_": {7: "7.9:"},
    "librocprofiler-sdk-attach.so": {7: "7.1:"},
}

#: The GPUs that each generic target runs on (LLVM's AMDGPUUsage.rst, "Generic Processors").
GENERIC_TARGETS = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
}

#: The first ROCm that drives a GPU, where that is later than 6.0.
GPU_FLOORS = {"gfx950": "7.0"}

#: The helper's own floor.
OLDEST_PYTHON = "3.9"

AMD_TREE = "ROCm/rocm-jax"


class RocmLimit(NamedTuple):
    """ROCm releases that a wheel is not offered for."""

    rocm: str
    reason: str
    #: Whether +older_rocm lifts it.
    soft: bool = False


def built_on(table: Table, release: Release) -> str:
    """The ROCm series that a wheel was built on.

    A wheel that does not say is taken to be as demanding as the next one of its name that does,
    so that it is never offered too early. Failing that, the last one before it stands in.
    """
    if release.built_on:
        return series(release.built_on)
    stating = [r for r in table.releases if r.name == release.name and r.built_on]
    upstream = [r for r in stating if "+" not in r.version]
    later = [r for r in upstream if sort_key(r.version) > sort_key(release.version)]
    nearest = later[:1] or upstream[-1:]
    return built_on(table, nearest[0]) if nearest else f"{release.project.major}.0"


def rocm_limits(table: Table, release: Release) -> List[RocmLimit]:
    """The releases of a wheel's own ROCm major that it does not suit, and why."""
    major, floor = release.project.major, built_on(table, release)
    limits = []
    for prefix, shipped in _SHIPPED_WITH.items():
        soname = next((name for name in release.links if name.startswith(prefix)), None)
        if soname and major in shipped:
            first, _, last = shipped[major].partition(":")
            if first and within(floor, shipped[major]):
                reason = f"{release} needs ROCm {floor} or newer: it links {soname}"
                limits.append(RocmLimit(f"{major}:{before(first)}", reason))
            elif last and within(floor, shipped[major]):
                reason = f"{release} needs ROCm {last} or older: it links {soname}"
                limits.append(RocmLimit(f"{major}.{numbers(last)[1] + 1}:{major}", reason))
    # Of several floors the highest says it all.
    floors = sorted((x for x in limits if x.rocm.startswith(f"{major}:")), key=_top)
    limits = [limit for limit in limits if limit not in floors[:-1]]
    start = _top(floors[-1]) + 1 if floors else 0
    if start < numbers(floor)[1]:
        how = "was built on" if release.built_on else "is taken to be built on"
        reason = f"{release} {how} ROCm {floor}; use that or newer, or try +older_rocm"
        limits.append(RocmLimit(f"{major}.{start}:{before(floor)}", reason, soft=True))
    return limits


def further_limits(table: Table, release: Release) -> List[RocmLimit]:
    """A wheel's limits, less those that its pjrt already sets with a better reason."""
    pjrt = table.pjrt_of(release)
    known = rocm_limits(table, pjrt) if pjrt else []
    minors = [f"{release.project.major}.{minor}" for minor in range(100)]

    def is_known(limit: RocmLimit) -> bool:
        ranges = [other.rocm for other in known if limit.soft or not other.soft]
        return all(any(within(m, r) for r in ranges) for m in minors if within(m, limit.rocm))

    return [limit for limit in rocm_limits(table, release) if not is_known(limit)]


def _top(limit: RocmLimit) -> int:
    return numbers(limit.rocm.partition(":")[2])[1]


def runs_on(targets: Iterable[str], gpu: str) -> bool:
    """Whether code built for these targets runs on a GPU, such as `gfx90a:xnack-`."""
    names = {target.partition(":")[0] for target in targets}
    covered = names.union(*(GENERIC_TARGETS.get(name, "").split() for name in names))
    return gpu.partition(":")[0] in covered


def missing_target(what: str, targets: List[str], gpu: str) -> Optional[str]:
    """Why a wheel is no use on a GPU. One with no GPU code of its own suits them all."""
    if not targets or runs_on(targets, gpu):
        return None
    return (
        f"{what} has no code for {gpu}, only for {', '.join(targets)}; build it from source "
        f"with ^{Project('plugin', 'rocm').package} build_system=bazel"
    )


def accepts_jaxlib(jax: Release, version: str) -> bool:
    """jax's own check at import, which compares the numbers and ignores what follows them."""
    oldest = jax.range_of("jaxlib").partition(":")[0]
    return numbers(oldest) <= numbers(version) <= numbers(jax.version)


def caps(jax_version: str) -> List[str]:
    """Upper bounds that a release needs and that its metadata could not foresee, as pip's."""
    bounds = {"numpy<2": ":0.4.25", "scipy<1.13": ":0.4.23"}
    return [bound for bound, releases in bounds.items() if within(jax_version, releases)]


def needed_packages(release: Release) -> List[str]:
    """The Spack packages of the libraries that a ROCm wheel links or opens."""
    return components.owners(release.links + release.opens)


def uses_external_linker(version: str) -> bool:
    """Whether XLA runs ROCm's `ld.lld` and reads its bitcode. Later ones have both built in."""
    return within(version, ":0.9.0")


def linker_variables(rocm_prefix: str, llvm: Llvm) -> Dict[str, str]:
    """What leads such an XLA to them, whatever other ROCm the user has loaded."""
    bitcode = {"HIP_DEVICE_LIB_PATH": llvm.bitcode} if llvm.bitcode else {}
    return {"ROCM_PATH": rocm_prefix, "LLVM_PATH": llvm.root, **bitcode}


def source_rocm(source: Source) -> Dict[str, str]:
    """The ranges of ROCm that a tree's plugin must be built on, each with its reason."""
    needs = {"6:": "has no plugin for ROCm 5"}
    if within(source.version, "0.6:"):
        needs = {"6.3:": "uses types from ROCm 6.3"}
    if within(source.version, "0.10.2:"):
        needs = {"7.1:": "refuses to configure with ROCm before 7.1"}
    elif source.repo != AMD_TREE and within(source.version, "0.9.2:"):
        needs = {"7:": "gives its wheels a name that jaxlib never finds on ROCm 6"}
    elif source.repo != AMD_TREE:
        needs[":6"] = "supports and names its wheels for ROCm 6 only"
    elif within(source.version, ":0.8"):
        # These are AMD's tags. What later ROCm needs went into its branches only.
        needs[":7.2"] = "is from before ROCm 7.9 and 10; use ROCm 7.2 or older, or a newer JAX"
    return needs


def _rocm_xla_fault(source: Source) -> Optional[str]:
    """Why the XLA that a tree pins does not build for ROCm, if it is known not to."""
    if (source.repo, source.version) == ("jax-ml/jax", "0.11.1"):
        return "pins an XLA that does not build for ROCm, for want of openxla/xla PR 48815"
    return None


def source_cuda(source: Source) -> Dict[str, str]:
    """The ranges of CUDA that a tree's plugin must be built on, each with its reason."""
    needs = {"12:": "has no plugin for CUDA 11"}
    if within(source.version, ":0.4.31"):
        needs[":12.7"] = "does not build with CUDA 12.8 or newer"
    elif within(source.version, ":0.7.1"):
        needs[":12"] = "is from before CUDA 13"
    return needs


def source_toolkit(gpu: str, source: Source) -> Dict[str, str]:
    return {"rocm": source_rocm, "cuda": source_cuda}[gpu](source) if gpu else {}


def _tree_builds(source: Source, gpu: str, toolkit: str) -> bool:
    """Whether a tree, with the XLA that it pins, builds for a release of ROCm or CUDA."""
    if gpu == "rocm" and _rocm_xla_fault(source):
        return False
    return all(within(toolkit, allowed) for allowed in source_toolkit(gpu, source))
