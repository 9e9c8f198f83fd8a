"""What a wheel needs beside it: Python packages, libraries and ROCm's linker."""

from typing import Dict, List, NamedTuple, Set, Tuple

from ..common.projects import Project, is_library
from ..common.ranges import within
from ..common.versions import Numbers, numbers
from ..table.entries import Release, Requirement
from ..toolkit import components
from ..toolkit.llvm import Llvm
from .limit import Bound, Kind, Limit

#: The Python packages that JAX's own wheels may require. A person adds to this, since Spack
#: must have a package of that name.
RUN_PACKAGES = ("numpy", "scipy", "ml-dtypes", "opt-einsum", "importlib-metadata")
_KNOWN_NEEDS = {*RUN_PACKAGES, "python", "jaxlib", "cuda", "cudnn", "nccl"}

#: The releases whose XLA runs ROCm's linker and reads its bitcode. Later ones have both built in.
LINKER_RELEASES = ":0.9.0"
LINKER, LINKER_PACKAGE = "ld.lld", "llvm-amdgpu"
BITCODE = "ocml.bc"

#: By ROCm major, the version at the end of each name that XLA opens. The table has the stems.
#: They were found by calling each published wheel's Get...DsoHandle functions (dso_loader.cc).
_SHARED_SONAMES = {"MIOpen": 1, "hipfft": 0, "rocrand": 1, "rocsolver": 0, "roctracer64": 4}
_OPENED_SONAMES = {
    6: {**_SHARED_SONAMES, "hipblaslt": 0, "hipsolver": 0, "hipsparse": 1, "rocblas": 4},
    7: {**_SHARED_SONAMES, "hipblaslt": 1, "hipsolver": 1, "hipsparse": 4, "rocblas": 5},
}
#: These ask for all but rocBLAS without a version.
_BARE_NAME_RELEASES = ":0.4.35"


class Cap(NamedTuple):
    """An upper bound that some releases need, and that their metadata could not foresee."""

    name: str
    specifier: str
    releases: str
    #: The wheels that break.
    kinds: Tuple[str, ...]


CAPS = [
    # https://github.com/jax-ml/jax/issues/19246
    Cap("numpy", "<2", ":0.4.25", ("jax", "jaxlib")),
    # jax.scipy.linalg wraps scipy.linalg.tril, which SciPy 1.13 removed.
    Cap("scipy", "<1.13", ":0.4.23", ("jax",)),
]


def version_caps(jax_version: str) -> List[str]:
    """A release's caps, as pip takes them."""
    return [cap.name + cap.specifier for cap in CAPS if within(jax_version, cap.releases)]


def is_known_need(release: Release, requirement: Requirement) -> bool:
    """Whether the recipes depend on it. A library's recipe follows its metadata in everything."""
    return is_library(release.project) or requirement.name in _KNOWN_NEEDS


def jaxlib_range(jax: Release) -> Tuple[Numbers, Numbers]:
    """Find the oldest and the newest jaxlib that a jax imports with."""
    return numbers(jax.range_of("jaxlib")), numbers(jax.version)


def accepts_jaxlib(jax: Release, version: str) -> bool:
    """jax's own check at import, which compares the numbers and ignores what follows them."""
    oldest, newest = jaxlib_range(jax)
    return oldest <= numbers(version) <= newest


def needed_packages(release: Release) -> List[str]:
    """The Spack packages of the libraries that a ROCm wheel links or opens."""
    return components.owners(release.links + release.opens)


def packages_at_run_time(release: Release) -> Set[str]:
    """Name those, and the linker's if the wheel runs it."""
    linker = [LINKER_PACKAGE] if runs_linker(release.project, release.version) else []
    return {*needed_packages(release), *linker}


def opened_names(release: Release) -> List[str]:
    """The very names that a wheel opens at run time, as far as they are known."""
    cudnn = numbers(release.range_of("cudnn"))
    if cudnn:  # it comes apart from CUDA, whose own major is checked
        return [f"libcudnn.so.{cudnn[0]}"]
    sonames = _OPENED_SONAMES.get(release.project.major, {})
    is_bare = within(release.version, _BARE_NAME_RELEASES)
    return [
        f"lib{stem}.so" if is_bare and stem != "rocblas" else f"lib{stem}.so.{sonames[stem]}"
        for stem in map(components.stem, release.opens)
        if stem in sonames
    ]


def uses_external_linker(version: str) -> bool:
    return within(version, LINKER_RELEASES)


def runs_linker(project: Project, version: str) -> bool:
    return (project.kind, project.gpu) == ("pjrt", "rocm") and uses_external_linker(version)


def linker_variables(rocm_prefix: str, llvm: Llvm) -> Dict[str, str]:
    """What leads such an XLA to the linker and the bitcode, whatever other ROCm is loaded."""
    variables = {"ROCM_PATH": rocm_prefix, "LLVM_PATH": llvm.root}
    if llvm.bitcode:
        variables["HIP_DEVICE_LIB_PATH"] = llvm.bitcode
    return variables


def missing_limits(release: Release) -> List[Limit]:
    """The sites that lack something that a wheel links, opens or runs."""
    causes = {
        soname: f"needs {components.describe(soname)}" for soname in release.links + release.opens
    }
    if runs_linker(release.project, release.version):
        causes[LINKER] = f"runs ROCm's {LINKER} (Spack package {LINKER_PACKAGE})"
        causes[BITCODE] = f"reads ROCm's device bitcode (amdgcn/bitcode/{BITCODE})"
    return [
        Limit(Kind.MISSING, Bound(missing=name), str(release), f"{cause}, which is missing")
        for name, cause in causes.items()
    ]
