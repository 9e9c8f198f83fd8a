"""What a source tree can be built on."""

from typing import Dict, Iterable, List

from ..common.projects import TITLES
from ..common.ranges import outside, python_list, within
from ..table.entries import Source
from .limit import Bound, Kind, Limit
from .pythons import other_pythons
from .site import Site

AMD_TREE = "ROCm/rocm-jax"

#: Where each vendor's wheels can be built. jax and jaxlib build anywhere but on Windows.
GPU_PLATFORMS = {"rocm": ["linux-x86_64"], "cuda": ["linux-x86_64", "linux-aarch64"]}

#: The releases whose ROCm wheels are built with ROCm's fork of XLA, since their own XLA fails
#: on Spack's ROCm.
ROCM_XLA_RELEASES = "0.4.38:0.5.2"

_SUBJECT = "this release's source tree"


def _rocm_needs(source: Source) -> Dict[str, str]:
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


def _cuda_needs(source: Source) -> Dict[str, str]:
    """The ranges of CUDA that a tree's plugin must be built on, each with its reason."""
    needs = {"12:": "has no plugin for CUDA 11"}
    if within(source.version, ":0.4.31"):
        needs[":12.7"] = "does not build with CUDA 12.8 or newer"
    elif within(source.version, ":0.7.1"):
        needs[":12"] = "is from before CUDA 13"
    return needs


def takes_local_version(tree: Source) -> bool:
    """Whether its build can give the wheel a version such as 0.10.0+rocm7.15.0."""
    return tree.repo != AMD_TREE and within(tree.version, "0.7.1:")


def platform_limits(gpu: str, platforms: Iterable[str]) -> List[Limit]:
    """Rule out the platforms on which a vendor's wheels, or the CPU's, cannot be built."""
    if gpu:
        unfit = [platform for platform in platforms if platform not in GPU_PLATFORMS[gpu]]
        machines = " and ".join(platform.partition("-")[2] for platform in GPU_PLATFORMS[gpu])
        subject, cause = f"JAX's {TITLES[gpu]} plugin", f"is for Linux on {machines} only"
        cure = ""
    else:
        unfit = [platform for platform in platforms if platform.startswith("windows")]
        subject, cause, cure = _SUBJECT, "does not build on Windows", "use a wheel"
    return [Limit(Kind.PLATFORM, Bound(platform=each), subject, cause, cure) for each in unfit]


def tree_limits(tree: Source, gpu: str, platforms: Iterable[str]) -> List[Limit]:
    """All that keeps a tree from building a vendor's wheels, or with no `gpu` the CPU's."""
    limits = platform_limits(gpu, platforms)
    needs = {"rocm": _rocm_needs, "cuda": _cuda_needs}[gpu](tree) if gpu else {}
    for allowed, cause in needs.items():
        limits.append(Limit(Kind.TOOLKIT, Bound(toolkit=outside([allowed])), _SUBJECT, cause))
    for bound in other_pythons(*tree.pythons):
        cause = f"builds for Python {python_list(tree.pythons)} only"
        limits.append(Limit(Kind.PYTHON, bound, _SUBJECT, cause))
    if (gpu, tree.repo, tree.version) == ("rocm", "jax-ml/jax", "0.11.1"):
        cause = "pins an XLA that does not build for ROCm, for want of openxla/xla PR 48815"
        cure = "name a tree that has it with xla=/path, or build another release"
        limits.append(Limit(Kind.PINNED_XLA, Bound(), _SUBJECT, cause, cure))
    return limits


def tree_faults(tree: Source, gpu: str, site: Site) -> List[Limit]:
    """The limits that a build with the tree's own XLA would meet on a site."""
    return [limit for limit in tree_limits(tree, gpu, [site.platform]) if limit.bound.covers(site)]
